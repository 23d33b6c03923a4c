import numpy as np
import pytest

from storage.queries.boxes import proposals, tracks
from storage.queries.filters import Filter
from tests.support.fixtures import act, seed, undo
from workflows.review import next_crops, ranking

PERSON, ROCK = (1, 0, 1, 0) * 4, (0, 1, 0, 1) * 4


def spread(scores):
    """Equal boxes that do not touch."""
    return [(x := i % 20 * 30, y := i // 20 * 30, x + 6, y + 12, score) for i, score in enumerate(scores)]


def mixed(store, count=60, *, scores=(0.3, 0.3), looks=(PERSON, ROCK), **run):
    """People and rocks by turns, whom only their features tell apart."""
    return seed(store, spread(scores * (count // 2)), features=looks and looks * (count // 2), **run)


def teach(store, **run):
    photo = mixed(store, 120, **run)
    act(store, "confirm", photo.frame, *photo.boxes[::2])
    act(store, "reject", photo.frame, *photo.boxes[1::2])
    return photo


def page(store, photo, order="learned", skip=(), **sliders):
    return next_crops.next_page(store, Filter(photo.collection, **sliders), order, skip).box_ids


def add_labels(store, frame, boxes, **more):
    found = [dict(zip(("x1", "y1", "x2", "y2", "score"), box, strict=True), **more) for box in boxes]
    with store.db.write() as db:
        return proposals.add(db, frame, proposals.ensure_run(db, "labels", "labels", {}, "labels"), "none", found)


def test_an_empty_queue(store):
    photo = seed(store, [])
    assert next_crops.next_page(store, Filter(photo.collection), "learned") == next_crops.Page([], 0)


def test_before_any_verdict_the_order_is_by_confidence_and_the_slider_holds(store):
    photo = seed(store, spread([0.3, 0.9, 0.2, 0.6]))
    assert page(store, photo, min_score=0.25) == [photo.boxes[row] for row in (1, 3, 0)]


def test_the_count_falls_by_each_page_and_the_queue_goes_on_while_many_people_are_spread_thinly(store):
    photo = seed(store, spread([0.3] * 40 + [0.02] * 260))
    wanted, counts = Filter(photo.collection, min_score=0.25), []
    for _ in range(4):
        shown = next_crops.next_page(store, wanted, "learned")
        counts.append((shown.left, len(shown.box_ids)))
        act(store, "confirm", photo.frame, *shown.box_ids[::10])
        act(store, "reject", photo.frame, *set(shown.box_ids) - set(shown.box_ids[::10]))
    assert counts == [(300, 40), (260, 40), (220, 40), (180, 40)]
    assert next_crops.next_page(store, wanted, "confidence") == next_crops.Page([], 0, fainter=140)


def test_the_other_orders(store):
    photo = seed(store, [(0, 0, 5, 10, 0.9), (50, 0, 55, 30, 0.1), (100, 0, 105, 20, 0.45)])
    sure, large, doubtful = photo.boxes
    assert page(store, photo, "confidence") == [sure, doubtful, large]
    assert page(store, photo, "size") == [large, doubtful, sure]
    assert page(store, photo, "doubt")[0] == doubtful


def test_what_looks_like_the_confirmed_comes_first_and_an_undo_is_unlearned(store):
    photo, taught = mixed(store), mixed(store, 120)
    first = act(store, "confirm", taught.frame, *taught.boxes[::2])
    second = act(store, "reject", taught.frame, *taught.boxes[1::2])
    assert set(page(store, photo)[:30]) == set(photo.boxes[::2])
    undo(store, first)
    undo(store, second)
    assert page(store, photo) == page(store, photo, "confidence")


def test_likely_people_come_up_from_below_the_slider_and_unlikely_ones_do_not(store):
    teach(store, scores=(0.1, 0.1))
    photo = mixed(store, 20, scores=(0.1, 0.1))
    shown = page(store, photo, min_score=0.5)
    assert set(shown[:10]) == set(photo.boxes[::2])
    assert page(store, photo, "confidence", min_score=0.5) == []
    hopeless = mixed(store, 20, scores=(0.01, 0.01), looks=(ROCK, ROCK))
    assert not set(page(store, photo, min_score=0.5)) & set(hopeless.boxes)


@pytest.mark.parametrize("order", ["learned", "doubt"])
@pytest.mark.parametrize("verdict", ["confirm", "reject", "unsure"])
def test_every_box_comes_once_even_when_all_verdicts_are_alike(store, monkeypatch, order, verdict):
    for name in ("HIGHEST_SCORING", "SHORTLIST", "SCAN_STEP"):
        monkeypatch.setattr(ranking, name, 25)
    rng = np.random.default_rng(0)
    photo = seed(store, spread(rng.uniform(0.01, 0.99, 200).round(2)), features=rng.normal(size=(200, 8)))
    shown, current = [], page(store, photo, order)
    while current:
        preloaded = page(store, photo, order, skip=current)
        act(store, verdict, photo.frame, *current)
        shown += current
        current = preloaded
    assert sorted(shown) == photo.boxes


def test_a_likely_person_deep_in_the_list_is_reached(store, monkeypatch):
    monkeypatch.setattr(ranking, "SCAN_STEP", 50)
    teach(store)
    mixed(store, 200, looks=(ROCK, ROCK))
    deep = seed(store, spread([0.25]), features=[PERSON])
    assert [page(store, deep)[0] for _ in range(5)][-1] == deep.boxes[0]


def test_a_second_box_on_a_confirmed_person_moves_back_but_stays(store):
    photo = seed(store, [(100, 100, 110, 120, 0.9), (101, 100, 110, 112, 0.5), (130, 100, 140, 120, 0.3)])
    first, repeat, neighbour = photo.boxes
    act(store, "confirm", photo.frame, first)
    assert page(store, photo) == [neighbour, repeat]


@pytest.mark.parametrize("looks", [None, ((np.nan,) * 16, (np.inf,) * 16)])
def test_without_usable_features_the_scores_still_order(store, looks):
    teach(store, looks=looks, scores=(0.6, 0.2))
    photo = mixed(store, 20, looks=looks, scores=(0.2, 0.6))
    assert page(store, photo) == photo.boxes[1::2] + photo.boxes[::2]


def test_each_model_is_learned_in_its_own_features(store):
    models = {"a": (PERSON, ROCK), "b": (ROCK, PERSON), "narrow": (PERSON[:12], ROCK[:12])}
    for model, looks in models.items():
        teach(store, model=model, looks=looks)
    photos = [mixed(store, 10, model=model, looks=looks) for model, looks in models.items()]
    untaught = mixed(store, 4, model="new")
    shown = page(store, untaught)
    assert set(shown[:15]) == {box for photo in photos for box in photo.boxes[::2]}
    assert set(shown[15:19]) == set(untaught.boxes)


def test_imported_labels_come_first_and_verified_ones_do_not_crowd_out_what_was_learned(store, monkeypatch):
    monkeypatch.setattr(ranking, "NEWEST", 60)
    monkeypatch.setattr(ranking, "OLDER", 60)
    teach(store)
    photo, verified = mixed(store, 20), seed(store, [])
    act(store, "confirm", verified.frame, *add_labels(store, verified.frame, spread([1] * 300)))
    labels = add_labels(store, seed(store, []).frame, spread([1] * 3))
    shown = page(store, photo)
    assert (shown[:3], set(shown[3:13])) == (labels, set(photo.boxes[::2]))


def test_a_track_is_one_card_and_one_verdict(store):
    with store.db.write() as db:
        track = tracks.new_id(db)
    frames = [seed(store, []) for _ in range(3)]
    boxes = []
    for photo, score in zip(frames, (0.4, 0.8, 0.5), strict=True):
        with store.db.write() as db:
            found = [{"x1": 0, "y1": 0, "x2": 6, "y2": 12, "score": score, "track": track}]
            boxes += proposals.add(db, photo.frame, proposals.ensure_run(db, "video", "video", {}), "none", found)
    for order in ("learned", "confidence", "time"):
        assert next_crops.next_page(store, Filter(frames[0].collection), order) == next_crops.Page([boxes[1]], 1)

    other = mixed(store, 2)
    act(store, "reject", frames[1].frame, boxes[1])
    waiting = Filter(other.collection, source=other.source, verdict="waiting")
    after_one = ranking.estimate(store, waiting, (), np.positive).chance
    for photo, box in zip(frames, boxes, strict=True):
        act(store, "reject", photo.frame, box)
    assert ranking.estimate(store, waiting, (), np.positive).chance == pytest.approx(after_one)


def test_complete_frames_and_other_collections_are_left_alone(store):
    done, elsewhere, photo = mixed(store, 2), teach(store, collection="Other"), mixed(store, 4, scores=(0.3, 0.31))
    act(store, "complete", done.frame)
    assert elsewhere.collection != photo.collection
    assert page(store, photo) == photo.boxes[1::2] + photo.boxes[::2]
