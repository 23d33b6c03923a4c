"""Which model each collection uses. It changes when a user picks another, or when the collection learns."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from sqlalchemy import Connection, Row

from base.errors import BadRequest
from models import weights
from models.catalogue import DEFAULT_MODEL, DETECTORS, POSE_MODEL
from models.weights import DownloadProgress, LicenceNeeded, ModelError, Weights, WeightsUnavailable
from storage.errors import NotFound
from storage.queries import learning, models, sources
from storage.store import Store
from workflows.names import checked_name

CHANGED = "Nothing was done: the model in use was changed elsewhere, since this page showed it."


@dataclass(frozen=True)
class Models:
    """Without `pose`, every posture is unknown, and `pose_problem` says why."""

    detector: Weights
    pose: Weights | None = None
    pose_problem: str | None = None


@dataclass(frozen=True)
class Choice:
    """`before` is what a rollback would bring back. It and `id` are None where nothing was chosen."""

    name: str
    before: str | None = None
    id: int | None = None


def prepare(name_or_file: str, progress: DownloadProgress | None = None) -> Models:
    """Find or download the detector and the pose model. Raises ModelError if the detector cannot be had."""
    detector = weights.fetch(name_or_file, progress)
    try:
        return Models(detector, weights.fetch(POSE_MODEL, progress))
    except WeightsUnavailable as error:
        return Models(detector, pose_problem=str(error))


def at_hand(name_or_file: str) -> Models:
    """As `prepare`, but it never downloads."""
    weights.check_usable(name_or_file)
    if detector := weights.find(name_or_file):
        return Models(detector, weights.find(POSE_MODEL))
    raise WeightsUnavailable(f"{name_or_file} is not on this machine. Reload the page to fetch it.")


def awaits_licence(store: Store, name: str) -> bool:
    try:
        weights.check_usable(resolved(store, name))
    except ModelError as error:  # Any other is told when the model is fetched.
        return isinstance(error, LicenceNeeded)
    return False


def file_of(store: Store, name: str) -> Path:
    """Where a kept model is."""
    return store.folder / "models" / f"{name}.pt"


def resolved(store: Store, name_or_file: str) -> str:
    """A kept model's name becomes its file, so that it can be loaded like any other."""
    with store.db.read() as db:
        return str(file_of(store, name_or_file)) if name_or_file in models.names(db) else name_or_file


def choices(store: Store) -> dict[int | None, Choice]:
    """Under None the default, and then each collection's."""
    with store.db.read() as db:
        return _choices(db)


def _choices(db: Connection) -> dict[int | None, Choice]:
    made = models.choices(db)
    default = _latest(DEFAULT_MODEL, made.get(None, []))
    return {None: default} | {key: _latest(default.name, made.get(key, [])) for key in sources.collection_names(db)}


def _latest(otherwise: str, made: Sequence[Row[Any]]) -> Choice:
    names = [otherwise, *(row.model for row in made)]
    return Choice(names[-1], names[-2], made[-1].id) if made else Choice(otherwise)


def scope_of(store: Store, collection: str | None) -> int | None:
    """The collection's id if it has a model of its own. Otherwise it follows the default, which is None."""
    with store.db.read() as db:
        made, names = models.choices(db), sources.collection_names(db)
    name = collection and checked_name(collection)
    return next((key for key in names if names[key] == name and key in made), None)


def chosen(store: Store, collection: str | None = None) -> str:
    """The model of a collection, which need not exist yet, as `prepare` takes it."""
    return resolved(store, choices(store)[scope_of(store, collection)].name)


def wanted(store: Store, named: str | None, collection: str | None) -> str:
    """For a command: the model that was named, or else the collection's."""
    return resolved(store, named) if named else chosen(store, collection)


def choose(store: Store, name: str, collection_id: int | None = None) -> None:
    """A published or a kept model, for one collection or as the default."""
    adopt(store, name, {collection_id: None})


def adopt(store: Store, name: str, in_place_of: Mapping[int | None, str | None]) -> None:
    """For all of these places or none. Where one has a name, it is the model that the user saw in use there."""
    with store.db.write() as db:
        if name not in (*DETECTORS, *models.names(db)):
            raise NotFound(f"There is no model called {name!r}.")
        now = _choices(db)
        for key, seen in in_place_of.items():
            if key not in now:
                raise NotFound("That collection has been deleted.")
            if seen and now[key].name not in (seen, name):
                raise BadRequest(CHANGED)
            if now[key].name != name or (key and not now[key].id):
                _leave(db, key, now[key].name)
                models.add_choice(db, key, name)


def adopt_learned(store: Store, collection_id: int, name: str, in_place_of: str, replacing: bool) -> bool:
    """False if the collection has another model by now, or no longer learns.

    With `replacing`, the earlier round's choice goes, so that one rollback leads to the model from before learning.
    """
    with store.db.write() as db:
        now = _choices(db).get(collection_id)
        if not now or now.name not in (in_place_of, name) or not learning.is_on(db, collection_id):
            return False
        if now.name != name:
            if replacing and now.id:
                models.drop_choice(db, now.id)
            models.add_choice(db, collection_id, name)
    return True


def was_chosen(store: Store, name: str) -> bool:
    """Whether it is in use anywhere, or a rollback could bring it back."""
    with store.db.read() as db:
        return any(row.model == name for rows in models.choices(db).values() for row in rows)


def roll_back(store: Store, shown: Collection[Choice]) -> None:
    """Take back these choices, once, and only while they are the ones in use."""
    with store.db.write() as db:
        in_use = {choice.id for choice in _choices(db).values()}
        standing = {row.id for rows in models.choices(db).values() for row in rows} & {choice.id for choice in shown}
        if standing - in_use:
            raise BadRequest(CHANGED)
        for key, choice in _choices(db).items():
            if choice.id and choice.id in standing:
                _leave(db, key, choice.name)
                models.drop_choice(db, choice.id)


def _leave(db: Connection, collection_id: int | None, name: str) -> None:
    """Whoever turns down what a collection learned does not want it learned again."""
    if collection_id and models.is_learned(name):
        learning.switch(db, collection_id, False)
