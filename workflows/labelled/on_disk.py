"""A data set on disk as a labelled set. Nothing of it is stored."""

import shutil
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path

from base.errors import BadRequest
from detector.photos.gps_stripping import named_original
from storage.media import hashed
from training import holdout
from training.datasets.model import Dataset, DatasetPicture
from training.examples import Example, examples_of
from workflows.exchange import importing, summary
from workflows.labelled.pictures import PARTS, LabelledPicture, LabelledSet, key_of
from workflows.names import counted


def for_training(
    paths: dict[str, Path], people: Sequence[str] | None, scratch: Path, format_name: str | None = None
) -> LabelledSet:
    """`paths` has the set under "train", and may have others under "val" and "test". Zips unpack into `scratch`."""
    shutil.rmtree(scratch, ignore_errors=True)
    labelled = LabelledSet(importing.name_for(paths["train"]), [])
    for part, path in paths.items():
        dataset, _ = importing.read(path, scratch / part, format_name)
        own = _complete(dataset, people, "train")
        labelled.pictures += _split(own, set(paths)) if part == "train" else [replace(one, part=part) for one in own]
        labelled.problems += summary.found_in(dataset).problems
        if holed := len(dataset.pictures) - len(own):
            labelled.notes.append(f"Left out, as they may lack labels: {holed:,} pictures of {dataset.name}.")
    return labelled


def for_scoring(
    path: Path,
    scratch: Path,
    part: str | None = None,
    people: Sequence[str] | None = None,
    format_name: str | None = None,
) -> LabelledSet:
    """One part, or "all", as held out. By default a set with a part to train on gives "test", or else "val"."""
    dataset, _ = importing.read(path, scratch, format_name)
    labelled = LabelledSet(dataset.name, [], list(dataset.notes), summary.found_in(dataset).problems)
    complete, parts = _complete(dataset, people, "evaluate"), {picture.split for picture in dataset.pictures}
    if not part and "train" in parts and (part := next((one for one in ("test", "val") if one in parts), None)):
        labelled.notes.append(f"Only the {part} part of the set is scored.")
    wanted = parts if not part or part == "all" else {part}
    if not wanted <= parts:
        raise BadRequest(f"The set has no {part} part.")
    labelled.pictures = [replace(one, part="test") for one in complete if one.part in wanted]
    if holed := sum(picture.split in wanted and not picture.complete for picture in dataset.pictures):
        labelled.notes.append(f"Left out, as they may lack labels: {counted(holed, 'picture')}.")
    return labelled


def _complete(dataset: Dataset, people: Sequence[str] | None, command: str) -> list[LabelledPicture]:
    """Each has the part that the set gives it, if any."""
    people = people or dataset.likely_people()
    try:
        importing.check_people(dataset, people)
    except BadRequest as error:
        raise BadRequest(f"{dataset.name}: {error} `tinyspot {command}` takes them as --people CLASS.") from error
    hash_of = cache(lambda path: named_original(path) or hashed(path).sha256)

    def labelled(picture: DatasetPicture, example: Example) -> LabelledPicture:
        in_video, path = picture.time_s is not None, picture.path
        number = (picture.frame_index or 0) if in_video else 0
        return LabelledPicture(example, lambda: key_of(hash_of(path), number), picture.split, in_video, path=path)

    complete = [picture for picture in dataset.pictures if picture.complete]
    return list(map(labelled, complete, examples_of(dataset, people)))


def _split(pictures: list[LabelledPicture], given: set[str]) -> list[LabelledPicture]:
    """A set's own parts stand. One that it lacks is cut from what would train, unless validation was given."""
    if "train" not in {one.part for one in pictures}:
        pictures = [replace(one, part="") for one in pictures]
    held = [one for one in pictures if one.part in ("val", "test")]
    rest = {one.example: one for one in pictures if one.part not in ("val", "test")}
    lacking = set() if "val" in given else {"val", "test"} - given - {one.part for one in held}
    split = holdout.split(list(rest))
    dealt = ((example, part if part in lacking else "train") for part in PARTS for example in getattr(split, part))
    return [replace(rest[example], part=part) for example, part in dealt] + held
