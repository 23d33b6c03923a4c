"""What a user would pick instead, with every core and tinyspot's floor."""

import json
import logging
import shutil
from collections.abc import Callable
from pathlib import Path
from typing import Any

from PIL import Image

from detector.detail import ENLARGEMENT, FLOOR
from models.environment import cache_folder, core_count

# COCO boxes with their scores.
Find = Callable[[Path], list[tuple[list[float], float]]]


def _predict(model: Any, path: Path, side: int, **options: Any) -> list[tuple[list[float], float]]:
    import torch

    torch.set_num_threads(core_count())  # Ultralytics leaves one core idle.
    boxes = model(str(path), imgsz=side, conf=FLOOR, classes=[0], max_det=2000, **options)[0].boxes
    return [([x1, y1, x2 - x1, y2 - y1], score) for x1, y1, x2, y2, score, _ in boxes.data.tolist()]


def ultralytics(weights: Path, side: int) -> Find:
    from ultralytics import YOLO

    model = YOLO(weights)
    return lambda path: _predict(model, path, side)


def _int8_export(weights: Path, pictures: list[Path]) -> Path:
    """Ultralytics' own OpenVINO export, calibrated on these very pictures."""
    from ultralytics import YOLO

    folder = cache_folder() / "peer" / pictures[0].stem
    if not (exported := folder / f"{weights.stem}_int8_openvino_model").exists():
        (folder / "images").mkdir(parents=True, exist_ok=True)
        for path in pictures:
            shutil.copy(path, folder / "images")
        model, data = YOLO(shutil.copy(weights, folder)), folder / "data.yaml"
        data.write_text(json.dumps({"train": "images", "val": "images", "names": list(model.names.values())}))
        model.export(format="openvino", int8=True, dynamic=True, imgsz=1280, data=str(data))
    return exported


def ultralytics_int8(weights: Path, pictures: list[Path]) -> Find:
    """On our engine and at our enlargement, warmed up on each size of picture."""
    from ultralytics import YOLO

    return _enlarged(YOLO(_int8_export(weights, pictures), task="detect"), pictures)


def ultralytics_enlarged(weights: Path, pictures: list[Path], device: str) -> Find:
    """On a card, in FP16."""
    from ultralytics import YOLO

    return _enlarged(YOLO(weights), pictures, device=device, quantize=16)


def _enlarged(model: Any, pictures: list[Path], **options: Any) -> Find:
    sizes = {path: Image.open(path).size for path in pictures}

    def find(path: Path) -> list[tuple[list[float], float]]:
        return _predict(model, path, round(max(sizes[path]) * ENLARGEMENT / 32) * 32, **options)

    for path in {size: path for path, size in sizes.items()}.values():
        find(path)
    return find


def sahi(weights: Path, slice_px: int, device: str = "cpu") -> Find:
    """With its defaults: 20% overlap, and a pass over the whole frame."""
    import torch
    from sahi import AutoDetectionModel
    from sahi.predict import get_sliced_prediction

    logging.getLogger("sahi").setLevel(logging.ERROR)
    model = AutoDetectionModel.from_pretrained(
        "ultralytics", model_path=str(weights), confidence_threshold=FLOOR, device=device, image_size=640
    )

    def find(path: Path) -> list[tuple[list[float], float]]:
        torch.set_num_threads(core_count())
        found = get_sliced_prediction(
            str(path),
            model,
            slice_height=slice_px,
            slice_width=slice_px,
            exclude_classes_by_id=[*range(1, 80)],
            verbose=0,
        )
        return [
            (list(map(float, each.bbox.to_xywh())), float(each.score.value)) for each in found.object_prediction_list
        ]

    return find


# Each is made from the weights and the pictures.
PEERS: dict[str, Callable[[Path, list[Path]], Find]] = {
    "ultralytics640": lambda weights, _: ultralytics(weights, 640),
    "ultralytics1280": lambda weights, _: ultralytics(weights, 1280),
    "sahi640": lambda weights, _: sahi(weights, 640),
    "sahi320": lambda weights, _: sahi(weights, 320),
    "sahi320-int8": lambda weights, pictures: sahi(_int8_export(weights, pictures), 320),
    "ultralytics-int8": ultralytics_int8,
}
