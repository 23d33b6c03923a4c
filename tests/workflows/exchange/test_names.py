"""A name that is a formula, Markdown, HTML and SQL at once comes out of each export as text."""

import csv
import json
from html import escape
from xml.etree import ElementTree

import pytest

from storage.queries.filters import Filter
from tests.support.fixtures import act
from tests.support.team import odd
from tests.workflows.ground.flights import box_at, drone_photo
from workflows.exchange import exporting

COLLECTION, FILE, REVIEWER = odd("Bay"), f"{odd('file')}.jpg", odd("cy")


@pytest.fixture
def export(store, tmp_path):
    photo = drone_photo(store, FILE, 0, [box_at(470, 240)], confirm=False, collection=COLLECTION)
    act(store, "confirm", photo.frame, *photo.boxes, reviewer=REVIEWER)
    act(store, "complete", photo.frame, reviewer=REVIEWER)

    def written(format_name, pattern):
        out = tmp_path / "exports" / f"out{exporting.SUFFIXES.get(format_name, '')}"
        out.parent.mkdir()
        exporting.write(store, exporting.Export(format_name, Filter(photo.collection)), out, lambda *_: None)
        (file,) = out.parent.rglob(pattern)
        return file.read_text(encoding="utf-8-sig")

    return written


@pytest.mark.parametrize("format_name", ["csv", "crops"])
def test_in_a_spreadsheet(export, format_name):
    (row,) = csv.DictReader(export(format_name, "*.csv").splitlines())
    assert (row["file_name"], row["reviewer"]) == (f"'{FILE}", f"'{REVIEWER}")
    assert not [cell for cell in row.values() if cell.startswith("=")]


@pytest.mark.parametrize(("format_name", "pattern"), [("voc", "*.xml"), ("kml", "*.kml"), ("gpx", "*.gpx")])
def test_in_xml(export, format_name, pattern):
    texts = " ".join(ElementTree.fromstring(export(format_name, pattern)).itertext())
    assert "![x](y)" in texts


def test_in_geojson(export):
    features = json.loads(export("geojson", "*.geojson"))["features"]
    assert REVIEWER in [feature["properties"].get("reviewer") for feature in features]


def test_in_the_report(export):
    page = export("report", "*.html")
    assert "(y) <b>" not in page
    assert all(escape(name.split("'")[0]) in page for name in (COLLECTION, FILE, REVIEWER))
