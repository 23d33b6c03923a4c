import numpy as np
import pytest

from review_stats import ranker, ranker_features
from review_stats.ranker_features import BOX, CONFIRMED, REJECTED, UNDECIDED


def boxes_of(*rows):
    """Each row is a frame, a verdict, a score and corners."""
    return np.array([(index, frame, 1, *rest) for index, (frame, *rest) in enumerate(rows, 1)], BOX)


def chances(boxes):
    return ranker.chances(boxes, [b""] * len(boxes), boxes[boxes["verdict"] != UNDECIDED])


def test_with_no_verdicts_the_chance_is_the_score():
    boxes = boxes_of((1, UNDECIDED, 0.2, (0, 0, 5, 9)), (1, UNDECIDED, 0.7, (20, 0, 25, 9)))
    assert chances(boxes) == pytest.approx([0.2, 0.7])


def test_chances_stay_finite_for_flat_boxes_and_scores_at_the_ends():
    boxes = boxes_of((1, REJECTED, 1, (0, 0, 0, 0)), (1, CONFIRMED, 0, (0, 0, 9e3, 1)), (1, UNDECIDED, 1, (5, 5, 5, 9)))
    assert ((chances(boxes) > 0) & (chances(boxes) < 1)).all()


def test_low_scores_are_corrected_to_the_share_confirmed():
    judged = [(frame, CONFIRMED if frame % 4 else REJECTED, 0.02, (0, 0, 5, 9)) for frame in range(200)]
    assert chances(boxes_of(*judged, (999, UNDECIDED, 0.02, (0, 0, 5, 9))))[-1] == pytest.approx(0.75, abs=0.03)


def test_a_box_is_described_without_its_own_verdict_or_another_frames():
    boxes = boxes_of((1, CONFIRMED, 0.5, (0, 0, 5, 9)), (2, REJECTED, 0.5, (0, 0, 5, 9)))
    assert not np.any(list(ranker_features.describe(boxes, boxes).values()))


def test_only_the_less_sure_of_two_confirmed_boxes_is_a_repeat():
    boxes = boxes_of((1, CONFIRMED, 0.2, (0, 0, 5, 6)), (1, CONFIRMED, 0.5, (0, 0, 5, 9)))
    assert ranker_features.describe(boxes, boxes)["shares pixels with a person"] == pytest.approx([1, 0], abs=1e-4)


def test_a_height_that_fits_the_foreground_is_too_tall_in_the_distance():
    people = [(1, CONFIRMED, 0.5, (0, feet - 2 ** (2 + feet / 300), 5, feet)) for feet in range(100, 1000, 50)]
    boxes = boxes_of(*people, (1, UNDECIDED, 0.5, (50, 868, 55, 900)), (1, UNDECIDED, 0.5, (50, 268, 55, 300)))
    assert ranker_features.describe(boxes, boxes[:-2])["too tall for its place"][-2:] == pytest.approx([0, 2], abs=0.05)


def test_a_page_holds_back_a_repeat_of_a_box_on_screen():
    corners = (0, 0, 10, 20), (1, 0, 10, 14), (50, 0, 60, 20)
    boxes = boxes_of(*((1, UNDECIDED, 0.5, xyxy) for xyxy in corners))
    chance, everything = np.array([0.9, 0.6, 0.3]), np.ones(3, bool)
    assert ranker.pick(boxes, chance, everything, ~everything, 40) == [0, 2, 1]
    assert ranker.pick(boxes, chance, everything, np.array([True, False, False]), 40) == [2, 1]


def test_what_corrects_one_models_scores_does_not_lift_anothers_faintest_boxes():
    boxes = np.zeros(62, BOX)
    boxes["id"] = boxes["frame"] = np.arange(62)
    boxes["xyxy"], boxes["model"], boxes["score"] = (0, 0, 8, 16), 1, 0.03
    boxes["verdict"][:60], boxes["model"][-1] = CONFIRMED, 2
    *_, same_model, other_model = ranker.chances(boxes, [b""] * 62, boxes[:60])
    assert same_model > 0.8
    assert other_model == pytest.approx(0.03, abs=0.001)
