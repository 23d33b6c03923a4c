"""Tags against pictures, and one person from several views, on rendered ground whose truth is known."""

import csv
import json
import math

import numpy as np
import pytest

from benchmarks import ground as benchmark
from storage.queries import sources
from storage.queries.filters import Filter
from tests.support.fixtures import act, propose, states, undo
from tests.workflows.ground.flights import box_at, drone_photo, meadow, metres, photo_of
from workflows import library
from workflows.exchange import exporting
from workflows.ground import person, upkeep, view
from workflows.review import overview, views
from workflows.review.next_crops import next_page

GROUND = meadow()
PAIR = [(10, 12), (10.7, 12)]


def misses(features, people):
    """How far each feature is from the nearest of the people."""
    return [min(math.dist(metres(one), truth) for truth in people) for one in features]


def headings(features):
    return {one["properties"]["heading"] for one in features}


@pytest.mark.parametrize(
    ("true", "tags", "corrected"),
    [
        ({"slope": 0.3}, {"GimbalYawDegree": 170}, "the heading of 4"),
        ({"pitch": -50}, {"RelativeAltitude": 70}, "the height of 4"),
    ],
)
def test_wrong_tags_and_a_slope_give_way_to_the_overlap(store, export, true, tags, corrected):
    people = [(-24, 25), (20, 30)]
    for east_m, north_m in ((0, 0), (0, 16), (-15, 16), (-15, 0)):
        photo_of(store, GROUND, east_m, north_m, people, **true, **tags)
    features, told = export()
    assert len(features) == 2 and max(misses(features, people)) < 1.5 and headings(features) == {"checked"}
    assert corrected in told


def water(seed):
    """The waves differ in each photo, and the glint goes along with the camera."""
    waves = meadow(seed)[:480, :640].copy()
    waves[60:100, 400:450] = GROUND[:40, :50]
    return waves


def orchard(north_m):
    rows = np.tile(GROUND[:150, :150], (8, 5))[600 - 10 * north_m :][:480, :640]
    return (rows + np.random.default_rng(north_m).normal(0, 12, rows.shape)).clip(0, 255).astype(np.uint8)


def with_a_twin_roof(seed):
    picture = meadow(seed)[:480, :640].copy()
    picture[100 * seed :][:160, 150 * seed :][:, :160] = GROUND[:160, :160]
    return picture


@pytest.mark.parametrize(
    "pictures",
    [
        [water(1), water(2), water(3)],
        [orchard(0), orchard(20), orchard(40)],
        [with_a_twin_roof(1), with_a_twin_roof(2)],
        [GROUND[:480, :640]] * 3,
    ],
    ids=["water", "repeated", "apart", "identical"],
)
def test_a_bad_match_moves_nobody(store, export, pictures):
    for number, grey in enumerate(pictures):
        drone_photo(store, "a.jpg", 0, [box_at(520, 140)], north_m=20 * number, grey=grey)
    features, told = export()
    assert [metres(one) for one in features] == [[19.9, 10 + 20 * number] for number in range(len(pictures))]
    assert headings(features) == {"unchecked"} and "photos unchecked" in told


def test_a_heading_that_is_wrong_nearby_widens_an_unchecked_radius(store, export):
    for north_m in (0, 16):
        photo_of(store, GROUND, 0, north_m, GimbalYawDegree=180)
    photo_of(store, GROUND * 0, 0, 32, [(20, 40)], GimbalYawDegree=180)
    features, _ = export()
    assert 40 < misses(features, [(20, 40)])[0] < features[0]["properties"]["error_radius_m"]


def test_views_of_one_person_are_one_card_one_verdict_and_one_count(store, export, tmp_path):
    photos = [photo_of(store, GROUND, 0, north_m, PAIR, confirm=False) for north_m in (0, 14, 28)]
    first, second, third = photos
    collection, left = first.collection, [photo.boxes[0] for photo in photos]

    def cards():
        upkeep.catch_up(store)
        return views.cards(store, next_page(store, Filter(collection), "confidence").box_ids)

    assert [(card["count"], card["grouped"]) for card in cards()] == [(3, True)] * 2
    assert len(next_page(store, Filter(collection, third.source), "confidence").box_ids) == 2

    # A later run replaces a photo's boxes.
    left[1], _ = propose(store, second.frame, [box_at(420, 261), box_at(427, 261)], model="later")
    assert [card["count"] for card in cards()] == [3, 3]
    for card in cards():
        act(store, "confirm", card["frame"], card["id"], whole=True)
    assert states(store, *left) == ["confirmed"] * 3 and overview.of(store, collection).people == 2
    features, _ = export()
    assert [len(one["properties"]["views"]) for one in features] == [3, 3] and max(misses(features, PAIR)) < 0.3
    assert len(view.of(store, collection)["markers"]) == export("report")[0].count("<article") == 2

    splitting = act(store, "split", first.frame, left[0])
    assert len(export()[0]) == 3
    assert [each.get("box") for each in person.other_views(store, collection, left[1])] == [left[2], None]
    undo(store, splitting)
    assert len(export()[0]) == 2

    for photo in photos:
        act(store, "complete", photo.frame)
    for format in ("coco", "csv"):
        exporting.write(store, exporting.Export(format, Filter()), tmp_path / format, lambda *_: None)
    labels = (tmp_path / "coco/annotations.json").read_text()
    assert len(json.loads(labels)["annotations"]) == 6 and "track" not in labels
    rows = list(csv.DictReader((tmp_path / "csv").read_text("utf-8-sig").splitlines()))
    assert len(rows) == 6 and len({row["track_id"] for row in rows}) == 2
    assert (float(rows[0]["latitude"]), rows[0]["position"]) == (pytest.approx(-33.49989, abs=1e-5), "checked")
    places = {one["properties"]["name"]: one["geometry"]["coordinates"][0] for one in export()[0]}
    for row in rows:
        assert min(places, key=lambda name: abs(places[name] - float(row["longitude"]))) == f"Person {row['person']}"

    # Nobody goes with the photo whose boxes lead, or hides behind a photo of another collection.
    with store.db.write() as db:
        sources.join_collection(db, third.source, other := sources.ensure_collection(db, "Other"), "c.jpg")
    library.delete(store, collection, first.source)
    assert overview.of(store, collection).people == 2
    assert len(export(collection=other)[0]) == 2


def test_a_second_collection_doubles_nobody_and_notes_last(store, export):
    first, second = photos = [photo_of(store, GROUND, 0, north_m, PAIR, confirm=False) for north_m in (0, 14)]
    collection = first.collection
    upkeep.catch_up(store)
    person.set_note(store, first.boxes[0], "ann", "Waving", None)
    person.set_note(store, second.boxes[0], "bob", None, "high")
    propose(store, second.frame, [], model="later")
    upkeep.catch_up(store)
    people = [sorted(one["people"][0]) for one in view.of(store, collection, 0.1)["markers"]]
    assert sorted(people) == [[first.boxes[0], second.boxes[0]], [first.boxes[1]]]

    for photo in photos:
        act(store, "confirm", photo.frame, *photo.boxes)
    upkeep.catch_up(store)
    with store.db.write() as db:
        sources.join_collection(db, second.source, other := sources.ensure_collection(db, "Other"), "b.jpg")
    for key, count in ((other, 1), (collection, 2)):
        assert [len(one["properties"]["views"]) for one in export(collection=key)[0]] == [count] * 2
        assert overview.of(store, key).people == len(view.of(store, key)["markers"]) == 2

    library.delete(store, collection, second.source)
    assert person.details(store, collection, first.boxes[0]).items() >= {"note": "Waving", "priority": "high"}.items()


def test_drawn_views_stay_one_person_through_a_posture_and_an_undone_split(store, export):
    photos = [photo_of(store, GROUND, 0, north_m, PAIR[:1], confirm=False) for north_m in (0, 14)]
    for box, photo in enumerate(photos, -2):
        act(store, "add", photo.frame, box, xyxy=views.cards(store, photo.boxes)[0]["xyxy"])
    assert len(export()[0]) == 1
    act(store, "posture", photos[0].frame, -2, value="lying")
    splitting = act(store, "split", photos[1].frame, -1)
    assert len(export()[0]) == 2
    undo(store, splitting)
    assert len(export()[0]) == 1


def test_the_survey(store, export, shared):
    """A real flight, whose middle leg has its headings backwards. Three cyclists stand side by side."""
    frames = benchmark.add_photos(store, sorted((shared / "files/drone/survey").glob("DJI_002[5-8].JPG")))
    for name, boxes in benchmark.CYCLISTS.items():
        act(store, "confirm", frames[name], *propose(store, frames[name], [(*box, 0.5) for box in boxes]))
    features, told = export()
    seen = [sorted(each["bbox"][1] for each in one["properties"]["views"]) for one in features]
    assert sorted(seen) == [[388, 788], [400, 806], [420, 824]] and "the heading of 4" in told
