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

from models.engines.agreement import CHECK_FLOOR, agreement, sample_crops
from models.engines.openvino_engine import NotConvertible, OpenVinoEngine
from models.engines.torch_engine import TorchEngine
from models.networks.person_network import PersonNetwork

CALIBRATION_CROPS = 64
CHECK_CROPS = 24
LEAST_AGREEMENT = 0.8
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
