"""Confirmed people with their positions, as GeoJSON, KML, GPX or a report; and the gaps between the photos.

A track is one person, and so are someone's boxes in overlapping photos.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from pathlib import Path

from sqlalchemy import Connection

from base.errors import BadRequest
from detector.crops import Pixels
from detector.ground.brief import map_files, report_map
from detector.ground.brief.report import Brief, write_report
from detector.ground.brief.sighting import Sighting, View
from detector.ground.coverage import Outline
from detector.ground.projection import Position
from detector.ground.spots import group
from storage.errors import DiskFull, NotFound
from storage.queries import ground, placements
from storage.queries.boxes import views_of_people
from storage.queries.filters import Filter
from storage.queries.ground import MapBoxRow
from storage.queries.placements import DrawnRow
from storage.schema import corners_of
from storage.store import Store
from workflows.footage import pixels
from workflows.ground import overlap, searched, summary, upkeep
from workflows.ground.placing import Placer
from workflows.names import counted
from workflows.tasks import Report

GAP_FORMATS = {"gaps": ".geojson", "gaps-kml": ".kml"}
FORMATS = {"geojson": ".geojson", "kml": ".kml", "gpx": ".gpx", "report": ".html", **GAP_FORMATS}
COLUMNS = ("latitude", "longitude", "radius_m", "position", "person")
# With more photos than this, each would be a few pixels of the report's map.
MOSAIC_PHOTOS = 1000
_MAP_WRITERS = {"geojson": map_files.write_geojson, "kml": map_files.write_kml, "gpx": map_files.write_gpx}
_GAP_WRITERS = {"gaps": map_files.write_gaps_geojson, "gaps-kml": map_files.write_gaps_kml}
_CLOCKS = {"file": "camera's clock", "guess": "guessed from the file's date", "user": "local time"}
_NAME_GUESS = "guessed: day and month may be swapped"


def confirmed_only(wanted: Filter) -> Filter:
    if wanted.verdict in ("rejected", "unsure", "waiting"):
        raise BadRequest("This format holds confirmed people only. Clear the verdict filter.")
    return replace(wanted, verdict=wanted.verdict or "confirmed")


def get_ready(store: Store, collection_id: int | None, report: Report) -> None:
    """Do what the worker has not got to. On a full disk, what is left is placed by its tags, and called unchecked."""
    report(0, "Working out positions")
    with suppress(DiskFull):
        upkeep.catch_up(store, collection_id, report=report)


def write(
    store: Store,
    wanted: Filter,
    format: str,
    target: Path,
    report: Report,
    ground_offset_m: float | None = None,
    terrain: Path | None = None,
) -> list[str]:
    """Returns lines for the user. The offset and the GeoTIFF stand in for those saved with the collections."""
    wanted = replace(confirmed_only(wanted), leads=True)
    get_ready(store, wanted.collection, report)
    placer = Placer(store, wanted.collection, ground_offset_m, terrain)
    with store.db.read() as db:
        photos = placements.drawn(db, wanted.collection, wanted.source)
        people = [] if format in GAP_FORMATS else _people(db, wanted)
    if format in GAP_FORMATS:
        return _write_gaps(photos, format, target)
    found = placer.place([row for views in people for row in views])
    for views in people:
        views.sort(key=lambda row: (row.id in found and found[row.id].radius_m) or float("inf"))
    best = [views[0] for views in people]
    sightings = _sightings(store, placer, people, [found.get(row.id) for row in best])
    if format in ("kml", "gpx") and people and not found:
        raise BadRequest(
            " ".join(["Nobody has a position, so there is nothing to export.", *summary.reasons(sightings)])
        )
    lines = [summary.of_positions([one.position for one in sightings], [one.spot for one in sightings])]
    lines += summary.reasons(sightings)
    checks = [*summary.of_checks([row.drawn for row in photos]), *summary.of_ground(placer, best, found)]
    title, facts, warning = summary.of_review(store, wanted, best)
    with target.open("w", encoding="utf-8", newline="\n") as file:
        if format == "report":
            covered, pictures = searched.coverage(photos), _Pictures(store, people, report)
            opening = {"Confirmed": " ".join(lines), "Positions": " ".join(["WGS 84.", *checks])}
            opening["Written"] = f"{datetime.now().astimezone():%Y-%m-%d %H:%M %Z}"
            drawn = report_map.draw(sightings, covered, _thumbnails(store, photos))
            brief = Brief(title, opening, summary.of_coverage(covered) | facts, warning, drawn)
            write_report(file, brief, sightings, pictures.of)
            checks += pictures.problems
        else:
            _MAP_WRITERS[format](file, sightings)
    if format in ("kml", "gpx") and not all(one.position for one in sightings):
        checks.append(f"{format.upper()} leaves out those with no position. The report holds everyone.")
    return [*lines, *checks, *([warning] if warning else [])]


def columns(db: Connection, placer: Placer, wanted: Filter, box_ids: Collection[int]) -> dict[int, dict[str, object]]:
    """What a spreadsheet says of each box: its position, and its person's number in the report and the map files."""
    people = list(enumerate(_people(db, replace(wanted, leads=True)), 1))
    by_box = {row.id: number for number, views in people for row in views}
    by_track = {row.track: number for number, views in people for row in views if row.track}
    found = placer.place(boxes := ground.by_id(db, box_ids))
    return {
        box.id: {"person": by_box.get(box.id) or by_track.get(box.track), **_position_columns(found.get(box.id))}
        for box in boxes
    }


def _position_columns(position: Position | None) -> dict[str, object]:
    """A camera's position is left out: in a column it would pass for the person's."""
    if not position or position.radius_m is None:
        return {"position": position and position.camera_only}
    return {
        "latitude": round(position.latitude, 7),
        "longitude": round(position.longitude, 7),
        "radius_m": round(position.radius_m, 1),
        "position": "checked" if position.checked else "unchecked",
    }


def _write_gaps(photos: Sequence[DrawnRow], format: str, target: Path) -> list[str]:
    if not (covered := searched.coverage(photos)):
        raise BadRequest("No photo there can be placed on the ground, so there are no gaps to tell of.")
    with target.open("w", encoding="utf-8", newline="\n") as file:
        _GAP_WRITERS[format](file, [(covered.in_degrees(gap), gap.area) for gap in covered.gaps])
    lines = [f"{heading}: {text}." for heading, text in summary.of_coverage(covered).items()]
    return [f"Wrote {counted(len(covered.gaps), 'gap')}.", *lines, *summary.of_checks([row.drawn for row in photos])]


def _people(db: Connection, wanted: Filter) -> list[list[MapBoxRow]]:
    """Each person's confirmed views, in order of first sight."""
    leads = ground.by_id(db, ground.people(db, wanted, ["confirmed"]))
    grouped = {row.track for row in leads if row.kind == "photo" and row.track and not wanted.source}
    mates = [
        row.id
        for row in views_of_people.of_tracks(db, grouped, wanted.collection)
        if row.state == "confirmed" and row.carried_track
    ]
    rows = ground.by_id(db, {*mates, *(row.id for row in leads)}) if mates else leads
    people = defaultdict(list)
    for row in rows:
        people[row.track if row.track in grouped else (row.id,)].append(row)
    return list(people.values())


def _sightings(
    store: Store, placer: Placer, people: Sequence[Sequence[MapBoxRow]], positions: Sequence[Position | None]
) -> list[Sighting]:
    best = [views[0] for views in people]
    with store.db.read() as db:
        confirmers = ground.confirmers(db, [row.id for views in people for row in views])
        notes = ground.notes(db, [row.id for row in best])
    in_frames = {row.frame_id: row for row in best}
    undated = {frame_id for frame_id, row in in_frames.items() if pixels.is_undated(store, row)}
    unplaced = {row.source_id: row for row, position in zip(best, positions, strict=True) if not position}
    reasons = {source_id: placer.why_no_camera(row) for source_id, row in unplaced.items()}
    # Two tracks of one video may be two people side by side, so a video counts as one picture.
    spots = group(positions, [{row.source_id for row in views} for views in people])
    return [
        Sighting(
            number,
            tuple(View(view.name, corners_of(view), view.frame_id) for view in views),
            position,
            spot,
            taken_at=None if row.frame_id in undated else row.taken_at,
            clock=_NAME_GUESS if row.stated_by == "guess" and row.wall_clock else _CLOCKS[row.stated_by or "file"],
            time_s=row.time_s,
            reviewer=", ".join(dict.fromkeys(name for view in views for name in confirmers.get(view.id, []))),
            disputed=any(view.disputed for view in views),
            model=row.model_name if row.run_kind == "model" else None,
            score=row.score if row.run_kind == "model" else None,
            posture=row.posture,
            unplaced=None if position else reasons[row.source_id],
            note=notes[row.id].note if row.id in notes else None,
            priority=notes[row.id].priority if row.id in notes else "normal",
        )
        for number, (row, views, position, spot) in enumerate(zip(best, people, positions, spots, strict=True), 1)
    ]


def _thumbnails(store: Store, photos: Sequence[DrawnRow]) -> Iterator[tuple[Outline, Pixels]]:
    flat = [row for row in photos if row.drawn and row.drawn.get("flat")]
    for row in flat if len(flat) <= MOSAIC_PHOTOS else ():
        if (rgb := overlap.thumbnail_of(store, row.id)) is not None:
            yield row.drawn["outline"], rgb


class _Pictures:
    """The report's pixels. A lost file costs its pictures, not the report."""

    def __init__(self, store: Store, people: Sequence[Sequence[MapBoxRow]], report: Report) -> None:
        self._store, self._report = store, report
        self._places = {key: at for at, key in enumerate(sorted({row.frame_id for views in people for row in views}))}
        self.problems: dict[str, None] = {}

    def of(self, view: View) -> Pixels | None:
        done, count = self._places[view.frame], len(self._places)
        self._report(done / count, f"Picture {done + 1:,} of {count:,}")
        try:
            return pixels.of_frame(self._store, view.frame)
        except NotFound as error:
            self.problems[f"No picture from {view.source}. {error}"] = None
            return None
