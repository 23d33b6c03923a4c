from datetime import UTC, date, datetime, time

import numpy as np
import pytest

from storage.queries.boxes import browse, verdicts
from storage.queries.filters import Filter
from tests.support.fixtures import act, record, seed
from workflows.review import next_crops


def found(store, **fields):
    with store.db.read() as db:
        return set(browse.box_ids(db, Filter(**fields), "confidence", 100))


@pytest.fixture
def named(store):
    day = seed(store, [(0, 0, 4, 8, 0.9), (50, 0, 70, 40, 0.2)], taken_at=datetime(2026, 5, 3, 12), posture="lying")
    night = seed(
        store, [(0, 0, 9, 16, 0.5)], collection="Pier", taken_at=datetime(2026, 5, 4, 23, 59, 30), model="other"
    )
    act(store, "confirm", day.frame, day.boxes[0], reviewer="o'neil%")
    act(store, "reject", night.frame, *night.boxes)
    act(store, "facing", night.frame, *night.boxes, value="back")
    act(store, "complete", night.frame)
    return dict(zip(("small", "large", "night"), day.boxes + night.boxes, strict=True))


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({}, "small large night"),
        ({"collection": 2}, "night"),
        ({"source": 1}, "small large"),
        ({"verdict": "confirmed"}, "small"),
        ({"verdict": "waiting"}, "large"),
        ({"verdict": "disputed"}, ""),
        ({"min_score": 0.5}, "small night"),
        ({"max_score": 0.5}, "large night"),
        ({"min_size": 9, "max_size": 16}, "night"),
        ({"posture": "lying"}, "small large"),
        ({"facing": "back"}, "night"),
        ({"reviewer": "o'neil%"}, "small"),
        ({"model": "other"}, "night"),
        ({"frame_states": ("partial",)}, "small large"),
        ({"first_day": date(2026, 5, 4), "last_day": date(2026, 5, 4)}, "night"),
        ({"last_day": date(2026, 5, 3)}, "small large"),
        ({"from_time": time(22), "until_time": time(6)}, "night"),
        ({"until_time": time(12, tzinfo=UTC)}, "small large"),
    ],
)
def test_each_filter(store, named, fields, expected):
    for leads in (False, True):
        assert found(store, leads=leads, **fields) == {named[name] for name in expected.split()}


@pytest.mark.parametrize("few_boxes", [0, browse.FEW_BOXES])
def test_a_track_is_found_by_any_of_its_moments(store, monkeypatch, few_boxes):
    monkeypatch.setattr(browse, "FEW_BOXES", few_boxes)
    video = record(store, {1: lambda n: (10, 10, 20, 40, 0.9 - n / 100), 2: lambda n: n < 3 and (50, 10, 60, 40, 0.5)})
    with store.db.write() as db:
        verdicts.store_readings(db, {video.tracks[1][-1]: ("lying", "side")})
        (last,) = browse.boxes_by_id(db, video.tracks[1][-1:])
    lead = {video.tracks[1][0]}
    assert len(found(store, leads=True)) == 2
    assert found(store, leads=True, posture="lying") == lead
    assert found(store, leads=True, from_time=last.taken_at.time()) == lead


def test_a_box_on_a_sliders_value_is_inside_it(store):
    values = [step / 100 for step in range(1, 100)]
    photo = seed(store, np.float32([(0, value, 4, value + 16, value) for value in values]).tolist())
    for value, box in zip(values, photo.boxes, strict=True):
        assert found(store, min_score=value, max_score=value) == {box}
    assert found(store, min_size=16, max_size=16) == set(photo.boxes)
    for order in ("learned", "doubt", "confidence"):
        page = next_crops.next_page(store, Filter(min_score=0.01, max_score=0.01), order)
        assert (page.box_ids, page.left) == (photo.boxes[:1], 1)
