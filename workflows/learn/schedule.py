"""When a collection learns, and when its footage is searched again."""

from collections.abc import Sequence

from sqlalchemy import Connection

from models.catalogue import DETECTORS
from models.kinds import YOLO, kind_of
from models.tuning import read_tuning
from models.weights import ModelError
from storage.queries import learning, sources
from storage.queries import tasks as stored_tasks
from storage.store import Store
from workflows import model_choice, tasks
from workflows.learn import rounds, search
from workflows.learn.rounds import Round
from workflows.train import registry

FIRST_VERDICTS = 120
LEAST_PEOPLE = 40
# A round begins when the verdicts have grown by this factor. So their cost in all is a few rounds for any review.
GROWTH = 1.6
# They must grow much more after this many rounds in a row that were no better, or a search with hardly a new find.
PATIENCE = 2
FEW_FINDS = 0.02  # For each verdict.
GROWTH_WHEN_STUCK = 4


def is_due(verdicts: int, people: int, earlier: Sequence[Round], finds: int | None = None) -> bool:
    """`finds` are those of the latest search, once it is finished."""
    if any(each.is_running for each in earlier) or verdicts < FIRST_VERDICTS or people < LEAST_PEOPLE:
        return False
    is_stuck = len(earlier) >= PATIENCE and not any(each.model for each in earlier[-PATIENCE:])
    is_stuck |= finds is not None and finds < FEW_FINDS * verdicts
    return not earlier or verdicts >= earlier[-1].verdicts * (GROWTH_WHEN_STUCK if is_stuck else GROWTH)


def begin_due(store: Store) -> None:
    """For the worker to call after any change, and one worker at a time."""
    with store.db.read() as db:
        due = {key: count for key in learning.under_review(db) if (count := _verdicts_if_due(db, key))}
        names = sources.collection_names(db)
    for key, verdicts in due.items():
        if (start := starting_point(store, key)) and search.has_footage_of(store, key, start):
            asked = {"collection": key, "verdicts": verdicts, "start": start.name, "stock": start.stock}
            tasks.start(store, stored_tasks.LEARNING, names[key], key, asked)
    search.undo_rolled_back(store)


def _verdicts_if_due(db: Connection, collection_id: int) -> int | None:
    if not learning.is_on(db, collection_id):
        return None
    judged = learning.count_judged(db, collection_id)
    verdicts, people = sum(judged.values()), judged.get("confirmed", 0)
    search = rounds.latest_search(db, collection_id)
    finds = search.result["finds"] if search and search.state == "done" else None
    return verdicts if is_due(verdicts, people, rounds.of_collection(db, collection_id), finds) else None


def starting_point(store: Store, collection_id: int) -> search.Lineage | None:
    """None where the model in use is not a YOLO, or is one that a user trained: that is run as it is."""
    choice = model_choice.choices(store).get(collection_id)
    if not choice:
        return None
    kept = None if choice.name in DETECTORS else registry.named(store, choice.name)
    if kept and kept.record:
        return search.Lineage(choice.name, kept.record.start) if kept.is_learned else None
    try:
        found = model_choice.at_hand(model_choice.resolved(store, choice.name)).detector
        is_plain = kind_of(found.path) == YOLO and not read_tuning(found)
    except ModelError:
        return None
    return search.Lineage(choice.name, choice.name) if is_plain else None


def switch(store: Store, collection_id: int, on: bool) -> None:
    """The model in use stays."""
    with store.db.write() as db:
        if learning.is_on(db, collection_id) != on:
            learning.switch(db, collection_id, on)
    tasks.sweep(store)


def is_on(store: Store, collection_id: int) -> bool:
    with store.db.read() as db:
        return learning.is_on(db, collection_id)
