from datetime import date, datetime, time

from sqlalchemy import func, select, update

from storage.queries import moments
from storage.queries.boxes import browse, candidates, progress
from storage.queries.filters import Filter
from storage.queries.labels import exported
from storage.queries.video import joins
from storage.schema import frames
from storage.store import Store
from tests.storage.queries.test_candidates import BOX, steps_of
from tests.support.fixtures import act, propose, record, seed

TWO = {1: lambda n: (10, 10, 20, 40, 0.9), 2: lambda n: n > 1 and (50, 10, 60, 40, 0.5)}


def test_photos_and_video_are_counted_together_and_other_collections_left_out(either_store, monkeypatch):
    store = either_store
    video, other = record(store, TWO, count=4), record(store, TWO, count=4, collection="Pier")
    photo, done, alone = seed(store, [BOX] * 3), seed(store, [BOX]), seed(store, [BOX] * 5, collection="Photos")
    act(store, "confirm", photo.frame, photo.boxes[0])
    act(store, "complete", done.frame)
    beach = video.collection
    with store.db.read() as db:

        def waiting(*collection, **fields):
            return browse.count_exactly(db, Filter(*collection, verdict="waiting", leads=True, **fields))

        assert [waiting(beach), waiting(other.collection), waiting(alone.collection), waiting()] == [5, 2, 5, 12]
        assert [waiting(beach, photos_only=True), waiting(beach, frame_states=("untouched", "partial"))] == [3, 4]
        assert waiting(sources=(video.source, other.source)) == 4
        assert browse.count_exactly(db, Filter(beach, verdict="judged", leads=True)) == 1
        states = {"untouched": 4, "partial": 1, "complete": 1}
        assert browse.frame_states(db, Filter(beach)) == exported.count_frames(db, Filter(beach)) == states
        sample = candidates.among(db, Filter(alone.collection), progress.every_nth(db, Filter(alone.collection), 2))
        assert {box.id for box in sample} == {key for key in alone.boxes if key % 2 == 0}
        assert [frame.id for frame in browse.frame_page(db, Filter(beach, verdict="confirmed"), 9, 0)[0]] == [
            photo.frame
        ]
        by_sorting = browse.frame_page(db, Filter(beach), 3, 1)
        monkeypatch.setattr(browse, "MANY_FRAMES", 0)
        assert browse.frame_page(db, Filter(beach), 3, 1) == by_sorting
        assert ([frame.id for frame in by_sorting[0]], by_sorting[1]) == ([done.frame, *video.frames[:2]], 6)


def test_the_work_of_a_page_grows_neither_with_empty_frames_nor_with_unlinked_boxes(tmp_path):
    video = record(store := Store(tmp_path / "data"), TWO, count=4)
    with store.db.write() as db:
        joins.keep_links(db, {(video.tracks[1][-1], video.tracks[2][0]): 1})
    cards = Filter(video.collection, verdict="waiting", leads=True)
    queries = {
        lambda db: joins.links(db, video.collection, 0.25): 1,
        lambda db: progress.every_nth(db, cards, 1): 2,
        lambda db: exported.finished_frames(db, Filter(video.collection)): 0,
    }
    before = [steps_of(store, *query) for query in queries.items()]
    with store.db.write() as db:
        same = {"source_id": video.source, "taken_at": db.scalar(select(func.max(frames.c.taken_at)))}
        db.execute(frames.insert().values(same), [{"number": n, "time_s": n} for n in range(10, 5000)])
    for query, steps in zip(queries.items(), before, strict=True):
        assert steps_of(store, *query) < 1.2 * steps + 5
    propose(store, seed(store, []).frame, [BOX] * 500, model="many")
    assert steps_of(store, *next(iter(queries.items()))) < 1.2 * before[0] + 5


def test_days_and_hours_find_each_track_that_was_there_whatever_order_its_frames_came_in(either_store, monkeypatch):
    store = either_store
    paths = {1: lambda n: n < 3 and (10, 10, 20, 40, 0.9 - n / 10), 2: lambda n: n > 2 and (50, 10, 60, 40, n / 10)}
    video, photo = record(store, paths, count=6), seed(store, [BOX], taken_at=datetime(2026, 5, 6, 23, 30))
    taken = [(6, 12, 0, 0), (4, 9, 59, 59, 500_000), (7, 1, 0, 0), (4, 10, 0, 0), (5, 9, 0, 0), (7, 12, 0, 0)]
    with store.db.write() as db:
        for frame_id, when in zip(video.frames, taken, strict=True):
            db.execute(update(frames).filter_by(id=frame_id).values(taken_at=datetime(2026, 5, *when)))
    first, second, still = video.tracks[1][0], video.tracks[2][-1], photo.boxes[0]
    cases = [
        ({"from_time": time(9), "until_time": time(9, 59, 59)}, {first, second}, 2),
        ({"from_time": time(10), "until_time": time(11)}, {second}, 1),
        ({"from_time": time(22), "until_time": time(2)}, {first, still}, 2),
        ({"first_day": date(2026, 5, 5), "last_day": date(2026, 5, 5)}, {second}, 1),
        ({"first_day": date(2026, 5, 5), "until_time": time(9, 59, 59)}, {first, second}, 2),
        ({"first_day": date(2026, 5, 8), "until_time": time(23)}, set(), 0),
    ]
    for most in (1, 2, 8):
        monkeypatch.setattr(moments, "MOST_SPANS", most)
        for times, cards, pictures in cases:
            with store.db.read() as db:
                wanted = Filter(video.collection, leads=True, **times)
                assert set(browse.box_ids(db, wanted, "confidence", 9)) == cards
                assert browse.count_boxes(db, wanted) == browse.count_exactly(db, wanted) == len(cards)
                assert browse.frame_page(db, Filter(video.collection, **times), 9, 0)[1] == pictures
