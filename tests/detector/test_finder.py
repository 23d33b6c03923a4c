"""Real weights, on pictures made from one man in Ultralytics' sample picture."""

import json
from concurrent.futures import ThreadPoolExecutor
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pytest
import torch
from PIL import Image
from torchvision.ops import box_iou

from detector.detail import DETAILS, FLOOR, VIDEO_FLOOR
from detector.finder import Finder
from detector.search.passes import Shortcut, find_in_frames, find_people
from detector.search.scene import Scene
from detector.search.tiling import plan_sheets
from detector.video import read_frames
from models.engines.choice import open_engine
from models.weights import fetch

BUS = Image.open(Path(find_spec("ultralytics").origin).parent / "assets" / "bus.jpg")
MAN = BUS.crop((48, 398, 222, 904))


@pytest.fixture(scope="module")
def weights(weights_folder):
    return fetch(str(weights_folder / "yolo11n.pt"))


@pytest.fixture(scope="module")
def engine(weights):
    return open_engine(weights, print)


def scene(size_wh, people):
    """A plain field with the man at each (centre x, centre y, height). Returns it and his boxes."""
    picture, boxes = Image.new("RGB", size_wh, (150, 145, 140)), []
    for x, y, height in people:
        width = round(height * MAN.width / MAN.height)
        left, top = x - width // 2, y - height // 2
        picture.paste(MAN.resize((width, height)), (left, top))
        boxes.append([left, top, left + width, top + height])
    return np.asarray(picture), torch.tensor(boxes, dtype=torch.float32)


def boxes_on_each(truth, found, iou=0.4):
    return (box_iou(truth, torch.from_numpy(found.xyxy)) > iou).sum(dim=1).tolist()


def test_a_thousand_people_are_each_found_once(engine):
    rgb, truth = scene(
        (1640, 1540), [(40 + 40 * column, 50 + 60 * row, 40) for row in range(25) for column in range(40)]
    )
    found = find_people(engine, rgb, "auto")
    clear = found[found.score >= 0.1]
    assert boxes_on_each(truth, clear) == [1] * 1000
    assert len(clear) <= 1010


def test_people_of_every_size_on_seams_are_found_once(engine):
    size_wh = (4000, 1500)
    first, second, third, fourth, fifth, *_ = plan_sheets(size_wh, 1, 32)
    seam_y = first.xyxy[3] - 16
    people = [(first.xyxy[2], seam_y, 30), (second.xyxy[2] - 16, seam_y, 56), (third.xyxy[2] - 16, seam_y, 72)]
    people += [(fourth.xyxy[2] - 16, seam_y, 130), (fifth.xyxy[2] - 16, seam_y, 400)]
    rgb, truth = scene(size_wh, people)
    found = find_people(engine, rgb, "auto")
    clear = found[found.score >= 0.15]
    assert boxes_on_each(truth, clear) == [1] * 5
    assert len(clear) == 5


def test_a_lone_12_px_person_in_12_megapixels_is_found(engine, shared):
    """A whole, clear person from the drone set: no shortcut may lose someone whom the network can see at this size."""
    folder = shared / "data" / "visdrone" / "test"
    labels = json.loads((folder / "annotations.json").read_text())
    (label,) = (label for label in labels["annotations"] if label["bbox"] == [512, 590, 28, 68])
    (name,) = (image["file_name"] for image in labels["images"] if image["id"] == label["image_id"])
    x, y, width, height = label["bbox"]
    with Image.open(folder / "images" / name) as photo:
        person = photo.crop((x, y, x + width, y + height)).resize((round(12 * width / height), 12))
    field = Image.new("RGB", (4000, 3000), person.getpixel((0, 0)))
    field.paste(person, (2911, 1777))
    truth = torch.tensor([[2911, 1777, 2911 + person.width, 1789]])
    assert boxes_on_each(truth, find_people(engine, np.asarray(field), "auto")[:1], iou=0.3) == [1]


class Counting:
    def __init__(self, engine):
        self.engine, self.tile_side, self.gives_hints, self.tiles = engine, engine.tile_side, True, 0

    def run(self, tiles, floor):
        for boxes in self.engine.run(tiles, floor):
            self.tiles += 1
            yield boxes


def test_a_close_up_is_not_tiled(engine):
    rgb, truth = scene((4000, 3000), [(1200, 1500, 2200), (2800, 1500, 1500)])
    counting = Counting(engine)
    found = find_people(counting, rgb, "auto")
    assert boxes_on_each(truth, found[:2]) == [1, 1] and (found.score[2:] < 0.15).all()
    assert counting.tiles == 2


def test_small_people_behind_a_large_one_bring_the_tiles_back(engine):
    rgb, truth = scene((1920, 1080), [(400, 540, 900), (1200, 300, 60), (1600, 200, 20)])
    found = find_people(engine, rgb, "auto")
    assert boxes_on_each(truth, found[found.score >= 0.05]) == [1, 1, 1] and (found.score[3:] < 0.15).all()


@pytest.mark.parametrize("detail", DETAILS)
def test_every_level_finds_the_people_by_the_bus(engine, detail):
    found = find_people(engine, np.asarray(BUS.resize((405, 540))), detail)
    truth = torch.tensor([[48, 398, 245, 904], [222, 405, 345, 860], [670, 390, 810, 878]]) / 2
    assert boxes_on_each(truth, found[found.score >= 0.25], iou=0.7) == [1, 1, 1]
    assert (np.diff(found.score) <= 0).all() and found.score[-1] >= np.float32(FLOOR)
    assert (found.xyxy >= 0).all() and (found.xyxy[:, 2:] <= (405, 540)).all()
    assert (found.xyxy[:, 2:] > found.xyxy[:, :2]).all()
    assert found.features.dtype == np.float16 and np.isfinite(found.features).all()


@pytest.mark.parametrize("shape", [(1, 1), (20, 10_000), (3000, 1), (33, 31)])
@pytest.mark.parametrize("detail", ["standard", "auto", "finest"])
def test_odd_blank_pictures_show_nobody(engine, shape, detail):
    found = find_people(engine, np.zeros((*shape, 3), np.uint8), detail)
    assert (found.score < 0.25).all() and found.features.shape[1] > 64


def test_result_depends_on_the_picture_alone(weights):
    finder, rgb = Finder(weights), np.asarray(BUS.resize((405, 540)))
    first = finder.find(rgb, "auto")
    finder.find(rgb[::-1, :300], "auto")
    with ThreadPoolExecutor(1) as pool:
        again = pool.submit(finder.find, np.asfortranarray(rgb), "auto").result()
    for column in ("xyxy", "score", "features"):
        np.testing.assert_array_equal(getattr(first, column), getattr(again, column))


@pytest.mark.parametrize("picture", [np.zeros((8, 8), np.uint8), np.zeros((8, 8, 3)), np.zeros((0, 8, 3), np.uint8)])
def test_what_is_not_an_rgb_picture_is_refused(engine, picture):
    with pytest.raises(ValueError, match="uint8 and HxWx3"):
        find_people(engine, picture, "auto")


def test_video_frames_that_are_searched_together_each_give_their_own_people(engine):
    scenes = [scene((640, 360), [(100 + 90 * n, 200, 150), (400, 60 + 40 * n, 22)]) for n in range(3)]
    together = find_in_frames(engine, [rgb for rgb, _ in scenes], "auto")
    for (_, truth), found in zip(scenes, together, strict=True):
        assert boxes_on_each(truth, found) == [1, 1] and found.score.min() >= VIDEO_FLOOR


def noisy(rgb, seed):
    return (rgb + np.random.default_rng(seed).normal(0, 2, rgb.shape)).clip(0, 255).astype(np.uint8)


def test_someone_who_stands_still_is_in_every_frame_of_which_few_are_run(engine):
    rgb, truth = scene((1280, 720), [(900, 500, 22), (200, 300, 140)])
    frames, with_shortcut, without = [noisy(rgb, seed) for seed in range(6)], Counting(engine), Counting(engine)
    assert [boxes_on_each(truth, found) for found in find_in_frames(with_shortcut, frames, "auto")] == [[1, 1]] * 6
    find_in_frames(without, frames, "auto", Shortcut.HINTS)
    assert with_shortcut.tiles < without.tiles / 3


def test_a_tiny_person_who_comes_and_goes_in_a_still_scene_is_seen_just_then(engine):
    (empty, _), (rgb, truth) = scene((1280, 720), []), scene((1280, 720), [(900, 500, 20)])
    frames = [noisy(picture, seed) for seed, picture in enumerate([empty, empty, rgb, rgb, empty])]
    assert [boxes_on_each(truth, found) for found in find_in_frames(engine, frames, "auto")] == [
        [0],
        [0],
        [1],
        [1],
        [0],
    ]


def test_whoever_stops_or_is_passed_stays_from_call_to_call_and_a_tiny_walker_is_followed(engine):
    seen, counting, cost = Scene(), Counting(engine), []
    for call in range(4):
        steps = range(3 * call, 3 * call + 3)
        # One is hidden by a passer-by in the fifth frame, and one stops in the fourth.
        places = [[(600, 400, 30), (200 + 30 * min(n, 3), 150, 26), (900 + 9 * n, 80, 24)] for n in steps]
        drawn = [scene((1280, 720), [*own, (280 + 80 * n, 400, 120)]) for n, own in zip(steps, places, strict=True)]
        frames = [noisy(rgb, n) for n, (rgb, _) in zip(steps, drawn, strict=True)]
        for n, (_, truth), found in zip(
            steps, drawn, find_in_frames(counting, frames, "auto", scene=seen), strict=True
        ):
            assert list(map(bool, boxes_on_each(truth, found, iou=0.3))) == [n != 4, True, True, True], n
            assert len(found[found.score >= 0.25]) <= 4
        cost.append(counting.tiles - sum(cost))
    assert cost[-1] <= 7


def test_a_frame_that_one_pass_shows_whole_keeps_no_remembered_box(engine):
    drawn = [scene((192, 144), [(150, 70, 24), (20 + 9 * n, 70, 24)])[0] for n in range(2)]
    frames = [noisy(rgb, seed) for seed, rgb in enumerate(drawn)]
    found, fresh = find_in_frames(engine, frames, "auto")[1], find_in_frames(engine, frames[1:], "auto")[0]
    assert len(fresh) >= 2 and np.array_equal(found.score, fresh.score)


def test_every_shared_video_gives_the_people_of_the_reference(weights, shared):
    finder, folder = Finder(weights), shared / "files" / "videos"
    found = {path.name: finder.find_in_video([next(read_frames(path, 1)).rgb], "auto")[0] for path in folder.iterdir()}
    clear = found["reference.mp4"][found["reference.mp4"].score >= 0.5]
    assert len(clear) >= 4
    for people in found.values():
        assert boxes_on_each(torch.from_numpy(clear.xyxy), people[people.score >= 0.3], iou=0.8) == [1] * len(clear)
