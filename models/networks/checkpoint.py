"""Load a checkpoint without running anything that is in it, and save one."""

import copy
import pickle
import zipfile
from pathlib import Path
from typing import TYPE_CHECKING, Any

import torch
from ultralytics.nn import tasks
from ultralytics.utils import SETTINGS

from base.files import atomic_write
from base.zips import DAMAGED_ZIP, ZipOverLimit, open_zip
from models.catalogue import YOLO_NAS
from models.kinds import NOBODY, YOLO, kind_of
from models.networks.optimized import optimize
from models.notes import BASE, OPTIMIZE, add_note, read_note
from models.weights import ModelError, Weights

if TYPE_CHECKING:  # It needs pydantic, without which benchmarks/cuda.py must run.
    from models.tuning import Tuning

_LOGGER_HOOKS = ("sync", "clearml", "comet", "dvc", "mlflow", "raytune", "tensorboard", "wandb")
if any(SETTINGS[hook] for hook in _LOGGER_HOOKS):
    SETTINGS.update(dict.fromkeys(_LOGGER_HOOKS, False))

# Class paths in checkpoints from before Ultralytics 8.0.136.
_OLD_MODULES = {"ultralytics.yolo.utils": "ultralytics.utils", "ultralytics.yolo.v8": "ultralytics.models.yolo"}


class _Inert:
    """Takes the place of what SuperGradients pickles beside its tensors, none of which is needed."""

    def __init__(self, *arguments: Any) -> None:
        pass

    def __setstate__(self, state: Any) -> None:
        pass


def read_checkpoint(weights: Weights) -> Any:
    """What the file holds, by PyTorch's restricted unpickler. Raises ModelError with the cause."""
    path, kind = weights.path, kind_of(weights.path)
    # torchvision's files are from before PyTorch saved archives.
    if is_archive := kind == YOLO or zipfile.is_zipfile(path):
        _check_archive(weights)
    try:
        if kind == YOLO_NAS and is_archive:
            names = torch.serialization.get_unsafe_globals_in_checkpoint(path)
            torch.serialization.add_safe_globals(
                [(_Inert, name) for name in names if name.startswith("super_gradients.")]
            )
        # Ultralytics' own loader rewrites the path (quotes, "yolov5s"), needs a .pt suffix and may download.
        with tasks.temporary_modules(_OLD_MODULES), tasks._SafeLoad.loading(path):
            return torch.load(path, map_location="cpu", weights_only=True)
    except pickle.UnpicklingError as error:
        raise ModelError(
            f"{path.name} was not loaded, because it holds code or classes that are not part of an Ultralytics "
            "checkpoint, which is unsafe. Checkpoints from the original YOLOv5 and YOLOv7 repositories are among these."
        ) from error
    except (RuntimeError, EOFError, ValueError, LookupError, ImportError, AttributeError) as error:
        cause = str(error).partition("\n")[0]
        fault = "is not an Ultralytics checkpoint" if kind == YOLO else "is damaged or cut short"
        raise ModelError(f"{path.name} {fault}: {cause}") from error


def load_checkpoint(weights: Weights) -> tasks.BaseModel:
    """An Ultralytics checkpoint's network, in FP32 and evaluation mode, on the CPU. Raises ModelError."""
    content, name = read_checkpoint(weights), weights.path.name
    model = content
    if isinstance(content, dict):
        model = (weights.is_base and content.get("base")) or content.get("ema") or content.get("model")
    if not isinstance(model, tasks.BaseModel):
        raise ModelError(f"{name} is not an Ultralytics checkpoint: it holds no network.")
    if not all(parameter.isfinite().all() for parameter in model.parameters()):
        raise ModelError(f"{name} is damaged: some of its weights are not finite numbers.")
    model = model.float()
    if not weights.is_base and read_note(weights.path, OPTIMIZE) is not None:
        model = optimize(model, name)
    return model.eval().requires_grad_(False)


def save_checkpoint(model: Any, base: Any, tuning: "Tuning", target: Path) -> None:
    """Write a tuned model, whole or not at all. Stock Ultralytics loads a tuned YOLO from it. `base` may be None."""
    from models.tuning import write_tuning

    halves = {key: _halved(network) for key, network in (("model", model), ("base", base)) if network}
    with atomic_write(target) as partial:
        with partial.open("wb") as file:
            torch.save(halves | {"train_args": {"task": "detect"}}, file)
        write_tuning(partial, tuning)
        if not isinstance(model, tasks.BaseModel) or not base:
            add_note(partial, BASE, getattr(base, "kind", YOLO) if base else NOBODY)


def _halved(network: Any) -> Any:
    """A YOLO whole, and of a `Trainable` the tensors. Of those only filters are halved: variances can be tiny."""
    if isinstance(network, tasks.BaseModel):
        return copy.deepcopy(network).to("cpu", torch.float16, memory_format=torch.contiguous_format).eval()
    return {
        name: (tensor.half() if tensor.ndim in (2, 4) else tensor).cpu().contiguous()
        for name, tensor in network.detector.state_dict().items()
    }


def _check_archive(weights: Weights) -> None:
    """torch.load ignores the archive's checksums, so flipped bits would load as a worse model."""
    name = weights.path.name
    try:
        with open_zip(weights.path) as archive:
            if member := archive.testzip():
                raise ModelError(f"{name} is damaged: the checksum of {member} inside it is wrong.")
    except ZipOverLimit as error:
        raise ModelError(f"{name} is refused: {error}.") from error
    except DAMAGED_ZIP as error:
        raise ModelError(f"{name} is damaged, cut short, or not a PyTorch checkpoint.") from error
    except OSError as error:
        raise ModelError(f"{name} cannot be read: {error.strerror}.") from error
