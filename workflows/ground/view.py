"""The map as the browser takes it. Places are (latitude, longitude)."""

import json
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from sqlalchemy import Connection

from detector.ground.projection import Position
from detector.ground.spots import group
from storage.queries import ground, placements
from storage.queries.boxes import views_of_people
from storage.queries.filters import Filter
from storage.queries.ground import BriefBox
from storage.store import Store
from workflows.ground import stored_positions, summary, upkeep
from workflows.ground.placing import Placer
from workflows.names import counted
from workflows.review.views import JsonObject

MAX_PEOPLE = 10_000
# The page does this much of the placing itself, and leaves the rest to the worker.
PLACING_S = 0.2


def of(store: Store, collection_id: int, min_score: float | None = None) -> JsonObject:
    """Everyone confirmed, whatever their score; and with `min_score`, the unsure and unjudged who reach it.

    While it is `working`, there is more to come. `pictures` is JSON text, since parsing thousands only to write
    them again takes most of a second: for each its frame, that frame's state or "video", and its `drawing`.
    """
    upkeep.catch_up(store, collection_id, PLACING_S, checking=False)
    left = upkeep.photos_left(store, collection_id)
    wanted, placer = Filter(collection_id, leads=True), Placer(store, collection_id)
    with store.db.read() as db:
        leads = ground.people(db, wanted, ["confirmed"], MAX_PEOPLE)
        if min_score is not None:
            leads += ground.people(
                db, replace(wanted, min_score=min_score), ["unsure", "waiting"], MAX_PEOPLE - len(leads)
            )
        people = _with_views(db, collection_id, ground.in_brief(db, leads))
        boxes = [box for views in people for box in views]
        in_photos = [box for box in boxes if box.time_s is None]
        found = stored_positions.read(
            db, collection_id, {box.source_id for box in in_photos}, [box.id for box in in_photos]
        )
        in_videos = ground.by_id(db, [box.id for box in boxes if box.time_s is not None])
        pictures, stored = placements.drawn_as_text(db, collection_id), placements.summary(db, collection_id)
    found |= placer.place(in_videos)
    lines, stills = [*stored.checks] if stored and not left else [], []
    for row in {row.frame_id: row for row in in_videos if row.id in found}.values():
        if camera := placer.camera(row):
            drawn = stored_positions.drawing((row.width, row.height), camera, *placer.ground(row))
            stills.append((row.frame_id, "video", json.dumps(drawn)))
    best = [min(views, key=lambda box: _rank(box, found.get(box.id))) if views[1:] else views[0] for views in people]
    positions = [found.get(box.id) for box in best]
    # Whoever is checked, and was not found to be someone else's view, has a marker of their own.
    vague = group([None if one and one.checked else one for one in positions], [{box.source_id} for box in best])
    spots = [
        -number if one and one.checked else spot
        for number, (one, spot) in enumerate(zip(positions, vague, strict=True), 1)
    ]
    if len(leads) == MAX_PEOPLE:
        lines.insert(0, "That is the most that the map holds: the confirmed, then the highest-scoring.")
    if left:
        lines.append(f"Still checking {counted(left, 'photo')}: people may yet appear, move or merge.")
    confirmed = sum(box.state == "confirmed" for box in best)
    return {
        "summary": " ".join([summary.of_positions(positions, spots, len(people) - confirmed), *lines]),
        "working": bool(left or (pictures and not stored)),
        "pictures": "["
        + ",".join(f'[{frame},"{state}",{drawn}]' for frame, state, drawn in (*pictures, *stills))
        + "]",
        "gaps": stored.gaps if stored else [],
        "flights": placer.flights(),
        "markers": _markers(people, best, positions, spots),
    }


def _with_views(db: Connection, collection_id: int, leads: Sequence[BriefBox]) -> list[list[BriefBox]]:
    """Each person's boxes: in photos all that are not rejected, and in a video the one that leads their track."""
    in_photos = {lead.track for lead in leads if lead.track and lead.time_s is None}
    views = defaultdict(list)
    for box in views_of_people.of_tracks(db, in_photos, collection_id):
        if box.state != "rejected":
            views[box.track].append(BriefBox(box.id, box.state, box.track, box.source_id, box.time_s))
    return list(
        {lead.track if lead.track in views else (lead.id,): views.get(lead.track, [lead]) for lead in leads}.values()
    )


def _rank(box: BriefBox, position: Position | None) -> tuple[bool, float]:
    return box.state != "confirmed", (position and position.radius_m) or float("inf")


def _markers(
    people: Sequence[Sequence[BriefBox]],
    best: Sequence[BriefBox],
    positions: Sequence[Position | None],
    spots: Sequence[int | None],
) -> list[JsonObject]:
    """One for each spot, and for each camera position that stands in for people. A person's best box is first."""
    together = defaultdict(list)
    for views, box, position, spot in zip(people, best, positions, spots, strict=True):
        if position:
            together[spot or position].append(
                (box, position, [box.id, *(each.id for each in views if each is not box)])
            )
    markers = []
    for there in together.values():
        if there[1:]:
            there.sort(key=lambda each: _rank(each[0], each[1]))
        box, position, _ = there[0]
        markers.append(
            {
                "at": (round(position.latitude, 7), round(position.longitude, 7)),
                "radius_m": position.radius_m and round(position.radius_m, 2),
                "checked": position.checked,
                "confirmed": box.state == "confirmed",
                "people": [boxes for _, _, boxes in there],
            }
        )
    return markers
