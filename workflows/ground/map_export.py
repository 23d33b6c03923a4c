"""Confirmed people with their positions, as GeoJSON, KML, GPX or an HTML report. A track is one person."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from functools import lru_cache
from pathlib import Path

from base.errors import BadRequest
from detector.crops import Pixels
from detector.ground.map_files import write_geojson, write_gpx, write_kml
from detector.ground.projection import Position
from detector.ground.report import write_report
from detector.ground.sighting import Sighting
from storage.errors import NotFound
from storage.queries import ground
from storage.queries.filters import Filter
from storage.queries.ground import MapBoxRow
from storage.schema import corners_of
from storage.store import Store
from workflows.footage import pixels
from workflows.ground import summary
from workflows.ground.placing import Placer, offset_origin
from workflows.tasks import Report

FORMATS = {"geojson": ".geojson", "kml": ".kml", "gpx": ".gpx", "report": ".html"}
_MAP_WRITERS = {"geojson": write_geojson, "kml": write_kml, "gpx": write_gpx}
_CLOCKS = {"file": "camera's clock", "guess": "guessed from the file's date", "user": "local time"}


def confirmed_only(wanted: Filter) -> Filter:
    if wanted.verdict in ("rejected", "unsure", "waiting"):
        raise BadRequest("This format holds confirmed people only. Clear the verdict filter.")
    return replace(wanted, verdict=wanted.verdict or "confirmed")


def write(
    store: Store, wanted: Filter, format: str, target: Path, report: Report, ground_offset_m: float | None = None
) -> list[str]:
    """Returns lines for the user. `ground_offset_m` stands in for the offsets stored with the collections."""
    wanted = replace(confirmed_only(wanted), leads=True)
    report(0, "Working out positions")
    placer = Placer(store, wanted.collection, ground_offset_m)
    with store.db.read() as db:
        people = ground.people(db, wanted, ["confirmed"])
    positions, spots = placer.place(people)
    if format in ("kml", "gpx") and people and not any(positions):
        raise BadRequest(
            " ".join(["Nobody has a position, so there is nothing to export.", *summary.reasons(positions)])
        )
    sightings = _sightings(store, people, positions, spots)
    lines = [summary.of_positions(positions, spots), *summary.reasons(positions)]
    if offsets := sorted({placer.offset_m(row) for row, spot in zip(people, spots, strict=True) if spot}):
        metres = " or ".join(f"{each:+g} m" for each in offsets)
        lines.append(f"The ground is taken as level, at {metres} from the take-off point.")
        if ground_offset_m is None and wanted.collection and (origin := offset_origin(store, wanted.collection)):
            lines.append(origin)
    title, facts, warning = summary.of_review(store, wanted, people)
    with target.open("w", encoding="utf-8", newline="\n") as file:
        if format == "report":
            facts = {
                "Confirmed": " ".join(lines),
                **facts,
                "Written": f"{datetime.now().astimezone():%Y-%m-%d %H:%M %Z}",
            }
            pictures = _Pictures(store, people, report)
            write_report(file, title, facts, sightings, pictures.of, warning)
            lines += pictures.problems
        else:
            _MAP_WRITERS[format](file, sightings)
    if format in ("kml", "gpx") and None in positions:
        lines.append(f"{format.upper()} leaves out those with no position. The report holds everyone.")
    return [*lines, warning] if warning else lines


def _sightings(
    store: Store, people: Sequence[MapBoxRow], positions: Sequence[Position | None], spots: Sequence[int | None]
) -> list[Sighting]:
    with store.db.read() as db:
        confirmers = ground.confirmers(db, [row.id for row in people])
    in_frames = {row.frame_id: row for row in people}
    undated = {frame_id for frame_id, row in in_frames.items() if pixels.is_undated(store, row)}

    return [
        Sighting(
            number,
            row.name,
            corners_of(row),
            position,
            spot,
            taken_at=None if row.frame_id in undated else row.taken_at,
            clock=_CLOCKS[row.stated_by or "file"],
            time_s=row.time_s,
            reviewer=", ".join(confirmers.get(row.id, [])),
            disputed=row.disputed,
            model=row.model_name if row.run_kind == "model" else None,
            score=row.score if row.run_kind == "model" else None,
            posture=row.posture,
        )
        for number, (row, position, spot) in enumerate(zip(people, positions, spots, strict=True), 1)
    ]


class _Pictures:
    """The report's pixels, one frame at a time. A lost file costs its pictures, not the report."""

    def __init__(self, store: Store, people: Sequence[MapBoxRow], report: Report) -> None:
        self._store, self._people, self._report = store, people, report
        self._frame = lru_cache(1)(self._decode)
        self.problems: dict[str, None] = {}

    def of(self, sighting: Sighting) -> Pixels | None:
        self._report(sighting.number / len(self._people), f"Person {sighting.number:,} of {len(self._people):,}")
        return self._frame(self._people[sighting.number - 1].frame_id, sighting.source)

    def _decode(self, frame_id: int, name: str) -> Pixels | None:
        try:
            return pixels.of_frame(self._store, frame_id)
        except NotFound as error:
            self.problems[f"No picture from {name}. {error}"] = None
            return None
