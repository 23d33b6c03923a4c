import numpy as np
import pytest

from detector.people import People
from tests.support.fixtures import painted
from tests.support.learning import SIZE, blocks
from training.evaluation.scoring import match_picture
from training.examples import Example, as_xyxy
from workflows.labelled.material import Item
from workflows.train.comparison import PairedMatches, compare


def pair(number, old, new):
    """`old` and `new` say which of the frame's eight people each model finds."""
    people = as_xyxy(blocks(number))
    example = Example(str(number), "flight", number, SIZE, lambda: painted(SIZE, people), people)

    def matches(rows):
        found = people[list(rows)]
        boxes = People(found, np.full(len(found), 0.8, np.float32), np.zeros((len(found), 0), np.float16))
        return match_picture(boxes, people, as_xyxy())

    return PairedMatches(Item(example, str(number), "test", frame_id=number), matches(old), matches(new))


def test_people_gained_and_lost_are_counted_and_pictured():
    comparison, shown = compare([pair(number, range(3), range(1, 8)) for number in range(1, 4)])
    assert (comparison.verdict, comparison.gained, comparison.lost) == ("better", 15, 3)
    assert (comparison.old.recall, comparison.new.recall) == (3 / 8, 7 / 8)
    assert [change.frame_id for change in shown if not change.gained] == [1, 2, 3]
    assert len(shown) == 12 + 3
    x1, y1, x2, y2 = shown[0].outline
    assert (x2 - x1, y2 - y1) == pytest.approx((8 / 44, 16 / 44))


@pytest.mark.parametrize(
    ("found", "verdict"),
    [
        ([(0, 8)] * 2, "too little"),
        ([(4, 4)] * 5, "not better"),
        ([(6, 3)] * 5, "not better"),
        ([(0, 8), (4, 4), (4, 4), (4, 4), (4, 3)], "unclear"),
        ([(0, 1)] * 3, "better"),
    ],
)
def test_a_model_is_better_only_if_enough_frames_say_so(found, verdict):
    pairs = [pair(number, range(old), range(new)) for number, (old, new) in enumerate(found)]
    assert compare(pairs)[0].verdict == verdict
