import numpy as np
import pytest

from tests.support.fixtures import painted
from tests.support.learning import SIZE, blocks
from training.evaluation.matching import match_picture
from training.examples import Example, as_xyxy
from workflows.labelled.pictures import LabelledPicture
from workflows.train.comparison import PairedMatches, compare


def pair(number, old, new, capture="flight"):
    """`old` and `new` say which of the frame's eight people each model finds."""
    people = as_xyxy(blocks(number))
    example = Example(str(number), capture, number, SIZE, lambda: painted(SIZE, people), people)

    def matches(rows):
        found = people[list(rows)]
        return match_picture(found, np.full(len(found), 0.8), people, as_xyxy())

    return PairedMatches(
        LabelledPicture(example, str(number).__str__, "test", frame_id=number), matches(old), matches(new)
    )


def test_people_gained_and_lost_are_counted_and_pictured():
    comparison, shown = compare([pair(number, range(3), range(1, 8)) for number in range(1, 6)])
    assert (comparison.verdict, comparison.gained, comparison.lost) == ("better", 25, 5)
    assert (comparison.old.recall, comparison.new.recall) == (3 / 8, 7 / 8)
    assert [change.frame_id for change in shown if not change.gained] == [1, 2, 3, 4, 5]
    assert len(shown) == 12 + 5
    x1, y1, x2, y2 = shown[0].outline
    assert (x2 - x1, y2 - y1) == pytest.approx((8 / 44, 16 / 44))


@pytest.mark.parametrize(
    ("found", "verdict"),
    [
        ([(0, 8)] * 4, "too little"),
        ([(4, 4)] * 5, "not better"),
        ([(6, 3)] * 5, "not better"),
        ([(0, 8), (4, 4), (4, 4), (4, 4), (4, 3)], "unclear"),
        ([(0, 1)] * 5, "better"),
    ],
)
def test_a_model_is_better_only_if_enough_frames_say_so(found, verdict):
    pairs = [pair(number, range(old), range(new)) for number, (old, new) in enumerate(found)]
    assert compare(pairs)[0].verdict == verdict


def test_many_frames_of_a_few_lucky_captures_are_no_proof():
    pairs = [pair(number, range(4), range(7 if number % 8 < 5 else 1), capture=str(number % 8)) for number in range(96)]
    comparison = compare(pairs)[0]
    assert comparison.new.ap50 > comparison.old.ap50 + 0.05
    assert comparison.verdict == "unclear" and comparison.interval[0] < 0
