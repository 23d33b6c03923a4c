"""The models that a data folder keeps: those trained here, and uploaded checkpoints."""

import hashlib
import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from pydantic import TypeAdapter

from base.errors import BadRequest
from base.files import flush, move
from storage.errors import NotFound
from storage.media import hashed
from storage.queries import learning, models, tasks
from storage.schema.rows import ModelRow
from storage.store import Store
from training.evaluation.held_out import HeldOutCheck
from training.trainer.outcome import TrainingOutcome
from workflows import library, model_choice
from workflows.footage.inputs import base_name
from workflows.labelled.pictures import PartSize
from workflows.names import printable
from workflows.train import probe
from workflows.train.comparison import Change, HoldoutComparison

MAX_STEM = 32


@dataclass(frozen=True)
class Record:
    """How a model came about. `terms` are those of the public sets that it or its ancestors learnt from.

    `problems` are the files that could not be read.
    """

    start: str
    old: str
    recipe: str
    data: str
    collections: list[int]
    terms: list[str]
    sizes: dict[str, PartSize]
    notes: list[str]
    problems: list[str]
    outcome: TrainingOutcome
    comparison: HoldoutComparison | None
    on_verdicts: HeldOutCheck | None = None  # In its place, for a model that a collection learned.


@dataclass(frozen=True)
class RegisteredModel:
    """An uploaded checkpoint has no `record`."""

    id: int
    name: str
    sha256: str
    created_at: datetime
    record: Record | None

    @property
    def is_offered(self) -> bool:
        """A model that was trained here must have proved itself."""
        compared = self.record and self.record.comparison
        return not self.record or self.is_learned or bool(compared and compared.verdict == "better")

    @property
    def is_learned(self) -> bool:
        return models.is_learned(self.name)


_RECORD = TypeAdapter(Record)


def _model(row: ModelRow) -> RegisteredModel:
    record = row.record and _RECORD.validate_python(row.record)
    return RegisteredModel(row.id, row.name, row.sha256, row.created_at.replace(tzinfo=UTC).astimezone(), record)


def listed(store: Store) -> list[RegisteredModel]:
    """Newest first."""
    with store.db.read() as db:
        return [_model(row) for row in models.listed(db)]


def get(store: Store, model_id: int) -> RegisteredModel:
    with store.db.read() as db:
        return _model(models.get(db, model_id))


def named(store: Store, name: str) -> RegisteredModel:
    if found := [model for model in listed(store) if model.name == name]:
        return found[0]
    raise NotFound(f"There is no trained or uploaded model called {name!r}. `tinyspot models` lists them.")


def with_hash(store: Store, sha256: str) -> RegisteredModel | None:
    with store.db.read() as db:
        row = models.with_hash(db, sha256)
    return _model(row) if row else None


def changes(store: Store, model_id: int) -> list[Change]:
    with store.db.read() as db:
        return [Change(row.frame_id, row.gained, row.jpeg, row.outline) for row in models.changes(db, model_id)]


def register(
    store: Store,
    content: bytes,
    title: str,
    record: Record | None = None,
    seen: Collection[str] = (),
    shown: Sequence[Change] = (),
) -> RegisteredModel:
    """The same content is kept once. `seen` are the keys of the pictures that it and its ancestors learnt from."""
    store.media.require_space(len(content))
    stem = re.sub(r"[\W_]+", "-", title.lower())[:MAX_STEM].strip("-") or "model"
    stem += models.LEARNED if record and record.on_verdicts else ""
    scratch = store.media.scratch_path()
    scratch.write_bytes(content)
    flush(scratch)
    sha256 = hashed(scratch).sha256
    with store.db.write() as db:
        if not (row := models.with_hash(db, sha256)):
            row = models.add(db, stem, sha256, _RECORD.dump_python(record, mode="json") if record else None)
            models.add_pictures(db, row.id, seen)
            models.add_changes(db, row.id, [change._asdict() for change in shown])
        file = model_choice.file_of(store, row.name)
        file.parent.mkdir(exist_ok=True)
        move(scratch, file)
    return _model(row)


def add_upload(store: Store, file_name: str, content: bytes) -> RegisteredModel:
    """Keep a checkpoint if it runs, or raise ModelError. Nothing uses it until it is adopted."""
    name = printable(base_name(file_name))
    if (known := with_hash(store, hashlib.sha256(content).hexdigest())) and known.record:
        return register(store, content, known.name)
    store.media.require_space(len(content))
    scratch = store.media.scratch_path()
    try:
        scratch.write_bytes(content)
        probe.check(store, scratch, name)
    finally:
        scratch.unlink(missing_ok=True)
    return register(store, content, Path(name).stem)


def places(store: Store) -> dict[int | None, str]:
    """What a model can be chosen for: None is the default, and the rest are collections."""
    return {None: "The default"} | dict(library.collections(store).items())


def users(store: Store, name: str) -> list[int | None]:
    """The places that have chosen this model."""
    choices = model_choice.choices(store)
    return [key for key, choice in choices.items() if choice.name == name and (key is None or choice.before)]


def delete(store: Store, model_id: int) -> list[str]:
    """Returns a line for each place that goes back to an earlier model. Its proposals and their verdicts stay."""
    name = get(store, model_id).name
    used_by = users(store, name)
    with store.db.write() as db:
        requests = [task.asked for task in tasks.trainings(db) if task.state != "done"]
        if models.is_detecting(db, name) or any(name in (request["start"], request["old"]) for request in requests):
            raise BadRequest(f"A job or a training is using {name}. Let it finish, or discard it, first.")
        for key in filter(None, used_by) if models.is_learned(name) else ():
            learning.switch(db, key, False)
        models.remove(db, model_id)
    store.media.delete(model_choice.file_of(store, name))
    names, choices = places(store), model_choice.choices(store)
    return [f"{names[key]} goes back to {choices[key].name}." for key in used_by]
