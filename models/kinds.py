"""The kinds of model, and which one a file is. Nothing here imports torch, or unpickles."""

from dataclasses import dataclass
from pathlib import Path

from models.catalogue import DETR_MODEL, FASTER_RCNN, RETINANET, YOLO_NAS
from models.notes import BASE, read_note

YOLO = "yolo"
NOBODY = "nobody"  # The base of a tuned model that was told to keep none.
YOLO_TILE_SIDE = 1280  # A larger tile wastes less on overlap, and spends more on attention and memory.
KEYS_WITHIN = 1 << 20  # In both of PyTorch's formats, the names of the tensors come before their numbers.


@dataclass(frozen=True)
class ModelKind:
    """`source` is a function that takes Weights, or a `Trainable` class. `key` names a tensor that only it has."""

    source: str
    key: bytes = b""
    extra: str = ""
    packages: tuple[str, ...] = ()


KINDS = {
    YOLO: ModelKind("models.networks.yolo:load_yolo"),
    NOBODY: ModelKind("models.networks.loading:Nobody"),
    DETR_MODEL: ModelKind("models.networks.detr:load_detr", extra="detr", packages=("transformers>=5", "timm>=1")),
    RETINANET: ModelKind("models.networks.retinanet:RetinaNet", b"head.classification_head.cls_logits.weight"),
    FASTER_RCNN: ModelKind("models.networks.faster_rcnn:FasterRcnn", b"roi_heads.box_predictor.cls_score.weight"),
    YOLO_NAS: ModelKind(
        "models.networks.yolo_nas:YoloNas", b"backbone.stem.conv.branch_3x3", "nas", ("libreyolo>=1.6,<1.7",)
    ),
}


def kind_of(path: Path, is_base: bool = False) -> str:
    """Whatever is nothing else counts as YOLO, whose loader says what is wrong with it."""
    if path.is_dir():
        return DETR_MODEL
    if is_base and (noted := (read_note(path, BASE) or b"").decode(errors="replace")) in KINDS:
        return noted
    try:
        with path.open("rb") as file:
            start = file.read(KEYS_WITHIN)
    except OSError:
        return YOLO
    return next((name for name, kind in KINDS.items() if kind.key and kind.key in start), YOLO)
