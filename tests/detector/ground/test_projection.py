import math
from dataclasses import replace

import numpy as np
import pymap3d
import pytest

from detector.ground.camera import Camera
from detector.ground.photo_camera import read_camera
from detector.ground.projection import Position, footprint, locate
from tests.detector.ground.made_up import east_north

# The focal length is 1000 px, so straight down from 100 m a pixel is 10 cm.
SIZE = (2000, 1000)
DOWN = Camera(60, 10, height_m=100, yaw_deg=0, pitch_deg=-90, roll_deg=0, focal=0.5)
# Model-labelled: points on the south-east edge of one straight road, which runs through both sample photos.
ROAD_EDGE_PX = {
    "DJI_0018.JPG": [(3392, 100), (3384, 800), (3376, 1500), (3364, 2200)],
    "DJI_0022.JPG": [(3334, 60), (3308, 1400), (3304, 1700)],
}


def at(x, y, offset_m=0, **changes):
    return locate(replace(DOWN, **changes), SIZE, [x, y, x, y], offset_m)[0]


def outline(**changes):
    return np.array([east_north(Position(*corner), DOWN) for corner in footprint(replace(DOWN, **changes), SIZE)])


def test_no_boxes():
    assert locate(DOWN, SIZE, []) == []


@pytest.mark.parametrize(
    ("pixel", "changes", "expected"),
    [
        ((1000, 500), {}, (0, 0)),
        ((1300, 100), {}, (30, 40)),
        ((1300, 100), {"yaw_deg": 90}, (40, -30)),
        ((1300, 100), {"roll_deg": 180}, (-30, -40)),
        ((1300, 100), {"yaw_deg": 180, "roll_deg": 180}, (30, 40)),
        ((1300, 100), {"offset_m": 25}, (22.5, 30)),
        ((1300, 100), {"height_m": -20, "offset_m": -120}, (30, 40)),
        ((1000, 500), {"pitch_deg": -30, "yaw_deg": -90}, (-100 * 3**0.5, 0)),
        # tan(45° - atan(1/2)) is 1/3.
        ((1000, 1000), {"pitch_deg": -45}, (0, 100 / 3)),
        ((1500, 500), {"pitch_deg": -45}, (50 * 2**0.5, 100)),
        # Rolled clockwise by a quarter turn, the picture's right points down.
        ((1500, 500), {"pitch_deg": -45, "roll_deg": 90}, (0, 100 / 3)),
        ((1300, 100), {"longitude": 179.9999}, (30, 40)),
    ],
)
def test_geometry_derived_on_paper(pixel, changes, expected):
    origin = Position(60, changes.get("longitude", 10))
    assert east_north(at(*pixel, **changes), origin) == pytest.approx(expected, abs=0.01)


def test_metres_become_degrees():
    # At 60° north a degree is 111,412 m of latitude and 55,800 m of longitude.
    place = at(1300, 100)
    assert (place.latitude, place.longitude) == pytest.approx((60 + 40 / 111_412, 10 + 30 / 55_800), abs=1e-7)


@pytest.mark.parametrize(("pitch_deg", "east", "north"), [(-90, 0, 0), (-90, 18, 0), (-90, -12, -8), (-20, 9, 70)])
def test_someone_standing_is_placed_at_their_feet(pitch_deg, east, north):
    turn, tilt = np.linspace(0, 2 * np.pi, 32), math.radians(-pitch_deg)
    x, y, below = east + 0.2 * np.cos(turn), north + 0.2 * np.sin(turn), np.array([[20], [20 - 1.7]])
    depth = y * math.cos(tilt) + below * math.sin(tilt)
    u, v = 1000 + 1000 * x / depth, 500 + 1000 * (below * math.cos(tilt) - y * math.sin(tilt)) / depth
    (place,) = locate(replace(DOWN, height_m=20, pitch_deg=pitch_deg), SIZE, [u.min(), v.min(), u.max(), v.max()])
    assert east_north(place, DOWN) == pytest.approx((east, north), abs=0.15)


def test_radius():
    assert at(1000, 500).radius_m == pytest.approx(math.hypot(5, 100 * math.tan(math.radians(2))))
    # 100 m out: GPS, 5° of heading, 2° of tilt, then 3 m + 3% of height + 15% of distance in ground height.
    assert at(1000, 500, pitch_deg=-45).radius_m == pytest.approx(math.hypot(5, 8.727, 7.237, 21), abs=0.01)


@pytest.mark.parametrize(
    ("changes", "reason"),
    [
        ({"pitch_deg": -9}, "horizon"),
        ({"pitch_deg": 0}, "horizon"),
        ({"pitch_deg": 60}, "horizon"),
        ({"pitch_deg": -20, "turning_deg": 30}, "horizon"),
        ({"offset_m": 99}, "above the ground"),
        ({"offset_m": 150}, "above the ground"),
        ({"focal": None}, "focal length"),
        ({"roll_deg": None}, "gimbal"),
    ],
)
def test_otherwise_it_is_the_cameras_position_and_says_so(changes, reason):
    place = at(1000, 500, **changes)
    assert (place.latitude, place.longitude, place.radius_m) == (60, 10, None)
    assert reason in place.camera_only


def test_near_and_far_boxes_keep_their_order():
    sky, ground = locate(replace(DOWN, pitch_deg=-5), SIZE, [[0, 0, 9, 9], [990, 900, 999, 920]])
    assert sky.camera_only and ground.radius_m


def test_footprints():
    assert sorted(outline().round(2).tolist()) == [[-100, -50], [-100, 50], [100, -50], [100, 50]]
    level = outline(pitch_deg=0)
    assert (level[:, 1].min(), level[:, 1].max()) == pytest.approx((200, 100 / math.tan(math.radians(10))), abs=0.1)
    assert len(outline(pitch_deg=45)) == len(outline(focal=None)) == 0


def test_the_road_through_both_real_photos_lines_up(shared):
    points = []
    for name, pixels in ROAD_EDGE_PX.items():
        places = locate(read_camera(shared / "files/drone" / name), (4000, 2250), np.tile(pixels, 2))
        points.append([pymap3d.geodetic2enu(one.latitude, one.longitude, 0, 46.84, -91.99, 0)[:2] for one in places])
    first, second = map(np.array, points)
    east, north = (first[0] - first[-1]) / np.linalg.norm(first[0] - first[-1])
    assert np.abs((second - first[0]) @ (north, -east)).max() < 5
