import json

import numpy as np
import pytest
from sqlalchemy import update

from base.errors import BadRequest
from storage.queries import sources
from storage.schema import frames
from tests.support.fixtures import act, seed
from workflows import library
from workflows.review import spot_check

# One person in each of the 30 cells of a 1500 x 960 photo.
CROWD = [(x, y, x + 4, y + 8, 0.5) for x in range(100, 1500, 300) for y in range(50, 960, 160)]


@pytest.fixture(autouse=True)
def seeded_draws(monkeypatch):
    rng = np.random.default_rng(0)
    monkeypatch.setattr(np.random, "default_rng", lambda: rng)


def check_cell(store, photo, people=()):
    """Confirm those of `people` that stand in the next cell."""
    cell = spot_check.state(store, photo.collection)["cell"]
    left, top, right, bottom = cell["xyxy"]
    for box, (x, y, *_) in people:
        if left <= x < right and top <= y < bottom:
            act(store, "confirm", photo.frame, box)
    spot_check.mark_checked(store, cell["id"])
    return spot_check.state(store, photo.collection)


def test_an_empty_collection_cannot_be_checked(store):
    with store.db.write() as db:
        collection = sources.ensure_collection(db, "Empty")
    with pytest.raises(BadRequest, match="no photos"):
        spot_check.start(store, collection)
    assert spot_check.state(store, collection) is None


def test_finds_are_scaled_up_less_everyone_confirmed_since(store):
    photo = seed(store, CROWD, size_wh=(1500, 960))
    people = list(zip(photo.boxes, CROWD, strict=True))
    spot_check.start(store, photo.collection)
    for _ in range(19):
        state = check_cell(store, photo, people)
    assert (state["checked"], state["needed"], state["cells"], state["estimate"]) == (19, 20, 30, None)
    state = check_cell(store, photo, people)
    first_estimate = state["estimate"]
    assert (state["found"], first_estimate) == (20, pytest.approx(10, abs=6))
    assert state["low"] < 10 < state["high"]
    assert state["advice"] == "Go on: people are still missed."
    assert json.loads(json.dumps(state)) == state

    left, top, *_ = state["cell"]["xyxy"]
    act(store, "confirm", photo.frame, photo.boxes[CROWD.index((left + 100, top + 50, left + 104, top + 58, 0.5))])
    assert spot_check.state(store, photo.collection)["estimate"] == first_estimate - 1
    for _ in range(10):
        state = check_cell(store, photo, people)
    assert [state[key] for key in ("cell", "found", "estimate", "low", "high")] == [None, 30, 0, 0, 0]
    assert state["advice"] == "Little is left."


def test_cells_are_aimed_at_what_looks_like_the_confirmed(store):
    looks = [(1, 0) * 8, (0, 1) * 8] * 15
    taught, photo = (seed(store, CROWD, size_wh=(1500, 960), features=looks) for _ in range(2))
    act(store, "confirm", taught.frame, *taught.boxes[::2])
    act(store, "reject", taught.frame, *taught.boxes[1::2])
    aimed = spot_check.aim(store, photo.collection)[1]
    by_place = dict(zip(map(tuple, aimed.centres[aimed.frames == 1]), aimed.expected[aimed.frames == 1], strict=True))
    expected = [by_place[x + 2, y + 4] for x, y, *_ in CROWD]
    assert min(expected[::2]) > 2 * max(expected[1::2])


def test_people_confirmed_before_the_start_or_taken_back_are_not_finds(store):
    photo = seed(store, [(10, 10, 14, 18, 0.9), (400, 10, 404, 18, 0.9)], size_wh=(600, 160))
    act(store, "confirm", photo.frame, *photo.boxes)
    spot_check.start(store, photo.collection)
    act(store, "reject", photo.frame, photo.boxes[0])
    check_cell(store, photo)
    state = check_cell(store, photo)
    assert (state["found"], state["needed"], state["high"]) == (0, 2, 0)


def test_a_person_on_an_edge_counts_in_one_cell(store):
    photo = seed(store, [], size_wh=(600, 320))
    spot_check.start(store, photo.collection)
    act(store, "add", photo.frame, -1, xyxy=(298, 156, 302, 164))
    assert [check_cell(store, photo) for _ in range(4)][-1]["found"] == 1


def test_adding_or_deleting_a_photo_outdates_a_check_until_the_next(store):
    first = seed(store, [])
    spot_check.start(store, first.collection)
    seed(store, [], collection="Other")
    assert not spot_check.state(store, first.collection)["outdated"]
    seed(store, [])
    assert spot_check.state(store, first.collection)["outdated"]
    spot_check.start(store, first.collection)
    assert not spot_check.state(store, first.collection)["outdated"]
    library.delete(store, first.collection, first.source)
    assert spot_check.state(store, first.collection)["outdated"]


def test_video_frames_are_neither_drawn_nor_counted(store):
    photo, filmed = (seed(store, [(10, 10, 14, 18, 0.9)], size_wh=(600, 160)) for _ in range(2))
    with store.db.write() as db:
        db.execute(update(frames).filter_by(id=filmed.frame).values(time_s=0))
    spot_check.start(store, photo.collection)
    act(store, "confirm", filmed.frame, *filmed.boxes)
    state = check_cell(store, photo)
    assert (state["cells"], state["cell"]["frame"], state["found"]) == (2, photo.frame, 0)
