"""The upright pixels of a data set's pictures."""

from pathlib import Path

from detector.crops import Pixels
from detector.photos import read_photo
from detector.video import FrameReader, is_video
from training.datasets.model import DatasetPicture


class PixelReader:
    """Keeps the last video open, so that its frames, asked for in order, are decoded once. Raises `RefusedFile`."""

    def __init__(self) -> None:
        self._video: tuple[Path, FrameReader] | None = None

    def __call__(self, picture: DatasetPicture) -> Pixels:
        is_open = self._video and self._video[0] == picture.path
        if picture.time_s is None or not (is_open or is_video(picture.path)):
            return read_photo(picture.path).rgb
        if not self._video or not is_open:
            self.close()
            self._video = picture.path, FrameReader(picture.path)
        return self._video[1].at(picture.time_s)

    def close(self) -> None:
        if self._video:
            self._video[1].close()
        self._video = None
