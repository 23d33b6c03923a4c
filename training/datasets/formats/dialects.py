"""Tools write one format in ways that can look alike. A dialect is named in place of its format, to settle which."""

from collections.abc import Sequence

from training.datasets.model import DatasetError

DIALECTS = {
    "voc-from-0": "pixels count from 0",
    "voc-from-1": "pixels count from 1",
    "mot-from-0": "frames and classes count from 0",
    "mot-from-1": "frames and classes count from 1",
    "mot-visdrone": "column eight is VisDrone's class",
    "yolo-plain": "the class, then a box or a polygon",
    "yolo-track-last": "the class, a box or a polygon, then a score and a track",
    "yolo-track-second": "the class, a track, then a box",
}


def format_of(name: str) -> str:
    return name.partition("-")[0] if name in DIALECTS else name


class Ambiguous(DatasetError):
    """The files fit each of these `dialects`. `doubt` is a sentence that says why."""

    def __init__(self, doubt: str, dialects: Sequence[str]) -> None:
        choices = "".join(f"\n  --format {name}: {DIALECTS[name]}" for name in dialects)
        super().__init__(f"{doubt} Import it with the reading that is right:{choices}")
        self.doubt, self.dialects = doubt, dialects
