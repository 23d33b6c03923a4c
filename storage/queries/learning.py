"""What a collection's model learns from, and the background jobs that search its footage again."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

from sqlalchemy import Connection, Row, Select, delete, exists, func, select, true, update

from storage.queries.boxes.proposals import LABEL_RUNS
from storage.queries.filters import Filter
from storage.queries.jobs import DEFERRED
from storage.queries.tasks import LEARNING, SEARCH
from storage.schema import (
    CORNERS,
    boxes,
    collections,
    frames,
    job_files,
    jobs,
    memberships,
    one_of,
    proposals,
    sources,
    spot_cells,
    tasks,
    verdicts,
)

LATEST_VERDICTS = 200
_NOT_IMPORTED = boxes.c.run_id.is_(None) | boxes.c.run_id.not_in(LABEL_RUNS)


def is_on(db: Connection, collection_id: int) -> bool:
    return bool(db.scalar(select(collections.c.learns).filter_by(id=collection_id)))


def switch(db: Connection, collection_id: int, on: bool) -> None:
    """Its rounds are forgotten: one under way stops, and once it is on again the next need not wait."""
    db.execute(update(collections).filter_by(id=collection_id).values(learns=on))
    db.execute(delete(tasks).filter_by(kind=LEARNING, collection_id=collection_id))


def under_review(db: Connection) -> list[int]:
    """The collections that the latest verdicts are in."""
    latest = select(verdicts.c.frame_id).order_by(verdicts.c.id.desc()).limit(LATEST_VERDICTS)
    source_ids = select(frames.c.source_id).where(frames.c.id.in_(latest))
    return list(
        db.scalars(select(memberships.c.collection_id).where(memberships.c.source_id.in_(source_ids)).distinct())
    )


def count_judged(db: Connection, collection_id: int) -> dict[str, int]:
    """By state. A track counts once, and an imported label not at all."""
    judged = Filter(collection_id, verdict="judged", leads=True).on_both()
    return dict(
        db.execute(select(boxes.c.state, func.count()).where(*judged, _NOT_IMPORTED).group_by(boxes.c.state)).all()
    )


def judged_places(db: Connection, collection_id: int) -> Sequence[Row[Any]]:
    """The `frame_id`, `id`, `track` and `lead` of every box that was confirmed or rejected."""
    judged = *Filter(collection_id, verdict="judged").on_both(), boxes.c.state != "unsure", ~boxes.c.interpolated
    return db.execute(select(*boxes.c["frame_id", "id", "track", "lead"]).where(*judged).order_by(boxes.c.id)).all()


def checked_frames(db: Connection, collection_id: int, limit: int) -> list[int]:
    """The newest that are complete or have a checked cell. They teach even with nobody in them."""
    with_cells = frames.c.id.in_(select(spot_cells.c.frame_id).where(spot_cells.c.checked == true()))
    query = select(frames.c.id).where(*Filter(collection_id).on_frames(), (frames.c.state == "complete") | with_cells)
    return list(db.scalars(query.order_by(frames.c.id.desc()).limit(limit)))


def boxes_of(db: Connection, frame_ids: Collection[int]) -> Sequence[Row[Any]]:
    """Those on show."""
    columns = boxes.c[("id", "frame_id", "run_id", "state", "score", "track", "lead", "loose", "left_out", *CORNERS)]
    return db.execute(select(*columns).where(one_of(boxes.c.frame_id, frame_ids), boxes.c.shown == true())).all()


def checked_cells(db: Connection, frame_ids: Collection[int]) -> Sequence[Row[Any]]:
    """Of spot checks."""
    query = select(*spot_cells.c[("frame_id", *CORNERS)]).where(one_of(spot_cells.c.frame_id, frame_ids))
    return db.execute(query.where(spot_cells.c.checked == true())).all()


def searched_sources(db: Connection, collection_id: int) -> Sequence[Row[Any]]:
    """Each source with the job and the run that a user last had it analysed by.

    Left out are those with imported labels, which an audit holds against one run, and those that show a run of another
    collection's.
    """
    own = select(job_files).join(jobs).where(jobs.c.collection_id == collection_id, job_files.c.run_id.is_not(None))
    own_runs = own.with_only_columns(job_files.c.run_id).distinct().correlate(None)
    asked_for = own.where(~jobs.c.background).with_only_columns(func.max(job_files.c.id)).correlate(None)
    of_source = frames.c.source_id == sources.c.id
    foreign = exists().where(of_source, frames.c.time_s.is_(None), frames.c.run_id.not_in(own_runs))
    imported = exists().where(of_source, boxes.c.frame_id == frames.c.id, (boxes.c.run_id + 0).in_(LABEL_RUNS))
    # Looking for labels reads every box.
    unlabelled = [~imported] if db.scalar(LABEL_RUNS.limit(1)) else []
    settings = jobs.c["model_name", "pose_path", "detail", "rate", "start_s", "end_s"]
    unfinished = exists().where(of_source, frames.c.state != "complete").label("is_unfinished")
    query = select(*sources.c["id", "kind", "name", "sha256"], job_files.c.run_id, *settings, unfinished)
    query = query.select_from(job_files.join(jobs).join(sources, sources.c.id == job_files.c.source_id))
    members = select(memberships.c.source_id).filter_by(collection_id=collection_id)
    latest = job_files.c.id.in_(asked_for.group_by(job_files.c.source_id))
    wanted: Select[Any] = query.where(latest, sources.c.id.in_(members), ~foreign, *unlabelled)
    return db.execute(wanted).all()


def has_live_source(db: Connection, collection_id: int) -> bool:
    live = select(sources.c.id).join(memberships).where(memberships.c.collection_id == collection_id)
    return db.scalar(live.where(sources.c.kind == "live").limit(1)) is not None


def promise(db: Connection, collection_id: int) -> dict[int, float]:
    """For each source, its people and the scores of its unjudged boxes, added up. More hide where many were seen."""
    worth = func.sum(boxes.c.score).filter(boxes.c.state != "rejected")
    query = select(frames.c.source_id, func.coalesce(worth, 0)).join_from(frames, boxes).group_by(frames.c.source_id)
    leading = boxes.c.shown == true(), boxes.c.lead == true()
    return dict(db.execute(query.where(*Filter(collection_id).on_frames(), *leading)).all())


def background_models(db: Connection, collection_id: int) -> list[str]:
    """The names of the models that have searched it again, the latest last."""
    query = select(jobs.c.model_name).filter_by(collection_id=collection_id, background=True)
    return list(db.scalars(query.order_by(jobs.c.id)))


def defer(db: Connection, files: Sequence[Mapping[str, Any]]) -> None:
    db.execute(job_files.insert().values(state="deferred"), files)


def next_deferred(db: Connection, job_ids: Collection[int]) -> tuple[Row[Any] | None, float]:
    """The first file that is left, and the share that is not."""
    own = one_of(job_files.c.job_id, job_ids)
    first, last = db.execute(select(func.min(job_files.c.id), func.max(job_files.c.id)).where(own)).one()
    file = db.execute(select(job_files).where(DEFERRED, own).order_by(job_files.c.id).limit(1)).first()
    return file, (file.id - first) / (last + 1 - first) if file else 1


def count_new_finds(db: Connection, file_id: int, least_score: float) -> int:
    """The unjudged boxes of a file's run that reach this score where no earlier run's did."""
    if not (file := db.execute(select(job_files).filter_by(id=file_id)).first()):
        return 0
    x, y, old = (boxes.c.x1 + boxes.c.x2) / 2, (boxes.c.y1 + boxes.c.y2) / 2, proposals.c
    there = old.frame_id == boxes.c.frame_id, x.between(old.x1, old.x2), y.between(old.y1, old.y2)
    before = exists().where(*there, old.run_id != file.run_id, old.score >= least_score)
    wanted = Filter(source=file.source_id, verdict="waiting", min_score=least_score, leads=True).on_both()
    query = select(func.count()).where(*wanted, boxes.c.run_id == file.run_id, boxes.c.carried_track.is_(None), ~before)
    return db.execute(query).scalar_one() if file.source_id else 0


def stop_searching(db: Connection, collection_id: int, but: Collection[int] = ()) -> None:
    """`but` are jobs to spare."""
    own = job_files.c.job_id.in_(select(jobs.c.id).filter_by(collection_id=collection_id).where(jobs.c.id.not_in(but)))
    db.execute(update(job_files).where(DEFERRED, own).values(state="cancelled"))
    db.execute(delete(tasks).filter_by(kind=SEARCH, collection_id=collection_id))
