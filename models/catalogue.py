"""The models that can be asked for by name, and where their publishers keep them."""

from dataclasses import dataclass

DEFAULT_MODEL = "yolo11n"
POSE_MODEL = "yolo11n-pose"
DETR_MODEL = "detr-resnet-50"
RETINANET, FASTER_RCNN, YOLO_NAS = "retinanet", "faster-rcnn", "yolo-nas-l"
_YOLOS = (DEFAULT_MODEL, "yolo11s", "yolo11m", "yolo11l", "yolo11x", "yolov8n", "yolov8s", "yolov9t", "yolov9s")
DETECTORS = (*_YOLOS, RETINANET, FASTER_RCNN, YOLO_NAS, DETR_MODEL)
RESNET = "resnet50.a1_in1k"
YOLO_NAS_SCRATCH = f"{YOLO_NAS}-scratch"
# Detectors that find nobody until they are trained: each one's kind, and the backbone that it starts with.
UNTRAINED = {
    f"{RETINANET}-imagenet": (RETINANET, RESNET),
    f"{FASTER_RCNN}-imagenet": (FASTER_RCNN, RESNET),
    YOLO_NAS_SCRATCH: (YOLO_NAS, None),
}
STARTS = (*(name for name in DETECTORS if name != DETR_MODEL), *UNTRAINED)
# The optimized networks before any training, and the stock weights that each is made from.
OPTIMIZED = {f"yolo11{size}-optimized": f"yolo11{size}" for size in "nsm"}

DETR_CONFIG = "config.json"
DETR_TENSORS = "model.safetensors"


@dataclass(frozen=True)
class Pin:
    """One published file. `path` is relative to a weights folder; `urls` are tried in order.

    A download of more than `size` is cut off.
    """

    path: str
    size: int
    sha256: str
    urls: tuple[str, ...]


@dataclass(frozen=True)
class PublishedModel:
    """`path` is the model's file or folder, relative to a weights folder."""

    path: str
    pins: tuple[Pin, ...]

    @property
    def size(self) -> int:
        return sum(pin.size for pin in self.pins)


def _one(file: str, size: int, sha256: str, *urls: str) -> PublishedModel:
    return PublishedModel(file, (Pin(file, size, sha256, urls),))


def _yolo(file: str, size: int, sha256: str) -> PublishedModel:
    return _one(file, size, sha256, f"https://github.com/ultralytics/assets/releases/download/v8.4.0/{file}")


def _torchvision(stem: str, size: int, sha256: str) -> PublishedModel:
    file = f"{stem}-{sha256[:8]}.pth"
    return _one(file, size, sha256, f"https://download.pytorch.org/models/{file}")


def _yolo11(file: str, size: int, sha256: str) -> PublishedModel:
    urls = (
        f"https://huggingface.co/Ultralytics/YOLO11/resolve/main/{file}",
        f"https://github.com/ultralytics/assets/releases/download/v8.3.0/{file}",
    )
    return _one(file, size, sha256, *urls)


def _detr(file: str, size: int, sha256: str) -> Pin:
    return Pin(
        f"{DETR_MODEL}/{file}", size, sha256, (f"https://huggingface.co/facebook/{DETR_MODEL}/resolve/main/{file}",)
    )


# Those of DETR and the ResNet were checked by downloading. The rest are from other projects' pins.
CATALOGUE = {
    "yolo11n": _yolo11("yolo11n.pt", 5_613_764, "0ebbc80d4a7680d14987a577cd21342b65ecfd94632bd9a8da63ae6417644ee1"),
    "yolo11s": _yolo11("yolo11s.pt", 19_313_732, "85a76fe86dd8afe384648546b56a7a78580c7cb7b404fc595f97969322d502d5"),
    "yolo11m": _yolo11("yolo11m.pt", 40_684_120, "d5ffc1a674953a08e11a8d21e022781b1b23a19b730afc309290bd9fb5305b95"),
    "yolo11l": _yolo11("yolo11l.pt", 51_387_343, "9ebd0e09d59811db4b1d61e2bc6730649608b1ac47f8dd01e2da6bca7c20023f"),
    "yolo11x": _yolo11("yolo11x.pt", 114_636_239, "7bc158aa95c0ebfdd87f70f01653c1131b93e92522dbe15c228bcd742e773a24"),
    POSE_MODEL: _yolo11(
        "yolo11n-pose.pt", 6_255_593, "869e83fcdffdc7371fa4e34cd8e51c838cc729571d1635e5141e3075e9319dc0"
    ),
    "yolov8n": _yolo("yolov8n.pt", 6_549_796, "f59b3d833e2ff32e194b5bb8e08d211dc7c5bdf144b90d2c8412c47ccfc83b36"),
    "yolov8s": _yolo("yolov8s.pt", 22_588_772, "1f47a78bf100391c2a140b7ac73a1caae18c32779be7d310658112f7ac9aa78a"),
    "yolov9t": _yolo("yolov9t.pt", 4_969_803, "410e3caca789aa8fec19971c05577616cbb963a416bcd0228171b2dff7f718f7"),
    "yolov9s": _yolo("yolov9s.pt", 15_389_259, "67731fc88bb6782fbb4f32703a2cac052acd65148b65c9e67161fe13536c2ffc"),
    RETINANET: _torchvision(
        "retinanet_resnet50_fpn_coco", 136_595_076, "eeacb38b7cec8cf93c57867e05eaab621047f19b0d2ec5accaa405f690da15b7"
    ),
    FASTER_RCNN: _torchvision(
        "fasterrcnn_resnet50_fpn_coco", 167_502_836, "258fb6c638b15964ddcdd1ae0748c5eef1be9e732750120cc857feed3faac384"
    ),
    YOLO_NAS: _one(
        "yolo_nas_l_coco.pth",
        400_000_000,  # A bound: its size is not known. The network's tensors are 268 MB.
        "91a06beaa1ce1a651d6691e3198061da996eafc8890503238dedacbd4c392a32",
        "https://d2gjn4b69gu75n.cloudfront.net/models/yolo_nas_l_coco.pth",
    ),
    RESNET: _one(
        f"{RESNET}.safetensors",
        102_469_840,
        "773525d5821de224f8f30c33377b7a795d7863e08522698200d3217d3f2a41bb",
        f"https://huggingface.co/timm/{RESNET}/resolve/main/model.safetensors",
    ),
    DETR_MODEL: PublishedModel(
        DETR_MODEL,
        (
            _detr(DETR_CONFIG, 4_592, "e7bcf3992363f27717a863f14b193140ad2e41d4338ee012730e58a92cae17e6"),
            _detr(DETR_TENSORS, 166_587_896, "830f5e2eeaada8c8c8281779dcc8ab12833972eb8514ed0a35be6c1d4420ad81"),
        ),
    ),
}
