"""YOLO-NAS-L, as libreyolo builds it. Its head is of YOLO11's sort, so it is decoded and trained as that is.

libreyolo's own loader, which unpickles in full, is not used. Nor is its trainer, which keeps 100 labels a picture.
"""

from types import SimpleNamespace
from typing import Any

from libreyolo.models.yolonas.nn import LibreYOLONASModel
from torch import Tensor, nn

from models.catalogue import YOLO_NAS
from models.networks.person_network import PersonNetwork
from models.networks.trainable import State, Trainable
from models.networks.yolo import Yolo

COCO_CLASSES = 80  # Person is the first.


class YoloNas(Trainable):
    kind = YOLO_NAS
    published = "Deci's YOLO-NAS-L for COCO"
    channels = 96

    def __init__(self) -> None:
        super().__init__()
        self.detector = LibreYOLONASModel("l", nb_classes=1)
        # On a CPU, PyTorch's gradient of a strided 1x1 convolution of three channels, stored last, corrupts the heap.
        shortcut = self.detector.backbone.stem.conv.branch_1x1
        shortcut.stride = (1, 1)
        shortcut.register_forward_pre_hook(lambda _, inputs: inputs[0][..., ::2, ::2])

    def take_coco(self, state: State) -> None:
        person = {name: tensor[::COCO_CLASSES] for name, tensor in state.items() if ".cls_pred." in name}
        if len(state["heads.head1.cls_pred.bias"]) not in (1, COCO_CLASSES):
            raise ValueError("Its classes are not known.")
        self.detector.load_state_dict(state | person)

    def parts(self) -> tuple[Any, Any]:
        """What gives the maps that the head reads, and the head's branches under Ultralytics' names."""
        heads = [self.detector.heads.head1, self.detector.heads.head2, self.detector.heads.head3]
        return _Neck(self.detector, [head.stem for head in heads]), SimpleNamespace(
            cv2=[nn.Sequential(head.reg_convs, head.reg_pred) for head in heads],
            cv3=[nn.Sequential(head.cls_convs, head.cls_pred) for head in heads],
            stride=[head.stride for head in heads],
        )

    def person_network(self) -> PersonNetwork:
        self.eval().detector.fuse_reparam(full_fusion=True)
        network = Yolo(*self.parts(), [0])
        # Nothing shows that its faintest scores are hints, and the OpenVINO engine takes them to be.
        network.traceable = network.gives_hints = False
        return network.eval().requires_grad_(False)


class _Neck(nn.Module):
    def __init__(self, detector: Any, stems: list[nn.Module]) -> None:
        super().__init__()
        self.backbone, self.neck, self.stems = detector.backbone, detector.neck, nn.ModuleList(stems)

    def forward(self, pixels: Tensor) -> list[Tensor]:
        return [stem(level) for stem, level in zip(self.stems, self.neck(self.backbone(pixels)), strict=True)]
