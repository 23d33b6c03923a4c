"""Convert a network to OpenVINO, quantise it to INT8, and measure how well the two agree."""

import io
import logging
import warnings
from contextlib import redirect_stdout
from typing import NamedTuple

import nncf
import numpy as np
import openvino as ov
import torch
from numpy.typing import NDArray
from PIL import Image
from torchvision.ops import box_iou, nms
from ultralytics.utils import ASSETS

from models.engines.engine import Engine, TileBoxes
from models.engines.openvino_engine import NotConvertible, OpenVinoEngine
from models.engines.torch_engine import TorchEngine
from models.networks.person_network import PersonNetwork

CROP_SIDE = 320
CALIBRATION_CROPS = 64
CHECK_CROPS = 24
LEAST_AGREEMENT = 0.8
CHECK_FLOOR = 0.01
# The last step of each branch, and the decoding after it, stay in FP32.
UNQUANTISED = [r".*levels\.\d+/.*", r".*to_logits.*"]


class Built(NamedTuple):
    fp32: ov.Model
    int8: ov.Model
    agreement: float


def build(network: PersonNetwork, name: str) -> Built:
    crops = sample_crops(CALIBRATION_CROPS + CHECK_CROPS)
    fp32 = convert(network, name, crops[0])
    int8 = _quantise(fp32, crops[:CALIBRATION_CROPS])
    unseen = crops[CALIBRATION_CROPS:]
    return Built(fp32, int8, agreement(OpenVinoEngine(fp32, "fp32"), OpenVinoEngine(int8, "int8"), unseen))


def sample_crops(count: int) -> list[NDArray[np.uint8]]:
    """Crops of Ultralytics' sample pictures, mirrored to fill, with people from 20 px to larger than the crop."""
    pictures = [Image.open(path).convert("RGB") for path in sorted(ASSETS.glob("*.jpg"))]
    random = np.random.default_rng(0)
    crops = []
    for index in range(count):
        picture = pictures[index % len(pictures)]
        scale = np.exp(random.uniform(np.log(0.04), 0))
        small = picture.resize((round(picture.width * scale), round(picture.height * scale)))
        filled = np.pad(np.asarray(small), ((0, CROP_SIDE), (0, CROP_SIDE), (0, 0)), mode="symmetric")
        top, left = random.integers(small.height), random.integers(small.width)
        crops.append(filled[top : top + CROP_SIDE, left : left + CROP_SIDE].copy())
    return crops


def agreement(first: Engine, second: Engine, tiles: list[NDArray[np.uint8]]) -> float:
    """From 0 to 1: the share of each engine's score that the other gives to the same boxes."""
    shared = total = 0.0
    for one, other in zip(first.run(tiles, CHECK_FLOOR), second.run(tiles, CHECK_FLOOR), strict=True):
        shared += _score_matched(one, other) + _score_matched(other, one)
        total += _score_matched(one, one) + _score_matched(other, other)
    return shared / total if total else 0.0  # With nothing seen, nothing shows INT8 to be sound.


def _score_matched(boxes: TileBoxes, others: TileBoxes) -> float:
    if not len(boxes.score) or not len(others.score):
        return 0.0
    xyxy, score = torch.from_numpy(boxes.xyxy), torch.from_numpy(boxes.score)
    best = nms(xyxy, score, 0.5)
    same = box_iou(xyxy[best], torch.from_numpy(others.xyxy)) > 0.6
    return float(torch.minimum(score[best], (same * torch.from_numpy(others.score)).amax(dim=1)).sum())


def convert(network: PersonNetwork, name: str, crop: NDArray[np.uint8]) -> ov.Model:
    example = (torch.from_numpy(crop[None]), torch.tensor(CHECK_FLOOR))
    inputs = [([1, -1, -1, 3], ov.Type.u8), ([], ov.Type.f32)]
    # A trace can bake the example's size in, so the result is tried on another.
    wide = np.concatenate([crop, crop], axis=1)[:-32]
    try:
        with warnings.catch_warnings(action="ignore"):
            model = ov.convert_model(network, example_input=example, input=inputs)
        (converted,) = OpenVinoEngine(model, "fp32").run([wide], 0.0)
    except (RuntimeError, ov.frontend.OpConversionFailure, ov.frontend.GeneralFailure) as error:
        raise NotConvertible(f"{name} cannot be converted to OpenVINO.") from error
    (original,) = TorchEngine(network, "cpu").run([wide], 0.0)
    if converted.score.shape != original.score.shape or not np.allclose(converted.score, original.score, atol=0.01):
        raise NotConvertible(f"{name} gives other results on OpenVINO.")
    return model


def _quantise(model: ov.Model, crops: list[NDArray[np.uint8]]) -> ov.Model:
    nncf.set_log_level(logging.ERROR)
    with redirect_stdout(io.StringIO()):  # NNCF's progress bars have no switch.
        return nncf.quantize(
            model,
            nncf.Dataset([[crop[None], np.float32(0)] for crop in crops]),
            preset=nncf.QuantizationPreset.MIXED,
            subset_size=len(crops),
            ignored_scope=nncf.IgnoredScope(patterns=UNQUANTISED),
        )
