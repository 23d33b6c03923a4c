"""What a comparison's folder keeps: each scored picture's labels, every model's boxes, and a zip's pictures."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from detector.crops import Pixels
from detector.people import People
from storage.errors import NotFound
from storage.store import Store
from training.evaluation.matching import AT_50, FALSE_ALARM, Matches
from training.evaluation.metrics import passes
from workflows import tasks
from workflows.footage import pixels
from workflows.labelled.pictures import LabelledPicture
from workflows.names import printable

FOLDER = "sheets"
INDEX = f"{FOLDER}/index.json"
UNPACKED = "unpacked"


def write(
    folder: Path,
    pictures: Sequence[LabelledPicture],
    found: Sequence[Sequence[People]],
    matches: Sequence[Sequence[Matches]],
    thresholds: Sequence[float],
) -> None:
    """`found` and `matches` go by model, then by picture. The index counts each model's errors at its threshold."""
    folder = folder.resolve()
    (folder / FOLDER).mkdir(parents=True)
    index = []
    for place, picture in enumerate(pictures):
        example, own = picture.example, [each[place] for each in matches]
        boxes = {
            "size_wh": example.size_wh,
            "people": _rounded(example.people),
            "ignore": _rounded(example.ignore),
            "models": [_boxes(people[place], one) for people, one in zip(found, own, strict=True)],
        }
        _save(folder, str(place), boxes)
        _save(folder, f"{place}-source", _source(folder, picture))
        errors = [_errors(one, threshold) for one, threshold in zip(own, thresholds, strict=True)]
        index.append({"name": printable(example.name), "errors": errors})
    _save(folder, "index", index)
    _drop_unscored(folder / UNPACKED, pictures)


def _drop_unscored(unpacked: Path, pictures: Sequence[LabelledPicture]) -> None:
    """Most of a zip is often its part to train on."""
    scored = {picture.path.resolve() for picture in pictures if picture.path}
    for file in list(unpacked.rglob("*")):
        if file.is_file() and file.resolve() not in scored:
            file.unlink()


def _rounded(xyxy: np.ndarray) -> Any:
    return xyxy.astype(float).round(2).tolist()


def _boxes(found: People, matches: Matches) -> dict[str, Any]:
    person = matches.by_rule[AT_50].person
    return {"xyxy": _rounded(found.xyxy), "score": matches.score.tolist(), "person": person.tolist()}


def _errors(matches: Matches, threshold: float) -> int:
    assigned = matches.by_rule[AT_50]
    person = assigned.person[passes(matches.score, threshold)]
    return int(assigned.people - (person >= 0).sum() + (person == FALSE_ALARM).sum())


def _source(folder: Path, picture: LabelledPicture) -> dict[str, Any]:
    if not picture.path:
        return {"frame": picture.frame_id}
    path = picture.path.resolve()
    return {
        # A zip is unpacked in the folder, which may move.
        "path": str(path.relative_to(folder) if path.is_relative_to(folder) else path),
        "bytes": path.stat().st_size,
        "time_s": picture.example.time_s if picture.in_video else None,
    }


def _save(folder: Path, name: str, content: object) -> None:
    (folder / FOLDER / f"{name}.json").write_text(json.dumps(content), encoding="ascii")


def _load(store: Store, task_id: int, name: str) -> Any:
    try:
        return json.loads((_folder(store, task_id) / FOLDER / f"{name}.json").read_bytes())
    except (NotFound, FileNotFoundError) as error:
        raise NotFound("That picture's comparison has been removed.") from error


def _folder(store: Store, task_id: int) -> Path:
    """By way of the result's file, as each of several workers has a folder of its own."""
    return tasks.file_of(store, task_id).parents[1]


def index(store: Store, task_id: int) -> Any:
    return _load(store, task_id, "index")


def boxes(store: Store, task_id: int, place: int) -> Any:
    return _load(store, task_id, str(place))


def pixels_of(store: Store, task_id: int, place: int) -> Pixels:
    source = _load(store, task_id, f"{place}-source")
    if "frame" in source:
        return pixels.of_frame(store, source["frame"], again_soon=True)
    path = _folder(store, task_id) / source["path"]
    if not path.is_file() or path.stat().st_size != source["bytes"]:
        raise NotFound(f"{printable(path.name)} has been moved or changed since it was scored.")
    return pixels.of_file(path, source["time_s"])
