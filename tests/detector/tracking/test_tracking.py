"""Drawn scenes with made-up boxes, so that the right answer is known."""

import numpy as np
import pytest

from detector import tracking
from detector.people import People
from detector.tracking import Tracker
from models.opencv import cv2

GROUND = cv2.resize(np.random.default_rng(0).integers(70, 170, (60, 200, 3), np.uint8), (1600, 480))
POST, RED, BLUE, GREY = (60, 60, 60), (200, 40, 40), (40, 60, 190), (75, 70, 70)


def view(things, pan=0, light=1.0, seed=0):
    """Each thing is (x, y, colour, score), 6 by 14 px. With no score it is there, but not detected."""
    rgb, boxes = GROUND[:240, pan : pan + 480].copy(), []
    for x, y, colour, score in things:
        x = round(x) - pan
        rgb[y : y + 14, x : x + 6] = colour
        if colour != POST:
            rgb[y : y + 3, x + 1 : x + 5] = 210, 170, 140
        if score:
            boxes.append([x - 1, y - 1, x + 7, y + 15, score])
    random = np.random.default_rng(seed)
    boxes = np.reshape(boxes, (-1, 5)).astype(np.float32)
    boxes[:, :4] += random.uniform(-0.7, 0.7, (len(boxes), 4))
    rgb = (rgb * light + random.integers(-3, 4, (*rgb.shape[:2], 1))).clip(0, 255).astype(np.uint8)
    return rgb, People(boxes[:, :4], boxes[:, 4], np.zeros((len(boxes), 0), np.float16))


def follow(frames, tracker=None):
    tracker = tracker or Tracker()
    return [tracker.update(time_s, *seen).tolist() for time_s, seen in frames]


def crossing(times):
    """Two faint people who run past each other, while the camera pans."""
    return [
        (t, view([(200 + 22 * t, 100, RED, 0.08), (330 - 22 * t, 102, BLUE, 0.1)], round(30 * t), seed=n))
        for n, t in enumerate(times)
    ]


def test_nobody():
    assert follow([(0, view([])), (1, view([]))]) == [[], []]


@pytest.mark.parametrize("steps", [[0.08] * 70, [1 / 3] * 17, [0.05, 0.4, 0.1, 0.3, 0.6] * 4])
def test_faint_tiny_runners_keep_their_numbers_under_a_moving_camera(steps):
    assert follow(crossing(np.cumsum(steps))) == [[1, 2]] * len(steps)


def test_a_walker_who_is_missed_for_two_seconds_keeps_their_number():
    frames = [(n / 3, view([(50 + 4 * n, 100, RED, 0 if 6 <= n < 12 else 0.4)], seed=n)) for n in range(16)]
    assert follow(frames) == [[1]] * 6 + [[]] * 6 + [[1]] * 4


def test_a_post_keeps_one_number_through_long_gaps_and_changing_light():
    sightings = [(0, 1), (0.3, 1), (60, 1), (900, 0.8), (3600, 0.6), (3600.3, 1.2)]
    frames = [(t, view([(100, 100, POST, 0.3)], light=light, seed=n)) for n, (t, light) in enumerate(sightings)]
    assert follow(frames) == [[1]] * 6


@pytest.mark.parametrize("later_s", [0.3, 600])
@pytest.mark.parametrize("colour", [RED, GREY])
def test_a_person_who_stands_where_a_post_is_gets_their_own_number(later_s, colour):
    post = [(n / 3, view([(100, 100, POST, 0.3)], seed=n)) for n in range(7)]
    person = [(2 + later_s + n / 3, view([(100, 100, colour, 0.6)], seed=n)) for n in range(7)]
    after = [(5 + later_s + n / 3, view([(100, 100, POST, 0.3)], seed=n)) for n in range(3)]
    assert follow(post + person + after) == [[1]] * 7 + [[2]] * 7 + [[1]] * 3


@pytest.mark.parametrize("rate", [3, 12])
@pytest.mark.parametrize("first_seen_x", [60, 92])
def test_a_track_never_slides_between_a_post_and_a_passer_by(rate, first_seen_x):
    tracker, posts, walkers = Tracker(), set(), set()
    for n in range(7 * rate):
        x = 60 + 10 * n / rate
        post_score, walker_score = 0.3 * (abs(x - 100) > 12), 0.3 * (x >= first_seen_x)
        seen = view([(100, 100, POST, post_score), (x, 100, GREY, walker_score)], seed=n)
        numbers = tracker.update(n / rate, *seen).tolist()
        posts.update(numbers[:1] if post_score else [])
        walkers.update(numbers[-1:] if walker_score else [])
    assert (posts, walkers) == ({1}, {2})


def test_someone_who_stands_still_and_then_walks_off_stays_one_person():
    frames = [(n / 10, view([(100 + max(0, n - 25), 100, RED, 0.5)], seed=n)) for n in range(50)]
    assert follow(frames) == [[1]] * 50


@pytest.mark.parametrize("stop", [0, 1, 9])
def test_a_resumed_tracker_goes_on_exactly(stop):
    still = [(6 + n, view([(100, 100, POST, 0.3 * (n % 5 == 0)), (20 * n, 50, RED, 0.2)], seed=n)) for n in range(11)]
    frames = still[:6] + [(t + 12, seen) for t, seen in crossing(np.arange(8) / 3)] + [(t + 9, s) for t, s in still[6:]]
    whole, first = Tracker(), Tracker()
    numbers = follow(frames[:stop], first)
    resumed = Tracker.resume(first.state())
    assert numbers + follow(frames[stop:], resumed) == follow(frames, whole)
    assert resumed.state() == whole.state()


def test_every_box_gets_a_number_of_its_own_and_memory_stays_bounded(monkeypatch):
    monkeypatch.setattr(tracking, "MOST_STATIC", 30)
    random, tracker, sizes = np.random.default_rng(1), Tracker(), []
    for n in range(120):
        things = [(*random.integers(1, 60, 2) * (7, 3), RED, random.uniform(0.05, 1)) for _ in range(6)]
        numbers = tracker.update(n // 2, *view(things + things[:1], seed=n))  # Times and boxes repeat.
        assert len(set(numbers)) == 7 and numbers.min() >= 1
        sizes.append(len(tracker.state()))
    assert max(sizes[60:]) < 1.1 * max(sizes[:30])


def test_a_small_persons_flickering_score_is_steadied():
    tracker, scores = Tracker(), []
    for n in range(30):
        rgb, people = view([(100 + n / 2, 100, RED, 0.1 if n % 3 == 2 else 0.4)], seed=n)
        steadied = tracker.steadied(people, tracker.update(n / 25, rgb, people))
        assert np.array_equal(steadied.xyxy, people.xyxy)
        scores += steadied.score.tolist()
    assert min(scores) > 0.25 and max(scores) < 0.41


def test_whoever_comes_in_where_another_has_just_left_gets_a_new_number():
    places = [*range(440, 475, 6), None, None, None, 473, 467]
    frames = [(n / 3, view([(x, 100, RED, 0.6)] if x else [], seed=n)) for n, x in enumerate(places)]
    assert follow(frames) == [[1]] * 6 + [[]] * 3 + [[2]] * 2


def test_swimmers_keep_their_numbers_when_the_camera_jerks_over_water():
    frames, random = [], np.random.default_rng(0)
    for n, shift in enumerate([0, 2, 40, 15, 70, 68]):
        rgb = cv2.resize(random.integers(70, 170, (30, 60, 3), np.uint8), (480, 240))
        swimmers = [(x + shift, y, RED, 0.3) for x, y in ((50, 40), (130, 150), (210, 70), (330, 190))]
        people = view(swimmers, seed=n)[1]
        for x1, y1, x2, y2 in people.xyxy.astype(int):
            rgb[y1:y2, x1:x2] = RED
        frames.append((n / 2, (rgb, people)))
    assert follow(frames) == [[1, 2, 3, 4]] * 6
