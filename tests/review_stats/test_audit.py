import numpy as np
import pytest

from review_stats.audit import unlabelled
from review_stats.audit.pairing import AuditedPicture, BoxesAndLabels
from review_stats.audit.peers import BlindSpot
from review_stats.audit.suspects import audit


def people(count, height=60, y=0):
    return [(100 * index, y, 100 * index + height / 2, y + height) for index in range(count)]


def seen(boxes, score=0.8):
    return [(*box, score) for box in boxes]


def picture(labels, found, ignore=(), capture="day", features=None):
    found = np.reshape(found, (-1, 5)).astype(float)
    labels, ignore = (np.reshape(boxes, (-1, 4)).astype(float) for boxes in (labels, ignore))
    features = [np.array(row, np.float16).tobytes() for row in features or [()] * len(found)]
    return AuditedPicture(BoxesAndLabels(found[:, :4], found[:, 4], labels, ignore), features, capture)


def called(*pictures):
    return [(each.kind, each.label, each.box) for each in audit(pictures).suspects]


def test_nothing_to_compare_and_nothing_wrong():
    assert called() == called(picture([], [])) == called(picture(people(5), seen(people(5)))) == []


def test_each_kind_is_found_in_one_picture():
    everyone = people(20)
    labels = [(12, 15, 42, 75), *everyone[2:], (201, 0, 231, 61), (0, 200, 30, 260)]
    suspects = audit([picture(labels, seen(everyone))]).suspects
    assert {each.kind: (each.label, each.box, each.twin) for each in suspects} == {
        "loose": (0, 0, None),
        "missing": (None, 1, None),
        "duplicate": (19, None, 1),
        "spurious": (20, None, None),
    }
    scores = [each.score for each in suspects]
    assert len(scores) == 4
    assert 1 >= scores[0] >= scores[1] >= scores[2] >= scores[3] > 0


def test_a_picture_with_no_labels_has_its_sure_people_missing_once_each():
    assert called(picture([], [(0, 0, 30, 60, 0.9), (0, 0, 28, 30, 0.6)])) == [("missing", None, 0)]


def test_nobody_is_missing_from_an_ignore_region():
    assert called(picture([], seen(people(3)), ignore=[(0, 0, 300, 100)])) == []


def test_of_three_labels_on_one_person_one_stays():
    assert called(picture(people(1) * 3, seen(people(1)))) == [("duplicate", 1, None), ("duplicate", 2, None)]


def test_neighbours_in_a_crowd_keep_their_own_boxes():
    pair = [(0, 0, 30, 60), (14, 0, 44, 60)]
    assert called(picture(pair, [(*pair[0], 0.9), (*pair[1], 0.05)])) == []


def test_a_faint_box_corrects_no_label():
    assert called(picture([(0, 0, 10, 20)], [(3, 3, 13, 23, 0.05)])) == []


def test_labels_of_a_size_that_the_model_mostly_misses_are_not_spurious_but_a_large_one_is():
    tiny = people(40, height=10, y=200)
    findings = audit([picture([*people(31), *tiny], seen([*people(30), *tiny[:15]]))])
    assert [(each.kind, each.label) for each in findings.suspects] == [("spurious", 30)]
    assert findings.blind_spots == [BlindSpot("8 to 12 px", None, 40, 25)]
    assert (findings.labels, findings.unseen) == (71, 25)


def test_labels_of_a_capture_that_the_model_mostly_misses_are_not_spurious():
    day = [picture(people(50), seen(people(50)))] * 10
    findings = audit([*day, picture(people(10), seen(people(4)), capture="thermal")])
    assert (findings.suspects, findings.blind_spots) == ([], [BlindSpot(None, "thermal", 10, 6)])


@pytest.mark.parametrize("height", [6, 60])
def test_a_few_labels_with_no_box_at_all_are_not_all_called_spurious(height):
    assert called(picture(people(6, height), [])) == []


@pytest.mark.parametrize("boxes_a_fit", [20_000, 130])
def test_a_faint_box_like_the_labelled_people_outranks_surer_ones_that_are_not(monkeypatch, boxes_a_fit):
    monkeypatch.setattr(unlabelled, "BOXES_A_FIT", boxes_a_fit)
    found = seen(people(30), 0.1) + seen(people(30, y=200), 0.3)
    features = [(1, 0) * 8] * 30 + [(0, 1) * 8] * 30
    whole, short = (picture(people(count), found, features=features) for count in (30, 29))
    first = audit([whole, picture([], []), whole, whole, short]).suspects[0]
    assert (first.picture, first.kind, first.box) == (4, "missing", 29)
