import pytest

from storage.queries.boxes import proposals
from tests.support.fixtures import act, propose, seed
from tests.workflows.review.test_overview import finished_frame, row
from workflows.labelled.threshold import suggest
from workflows.review import overview


def test_the_threshold_comes_from_enough_complete_frames_and_from_them_alone(store):
    collection = finished_frame(store).collection
    finished_frame(store)
    partial = seed(store, row([0.02] * 40))
    act(store, "confirm", partial.frame, *partial.boxes)
    assert suggest(store, collection) is None
    finished_frame(store)
    suggestion = suggest(store, collection)
    assert (suggestion.threshold, suggestion.pictures, suggestion.people) == (0.57, 3, 24)
    assert (suggestion.precision, suggestion.recall) == pytest.approx((6 / 7, 6 / 8))


def test_no_threshold_where_the_model_found_nobody(store):
    for _ in range(3):
        photo = seed(store, row([0.5]))
        for index in range(10):
            act(store, "add", photo.frame, -100 * photo.frame - index, xyxy=(index * 9, 50, index * 9 + 5, 60))
        act(store, "complete", photo.frame)
    assert suggest(store, photo.collection) is None


def test_the_threshold_is_for_the_model_on_show_whoever_first_marked_the_people(store):
    people = row([1] * 8)
    for _ in range(3):
        photo = seed(store, [])
        with store.db.write() as db:
            run = proposals.ensure_run(db, "labels", "labels", {}, "labels")
            found = [dict(zip(("x1", "y1", "x2", "y2", "score"), box, strict=True)) for box in people]
            labels = proposals.add(db, photo.frame, run, "none", found)
        act(store, "confirm", photo.frame, *labels)
        act(store, "complete", photo.frame)
        propose(store, photo.frame, [*row([0.3] * 4), (0, 50, 5, 60, 0.29)], model="later")
    result, suggestion = overview.of(store, photo.collection), suggest(store, photo.collection)
    assert (suggestion.threshold, suggestion.precision, suggestion.recall) == (0.3, 1, 0.5)
    assert (result.people, result.by_confidence) == (24, [])
