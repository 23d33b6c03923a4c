"""Write a model as ONNX or OpenVINO, with Ultralytics' input and output, for use outside tinyspot."""

import warnings
from pathlib import Path
from tempfile import TemporaryDirectory

import openvino as ov
import torch
from ultralytics.nn.modules import Detect

from models.kinds import YOLO, kind_of
from models.networks.checkpoint import load_checkpoint
from models.tuning import base_of, read_tuning
from models.weights import ModelError, Weights

FORMATS = ("onnx", "openvino")


def export_model(weights: Weights, format_name: str, folder: Path) -> list[Path]:
    """Fill `folder` with `model.*`, and for a tuned model with `base.*` and `tuning.json`. Raises ModelError."""
    if format_name not in FORMATS:
        raise ModelError(f"The format is {format_name!r}, but must be {' or '.join(FORMATS)}.")
    if kind_of(weights.path) != YOLO:
        raise ModelError(f"{weights.name} cannot be exported: only YOLO models can.")
    folder.mkdir(parents=True, exist_ok=True)
    written = _export(weights, format_name, folder / "model")
    if tuning := read_tuning(weights):
        (folder / "tuning.json").write_text(tuning.model_dump_json(indent=2), encoding="utf-8")
        has_base = kind_of(weights.path, is_base=True) == YOLO
        written += _export(base_of(weights), format_name, folder / "base") if has_base else []
        written.append(folder / "tuning.json")
    return written


def _export(weights: Weights, format_name: str, stem: Path) -> list[Path]:
    if format_name == "onnx":
        _write_onnx(weights, stem.with_suffix(".onnx"))
        return [stem.with_suffix(".onnx")]
    with TemporaryDirectory() as scratch:
        _write_onnx(weights, onnx := Path(scratch) / "model.onnx")
        ov.save_model(ov.convert_model(onnx), stem.with_suffix(".xml"), compress_to_fp16=False)
    return [stem.with_suffix(".xml"), stem.with_suffix(".bin")]


def _write_onnx(weights: Weights, target: Path) -> None:
    model = load_checkpoint(weights).fuse(verbose=False)
    head = model.model[-1]
    if not isinstance(head, Detect):
        raise ModelError(f"{weights.name} cannot be exported: only YOLO models can.")
    head.export, head.dynamic, head.format = True, True, "onnx"
    channels = next(model.parameters()).shape[1]
    with warnings.catch_warnings(action="ignore"):
        torch.onnx.export(
            model,
            (torch.zeros(1, channels, 128, 192),),
            target,
            dynamo=False,
            opset_version=17,
            input_names=["images"],
            output_names=["output0"],
            dynamic_axes={"images": {0: "batch", 2: "height", 3: "width"}, "output0": {0: "batch", 2: "cells"}},
        )
