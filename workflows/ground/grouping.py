"""Put a person's boxes from overlapping photos in one track, which gives them one card, one verdict and one count."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from sqlalchemy import Connection

from detector.ground.camera import Camera
from detector.ground.overlap.same_person import PhotoBoxes, joined, links
from storage.queries import placements
from storage.queries.boxes import tracks, views_of_people
from storage.queries.boxes.views_of_people import ViewRow
from storage.queries.placements import PlacementRow
from storage.schema import corners_of
from workflows.ground.overlap import ONE_FLIGHT

_VERDICTS = {"confirmed": 1, "rejected": -1}


@dataclass(frozen=True)
class Regrouping:
    """`groups` are boxes that belong together, and `before` the track that each box was read with."""

    groups: list[list[int]]
    before: dict[int, int | None]

    def apply(self, db: Connection) -> bool:
        """False, and nothing is changed, if another process has regrouped or deleted these boxes meanwhile."""
        if not self.groups:
            return True
        if views_of_people.groups_of(db, self.before) != self.before:
            return False
        taken: set[int | None] = {None}
        after: dict[int, int | None] = {}
        for group in sorted(self.groups, key=len, reverse=True):
            track = None
            if len(group) > 1:
                track = next((self.before[box] for box in group if self.before[box] not in taken), None)
                taken.add(track := track or tracks.new_id(db))
            after |= {box: track for box in group if self.before[box] != track}
        views_of_people.regroup(db, after)
        return True


def plan(db: Connection, changed: Sequence[PlacementRow]) -> Regrouping:
    """The boxes of these photos leave their groups, and are linked afresh. Those of the photos around keep theirs."""
    photos, pairs = _surroundings(db, changed)
    by_frame = {photo.frame_id: photo for photo in photos.values()}
    # Not those with a track from a label file, or from a reviewer's split.
    rows = [row for row in views_of_people.in_frames(db, by_frame) if row.track == row.carried_track]
    in_frame = defaultdict(list)
    for row in rows:
        # In a complete frame, what is unjudged is nobody, and must not stand in for a view elsewhere.
        if row.shown and not (row.state == "waiting" and by_frame[row.frame_id].frame_state == "complete"):
            in_frame[row.frame_id].append(row)
    seen = {
        by_frame[key].source_id: _boxes(by_frame[key], each)
        for key, each in in_frame.items()
        if _tied_to(by_frame[key])
    }
    found = [link for a, b in pairs if a in seen and b in seen for link in links(seen[a], seen[b])]

    fresh, linked = {photo.frame_id for photo in changed}, {box for _, *both in found for box in both}
    rows = [row for row in rows if row.id in linked or (row.track and row.frame_id in fresh)]
    mates = [
        row
        for row in views_of_people.of_tracks(db, {row.track for row in rows if row.track})
        if row.carried_track == row.track
    ]
    every = {row.id: row for row in (*rows, *mates)}
    groups = defaultdict(list)
    for row in every.values():
        groups[row.track if row.track and row.frame_id not in fresh else (row.id,)].append(row.id)
    photo_of = {row.id: row.frame_id for row in every.values()}
    return Regrouping(joined(groups.values(), photo_of, found), {row.id: row.track for row in every.values()})


def _surroundings(
    db: Connection, changed: Sequence[PlacementRow]
) -> tuple[dict[int, PlacementRow], set[tuple[int, int]]]:
    """The photos within two ties of these, by source, and the pairs to compare.

    A pair is from one flight: later, it may well be someone else. It is also in the very same collections, or a
    verdict in one collection would reach a photo that it does not hold.
    """
    photos = {photo.source_id: photo for photo in changed}
    for _ in range(2):
        more = {other for source_id in photos for other in _tied_to(photos[source_id])} - photos.keys()
        photos |= {photo.source_id: photo for photo in placements.of_sources(db, changed[0].collection_id, more)}
    homes = placements.collections_of(db, photos)
    return photos, {
        (min(photo.source_id, other), max(photo.source_id, other))
        for photo in changed
        for near in _tied_to(photo)
        for other in (near, *_tied_to(photos.get(near)))
        if other != photo.source_id and other in photos and homes[other] == homes[photo.source_id]
        if abs(photos[other].taken_at - photo.taken_at) <= ONE_FLIGHT
    }


def _tied_to(photo: PlacementRow | None) -> list[int]:
    return list(photo.adjusted["tied_to"]) if photo and photo.adjusted else []


def _boxes(photo: PlacementRow, rows: Sequence[ViewRow]) -> PhotoBoxes:
    return PhotoBoxes.of(
        Camera.from_json(photo.adjusted["camera"]),
        (photo.width, photo.height),
        [row.id for row in rows],
        np.array([corners_of(row) for row in rows]),
        np.array([row.score for row in rows]),
        [_VERDICTS.get(row.state, 0) for row in rows],
    )
