"""The map as the browser takes it. Places are (latitude, longitude)."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from detector.ground.camera import Camera
from detector.ground.projection import Position, footprint, locate, why_not_projected
from storage.queries import ground
from storage.queries.filters import Filter
from storage.queries.ground import MapBoxRow
from storage.queries.video import recordings
from storage.schema.rows import InFootage, RecordingRow
from storage.store import Store
from workflows.ground import summary
from workflows.ground.placing import Placer
from workflows.review.views import JsonObject

MAX_SIGHTINGS = 10_000
FLIGHT_POINTS = 100
# Further from straight down, a picture's footprint is too far from a parallelogram to draw it there.
_NADIR_DEG = 3


def of(store: Store, collection_id: int, min_score: float | None = None) -> JsonObject:
    """Everyone confirmed, whatever their score; and with `min_score`, the unsure and unjudged who reach it."""
    wanted = Filter(collection_id, leads=True)
    with store.db.read() as db:
        people = ground.people(db, wanted, ["confirmed"], MAX_SIGHTINGS)
        if min_score is not None:
            likely = replace(wanted, min_score=min_score)
            people += ground.people(db, likely, ["unsure", "waiting"], MAX_SIGHTINGS - len(people))
        photos = ground.photos(db, wanted)
        videos = recordings.listed(db, collection_id)
    placer = Placer(store, collection_id)
    positions, spots = placer.place(people)
    frames = {row.id: row for row in photos} | {row.frame_id: row for row in people}
    pictures = [
        {"frame": frame_id} | _picture(row, camera, placer.offset_m(row))
        for frame_id, row in frames.items()
        if (camera := placer.camera(row))
    ]
    lines = [summary.of_positions(positions, spots) if people else "Nobody to show yet."]
    if len(people) == MAX_SIGHTINGS:
        lines.append("That is the most that the map holds: the confirmed, then the highest-scoring.")
    if unplaced := sum(not placer.camera(row) for row in photos):
        lines.append(f"No position for {unplaced:,} of {len(photos):,} photos.")
    return {
        "summary": " ".join(lines),
        "pictures": pictures,
        "flights": [place for video in videos for place in _flight(placer, video)],
        "markers": _markers(people, positions, spots),
    }


def _picture(row: InFootage, camera: Camera, offset_m: float) -> JsonObject:
    size_wh = width, height = row.width, row.height
    outline, corners = footprint(camera, size_wh, offset_m), None
    if len(outline) == 4 and abs((camera.pitch_deg or 0) + 90) <= _NADIR_DEG:
        found = locate(camera, size_wh, np.tile([(0, 0), (width, 0), (0, height)], 2), offset_m)
        corners = None if any(one.camera_only for one in found) else [(one.latitude, one.longitude) for one in found]
    return {
        "name": row.name,
        "size_wh": size_wh,
        "at": (camera.latitude, camera.longitude),
        "outline": outline,
        "corners": corners,
        "camera_only": None if outline else why_not_projected(camera, offset_m) or "too near the horizon",
    }


def _flight(placer: Placer, video: RecordingRow) -> list[tuple[float, float]]:
    telemetry, times_s = placer.telemetry(video.id), np.linspace(0, video.duration_s, FLIGHT_POINTS, endpoint=False)
    cameras = (telemetry.camera_at(time_s, (video.width, video.height)) for time_s in times_s)
    return [(camera.latitude, camera.longitude) for camera in cameras if camera]


def _markers(
    people: Sequence[MapBoxRow], positions: Sequence[Position | None], spots: Sequence[int | None]
) -> list[JsonObject]:
    """One for each spot, at its best sighting, and one for each camera position that stands in for people."""
    together = defaultdict(list)
    for row, position, spot in zip(people, positions, spots, strict=True):
        if position:
            together[spot or position].append((row, position))
    markers = []
    for sightings in together.values():
        sightings.sort(key=lambda each: (each[0].state != "confirmed", each[1].radius_m or 0))
        best, position = sightings[0]
        markers.append(
            {
                "at": (position.latitude, position.longitude),
                "radius_m": position.radius_m,
                "camera_only": position.camera_only,
                "place": str(position),
                "confirmed": best.state == "confirmed",
                "boxes": [row.id for row, _ in sightings],
            }
        )
    return markers
