import csv
import shutil

import pytest

from storage.queries.filters import Filter
from tests.support import fixtures
from tests.support.fixtures import act, record, seed, undo
from workflows.exchange import exporting
from workflows.review import outfits
from workflows.review.gallery import gallery_page

RED, BLUE, BLACK = (190, 25, 30), (40, 70, 160), (20, 20, 20)
# Upper and lower, by how far down the picture a person stands.
OUTFITS = {10: (RED, BLUE), 60: (BLUE, BLACK), 110: (RED, BLACK)}


def person(top, left=20):
    return left, top, left + 16, top + 44, 0.8


@pytest.fixture(autouse=True)
def dressed(monkeypatch):
    painted = fixtures.painted

    def paint(size_wh, boxes):
        rgb = painted(size_wh, [])
        for x1, y1, x2, y2, _ in boxes:
            rgb[y1 : y1 + 22, x1:x2], rgb[y1 + 22 : y2, x1:x2] = OUTFITS[y1]
        return rgb

    monkeypatch.setattr(fixtures, "painted", paint)


def ids(store, like=None, show="People", **wanted):
    while (page := gallery_page(store, Filter(**wanted), show, 0, like)).get("left"):
        pass
    return [item["id"] for item in page["items"]]


def test_colours_filter_people_photos_and_exports_with_or_without_the_cache(store, tmp_path, monkeypatch):
    monkeypatch.setattr(outfits, "PATIENCE_S", 0)
    photo, other = (seed(store, list(map(person, tops)), size_wh=(200, 200)) for tops in (OUTFITS, [60]))
    video = record(store, {1: lambda n: person(10, 20 + n)}, count=3)
    shutil.rmtree(store.folder / "cache")
    assert gallery_page(store, Filter(upper="red"), "People", 0, None)["left"] == 4
    assert ids(store, upper="red", lower="black") == [photo.boxes[2]]
    assert ids(store, show="Photos", upper="blue") == [photo.frame, other.frame]
    for frame, box in [(photo.frame, photo.boxes[1]), (video.frames[0], video.tracks[1][0])]:
        act(store, "confirm", frame, box, whole=frame != photo.frame)
    exporting.write(store, exporting.Export("csv", Filter(upper="red")), tmp_path / "red.csv", lambda *_: None)
    assert len(list(csv.DictReader((tmp_path / "red.csv").read_text("utf-8").splitlines()))) == 3


def test_more_like_this_spans_photos_and_video_and_follows_verdicts_and_splits(store):
    photo = seed(store, list(map(person, OUTFITS)), size_wh=(200, 200))
    video = record(store, {1: lambda n: person(10 if n < 6 else 60, 20 + n)}, count=8)
    first, turn = video.tracks[1][0], video.tracks[1][6]
    assert ids(store, photo.boxes[0]) == [first, photo.boxes[2], photo.boxes[1]]
    assert ids(store, video.tracks[1][3]) == [photo.boxes[0], photo.boxes[2], photo.boxes[1]]
    assert ids(store, photo.boxes[0], upper="blue") == [photo.boxes[1]]
    split = act(store, "split", video.frames[6], turn)
    act(store, "reject", photo.frame, photo.boxes[2])
    assert ids(store, photo.boxes[1])[0] == turn and photo.boxes[2] not in ids(store, turn)
    undo(store, split)
    assert ids(store, upper="blue") == [photo.boxes[1]]
    assert len(ids(store, like=10**9)) == 4
