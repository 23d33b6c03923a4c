import numpy as np
import pytest

from base.errors import BadRequest
from detector.boxes import iou
from storage.queries.filters import Filter
from tests.support.fixtures import act, propose, seed, undo
from workflows import confidence
from workflows.review import clicks, outlook, overview


def spread(scores):
    return [(x := i % 30 * 20, y := i // 30 * 20, x + 6, y + 12, score) for i, score in enumerate(scores)]


def judge(store, photo, rows, is_person):
    for kind, wanted in (("confirm", True), ("reject", False)):
        if boxes := [photo.boxes[row] for row in rows if is_person[row] == wanted]:
            act(store, kind, photo.frame, *boxes)


@pytest.mark.parametrize("sample", [outlook.SAMPLE, 100])
def test_the_estimate_follows_the_people_left_until_little_is(either_store, monkeypatch, sample):
    monkeypatch.setattr(outlook, "SAMPLE", sample)
    monkeypatch.setattr(outlook, "HIGHEST_SCORING", 40)
    store, chance = either_store, 1 / (1 + (np.arange(1, 601) / 100) ** 2.5)
    photo, is_person = seed(store, spread((chance / 3).clip(0.01))), np.random.default_rng(0).random(600) < chance
    assert outlook.of(store, Filter(photo.collection)) == outlook.Outlook(600, go_on=True)
    for first in range(0, 520, 40):
        judge(store, photo, range(first, first + 40), is_person)
        if first == 80:
            ahead, truth = outlook.of(store, Filter(photo.collection)), is_person[120:].sum()
            assert (ahead.go_on, ahead.unjudged, ahead.found, ahead.last) == (True, 480, is_person[40:120].sum(), 80)
            assert truth / 2 < ahead.people < truth * 2
    assert not outlook.of(store, Filter(photo.collection)).go_on
    seed(store, spread([0.9]))
    assert outlook.of(store, Filter(photo.collection)).go_on


def test_the_sliders_start_from_verdicts_on_the_scale_of_the_model_on_show_unless_one_is_set(store, monkeypatch):
    monkeypatch.setattr(confidence, "model_of", lambda *_: "made-up")
    photo, later = (seed(store, spread([0.06] * 30 + [0.01] * 30)) for _ in range(2))
    assert confidence.of_collection(store, photo.collection) == 0.25
    judge(store, photo, range(60), np.arange(60) < 30)
    assert confidence.of_collection(store, photo.collection) == 0.05
    assert confidence.for_counting(store, photo.collection) == 0.25
    shown = [Filter(photo.collection, verdict="waiting", min_score=0.06)]
    assert confidence.hidden(store, shown) == "30 fainter finds are hidden."
    confidence.use(store, "made-up", photo.collection, 0.4)
    assert confidence.of_collection(store, photo.collection) == confidence.for_counting(store, photo.collection) == 0.4
    confidence.use(store, "made-up", photo.collection, confidence.DEFAULT_CONFIDENCE)
    assert confidence.of_collection(store, photo.collection) == 0.05
    propose(store, later.frame, spread([0.8] * 30), model="tuned")
    assert confidence.of_collection(store, photo.collection) == 0.25


def test_only_a_frame_that_stands_swept_is_checked_in_full(either_store):
    store = either_store
    swept, other = seed(store, []), seed(store, [])
    act(store, "complete", swept.frame, swept=True)
    act(store, "complete", other.frame)
    said = overview.thoroughness(store, Filter(swept.collection))
    assert said[:2] == (False, "1 of 2 frames swept and completed. 1 completed without a sweep.")
    again = act(store, "complete", other.frame, swept=True)
    assert overview.thoroughness(store, Filter(swept.collection)).all_swept
    undo(store, again)
    act(store, "reopen", swept.frame)
    assert overview.thoroughness(store, Filter(swept.collection)).swept.startswith("0 of 2")


def test_a_click_is_fitted_to_the_person_under_it(store):
    people = [(100, 100, 116, 132), (200, 100, 212, 126), (300, 100, 308, 120), (0, 0, 9, 20)]
    photo = seed(store, [(*box, 0.5) for box in people])
    neighbour, faint, *_ = propose(store, photo.frame, [(*people[0], 0.9), (*people[1], 0.01)], model="other")
    act(store, "confirm", photo.frame, neighbour)
    for person, same in zip(np.array(people[1:]), (faint, None, None), strict=True):
        fitted = clicks.fit(store, photo.collection, photo.frame, (person[:2] + person[2:]) / 2 + (1, -2))
        assert (iou(np.array(fitted.xyxy), person).item() > 0.6, fitted.box) == (True, same)
    blank = seed(store, [], collection="Other")
    assert clicks.fit(store, blank.collection, blank.frame, (640, 480)).xyxy[2:] == (640, 480)
    with pytest.raises(BadRequest, match="inside"):
        clicks.fit(store, blank.collection, blank.frame, (641, 0))
