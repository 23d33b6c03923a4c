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
from training.evaluation.figures import AT_50, Marked
from training.evaluation.marking import FALSE_ALARM
from workflows import tasks
from workflows.footage import pixels
from workflows.labelled.exam import Question
from workflows.names import printable

INDEX = "sheets/index.json"
UNPACKED = "unpacked"


def write(
    folder: Path,
    questions: Sequence[Question],
    found: Sequence[Sequence[People]],
    marked: Sequence[Sequence[Marked]],
    thresholds: Sequence[float],
) -> None:
    """`found` and `marked` go by model, then by picture. The index counts each model's errors at its threshold."""
    folder = folder.resolve()
    (folder / "sheets").mkdir(parents=True)
    index = []
    for place, question in enumerate(questions):
        example, own = question.example, [pictures[place] for pictures in marked]
        sheet = {
            "size_wh": example.size_wh,
            "people": _rounded(example.people),
            "ignore": _rounded(example.ignore),
            "models": [_boxes(people[place], one) for people, one in zip(found, own, strict=True)],
        }
        _save(folder, str(place), sheet)
        _save(folder, f"{place}-source", _source(folder, question))
        errors = [_errors(one, threshold) for one, threshold in zip(own, thresholds, strict=True)]
        index.append({"name": printable(example.name), "errors": errors})
    _save(folder, "index", index)
    _drop_unscored(folder / UNPACKED, questions)


def _drop_unscored(unpacked: Path, questions: Sequence[Question]) -> None:
    """Most of a zip is often its part to train on."""
    scored = {question.path.resolve() for question in questions if question.path}
    for file in list(unpacked.rglob("*")):
        if file.is_file() and file.resolve() not in scored:
            file.unlink()


def _rounded(xyxy: np.ndarray) -> Any:
    return xyxy.astype(float).round(2).tolist()


def _boxes(found: People, marked: Marked) -> dict[str, Any]:
    person = marked.marks[AT_50].person
    return {"xyxy": _rounded(found.xyxy), "score": marked.score.tolist(), "person": person.tolist()}


def _errors(marked: Marked, threshold: float) -> int:
    marks = marked.marks[AT_50]
    person = marks.person[marked.score >= threshold]
    return int(marks.people - (person >= 0).sum() + (person == FALSE_ALARM).sum())


def _source(folder: Path, question: Question) -> dict[str, Any]:
    if not question.path:
        return {"frame": question.frame_id}
    path = question.path.resolve()
    return {
        # A zip is unpacked in the folder, which may move.
        "path": str(path.relative_to(folder) if path.is_relative_to(folder) else path),
        "bytes": path.stat().st_size,
        "time_s": question.example.time_s if question.in_video else None,
    }


def _save(folder: Path, name: str, content: object) -> None:
    (folder / "sheets" / f"{name}.json").write_text(json.dumps(content), encoding="ascii")


def _load(store: Store, task_id: int, name: str) -> Any:
    try:
        return json.loads((_folder(store, task_id) / "sheets" / f"{name}.json").read_bytes())
    except (NotFound, FileNotFoundError) as error:
        raise NotFound("That picture's comparison has been removed.") from error


def _folder(store: Store, task_id: int) -> Path:
    """By way of the result's file, as each of several workers has a folder of its own."""
    return tasks.file_of(store, task_id).parents[1]


def index(store: Store, task_id: int) -> Any:
    return _load(store, task_id, "index")


def sheet(store: Store, task_id: int, place: int) -> Any:
    return _load(store, task_id, str(place))


def pixels_of(store: Store, task_id: int, place: int) -> Pixels:
    source = _load(store, task_id, f"{place}-source")
    if "frame" in source:
        return pixels.of_frame(store, source["frame"], again_soon=True)
    path = _folder(store, task_id) / source["path"]
    if not path.is_file() or path.stat().st_size != source["bytes"]:
        raise NotFound(f"{printable(path.name)} has been moved or changed since it was scored.")
    return pixels.of_file(path, source["time_s"])
