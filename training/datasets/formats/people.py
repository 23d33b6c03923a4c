"""Every person in a spreadsheet, alone or beside a crop of each."""

import math
from collections.abc import Iterable, Iterator

from detector import crops
from training.datasets.model import DatasetPicture, Label
from training.datasets.output import Output
from training.datasets.spreadsheet import write_rows
from training.datasets.text import short

LIST_NAME = "people.csv"
_HEADER = ("number", "file_name", "capture", "frame_index", "time_s", "track_id", "x1", "y1", "x2", "y2", "class")


def write_list(pictures: Iterable[DatasetPicture], output: Output) -> None:
    with output.open(LIST_NAME) as file:
        rows = (_row(place, picture, label, output) for place, (picture, label) in enumerate(_people(pictures), 1))
        write_rows(file, _header(output), rows)


def write_crops(pictures: Iterable[DatasetPicture], output: Output) -> None:
    with output.open(LIST_NAME) as file:
        write_rows(file, _header(output, "crop"), _cropped(pictures, output))


def _header(output: Output, *crop: str) -> list[str]:
    return [*_HEADER, *output.plan.columns, *crop, *output.plan.last_columns]


def _people(pictures: Iterable[DatasetPicture]) -> Iterator[tuple[DatasetPicture, Label]]:
    return ((picture, label) for picture in pictures for label in picture.labels if not label.ignore)


def _cropped(pictures: Iterable[DatasetPicture], output: Output) -> Iterator[list[object]]:
    decoded = None
    for place, (picture, label) in enumerate(_people(pictures), 1):
        if picture is not decoded:
            decoded, rgb, stem = picture, output.pixels(picture), output.stem(picture)
        x1, y1, x2, y2 = label.xyxy
        name = f"crops/{stem}_{place}.png"
        output.path(name).write_bytes(crops.png(rgb[int(y1) : math.ceil(y2), int(x1) : math.ceil(x2)]))
        yield _row(place, picture, label, output, name)


def _row(place: int, picture: DatasetPicture, label: Label, output: Output, *crop: str) -> list[object]:
    columns = picture.columns | label.columns
    where = [place, picture.name, picture.capture, picture.frame_index, picture.time_s, label.track]
    more = [*map(columns.get, output.plan.columns), *crop, *map(columns.get, output.plan.last_columns)]
    return [*where, *map(short, label.xyxy), label.name, *more]
