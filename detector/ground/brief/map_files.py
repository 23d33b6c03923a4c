"""GeoJSON, KML and GPX. Each writer takes a UTF-8 text file."""

import html
import json
from collections.abc import Iterable
from typing import Any, TextIO
from xml.etree.ElementTree import Element, SubElement, tostring

from gpxpy.gpx import GPX, GPXWaypoint

from detector.ground.brief.sighting import Sighting, View, grid_references, writable
from detector.ground.coverage import Area
from detector.ground.projection import Position

_DECIMALS = 7
_KML_START = '<?xml version="1.0" encoding="UTF-8"?>\n<kml xmlns="http://www.opengis.net/kml/2.2"><Document>\n'
_KML_END = "</Document></kml>\n"


def write_geojson(file: TextIO, sightings: Iterable[Sighting]) -> None:
    """Someone with no position is a feature with no geometry."""
    file.write('{"type": "FeatureCollection", "features": [')
    for index, one in enumerate(sightings):
        point = one.position and {"type": "Point", "coordinates": _east_north(one.position)}
        feature = {"type": "Feature", "id": one.number, "geometry": point, "properties": _properties(one)}
        file.write((",\n" if index else "\n") + json.dumps(feature, ensure_ascii=False, allow_nan=False))
    file.write("\n]}\n")


def write_kml(file: TextIO, sightings: Iterable[Sighting]) -> None:
    """Leaves out anyone with no position."""
    file.write(_KML_START)
    for one in sightings:
        if one.position:
            mark = Element("Placemark")
            SubElement(mark, "name").text = one.title
            # Viewers read a description as HTML, so users' text is escaped for that as well as for XML.
            SubElement(mark, "description").text = "<br>".join(map(html.escape, _lines(one)))
            SubElement(SubElement(mark, "Point"), "coordinates").text = "{:.7f},{:.7f}".format(
                *_east_north(one.position)
            )
            file.write(tostring(mark, "unicode") + "\n")
    file.write(_KML_END)


def write_gpx(file: TextIO, sightings: Iterable[Sighting]) -> None:
    """Leaves out anyone with no position. GPX's own times are UTC, so the camera's goes in the description."""
    gpx = GPX()
    gpx.creator = "tinyspot"
    for one in sightings:
        if one.position:
            longitude, latitude = _east_north(one.position)
            about = "; ".join(_lines(one))
            gpx.waypoints.append(GPXWaypoint(latitude, longitude, name=one.title, description=about, type=_kind(one)))
    file.write(gpx.to_xml("1.1"))


def write_gaps_geojson(file: TextIO, gaps: Iterable[tuple[Area, float]]) -> None:
    """Each gap comes with its square metres."""
    features = [
        {
            "type": "Feature",
            "id": number,
            "geometry": {"type": "Polygon", "coordinates": [[place[::-1] for place in ring] for ring in rings]},
            "properties": {"name": f"Gap {number}", "area_m2": round(area_m2)},
        }
        for number, (rings, area_m2) in enumerate(gaps, 1)
    ]
    file.write(json.dumps({"type": "FeatureCollection", "features": features}) + "\n")


def write_gaps_kml(file: TextIO, gaps: Iterable[tuple[Area, float]]) -> None:
    file.write(_KML_START)
    for number, (rings, area_m2) in enumerate(gaps, 1):
        mark = Element("Placemark")
        SubElement(mark, "name").text = f"Gap {number}, {area_m2:,.0f} m²"
        polygon = SubElement(mark, "Polygon")
        for index, ring in enumerate(rings):
            boundary = SubElement(SubElement(polygon, "innerBoundaryIs" if index else "outerBoundaryIs"), "LinearRing")
            SubElement(boundary, "coordinates").text = " ".join(f"{east:.7f},{north:.7f},0" for north, east in ring)
        file.write(tostring(mark, "unicode") + "\n")
    file.write(_KML_END)


def _east_north(position: Position) -> tuple[float, float]:
    return round(position.longitude, _DECIMALS), round(position.latitude, _DECIMALS)


def _kind(one: Sighting) -> str | None:
    return None if one.position is None else "camera" if one.position.camera_only else "person"


def _lines(one: Sighting) -> list[str]:
    return [f"{heading}: {text}" for heading, text in one.facts().items()]


def _view(view: View) -> dict[str, Any]:
    x1, y1, x2, y2 = view.xyxy
    return {"file_name": writable(view.source), "bbox": [round(value, 2) for value in (x1, y1, x2 - x1, y2 - y1)]}


def _properties(one: Sighting) -> dict[str, Any]:
    radius_m = one.position and one.position.radius_m
    return {
        "name": one.title,
        "position_of": _kind(one),
        "error_radius_m": radius_m and round(radius_m, 1),
        "camera_only_because": one.position and one.position.camera_only,
        "no_position_because": one.unplaced,
        "heading": one.position and radius_m and ("checked" if one.position.checked else "unchecked"),
        "mgrs": grid_references(one.position).get("MGRS"),
        "spot": one.spot,
        **_view(one.views[0]),
        "views": [_view(view) for view in one.views],
        "priority": one.priority,
        "note": one.note and writable(one.note),
        "taken_at": one.taken_at and one.taken_at.isoformat(timespec="seconds"),
        "clock": one.taken_at and one.clock,
        "time_s": one.time_s,
        "posture": one.posture,
        "model": one.model and writable(one.model),
        "score": one.score and round(one.score, 3),
        "reviewer": one.reviewer and writable(one.reviewer),
        "disputed": one.disputed,
    }
