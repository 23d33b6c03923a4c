"""A model as files of the user's own."""

import os
import shutil
from pathlib import Path

from base.errors import BadRequest
from models import weights
from storage.media import hashed
from storage.store import Store
from training.datasets.destination import Occupied, staged_file, staged_folder
from workflows import model_choice
from workflows.train import registry


def check_target(store: Store, out: Path, overwrite: bool) -> None:
    """A checkpoint replaces only an empty file, or a model that the data folder also keeps."""
    if out.is_dir():
        raise BadRequest(f"{out} is a folder. Name the file to write.")
    if out.exists() and not (overwrite or not out.stat().st_size or registry.with_hash(store, hashed(out).sha256)):
        raise BadRequest(f"{out} exists. Choose another name, or add --overwrite.")
    out.parent.mkdir(parents=True, exist_ok=True)
    if not os.access(out.parent, os.W_OK):
        raise BadRequest(f"{out.parent} cannot be written to.")


def write(store: Store, name_or_file: str, format_name: str, out: Path, overwrite: bool) -> None:
    """`format_name` is "pt" for one file, or "onnx" or "openvino" for a folder."""
    model = weights.fetch(model_choice.resolved(store, name_or_file))
    try:
        if format_name == "pt":
            check_target(store, out, overwrite)
            with staged_file(out, "model.pt", overwrite=True) as folder:
                shutil.copyfile(model.path, folder / "model.pt")
            return
        with staged_folder(out, overwrite) as folder:
            from models.export import export_model  # Imports torch.

            export_model(model, "onnx" if format_name == "onnx" else "openvino", folder)
    except Occupied as error:
        raise BadRequest(f"{error} Choose another place, or add --overwrite.") from error
