"""A data set on disk as training material. Nothing of it is stored."""

import shutil
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path

from base.errors import BadRequest
from detector.photos.gps_stripping import named_original
from storage.media import hashed
from training import holdout
from training.datasets.model import Dataset
from training.examples import examples_of
from workflows.exchange import importing, summary
from workflows.labelled.material import PARTS, Item, Material, key_of


def material(
    paths: dict[str, Path], people: Sequence[str] | None, scratch: Path, format_name: str | None = None
) -> Material:
    """`paths` has the set under "train", and may have others under "val" and "test". Zips unpack into `scratch`."""
    shutil.rmtree(scratch, ignore_errors=True)
    found = Material(importing.name_for(paths["train"]), [])
    for part, path in paths.items():
        dataset, _ = importing.read(path, scratch / part, format_name)
        items = _items(dataset, people)
        if part == "train":
            items = _split(items, given=set(paths))
        found.items += items if part == "train" else [item._replace(part=part) for item in items]
        found.problems += summary.found_in(dataset).problems
        if holed := len(dataset.pictures) - len(items):
            found.notes.append(f"Left out, as they may lack labels: {holed:,} pictures of {dataset.name}.")
    return found


def _items(dataset: Dataset, people: Sequence[str] | None) -> list[Item]:
    """Each has the part that the set gives it, if any."""
    people = people or dataset.likely_people()
    try:
        importing.check_people(dataset, people)
    except BadRequest as error:
        raise BadRequest(f"{dataset.name}: {error} `tinyspot train` takes them as --people CLASS.") from error
    hash_of = cache(lambda path: named_original(path) or hashed(path).sha256)
    complete = [picture for picture in dataset.pictures if picture.complete]
    items = []
    for picture, example in zip(complete, examples_of(replace(dataset, pictures=complete), people), strict=True):
        in_video = picture.time_s is not None
        key = key_of(hash_of(picture.path), picture.frame_index or 0 if in_video else 0)
        items.append(Item(example, key, picture.split, in_video))
    return items


def _split(items: list[Item], given: set[str]) -> list[Item]:
    """A set's own parts stand. One that it lacks is cut from what would train, unless validation was given."""
    if "train" not in {item.part for item in items}:
        items = [item._replace(part="") for item in items]
    held = [item for item in items if item.part in ("val", "test")]
    rest = {item.example: item for item in items if item.part not in ("val", "test")}
    lacking = set() if "val" in given else {"val", "test"} - given - {item.part for item in held}
    split = holdout.split(list(rest))
    dealt = ((example, part if part in lacking else "train") for part in PARTS for example in getattr(split, part))
    return [rest[example]._replace(part=part) for example, part in dealt] + held
