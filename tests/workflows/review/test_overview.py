import pytest

from storage.queries import sources
from tests.support.fixtures import act, seed
from workflows.review import overview


def row(scores, size=10):
    return [(15 * index, 0, 15 * index + 5, size, score) for index, score in enumerate(scores)]


def finished_frame(store):
    """Six people at 0.57, one at 0.05 and one drawn; false alarms at 0.9 (one), 0.56 and, unjudged, 0.1."""
    photo = seed(store, row([0.57] * 6 + [0.05] + [0.9] + [0.56] * 4 + [0.1] * 9 + [0.95]))
    act(store, "confirm", photo.frame, *photo.boxes[:7])
    act(store, "reject", photo.frame, *photo.boxes[7:12])
    act(store, "unsure", photo.frame, photo.boxes[-1])
    act(store, "add", photo.frame, -photo.frame, xyxy=(0, 100, 5, 110))
    act(store, "complete", photo.frame)
    return photo


def test_an_empty_collection(store):
    with store.db.write() as db:
        collection = sources.ensure_collection(db, "Empty")
    result = overview.of(store, collection)
    assert result.frames == {"untouched": 0, "partial": 0, "complete": 0}
    assert (result.people, result.by_confidence, result.by_size) == (0, [], [])


def test_counts_and_bands_cover_one_collection_and_leave_drawn_people_out_of_the_shares(store):
    photo = finished_frame(store)
    large = seed(store, row([0.25, 0.3], size=64))
    act(store, "confirm", large.frame, large.boxes[0])
    other = seed(store, row([0.9]), collection="Other")
    act(store, "confirm", other.frame, *other.boxes)
    result = overview.of(store, photo.collection)
    assert result.frames == {"untouched": 0, "partial": 1, "complete": 1}
    assert result.boxes == {"confirmed": 9, "rejected": 5, "unsure": 1}
    assert result.people == 9
    assert result.by_confidence == [
        ("0.05 to 0.1", 1, 1),
        ("0.25 to 0.5", 1, 1),
        ("0.5 to 0.75", 10, 0.6),
        ("from 0.75", 1, 0),
    ]
    assert result.by_size == [("8 to 12 px", 12, pytest.approx(7 / 12)), ("from 64 px", 1, 1)]
