"""Time and memory of `tinyspot detect` as photos grow in number and in size.

    python -m benchmarks.scaling PHOTOS [PART...]

Large photos are mosaics of those in the folder PHOTOS, at their own scale.
"""

import argparse
import tempfile
from itertools import cycle, islice, product
from pathlib import Path

from PIL import Image

from benchmarks.detection import ours
from benchmarks.support.watched import Cost, watch_detect
from detector.detail import DEFAULT_DETAIL
from models.catalogue import DEFAULT_MODEL
from models.weights import fetch


def mosaic(pictures: list[Path], size_wh: tuple[int, int]) -> Image.Image:
    whole = Image.new("RGB", size_wh)
    for (left, top), path in zip(product(range(0, size_wh[0], 1000), range(0, size_wh[1], 750)), cycle(pictures)):
        whole.paste(Image.open(path).crop((0, 0, 1000, 750)), (left, top))
    return whole


def copies(pictures: list[Path], count: int, folder: Path) -> list[Path]:
    """Each is another file, by the bytes after its end."""
    folder.mkdir()
    for number, path in enumerate(islice(cycle(pictures), count)):
        (folder / f"{number}.jpg").write_bytes(path.read_bytes() + str(number).encode())
    return sorted(folder.iterdir())


def detect(path: Path, **environment: str) -> Cost:
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as data:
        return watch_detect(Path(data), path, **environment)


def many(pictures: list[Path], scratch: Path) -> None:
    """The time of a command with one photo is taken off, as its start."""
    start_s = detect(pictures[0]).seconds
    for times in (2, 20):
        files = copies(pictures, times * len(pictures), scratch / f"{times} times")
        seconds, megabytes, _ = detect(files[0].parent)
        print(f"{len(files)} photos: {(seconds - start_s) / (len(files) - 1) * 1e3:.0f} ms each, {megabytes} MB")


def flight(pictures: list[Path], scratch: Path) -> None:
    mosaic(pictures, (5472, 3648)).save(scratch / "20.jpg", quality=92)
    _, seconds = ours(DEFAULT_DETAIL, files := copies([scratch / "20.jpg"], 4, scratch / "flight"))
    print(f"20 MP: {seconds / len(files):.2f} s each, so {500 * seconds / len(files) / 60:.0f} minutes for 500")


def largest(pictures: list[Path], scratch: Path) -> None:
    mosaic(pictures, (8000, 6000)).save(scratch / "48.jpg", quality=92)
    print(f"48 MP: {detect(scratch / '48.jpg').peak_mb} MB", flush=True)


def first_run(pictures: list[Path], scratch: Path) -> None:
    mosaic(pictures, (8000, 6000)).save(scratch / "48.jpg", quality=92)
    folders = {"TINYSPOT_CACHE": str(scratch / "cache"), "TINYSPOT_WEIGHTS": str(fetch(DEFAULT_MODEL).path.parent)}
    print(f"48 MP, building the engines: {detect(scratch / '48.jpg', **folders).peak_mb} MB")


def main() -> None:
    parts = {part.__name__: part for part in (many, flight, largest, first_run)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("photos", type=Path)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"some of {', '.join(parts)}; by default all")
    options = parser.parse_args()
    pictures = sorted(path for path in options.photos.iterdir() if path.suffix.lower() == ".jpg")
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        for name in options.parts or parts:
            parts[name](pictures, Path(scratch))


if __name__ == "__main__":
    main()
