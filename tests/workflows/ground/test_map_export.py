import csv
import io
import json
import math
import shutil

import imagecodecs
import numpy as np
import pytest
import shapely

from base.errors import BadRequest
from detector.ground.projection import locate
from detector.ground.telemetry import Telemetry
from storage.queries import sources
from storage.queries.boxes import proposals, tracks
from storage.queries.filters import Filter
from storage.queries.video import recordings
from tests.support.fixtures import act, record, seed, undo
from tests.workflows.ground.flights import HEIGHT_M, box_at, drone_photo, hillside, meadow, metres, photo_of
from workflows import library
from workflows.exchange import exporting
from workflows.footage import ingest
from workflows.ground import map_export, person, placing, upkeep, view


@pytest.mark.parametrize("format", sorted(map_export.FORMATS.keys() - map_export.GAP_FORMATS))
def test_an_empty_folder(export, format):
    assert export(format)[1] == "Nobody."


def test_confirmed_people_are_placed_and_grouped(store, export):
    first = drone_photo(store, "a.jpg", 0, [box_at(520, 140), box_at(100, 300), box_at(50, 50)], confirm=False)
    act(store, "confirm", first.frame, first.boxes[0])
    act(store, "reject", first.frame, first.boxes[1])
    drone_photo(store, "b.jpg", 30, [box_at(220, 140), box_at(620, 440)])
    features, told = export()
    assert np.allclose([metres(one) for one in features], [[20, 10], [20, 10], [60, -20]], atol=0.2)
    assert [one["properties"]["spot"] for one in features] == [1, 1, 2]
    assert "3 people: 3 on the ground, at 2 spots." in told
    assert [one["properties"]["file_name"] for one in export(source=first.source)[0]] == ["a.jpg"]
    with pytest.raises(BadRequest, match="confirmed people only"):
        export(verdict="rejected")


def test_the_ground_offset_is_saved_and_can_be_overridden(store, export):
    photo = drone_photo(store, "a.jpg", 0, [box_at(520, 240)])
    drone_photo(store, "b.jpg", 0, [box_at(520, 240)], collection="Elsewhere")
    placing.set_offset(store, photo.collection, -float(HEIGHT_M), "ann")
    features, told = export()
    assert [metres(one)[0] for one in features] == pytest.approx([40, 20], abs=0.2)
    assert "-44.376 m or +0 m" in told
    assert "Set by ann on 20" in export("report", collection=photo.collection)[0]
    assert metres(export(offset_m=0, collection=photo.collection)[0][0])[0] == pytest.approx(20, abs=0.2)
    with pytest.raises(BadRequest, match="offset"):
        export(offset_m=float("nan"))
    library.delete(store, photo.collection, None)
    assert placing.offset(store, photo.collection) == 0


def test_what_is_not_known_is_not_made_up(store, export):
    drone_photo(store, "a.jpg", 7, [box_at(520, 140)], dated=False, GimbalPitchDegree=None)
    plain = seed(store, [box_at(9, 9)])
    act(store, "confirm", plain.frame, *plain.boxes)
    features, told = export()
    nowhere, camera = sorted(features, key=lambda one: bool(one["geometry"]))
    assert (metres(camera), camera["properties"]["position_of"], nowhere["geometry"]) == ([7, 0], "camera", None)
    assert camera["properties"]["taken_at"] is None
    assert "no gimbal angles" in told and nowhere["properties"]["no_position_because"] == "no GPS position recorded"
    text, told = export("gpx")
    assert text.count("<wpt") == 1 and "leaves out" in told


def test_the_reviewers_are_those_whose_confirmation_stands(store, export):
    photo = drone_photo(store, "a.jpg", 0, [box_at(520, 140)])
    act(store, "reject", photo.frame, *photo.boxes, reviewer="bo")
    act(store, "confirm", photo.frame, *photo.boxes, reviewer="cy")
    undo(store, act(store, "confirm", photo.frame, *photo.boxes, reviewer="di"), "di")
    assert {"reviewer": "ann, cy", "disputed": True}.items() <= export()[0][0]["properties"].items()


def test_the_report_says_how_much_was_reviewed_and_survives_a_lost_photo(store, export):
    done = drone_photo(store, "a.jpg", 0, [box_at(520, 140)])
    act(store, "complete", done.frame)
    unswept = export("report")[0]
    assert all(text in unswept for text in ("1 completed without a sweep", "No spot check", "may be more people"))
    act(store, "complete", done.frame, swept=True)
    assert "may be more people" not in export("report")[0]
    drone_photo(store, "b.jpg", 30, [box_at(220, 140, 0.5)], confirm=False)
    lost = drone_photo(store, "c.jpg", 60, [box_at(220, 140)])
    with store.db.read() as db:
        store.media.path(sources.frame(db, lost.frame).sha256).unlink()
    page, told = export("report", collection=done.collection, min_score=0.8)
    assert page.count("<article") == page.count("<img") == 2
    for text in (
        "People in Beach",
        "made-up (SHA-256",
        "1 of 3 complete, 1 partly judged, 1 untouched",
        "2 confirmed, 0 rejected, 0 unsure, 1 unjudged",
        "least confidence 0.8",
        "may be more people",
        "2026-05-03 09:30:00",
    ):
        assert text in page
    assert "No picture from c.jpg" in told


def test_a_track_is_one_person_placed_by_the_srt_beside_its_video(store, export, shared, tmp_path):
    video = shutil.copyfile(shared / "files/numbered-variable-rate.mp4", tmp_path / "DJI_0001.MP4")
    shutil.copyfile(shared / "files/drone/p4_rtk.SRT", tmp_path / "DJI_0001.SRT")
    examined = ingest.examine_video(video, video.name)
    with store.db.write() as db:
        to = ingest.Destination(sources.ensure_collection(db, "Flight"), "Flight", video.name)
        recording = recordings.get(db, ingest.keep_video(store, db, examined, to))
        run, track, ids = proposals.ensure_run(db, "m", "m", {}), tracks.new_id(db), {}
        for number, (time_s, score) in enumerate([(0.0, 0.4), (2.5, 0.9)]):
            frame = recordings.ensure_frame(db, recording, number, time_s)
            box = {"x1": 1, "y1": 1, "x2": 9, "y2": 9, "score": score, "track": track}
            ids[frame] = proposals.add(db, frame, run, "none", [box])
    for frame, boxes in ids.items():
        act(store, "confirm", frame, *boxes)
    (person,), told = export()
    assert person["geometry"]["coordinates"] == [-58.851723, -34.237873]
    assert person["properties"]["time_s"] == 2.5
    assert "no focal length" in told
    assert export("report")[0].count("<img") == 2
    assert view.of(store, to.collection_id)["flights"][0] == (-34.237922, -58.851745)


def test_the_map_has_footprints_and_one_marker_a_spot(store):
    first = drone_photo(store, "a.jpg", 0, [box_at(520, 140), box_at(100, 300)], confirm=False)
    act(store, "reject", first.frame, first.boxes[1])
    second = drone_photo(store, "b.jpg", 30, [box_at(220, 140, score=0.02)])
    level = drone_photo(store, "c.jpg", 90, [box_at(9, 9), box_at(99, 9)], GimbalPitchDegree="30")
    seed(store, [])
    upkeep.catch_up(store)
    data = view.of(store, first.collection, 0.25)
    spot, camera = data["markers"]
    assert spot["people"] == [[second.boxes[0]], [first.boxes[0]]]
    assert camera["people"] == [[box] for box in level.boxes] and camera["radius_m"] is None
    assert [(len(one["outline"]), "flat" in one) for _, _, one in json.loads(data["pictures"])] == [
        (4, 1),
        (4, 1),
        (0, 0),
    ]
    assert "No position for 1 of 4 photos" in data["summary"]


def test_telemetry_inside_a_video_places_its_people(store, shared):
    video = shared / "files/reports/telemetry-inside-mp4/DJI_20260503123005_0001_T.MP4"
    telemetry = Telemetry(ingest.examine_video(video, video.name).telemetry.decode())
    (position,) = locate(telemetry.camera_at(1.5, (640, 480)), (640, 480), [box_at(320, 240)[:4]])
    assert str(position).startswith("47.000000, 8.000000 ±")
    assert ingest.examine_video(shared / "files/numbered-variable-rate.mp4", "a.mp4").telemetry is None


def test_gaps_are_what_was_not_photographed_or_was_too_far(store, export):
    for east_m in (0, 50, 150):
        done = drone_photo(store, "a.jpg", east_m, [])
    act(store, "complete", done.frame)
    (gap,), told = export("gaps")
    corners = [metres({"geometry": {"coordinates": place}}) for place in gap["geometry"]["coordinates"][0]]
    assert shapely.Polygon(corners).bounds == pytest.approx((82, -24, 118, 24), abs=0.3)
    assert shapely.LinearRing(corners).is_ccw and gap["properties"]["area_m2"] == pytest.approx(36 * 48, rel=0.02)
    assert "Photographed: 8,54" in told and "Reviewed: 3,072 m²" in told
    assert export("gaps-kml")[0].count("<Polygon>") == len(view.of(store, done.collection)["gaps"]) == 1

    high = drone_photo(store, "high.jpg", 0, [], collection="High", RelativeAltitude="88.752")
    (gap,), told = export("gaps", collection=high.collection)
    assert gap["properties"]["area_m2"] == pytest.approx(128 * 96, rel=0.01) and "under 10 px" in told


def test_a_terrain_model_places_people_on_a_hillside(store, export, tmp_path):
    photo = photo_of(store, meadow(), 0, 0, [(-40, 5), (20, 5)], slope=0.4, AbsoluteAltitude=500 + float(HEIGHT_M))
    assert math.dist(metres(export()[0][1]), (-40, 5)) > 10 and "level" in export()[1]
    for file, cause in (
        (io.BytesIO(b"II*\0 and no more"), "not a GeoTIFF"),
        (io.BytesIO(b'<VRTDataset rasterXSize="1" rasterYSize="1"/>'), "not a GeoTIFF"),
        (io.BytesIO(imagecodecs.tiff_encode(np.zeros((4, 4), "f4"))), "does not say where"),
    ):
        with pytest.raises(BadRequest, match=cause):
            placing.set_terrain(store, photo.collection, "hill.tif", file)
    far = drone_photo(store, "far.jpg", 9000, [], collection="Far")
    upkeep.catch_up(store)
    with pytest.raises(BadRequest, match="does not reach"):
        placing.set_terrain(store, far.collection, "hill.tif", hillside(0.4))

    (tmp_path / "hill.tif").write_bytes(hillside(0.4).getvalue())
    by_altitude, told = export(terrain=tmp_path / "hill.tif")
    placing.set_terrain(store, photo.collection, "hill.tif", hillside(0.4))
    placing.set_take_off(store, photo.collection, 500)
    by_take_off, _ = export()
    for features in (by_altitude, by_take_off):
        assert np.allclose(sorted(map(metres, features)), [(-40, 5), (20, 5)], atol=0.4) and "terrain" in told
    radii = [features[1]["properties"]["error_radius_m"] for features in (by_take_off, by_altitude)]
    assert radii[0] < radii[1]
    on_map = view.of(store, photo.collection)["markers"][1]["at"]
    assert list(on_map) == by_take_off[1]["geometry"]["coordinates"][::-1]


def test_a_long_report_stays_small(store, export):
    boxes = [(x, y, x + 12, y + 24, 0.9) for x in range(5, 620, 25) for y in range(5, 450, 28)]
    photo = drone_photo(store, "a.jpg", 0, boxes, grey=meadow()[:480, :640])
    person.set_note(store, photo.boxes[-1], "ann", "<b>Waving", "high")
    page, _ = export("report")
    assert page.count("<article") == len(boxes) == 400 and page.count("<img") == 600
    first = page.split("<article")[1]
    assert "Person 400" in first and "&lt;b&gt;Waving" in first and "19H CC" in first
    assert len(page.split("<article")[-2]) < 3000


def test_each_row_of_a_track_has_its_persons_number_in_the_report(store, tmp_path):
    paths = {1: lambda n: (10, 100, 25, 140, 0.5 + n / 100), 2: lambda n: (200, 100, 215, 140, 0.9 - n / 100)}
    video = record(store, paths)
    for boxes in video.tracks.values():
        act(store, "confirm", video.frames[0], boxes[0], whole=True)
    for format in ("csv", "geojson"):
        exporting.write(store, exporting.Export(format, Filter()), tmp_path / format, lambda *_: None)
    people = [one["properties"] for one in json.loads((tmp_path / "geojson").read_text())["features"]]
    rows = list(csv.DictReader((tmp_path / "csv").read_text("utf-8-sig").splitlines()))
    assert len(rows) == 20
    assert {(f"Person {row['person']}", float(row["x1"])) for row in rows} == {
        (one["name"], one["bbox"][0]) for one in people
    }
