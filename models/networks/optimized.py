"""Turn a YOLO11 into the optimized network, which at first gives the same people as it does.

Only PyTorch's and Ultralytics' own classes are used, so that stock Ultralytics can load the result safely.
"""

import copy
from pathlib import Path
from typing import Any, Literal

import torch
from torch import nn
from ultralytics.nn.modules import CBAM, Bottleneck, ChannelAttention, Concat, Conv, Detect
from ultralytics.nn.tasks import DetectionModel

from models.classes import person_classes
from models.weights import ModelError

Attention = Literal["cbam", "se", "none"]

# Positions in YOLO11's list of layers.
LAYER_COUNT = 24
C2, C3, C4, C5 = 2, 4, 6, 10  # The backbone's maps at strides 4 to 32.
P3 = 16
P2_LAYERS = 4  # Added just before the head.
# By the first layer's channels, and the blocks of a stage.
SIZES = {(16, 1): "n", (32, 1): "s", (64, 1): "m", (64, 2): "l", (96, 2): "x"}

REDUCTION = 8
SILENT = -12.0  # A class bias at which a level proposes nothing.


def optimize(
    stock: Any, name: str, attention: Attention = "cbam", p2: bool = True, coarse_levels: bool = True
) -> DetectionModel:
    """A copy with one class, person. Raises ModelError if `stock` is not a YOLO11 that takes colour pictures.

    Without `coarse_levels`, those at strides 16 and 32 are left out, and it cannot box anyone over 240 px.
    """
    layers = list(copy.deepcopy(stock.model))
    if not is_yolo11(stock) or not _is_plain(stock):
        raise ModelError(f"{name} cannot be trained here: it is not a YOLO11 for colour pictures.")
    person = person_classes(stock.names, name)[0]
    head = _person_head(layers[-1], person)
    # Each layer's inputs, as layers: positions change as layers are added.
    inputs = {layer: [layers[layer.i - 1 if f == -1 else f] for f in _listed(layer.f)] for layer in layers[1:]}
    inputs[head] = inputs.pop(layers[-1])
    neck = layers[C5 + 1 : -1]
    if not coarse_levels:
        neck, inputs[head] = layers[C5 + 1 : P3 + 1], inputs[head][:1]
        head.cv2, head.cv3, head.stride, head.nl = head.cv2[:1], head.cv3[:1], head.stride[:1], 1
    if p2:
        neck += _add_p2(layers[C2], layers[P3], head, inputs)
    tapped = [C2] * p2 + [C3, C4, C5] if attention != "none" else []
    gates = [_add_gate(attention, layers[index], neck, inputs) for index in tapped]

    size = SIZES.get((layers[0].conv.out_channels, len(layers[C2].m)), "")
    network = f"yolo11{size}{'-optimized' if p2 or gates else ''}"
    return assembled([*layers[: C5 + 1], *gates, *neck, head], inputs, network)


def assembled(layers: list[Any], inputs: dict[Any, list[Any]], network: str) -> DetectionModel:
    """A model of these layers. One that `inputs` leaves out reads the layer before it."""
    model = DetectionModel.__new__(DetectionModel)
    nn.Module.__init__(model)
    model.model, model.save = _linked(layers, inputs)
    model.names, model.stride, model.inplace = {0: "person"}, layers[-1].stride, True
    model.yaml = {"nc": 1, "channels": 3, "network": network}
    return model.eval()


def person_only(stock: Any, name: str) -> DetectionModel:
    """A copy of a YOLO of another generation, with one class. Raises ModelError if it cannot be trained."""
    model = copy.deepcopy(stock)
    old = model.model[-1]
    if type(old) is not Detect or not _is_plain(model) or max(old.stride) > 32:
        raise ModelError(f"{name} cannot be trained here: only YOLOs for colour pictures with YOLO11's head can.")
    head = model.model[-1] = _person_head(old, person_classes(stock.names, name)[0])
    _describe(head, old.i, old.f)
    model.names = {0: "person"}
    model.yaml = {"nc": 1, "channels": 3, "network": Path(stock.yaml.get("yaml_file", name)).stem}
    return model.eval()


def added_parameters(model: Any) -> set[nn.Parameter]:
    """Those of the attention and of the P2 level, which no pretraining has set."""
    layers, head = model.model, model.model[-1]
    added = [layer for layer in layers if isinstance(layer, CBAM | ChannelAttention)]
    if model.yaml["network"].endswith("-optimized") and head.stride[0] == 4:
        added += [*layers[-1 - P2_LAYERS : -1], head.cv2[0], head.cv3[0]]
    return {parameter for module in added for parameter in module.parameters()}


def is_yolo11(model: Any) -> bool:
    return len(model.model) == LAYER_COUNT and type(model.model[C5]).__name__ == "C2PSA"


def _is_plain(model: Any) -> bool:
    head = model.model[-1]
    has_boxes = type(head).__name__ in ("Detect", "Pose", "Segment") and head.reg_max > 1 and head.cv2 is not None
    return has_boxes and next(model.parameters()).shape[1] == 3


def _listed(sources: int | list[int]) -> list[int]:
    return [sources] if isinstance(sources, int) else sources


def _width(block: Any) -> int:
    return int(block.cv2.conv.out_channels)


def _person_head(stock: Any, person: int) -> Detect:
    head = Detect(nc=1, reg_max=stock.reg_max, ch=[branch[0].conv.in_channels for branch in stock.cv2])
    head.cv2, head.cv3, head.stride = stock.cv2, stock.cv3, stock.stride.float()
    for branch in head.cv3:
        logit = nn.Conv2d(branch[-1].in_channels, 1, 1)
        logit.load_state_dict({key: value[[person]] for key, value in branch[-1].state_dict().items()})
        branch[-1] = logit
    return head


def _add_p2(shallow: Any, p3: Any, head: Detect, inputs: dict[Any, list[Any]]) -> list[nn.Module]:
    """A stride-4 level beside the trained ones, which it leaves as they are. It is narrow: it has most of the cells."""
    width = _width(p3) // 2
    narrow, enlarge, join = Conv(_width(p3), width), nn.Upsample(scale_factor=2), Concat()
    fuse = nn.Sequential(Conv(width + _width(shallow), width), Conv(width, width, 3))
    inputs |= {narrow: [p3], enlarge: [narrow], join: [enlarge, shallow], fuse: [join], head: [fuse, *inputs[head]]}
    edges, logit = nn.Conv2d(width, 4 * head.reg_max, 1), nn.Conv2d(width, 1, 1)
    _fill(edges, 0.0)
    _fill(logit, SILENT)
    head.cv2.insert(0, nn.Sequential(Conv(width, width, 1), edges))
    head.cv3.insert(0, nn.Sequential(Conv(width, width, 3), logit))
    head.nl += 1
    head.stride = torch.cat([head.stride[:1] / 2, head.stride])
    return [narrow, enlarge, join, fuse]


def _add_gate(kind: Attention, source: Any, neck: list[Any], inputs: dict[Any, list[Any]]) -> nn.Module:
    """Put attention between a backbone map and the neck. Each gate starts at a half, which its readers make up for."""
    width = _width(source)
    gate = CBAM(width) if kind == "cbam" else ChannelAttention(width)
    excite = nn.Conv2d(width // REDUCTION, width, 1)
    _fill(excite, 0.0)
    channel = gate.channel_attention if kind == "cbam" else gate
    channel.fc = nn.Sequential(nn.Conv2d(width, width // REDUCTION, 1), nn.ReLU(), excite)
    if kind == "cbam":
        _fill(gate.spatial_attention.cv1, 0.0)
    for layer in neck:
        inputs[layer] = [gate if one is source else one for one in inputs[layer]]
    inputs[gate] = [source]
    for join, reader in zip(neck, neck[1:], strict=False):  # noqa: RUF007
        if isinstance(join, Concat):
            first, second = inputs[join]
            weight = next(module for module in reader.modules() if isinstance(module, nn.Conv2d)).weight.data
            if second is gate or inputs[first] == [gate]:
                weight[:, slice(-width, None) if second is gate else slice(width)] *= 4 if kind == "cbam" else 2
    return gate


def _fill(conv: nn.Conv2d, bias: float) -> None:
    nn.init.zeros_(conv.weight)
    if conv.bias is not None:
        nn.init.constant_(conv.bias, bias)


def _linked(layers: list[Any], inputs: dict[Any, list[Any]]) -> tuple[nn.Sequential, list[int]]:
    """Number the layers as Ultralytics does. Returns them, and the positions whose output is needed later."""
    for position, layer in enumerate(layers):
        sources = [-1 if one.i == position - 1 else one.i for one in inputs.get(layer, [])] or [-1]
        _describe(layer, position, sources if len(sources) > 1 or layer is layers[-1] else sources[0])
    return nn.Sequential(*layers), sorted({f for layer in layers for f in _listed(layer.f)} - {-1})


def _describe(layer: nn.Module, position: int, sources: int | list[int]) -> None:
    """What Ultralytics notes on each layer. Nothing is copied from a checkpoint's: older ones lack `np`."""
    count = sum(parameter.numel() for parameter in layer.parameters())
    vars(layer).update(i=position, f=sources, type=type(layer).__name__, np=count)


def new_upscaler(width: int = 16) -> nn.Module:
    """Adds detail to a picture that bicubic interpolation has enlarged, working at half its size. At first, none."""
    upscaler = Bottleneck(3, 3)  # Its input plus cv2(cv1(input)).
    last = nn.Conv2d(width, 3 * 4, 3, padding=1)
    _fill(last, 0.0)
    upscaler.cv1 = nn.Sequential(
        nn.Conv2d(3, width, 6, stride=2, padding=2), nn.SiLU(), nn.Conv2d(width, width, 3, padding=1), nn.SiLU()
    )
    upscaler.cv2 = nn.Sequential(last, nn.PixelShuffle(2))
    return upscaler


def put_first(model: DetectionModel, upscaler: nn.Module) -> None:
    """As part of the first layer, the upscaler runs on every engine and in every export."""
    first = model.model[0]
    model.model[0] = joined = nn.Sequential(upscaler, first)
    _describe(joined, first.i, first.f)


def upscaler_of(model: DetectionModel) -> nn.Module | None:
    first = model.model[0]
    return first[0] if isinstance(first, nn.Sequential) else None
