import json
import shutil
from collections import defaultdict

import numpy as np
import psutil
import pytest
from sqlalchemy import func, select

from detector.boxes import iou
from storage import schema
from tests.support.fixtures import eventually
from workflows import library
from workflows.detection import jobs
from workflows.footage import pixels
from workflows.review import views


def count(store, table):
    with store.db.read() as db:
        return db.scalar(select(func.count()).select_from(table))


def people(coco_file, min_score):
    """For each name, the xyxy of the people on its first frame."""
    coco = json.loads(coco_file.read_text())
    names = {image["id"]: image["file_name"] for image in coco["images"] if not image.get("frame_index")}
    found = defaultdict(list)
    for box in coco["annotations"]:
        if box["image_id"] in names and box["score"] >= min_score:
            x, y, width, height = box["bbox"]
            found[names[box["image_id"]]].append((x, y, x + width, y + height))
    return {name: np.array(boxes) for name, boxes in found.items()}


def test_every_ordinary_file_gives_the_references_people_and_bad_ones_are_named(tinyspot, store, shared, tmp_path):
    folders = [shared / "files" / name for name in ("photos", "videos", "refuse")]
    done = tinyspot("detect", *folders, "--end", "0.1", "--coco", tmp_path / "found.json")
    assert done.returncode == 1
    assert sorted(line.partition(": ")[0] for line in done.stderr.splitlines()) == sorted(
        map(str, folders[2].iterdir())
    )
    clear, likely = people(tmp_path / "found.json", 0.6), people(tmp_path / "found.json", 0.3)
    for folder, reference in zip(folders, ("reference.png", "reference.mp4"), strict=False):
        assert len(clear[reference]) >= 4
        for file in folder.iterdir():
            assert (iou(clear[reference], likely[file.name]).max(axis=1) > 0.7).all(), file.name
            assert (iou(clear[file.name], likely[reference]).max(axis=1) > 0.7).all(), file.name
    # png-named-as.jpg is reference.png.
    assert count(store, schema.sources) == 14
    assert not list(store.media.incoming.iterdir())


def test_same_names_are_both_kept_and_same_content_once(tinyspot, store, shared, tmp_path):
    for folder, photo in zip("ab", sorted((shared / "data/coco-people/test/images").iterdir()), strict=False):
        (tmp_path / "in" / folder).mkdir(parents=True)
        shutil.copy(photo, tmp_path / "in" / folder / "DJI_0001.JPG")
    outputs = []
    for _ in range(2):
        done = tinyspot("detect", tmp_path / "in", "--detail", "640", "--coco", tmp_path / "found.json")
        assert (done.returncode, done.stderr) == (0, "")
        outputs.append((tmp_path / "found.json").read_text())
    assert "2 analysed before" in done.stdout
    assert outputs[0] == outputs[1]
    assert sorted(library.source_names(store, None).values()) == ["DJI_0001.JPG", "DJI_0001.JPG (#2)"]


def test_nothing_to_do_exits_2_and_spares_a_file_named_as_the_output(tinyspot, tmp_path):
    for name in ("a.jpg", "annotations.json"):
        (tmp_path / name).write_bytes(b"precious")
        done = tinyspot("detect", "--coco", tmp_path / name, tmp_path / "a.jpg")
        assert (done.returncode, "--coco" in done.stderr, (tmp_path / name).read_bytes()) == (2, True, b"precious")
    done = tinyspot("detect", tmp_path / "b.jpg")
    assert (done.returncode, done.stderr) == (2, f"{tmp_path}/b.jpg: it cannot be read: No such file or directory\n")


def test_without_weights_it_names_the_choices_and_swaps_nothing(tinyspot, store, tmp_path, offline):
    (tmp_path / "a.jpg").write_bytes(b"not read")
    done = tinyspot("detect", tmp_path / "a.jpg", **offline)
    assert done.returncode == 2
    assert all(part in done.stderr for part in ("could not be fetched", "--model FILE", "--model detr-resnet-50"))
    assert count(store, schema.jobs) == 0


def test_the_frame_reviewed_is_the_frame_analysed(tinyspot, store, shared, tmp_path):
    video = shared / "files" / "numbered-variable-rate.mp4"
    assert tinyspot("detect", video, "--every-frame", "--detail", "640", "--coco", tmp_path / "f.json").returncode == 0
    images = json.loads((tmp_path / "f.json").read_text())["images"]
    assert [image["frame_index"] for image in images] == list(range(60))
    assert [images[index]["time_s"] for index in (0, 15)] == pytest.approx([0, 0.5], abs=0.002)
    for number in np.random.default_rng(0).permutation(60).tolist():
        assert views.frame(store, number + 1)["time_s"] == images[number]["time_s"]
        assert number_on(pixels.of_frame(store, number + 1)) == number


def number_on(rgb):
    side = rgb.shape[1] // 8
    return sum(int(rgb[8, side * bit + side // 2].mean() > 127) << bit for bit in range(8))


@pytest.mark.slow
def test_a_stopped_video_resumes_where_it_was_with_the_same_result(tinyspot, store, shared, tmp_path):
    options = shared / "data/video/street.mp4", "--rate", "15", "--detail", "640", "--coco"
    running = tinyspot("detect", *options, tmp_path / "never.json", wait=False)
    eventually(lambda: count(store, schema.frames) > 5, 120)
    for process in [*psutil.Process(running.pid).children(), running]:
        process.kill()
    running.wait()
    (stopped,) = jobs.recent(store, 1)
    assert 0 < stopped.share < 1
    jobs.cancel(store, stopped.job_id)

    assert tinyspot("detect", *options, tmp_path / "resumed.json").returncode == 0
    assert tinyspot("detect", *options, tmp_path / "whole.json", TINYSPOT_DATA=str(tmp_path / "other")).returncode == 0
    assert json.loads((tmp_path / "resumed.json").read_text()) == json.loads((tmp_path / "whole.json").read_text())


def test_a_recording_that_breaks_off_keeps_its_start_and_says_where(tinyspot, store, shared, tmp_path):
    whole = (shared / "files/videos/recorder.AVI").read_bytes()
    (tmp_path / "cut.avi").write_bytes(whole[: len(whole) // 2])
    done = tinyspot("detect", tmp_path / "cut.avi", "--detail", "640")
    assert done.returncode == 1
    assert "cut.avi: the recording breaks off at 0:0" in done.stderr
    assert count(store, schema.proposals) > 0
