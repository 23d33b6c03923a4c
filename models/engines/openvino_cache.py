"""Open an OpenVINO engine from the cache, where it is built once."""

import hashlib
import json
import platform
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import openvino as ov
from filelock import FileLock

from base import files
from models.engines.engine import Notify
from models.engines.openvino_engine import CALLS, NotConvertible, OpenVinoEngine, core, read_parts, write_parts
from models.environment import cache_folder
from models.weights import ModelError, Weights

# Raise this when a network's outputs, the calibration or the compiling change, so that cached engines are rebuilt.
BUILD_VERSION = 2
# Change the name when the pose network's outputs change.
_POSE_FILE = "keypoints-1.zip"


def open_openvino(weights: Weights, notify: Notify, precision: str) -> OpenVinoEngine:
    """`precision` is "int8", "fp32", or "" for INT8 where it agrees with FP32."""
    if weights.path.is_dir():
        raise NotConvertible(f"{weights.name} does not run on OpenVINO.")
    with _locked(weights) as folder:
        preferred = _read_manifest(folder) or _build(weights, folder, notify)
        precision = precision or preferred
        model = core().read_model(*((folder / f"{precision}.{part}").read_bytes() for part in ("xml", "bin")))
    return OpenVinoEngine(model, precision, stem=folder / precision)


def copy_engine(built: Weights, same: Weights) -> None:
    """For the same network in another file."""
    with _locked(built) as source, _locked(same) as target:
        if _read_manifest(source):
            shutil.copytree(source, target, ignore=shutil.ignore_patterns("lock"), dirs_exist_ok=True)


def open_pose(weights: Weights, crop_wh: tuple[int, int]) -> OpenVinoEngine:
    with _locked(weights) as folder:
        path = folder / _POSE_FILE
        model = core().read_model(*(read_parts(path) or _build_pose(weights, path)))
    return OpenVinoEngine(model, "fp32", crop_wh, path.with_suffix(""))


@contextmanager
def _locked(weights: Weights) -> Iterator[Path]:
    folder = engine_folder(weights)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with CALLS, FileLock(folder / "lock"):
            yield folder
    except OSError as error:
        raise ModelError(
            f"The engine cannot be kept in {folder}: {error.strerror}. Set TINYSPOT_CACHE to a folder with room."
        ) from error


def engine_folder(weights: Weights) -> Path:
    # INT8 arithmetic differs between processors, so its check holds for this one only.
    with CALLS:
        processor = core().get_property("CPU", "FULL_DEVICE_NAME")
    key = json.dumps([weights.sha256, BUILD_VERSION, ov.__version__, platform.machine(), processor])
    return cache_folder() / "engines" / hashlib.sha256(key.encode()).hexdigest()[:24]


def _checksums(folder: Path) -> dict[str, str]:
    names = (f"{precision}.{part}" for precision in ("int8", "fp32") for part in ("xml", "bin"))
    return {name: hashlib.sha256((folder / name).read_bytes()).hexdigest() for name in names}


def _read_manifest(folder: Path) -> str | None:
    """The precision to prefer, or None where the build is missing, unfinished or damaged."""
    try:
        manifest = json.loads((folder / "manifest.json").read_bytes())
        sound = manifest["checksums"] == _checksums(folder) and manifest["precision"] in ("int8", "fp32")
    except (FileNotFoundError, ValueError, KeyError, TypeError):
        return None
    return str(manifest["precision"]) if sound else None


def _build(weights: Weights, folder: Path, notify: Notify) -> str:
    from models.engines import openvino_build
    from models.networks.loading import load_network

    network = load_network(weights)
    if not network.traceable:
        raise NotConvertible(f"{weights.name} does not run on OpenVINO.")
    notify("Building the INT8 engine, once for this model")
    built = openvino_build.build(network, weights.name)
    for stale in folder.glob("*.compiled"):
        stale.unlink(missing_ok=True)
    for precision, model in (("int8", built.int8), ("fp32", built.fp32)):
        ov.save_model(model, folder / f"{precision}.xml", compress_to_fp16=False)
    preferred = "int8" if built.agreement >= openvino_build.LEAST_AGREEMENT else "fp32"
    if preferred == "fp32":
        notify("INT8 disagrees with FP32 for this model on this processor, so FP32 is used")
    manifest = {"precision": preferred, "agreement": built.agreement, "checksums": _checksums(folder)}
    files.write_bytes(folder / "manifest.json", json.dumps(manifest, indent=2).encode())
    return preferred


def _build_pose(weights: Weights, path: Path) -> list[bytes]:
    from models.engines.openvino_build import convert, sample_crops
    from models.networks.yolo_pose import load_pose

    model = convert(load_pose(weights), weights.name, sample_crops(1)[0])
    with tempfile.TemporaryDirectory() as folder:
        ov.save_model(model, Path(folder, "model.xml"), compress_to_fp16=False)
        parts = [Path(folder, name).read_bytes() for name in ("model.xml", "model.bin")]
    write_parts(path, parts)
    return parts
