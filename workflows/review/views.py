"""Boxes and frames as the browser components take them: plain data, ready for JSON."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC
from typing import Any, Literal

from sqlalchemy import Connection

from detector.crops import context_window
from detector.detail import VIDEO_FLOOR
from storage.errors import NotFound
from storage.queries import jobs, placements, sources
from storage.queries.boxes import browse, progress, proposals, tracks, verdicts
from storage.queries.boxes.tracks import PreviewBoxRow
from storage.queries.filters import Filter
from storage.queries.video import live
from storage.schema import corners_of
from storage.schema.rows import BoxRow, FrameRow, InFootage, VerdictRow
from storage.store import Store
from storage.unchanged import while_unchanged
from workflows.footage import pictures
from workflows.footage.pixels import is_undated
from workflows.review import counts, track_preview

JsonObject = dict[str, Any]
PEOPLE_PER_PAGE = 40
PHOTOS_PER_PAGE = 12
LIVE_CARDS = 12


def box_of(row: BoxRow) -> JsonObject:
    return {
        "id": row.id,
        "frame": row.frame_id,
        "xyxy": [round(corner, 2) for corner in corners_of(row)],
        "score": row.score if row.run_id else None,
        "state": row.state,
        "posture": row.posture,
        "facing": row.facing,
        "loose": row.loose,
        "disputed": row.disputed,
        "track": row.track,
        "interpolated": row.interpolated,
        **({"part": True} if row.part else {}),
    }


def ranked(db: Connection, rows: Sequence[BoxRow]) -> list[JsonObject]:
    """A box's `rank` is what the confidence slider goes by: a faint box of a clear track stays in view.

    A second box on a person comes into view with the faintest.
    """
    best = tracks.best_scores(db, {box.track for box in rows if box.track})
    ranks = (VIDEO_FLOOR if box.part else max(box.score, best.get((box.track, box.state), 0)) for box in rows)
    return [box_of(box) | {"rank": rank} for box, rank in zip(rows, ranks, strict=True)]


def _clocks(db: Connection, rows: Sequence[InFootage]) -> list[JsonObject]:
    """For frames of recordings: the time of day, and whether it is guessed."""
    guessed = browse.with_guessed_starts(db, {row.source_id for row in rows})
    clocks = (None if row.time_s is None else f"{row.taken_at:%Y-%m-%d %H:%M:%S}" for row in rows)
    return [{"clock": clock, "guessed": row.source_id in guessed} for row, clock in zip(rows, clocks, strict=True)]


def cards(store: Store, box_ids: Sequence[int]) -> list[JsonObject]:
    """Boxes with their crops. `window` is the part of the frame that a crop shows. A track's preview is `loop`."""
    listed: list[JsonObject] = []
    with store.db.read() as db:
        rows = browse.boxes_by_id(db, box_ids)
        for row, clock in zip(rows, _clocks(db, rows), strict=True):
            size_wh = row.width, row.height
            card: JsonObject = box_of(row) | _crop_of(row, size_wh) | {"name": row.name} | clock
            if row.track:
                played = track_preview.boxes_to_play(db, row)
                preview = [_crop_of(box, size_wh) for box in track_preview.clearest(played, row)]
                card["seconds"] = track_preview.seconds_of(played)
                card |= {"count": tracks.count_alike(db, row), "loop": preview}
                card["grouped"] = row.kind == "photo" and bool(row.carried_track)
            listed.append(card)
    return _with_crops(store, listed)


def link_cards(store: Store, earlier_id: int, later_id: int) -> JsonObject:
    """Two cards, which play the seconds before a link and those after it. Each rests on its best box."""
    listed: list[JsonObject] = []
    with store.db.read() as db:
        if len(rows := browse.boxes_by_id(db, [earlier_id, later_id])) < 2:
            raise NotFound("That footage has been deleted.")
        for row, clock in zip(rows, _clocks(db, rows), strict=True):
            size_wh, played = (row.width, row.height), track_preview.boxes_at_end(db, row, row.id == later_id)
            best = max(played, key=lambda box: box.score).frame_id if played else row.frame_id
            loop = {"loop": [_crop_of(box, size_wh) for box in played], "best": best}
            listed.append(box_of(row) | _crop_of(row, size_wh) | clock | loop)
    earlier, later = _with_crops(store, listed)
    return {"earlier": earlier, "later": later, "gap_s": (rows[1].taken_at - rows[0].taken_at).total_seconds()}


def _with_crops(store: Store, listed: list[JsonObject]) -> list[JsonObject]:
    crops = [crop for card in listed for crop in (card, *card.get("loop", []))]
    cached = pictures.cached_crops(store, [(crop["frame"], crop["window"]) for crop in crops])
    for crop, data_url in zip(crops, cached, strict=True):
        crop["crop"] = data_url
    return listed


def newest_cards(store: Store, camera_id: int, min_score: float, min_size: float) -> list[JsonObject]:
    """The cards beside the live view."""
    with store.db.read() as db:
        box_ids = live.newest_people(db, camera_id, min_score, min_size, LIVE_CARDS)
    return cards(store, box_ids)


def _crop_of(box: PreviewBoxRow, size_wh: tuple[int, int]) -> JsonObject:
    xyxy = corners_of(box)
    return {"frame": box.frame_id, "xyxy": [round(edge, 2) for edge in xyxy], "window": context_window(xyxy, size_wh)}


def _frame(row: FrameRow) -> JsonObject:
    where = {"source": row.source_id, "time_s": row.time_s}
    return {"id": row.id, "name": row.name, "width": row.width, "height": row.height, "state": row.state, **where}


def frame(store: Store, frame_id: int) -> JsonObject:
    with store.db.read() as db:
        row = sources.frame(db, frame_id)
        run = proposals.analysis(db, frame_id, row.run_id)
        rows = browse.boxes_in_frame(db, frame_id)
        boxes, (clock,) = ranked(db, rows), _clocks(db, [row])
        swept = bool(progress.count_swept(db, Filter(), frame_id))
    for box, stored in zip(boxes, rows, strict=True):
        box["grouped"] = row.kind == "photo" and bool(stored.carried_track)
    found_by = {"model": run and run.model_name, "engine": run and run.engine}
    return _frame(row) | clock | found_by | {"swept": swept, "boxes": boxes}


def frame_list(store: Store, wanted: Filter, purpose: Literal["browse", "finish", "fix"]) -> list[int]:
    query = {"browse": browse.frames_in_order, "finish": browse.frames_to_finish, "fix": browse.frames_to_fix}[purpose]
    with store.db.read() as db:
        return query(db, replace(wanted, photos_only=True))


def history(store: Store, box_id: int) -> list[JsonObject]:
    with store.db.read() as db:
        entries = verdicts.history(db, box_id)
    what: dict[str, str] = {}
    listed = []
    for entry in entries:
        if entry.kind == "undo":
            earlier = what[entry.value]
            done = f"redo {earlier[5:]}" if earlier.startswith("undo ") else f"undo {earlier.removeprefix('redo ')}"
        else:
            done = _worded(entry)
        what[entry.action_id] = done
        listed.append({"who": entry.reviewer, "what": done, "when": entry.created_at.replace(tzinfo=UTC).isoformat()})
    return listed


def _worded(entry: VerdictRow) -> str:
    if entry.kind == "track":
        return f"put in track #{entry.track}"
    if entry.kind in verdicts.ANSWERS:
        return "say it is the same person" if entry.kind == "same" else "say they are two people"
    if entry.kind == "add":
        return "fill in" if entry.value else "draw"
    if entry.kind == "loose":
        return "mark the box to fix"
    return " ".join(filter(None, [entry.kind, entry.value, "whole track" if entry.track else None]))


def gallery_people(store: Store, wanted: Filter, page: int) -> JsonObject:
    """Confirmed first, then rejected, unsure and unjudged; the highest-scoring first within each."""
    offset, wanted = page * PEOPLE_PER_PAGE, replace(wanted, leads=True)
    with store.db.read() as db:
        ids, total = browse.box_page(db, wanted, PEOPLE_PER_PAGE, offset)
    return {
        "items": cards(store, ids),
        "first": offset,
        "total": total or offset + len(ids),
        "capped": total == browse.COUNT_CAP,
        "more": total is not None,
    }


def gallery_photos(store: Store, wanted: Filter, page: int) -> JsonObject:
    offset = page * PHOTOS_PER_PAGE
    with store.db.read() as db:
        rows, total = browse.frame_page(db, wanted, PHOTOS_PER_PAGE, offset)
        items = [
            _frame(row)
            | clock
            | {"taken": f"{row.taken_at:%Y-%m-%d %H:%M}", "guessed": clock["guessed"] or is_undated(store, row)}
            | {"people": [corners_of(box) for box in browse.boxes_in_frame(db, row.id, "confirmed")]}
            for row, clock in zip(rows, _clocks(db, rows), strict=True)
        ]
    return {"items": items, "first": offset, "total": total, "capped": False, "more": offset + len(rows) < total}


@while_unchanged
def tally(store: Store, collection_id: int | None) -> JsonObject:
    """How far the review of a collection, or of everything, has come."""
    states, photos = (counts.of_frames(store, Filter(collection_id, photos_only=only)) for only in (False, True))
    with store.db.read() as db:
        return {
            "frames": sum(states.values()),
            "complete": states.get("complete", 0),
            "photosLeft": sum(photos.values()) - photos.get("complete", 0),
            "photos": sum(photos.values()),
            "loose": browse.count_exactly(db, Filter(collection_id, verdict="loose")),
            "detecting": jobs.count_waiting(db, collection_id),
            "purpose": sources.purpose_of(db, collection_id),
            "confirmed": browse.count_boxes(db, Filter(collection_id, verdict="confirmed", leads=True)),
            "placed": placements.has_positions(db, collection_id),
        }
