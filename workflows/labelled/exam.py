"""The pictures that models are scored on: the same for all, and where possible none that any has learnt from."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path

from base.errors import BadRequest
from detector.photos.gps_stripping import named_original
from storage.media import hashed
from storage.store import Store
from training.datasets.model import DatasetPicture
from training.examples import Example, examples_of
from workflows.compare.result import ComparisonRequest
from workflows.exchange import importing, summary
from workflows.labelled import verified
from workflows.labelled.material import key_of
from workflows.names import counted


@dataclass(frozen=True)
class Question:
    """A stored frame, or else a picture in the file at `path`. `key` names its content, and is slow for a file."""

    example: Example
    key: Callable[[], str]
    in_video: bool
    held_out: bool = True
    frame_id: int | None = None
    path: Path | None = None


@dataclass
class Exam:
    name: str
    questions: list[Question]
    notes: list[str] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)

    def leave_out(self, seen: Collection[str]) -> None:
        """Drop what was learnt from, and its neighbours that are not held out, unless no person would be left."""
        touched = {one.example.capture for one in self.questions if seen and one.key() in seen}
        fair = [
            one
            for one in self.questions
            if one.example.capture not in touched or (one.held_out and one.key() not in seen)
        ]
        if touched and any(len(one.example.people) for one in fair):
            left_out = counted(len(self.questions) - len(fair), "picture")
            self.notes.append(f"Left out for every model: {left_out} that one of them learnt from, or much like those.")
            self.questions = fair


def of_collection(store: Store, collection_id: int) -> Exam:
    material = verified.material(store, verified.gather(store, [collection_id]))
    if not material.items:
        raise BadRequest(f"{material.name or 'That collection'} has no complete frame. Complete some under Review.")
    questions = [
        Question(item.example, item.key.__str__, item.in_video, item.part == "test", item.frame_id)
        for item in material.items
    ]
    return Exam(material.name, questions, material.notes)


def of_dataset(request: ComparisonRequest, path: Path, unpack_into: Path) -> Exam:
    dataset, _ = importing.read(path, unpack_into, request.format)
    people = request.people or dataset.likely_people()
    try:
        importing.check_people(dataset, people)
    except BadRequest as error:
        raise BadRequest(f"{error} `tinyspot evaluate` takes them as --people CLASS.") from error
    exam = Exam(dataset.name, [], list(dataset.notes), summary.found_in(dataset).problems)
    pictures = _part(dataset.pictures, request.split, exam.notes)
    complete = [picture for picture in pictures if picture.complete]
    if holed := len(pictures) - len(complete):
        exam.notes.append(f"Left out, as they may lack labels: {counted(holed, 'picture')}.")
    hash_of = cache(lambda file: named_original(file) or hashed(file).sha256)

    def question(picture: DatasetPicture, example: Example) -> Question:
        in_video = picture.time_s is not None
        number = (picture.frame_index or 0) if in_video else 0
        return Question(example, lambda: key_of(hash_of(picture.path), number), in_video, path=picture.path)

    exam.questions = list(map(question, complete, examples_of(replace(dataset, pictures=complete), people)))
    return exam


def _part(pictures: list[DatasetPicture], split: str | None, notes: list[str]) -> list[DatasetPicture]:
    """A set that has a part to train on is scored on its test part, or else on its validation part."""
    parts = {picture.split for picture in pictures}
    if not split and "train" in parts and (split := next((one for one in ("test", "val") if one in parts), None)):
        notes.append(f"Only the {split} part of the set is scored.")
    if not split or split == "all":
        return pictures
    if split not in parts:
        raise BadRequest(f"The set has no {split} part.")
    return [picture for picture in pictures if picture.split == split]
