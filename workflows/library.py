"""List, rename and delete collections and their sources."""

from dataclasses import dataclass

from sqlalchemy import Connection

from base import files
from storage.queries import backlog, deletions, ground, jobs, placements, sources
from storage.queries import tasks as stored_tasks
from storage.queries.boxes import proposals, verdicts, views_of_people
from storage.queries.deletions import Loss
from storage.queries.video import recordings
from storage.schema import backlog as tables
from storage.schema.rows import TaskRow
from storage.store import Store
from workflows import tasks
from workflows.footage import pixels
from workflows.names import checked_name
from workflows.tasks.kinds import KINDS

PURPOSES: dict[sources.Purpose, str] = {"people": "Finding people", "labels": "Making labels"}


@dataclass(frozen=True)
class Choices:
    """What the gallery can be filtered by."""

    reviewers: list[str]
    models: list[str]


def collections(store: Store) -> dict[int, str]:
    with store.db.read() as db:
        return sources.collection_names(db)


def purpose(store: Store, collection_id: int | None) -> sources.Purpose:
    """It decides only what pages show first, and never what is stored or what a command does."""
    with store.db.read() as db:
        return sources.purpose_of(db, collection_id)


def set_purpose(store: Store, collection_id: int, purpose: sources.Purpose) -> None:
    with store.db.write() as db:
        sources.set_purpose(db, collection_id, purpose)


def collections_holding(store: Store, frame_id: int) -> list[str]:
    with store.db.read() as db:
        return sources.collections_holding(db, frame_id)


def is_photo(store: Store, frame_id: int) -> bool:
    with store.db.read() as db:
        return bool(sources.frame(db, frame_id).kind == "photo")


def source_names(store: Store, collection_id: int | None) -> dict[int, str]:
    """Labels that differ even where two files share a name."""
    with store.db.read() as db:
        return _distinct(sources.names(db, collection_id))


def _distinct(names: dict[int, str]) -> dict[int, str]:
    first = {name: key for key, name in sorted(names.items(), reverse=True)}
    return {key: name if first[name] == key else f"{name} (#{key})" for key, name in names.items()}


def choices(store: Store) -> Choices:
    with store.db.read() as db:
        return Choices(verdicts.reviewers(db), proposals.model_names(db))


def rename(store: Store, collection_id: int, source_id: int | None, typed: str) -> str:
    """Rename a source if one is given, else the collection. Returns the name as stored."""
    name = checked_name(typed)
    with store.db.write() as db:
        if source_id is None:
            sources.rename_collection(db, collection_id, name)
        else:
            sources.rename_source(db, source_id, name)
    return name


def loss(store: Store, collection_id: int, source_id: int | None) -> Loss:
    """What `delete` would remove. A source that another collection also holds stays there, verdicts and all."""
    with store.db.read() as db:
        return deletions.loss(db, collection_id, source_id)


def tasks_lost(store: Store, collection_id: int, source_id: int | None) -> list[str]:
    """The kind and title of each result that `delete` would remove, and of the work that it would stop."""
    with store.db.read() as db:
        return [f"{task.kind.split()[0]}: {task.title}" for task in _holding(db, collection_id, source_id)]


def _holding(db: Connection, collection_id: int, source_id: int | None) -> list[TaskRow]:
    """The tasks that may hold pictures of this footage."""
    leaving, orphaned = (deletions.first_added(db, collection_id, source_id, each) for each in (False, True))
    camera_of = {recording.id: recording.camera_id for recording in recordings.listed(db, None)}

    def holds(task: TaskRow) -> bool:
        is_own = collection_id in (task.collection_id, *task.asked.get("collections", ()))
        if not KINDS[task.kind].holds_pictures:
            return is_own and task.state != "done" and bool(source_id is None or orphaned)
        if is_own and source_id is None:
            return True
        if task.asked.get("out"):
            return False  # It is in the user's own folders.
        # A comparison without a collection is of a data set.
        is_of_all = task.collection_id is None and task.kind != stored_tasks.COMPARISON
        added = leaving if is_own else orphaned if is_of_all else None
        if task.kind == "clip" and source_id and camera_of.get(source_id, 0) != camera_of.get(task.asked["recording"]):
            return False
        return bool(added and (task.state == "waiting" or (task.state == "done" and added <= task.created_at)))

    users = [name for name, kind in KINDS.items() if kind.keeps_folder or kind.holds_pictures]
    return [task for name in users for task in stored_tasks.of_kind(db, name) if holds(task)]


def delete(store: Store, collection_id: int, source_id: int | None) -> None:
    """Delete a source from a collection if one is given, else the collection."""
    pixels.let_go()
    with store.db.write() as db:
        for task in _holding(db, collection_id, source_id):
            (stored_tasks.remove if task.state == "done" else stored_tasks.stop)(db, task.id)
        if source_id is None:
            dropped = jobs.cancel_of_collection(db, collection_id)
        else:
            stored = store.relative(store.media.path(sources.hash_of(db, source_id)))
            ground.pass_on_notes(db, source_id)
            views_of_people.release(db, source_id)
            placements.ask(db, placements.Work.PLACE, None, [source_id])
            placements.drop_summary(db, collection_id)
            dropped = jobs.cancel_of_collection(db, collection_id, (source_id, stored))
        deletions.begin(db, collection_id, source_id)
    for file in dropped:
        store.media.release(jobs.path_of(file, store.folder))
    files.delete(store.map_tiles)  # They tell where footage was taken.
    tasks.sweep(store)
    purge(store)


def purge(store: Store) -> None:
    """Free the disk of what has been deleted."""
    if backlog.has_rows(store, tables.deletions):
        while _purge_some(store):
            backlog.give_way()
        store.db.shrink()
    if store.media.has_postponed():
        with store.db.write() as db:
            store.media.discard_postponed(lambda sha256: sources.source_by_hash(db, sha256))
    store.media.empty_bin()


def _purge_some(store: Store) -> bool:
    """False once nothing is left."""
    with store.db.read() as db:
        if not (going := deletions.next_sources(db)):
            return False
        source_ids = [source.source_id for source in going]
        frame_ids = deletions.next_frames(db, source_ids)
    if frame_ids:
        # Before the rows, so that a kill leaves no crop behind, and outside the lock, as it waits for the disk.
        store.cache.forget(frame_ids)
        with store.db.write() as db:
            deletions.remove_frames(db, frame_ids)
        return True
    with store.db.write() as db:
        if not deletions.remove_some_of_the_rest(db, source_ids):
            # Under the lock, in case the same content is being added again.
            for source in going:
                if not sources.source_by_hash(db, source.sha256):
                    store.media.discard(source.sha256)
            deletions.remove_sources(db, source_ids)
    return True
