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
    # The boxes in photos that several collections hold. They may have to take the lead of a group that is unchanged.
    shared: list[int]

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
        tracks.elect_leads(db, {track for box in self.shared if (track := after.get(box, self.before[box]))})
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
    homes, confirmed = placements.collections_of(db, photos), {row.id for row in rows if row.state == "confirmed"}
    found = [
        link
        for a, b in pairs
        if a in seen and b in seen
        for link in links(seen[a], seen[b])
        if homes[a] == homes[b] or confirmed.issuperset(link[1:])
    ]

    fresh, linked = {photo.frame_id for photo in changed}, {box for _, *both in found for box in both}
    rows = [row for row in rows if row.id in linked or (row.track and row.frame_id in fresh)]
    mates = [
        row
        for row in views_of_people.of_tracks(db, {row.track for row in rows if row.track})
        if row.carried_track == row.track
    ]
    every = {row.id: row for row in (*rows, *mates)}
    homes |= placements.collections_of(db, {row.source_id for row in mates} - homes.keys())
    # This collection cannot see the links of a group that reaches outside it, so it leaves those to the one that can.
    outside = {row.track for row in mates if changed[0].collection_id not in homes[row.source_id]}
    staying = {row.id for row in mates if row.track in outside}
    groups = defaultdict(list)
    for row in every.values():
        stays = row.track and (row.frame_id not in fresh or row.id in staying)
        groups[row.track if stays else (row.id,)].append(row.id)
    photo_of = {row.id: row.frame_id for row in every.values()}
    source_of = {row.frame_id: row.source_id for row in (*photos.values(), *mates)}
    held = {row.id: frozenset(homes[source_of[row.frame_id]]) for row in every.values()}
    states = {row.id: row.state for row in every.values()}
    return Regrouping(
        [part for group in joined(groups.values(), photo_of, found) for part in _countable(group, held, states)],
        {row.id: row.track for row in every.values()},
        [box for box in every if len(held[box]) > 1],
    )


def _countable(group: list[int], held: dict[int, frozenset[int]], states: dict[int, str]) -> list[list[int]]:
    """The group, or else its parts by the collections that hold them, so that no collection loses sight of anyone.

    One box leads for each state. Confirmed views may differ in their collections if one of them is in all of those.
    Others may not, or a card in one collection would judge a photo that it does not hold.
    """

    def has_a_lead(state: str) -> bool:
        homes = {held[box] for box in group if states[box] == state}
        return frozenset[int]().union(*homes) in homes if state == "confirmed" else len(homes) == 1

    if all(map(has_a_lead, {states[box] for box in group})):
        return [group]
    return [[box for box in group if held[box] == home] for home in dict.fromkeys(held[box] for box in group)]


def _surroundings(
    db: Connection, changed: Sequence[PlacementRow]
) -> tuple[dict[int, PlacementRow], set[tuple[int, int]]]:
    """The photos within two ties of these, by source, and the pairs to compare.

    A pair is from one flight: later, it may well be someone else.
    """
    photos = {photo.source_id: photo for photo in changed}
    for _ in range(2):
        more = {other for source_id in photos for other in _tied_to(photos[source_id])} - photos.keys()
        photos |= {photo.source_id: photo for photo in placements.of_sources(db, changed[0].collection_id, more)}
    return photos, {
        (min(photo.source_id, other), max(photo.source_id, other))
        for photo in changed
        for near in _tied_to(photo)
        for other in (near, *_tied_to(photos.get(near)))
        if other != photo.source_id and other in photos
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
