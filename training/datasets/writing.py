"""Write pictures and their labels in a format, one picture at a time."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

from training.datasets.destination import staged_file, staged_folder
from training.datasets.folder import FRAME_LIST
from training.datasets.formats import coco, mot, people, voc, yolo
from training.datasets.model import DatasetError, DatasetPicture, clipped
from training.datasets.output import ExportPlan, Output, Written
from training.datasets.pixels import PixelReader
from training.datasets.spreadsheet import write_rows

# Yields each picture once it is written, with its path within the export.
LabelWriter = Callable[[Iterable[DatasetPicture], Output], Iterator[tuple[DatasetPicture, str]]]


def _with_frame_list(write: LabelWriter, pictures: Iterable[DatasetPicture], output: Output) -> None:
    header = ("number", "file", "original", "frame_index", "capture", "split", "checked", *output.plan.columns)

    def row(place: int, picture: DatasetPicture, saved: str) -> list[object]:
        where = place, saved, picture.name, picture.frame_index, picture.capture, picture.split
        return [*where, "yes" if picture.complete else "no", *map(picture.columns.get, output.plan.columns)]

    rows = (row(place, *each) for place, each in enumerate(write(pictures, output), 1))
    with output.open(FRAME_LIST) as file:
        write_rows(file, header, rows)


class Writer(NamedTuple):
    title: str
    write: Callable[[Iterable[DatasetPicture], Output], None]
    trains: bool = True  # Whether a trainer would take what is unlabelled for background.
    only_file: str | None = None


WRITERS = {
    "coco": Writer("COCO", partial(_with_frame_list, coco.write)),
    "yolo": Writer("YOLO", partial(_with_frame_list, yolo.write)),
    "voc": Writer("Pascal VOC", partial(_with_frame_list, voc.write)),
    "mot": Writer("MOT", partial(_with_frame_list, mot.write)),
    "csv": Writer("CSV", people.write_list, trains=False, only_file=people.LIST_NAME),
    "crops": Writer("Crops", people.write_crops, trains=False),
}


def write_dataset(
    pictures: Iterable[DatasetPicture],
    out: Path,
    format_name: str,
    plan: ExportPlan | None = None,
    *,
    overwrite: bool = False,
) -> Written:
    """Write pictures and their labels to `out`, a folder or a .zip, in one of the formats in `WRITERS`.

    1. Clip each label to its picture, and drop those that lie outside it.
    2. Write the pictures one at a time into a hidden folder, with the classes and columns that `plan` gives.
    3. Move the finished export to `out`. A failure before that leaves `out` as it was.

    All of `pictures` are written: which are fit to train on is the caller's choice. `out` must be new or empty. With
    `overwrite`, a file is replaced, and in a folder only what an earlier export wrote. Returns the counts written.
    Raises `DatasetError`, also where there is no picture.
    """
    writer = WRITERS[format_name]
    if writer.only_file:
        staged = staged_file(out / writer.only_file if out.is_dir() else out, writer.only_file, overwrite)
    else:
        staged = staged_folder(out, overwrite)
    with staged as folder, closing(PixelReader()) as read_pixels:
        output = Output(folder, plan or ExportPlan(), read_pixels)
        writer.write((_counted(picture, output.written) for picture in pictures), output)
        if not output.written.pictures:
            raise DatasetError("There is nothing to export.")
    return output.written


def _counted(picture: DatasetPicture, written: Written) -> DatasetPicture:
    labels = [replace(label, xyxy=box) for label in picture.labels if (box := clipped(label.xyxy, picture.size_wh))]
    regions = sum(label.ignore for label in labels)
    written.pictures += 1
    written.labels += len(labels) - regions
    written.regions += regions
    return replace(picture, labels=labels)
