import base64
import io
import json
import re
from datetime import datetime
from xml.etree import ElementTree

import gpxpy
import numpy as np
from PIL import Image

from detector.ground.brief.map_files import write_geojson, write_gpx, write_kml
from detector.ground.brief.report import Brief, write_report
from detector.ground.brief.sighting import Sighting, View
from detector.ground.projection import Position

NAME = '海滩 <img src="//example.invalid/x"> ]]> & {{7*7}} \x01\udcff.jpg'
BOX = (300, 200, 310, 220)
PEOPLE = [
    Sighting(
        1,
        (View(NAME, BOX, 1),),
        Position(-33.5, 0.00001, 6.24),
        1,
        datetime(2026, 5, 3, 9),
        reviewer="<b>ann",
        model="m",
    ),
    Sighting(2, (View("b.mp4", BOX, 2),), Position(1, 2, camera_only="no height recorded"), time_s=1.5),
    Sighting(3, (View("c.jpg", BOX, 3),)),
]
KML = {"": "http://www.opengis.net/kml/2.2"}


def written(write, *arguments):
    file = io.StringIO()
    write(file, *arguments)
    return file.getvalue().encode()


def test_nobody():
    assert json.loads(written(write_geojson, [])) == {"type": "FeatureCollection", "features": []}
    assert ElementTree.fromstring(written(write_kml, [])).findall(".//Placemark", KML) == []
    assert gpxpy.parse(written(write_gpx, [])).waypoints == []
    assert b"Nobody has been confirmed" in written(write_report, Brief("Beach"), [], None)


def test_geojson():
    person, camera, nowhere = json.loads(written(write_geojson, PEOPLE))["features"]
    assert person["geometry"] == {"type": "Point", "coordinates": [0.00001, -33.5]}
    expected = {"position_of": "person", "error_radius_m": 6.2, "bbox": [300, 200, 10, 20], "reviewer": "<b>ann"}
    assert expected.items() <= person["properties"].items()
    assert (camera["properties"]["position_of"], camera["properties"]["error_radius_m"]) == ("camera", None)
    assert nowhere["geometry"] is None


def test_kml():
    person, camera = ElementTree.fromstring(written(write_kml, PEOPLE)).findall(".//Placemark", KML)
    assert person.findtext("Point/coordinates", None, KML) == "0.0000100,-33.5000000"
    about = person.findtext("description", None, KML)
    assert set(re.findall("<[^>]*>", about)) == {"<br>"}
    assert "海滩 &lt;img" in about and "± 7 m" in about
    assert camera.findtext("name", None, KML) == "Camera position for person 2"


def test_gpx():
    content = written(write_gpx, PEOPLE)
    assert b'lon="0.00001' in content  # The schema has no exponents.
    person, camera = gpxpy.parse(content).waypoints
    assert (person.latitude, person.longitude, person.time) == (-33.5, 0.00001, None)
    assert NAME[:-6] in person.description
    assert (camera.name, camera.type) == ("Camera position for person 2", "camera")


def test_the_report_outlines_each_person_and_keeps_text_as_text():
    rgb = np.zeros((900, 1200, 3), np.uint8)
    rgb[200:220, 300:310] = 255
    page = written(
        write_report, Brief(NAME, {"Model": NAME}), PEOPLE, lambda view: None if view.frame == 3 else rgb
    ).decode()
    views = re.findall(r'base64,([^"]+)">\n<i style="left: (.+)%; top: (.+)%; width: (.+)%; height: (.+)%', page)
    assert len(views) == page.count("<img") == 4
    for jpeg, *percents in views:
        image = Image.open(io.BytesIO(base64.b64decode(jpeg))).convert("L")
        left, top, width, height = np.array(percents, float) / 100 * np.tile(image.size, 2)
        white = image.point(lambda value: 255 * (value > 128)).getbbox()
        assert np.allclose(white, (left, top, left + width, top + height), atol=1)
    for text in ("&lt;b&gt;ann", "{{7*7}}", "2026-05-03 09:00:00", "b.mp4 at 1.50 s", "missing or damaged"):
        assert text in page
