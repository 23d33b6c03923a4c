import numpy as np
import pytest

from detector import clothing

PAINTS = {
    "black": (20, 20, 24), "grey": (120, 120, 124), "white": (235, 235, 230), "red": (170, 25, 35),
    "orange": (245, 120, 20), "yellow": (225, 215, 40), "green": (40, 130, 60), "blue": (60, 80, 120),
    "purple": (110, 50, 150), "pink": (240, 140, 170), "brown": (105, 70, 40),
}  # fmt: skip


def dressed(upper, lower, ground=(70, 140, 50), box=(5, 0, 25, 60)):
    rgb = np.full((60, 30, 3), ground, np.uint8)
    rgb[10:32, 9:21], rgb[32:, 10:20] = PAINTS[upper], PAINTS[lower]
    return clothing.describe(rgb, box)


@pytest.mark.parametrize("name", PAINTS)
def test_each_colour_is_named_above_and_below(name):
    assert clothing.colours(dressed(name, "black")[0]) == (name, "black")
    assert clothing.colours(dressed("white", name)[0]) == ("white", name)


def test_clothes_count_for_more_than_the_ground_and_for_where_they_are_worn():
    others = [dressed("red", "blue", ground=(150, 150, 150)), dressed("blue", "red"), dressed("black", "blue")]
    assert clothing.distance(dressed("red", "blue"), np.vstack(others)).argmin() == 0


def test_a_squat_box_has_no_lower_colour_and_any_box_has_a_description():
    assert clothing.colours(dressed("red", "blue", box=(2, 2, 28, 30))[0]) == ("red", None)
    assert np.isfinite(dressed("red", "blue", box=[(-9, -9, -2, -2), (29.8, 70, 40, 90), (3, 3, 3, 3)])).all()
