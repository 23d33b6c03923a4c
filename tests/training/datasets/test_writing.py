import csv
import json
import logging
import random
import warnings
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from detector.photos import read_photo
from training.datasets.destination import Occupied
from training.datasets.formats.yolo import GREY
from training.datasets.model import DatasetError, DatasetPicture, Label
from training.datasets.output import ExportPlan
from training.datasets.pixels import PixelReader
from training.datasets.reading import read_dataset
from training.datasets.splits import split_captures
from training.datasets.writing import write_dataset

LABEL_FORMATS = ("coco", "yolo", "voc", "mot")
PERSON = Label((10, 10, 20, 30), "person")
PLAN = ExportPlan({1: "person", 3: "car"})


def table(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def again(out):
    """An export's pictures, read back in the order in which they were written."""
    dataset = read_dataset(out)
    assert dataset.problems == []
    by_name = {picture.name: picture for picture in dataset.pictures}
    return [by_name[row["file"]] for row in table(out / "frames.csv")]


@pytest.fixture
def awkward(make):
    """Names that collide, a turned photo, a JPEG with a tail, a repeated box, one over the edge, and nobody."""
    folder = make({"x/a.jpg": (64, 48), "y/A.png": (64, 48), "turned.jpg": (48, 64, 6), "tail.jpg": (64, 48)})
    with (folder / "tail.jpg").open("ab") as file:
        file.write(b"motion photo")
    region, car = Label((0, 0, 40, 40), "person", ignore=True), Label((50, 40, 70, 60), "car")
    return [
        DatasetPicture(folder / "x/a.jpg", "x/a.jpg", (64, 48), [PERSON, PERSON, car], capture="one", split="train"),
        DatasetPicture(folder / "y/A.png", "y/A.png", (64, 48), [PERSON, region], capture="one", split="train"),
        DatasetPicture(folder / "turned.jpg", "=classes?.jpg", (64, 48), [PERSON], capture="../two", split="val"),
        DatasetPicture(folder / "tail.jpg", "classes.jpg", (64, 48), [], capture="three", split="test"),
    ]


@pytest.mark.parametrize("seed", range(8))
def test_a_chain_of_exports_and_imports_keeps_every_box(make, tmp_path, seed):
    rng = random.Random(seed)
    size = rng.choice([(8000, 12), (12, 8000), (333, 77)])
    folder = make({"a.jpg": size, "b.jpg": size})

    def span(side):
        start = rng.choice([0, rng.uniform(0, side - 1)])
        return start, rng.choice([side, start + 0.3, rng.uniform(start + 0.3, side)])

    def label():
        (x1, x2), (y1, y2) = map(span, size)
        return Label((x1, y1, x2, y2), rng.choice(["person", "car"]))

    first = pictures = [
        DatasetPicture(
            folder / name, name, size, list({each.xyxy: each for each in (label() for _ in range(count))}.values())
        )
        for name, count in (("a.jpg", 40), ("b.jpg", 0))
    ]
    for step, format_name in enumerate(rng.sample(LABEL_FORMATS * 2, 8)):
        write_dataset(pictures, tmp_path / str(step), format_name, PLAN)
        pictures = again(tmp_path / str(step))
        for before, after in zip(first, pictures, strict=True):
            assert after.complete
            assert [each.name for each in after.labels] == [each.name for each in before.labels]
            assert np.allclose([each.xyxy for each in after.labels], [each.xyxy for each in before.labels], 0, 0.1)


@pytest.mark.parametrize("format_name", LABEL_FORMATS)
def test_pictures_are_upright_whole_and_distinct(awkward, tmp_path, format_name):
    write_dataset(awkward, tmp_path / "out", format_name, PLAN)
    for before, after in zip(awkward, again(tmp_path / "out"), strict=True):
        assert after.split == before.split
        assert Image.open(after.path).size == (64, 48)
        if format_name != "yolo":
            assert np.array_equal(Image.open(after.path), read_photo(before.path).rgb)
            assert [each.ignore for each in after.labels] == [each.ignore for each in before.labels]
    assert again(tmp_path / "out")[0].labels[-1].xyxy == pytest.approx((50, 40, 64, 48))


def test_yolo_greys_regions_but_not_the_people_in_them(awkward, tmp_path):
    written = write_dataset(awkward, tmp_path / "out", "yolo", PLAN)
    expected = read_photo(awkward[1].path).rgb
    person = expected[10:30, 10:20].copy()
    expected[:40, :40], expected[10:30, 10:20] = GREY, person
    assert np.array_equal(Image.open(again(tmp_path / "out")[1].path), expected)
    assert "greyed out" in written.notes[0]


def test_pycocotools_reads_and_scores_it(awkward, tmp_path):
    from pycocotools.coco import COCO
    from pycocotools.cocoeval import COCOeval

    write_dataset([replace(each, split="") for each in awkward], tmp_path / "out", "coco", PLAN)
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        truth = COCO(tmp_path / "out/annotations.json")
        found = [each | {"score": 1} for each in truth.dataset["annotations"] if not each["iscrowd"]]
        scoring = COCOeval(truth, truth.loadRes(found), "bbox")
        scoring.evaluate(), scoring.accumulate(), scoring.summarize()
    assert scoring.stats[0] == pytest.approx(1)
    assert all((tmp_path / "out/images" / each["file_name"]).is_file() for each in truth.imgs.values())


@pytest.mark.parametrize("outlines", [False, True])
def test_ultralytics_reads_it_with_no_warning(awkward, tmp_path, caplog, monkeypatch, outlines):
    from ultralytics.data import YOLODataset, utils

    monkeypatch.setattr(utils, "check_font", lambda name: None)  # It would download one.
    write_dataset(awkward, tmp_path / "out", "yolo", replace(PLAN, outlines=outlines))
    monkeypatch.setattr(utils.LOGGER, "handlers", [caplog.handler])
    with caplog.at_level(logging.WARNING, utils.LOGGER.name):
        data = utils.check_det_dataset(tmp_path / "out/data.yaml", autodownload=False)
        loaded = YOLODataset([data["train"], data["val"], data["test"]], data=data, imgsz=64, augment=False)
    assert caplog.messages == []
    assert np.load(next((tmp_path / "out").rglob("*.cache")), allow_pickle=True).item()["msgs"] == []
    assert (data["names"], sorted(len(each["cls"]) for each in loaded)) == ({0: "person", 1: "car"}, [0, 1, 1, 2])


def test_coco_fields_survive_untouched(make, tmp_path):
    car = {"id": 1, "image_id": 1, "category_id": 9, "bbox": [1.25, 2, 30, 40], "area": 611.5, "iscrowd": 0}
    car |= {"segmentation": [[1.25, 2, 31.25, 2, 9, 42]], "attributes": {"colour": "red"}, "keypoints": [3, 4, 2]}
    cars = {**car, "id": 2, "iscrowd": 1, "segmentation": {"size": [48, 64], "counts": [5, 9]}}
    content = {
        "info": {"contributor": "Zoë"},
        "licenses": [{"id": 4}],
        "categories": [{"id": 0, "name": "person"}, {"id": 9, "name": "car", "supercategory": "vehicle"}],
        "images": [{"id": 1, "file_name": "a.jpg", "width": 64, "height": 48, "source": "x", "license": 4}],
        "annotations": [car, cars],
    }
    dataset = read_dataset(make({"a.jpg": (64, 48), "a.json": json.dumps(content)}))
    write_dataset(dataset.pictures, tmp_path / "out", "coco", ExportPlan(dataset.classes, extra=dataset.extra))
    assert json.loads((tmp_path / "out/annotations.json").read_text()) == content


def test_voc_fields_survive_untouched(make, tmp_path):
    corners = "<bndbox><xmin>0</xmin><ymin>2</ymin><xmax>9</xmax><ymax>8</ymax></bndbox><pose>Left</pose>"
    dataset = read_dataset(
        make({"a.jpg": (64, 48), "a.xml": f"<annotation><object><name>R&amp;D</name>{corners}</object></annotation>"})
    )
    write_dataset(dataset.pictures, tmp_path / "out", "voc", ExportPlan(dataset.classes))
    assert corners in "".join((tmp_path / "out/Annotations/a.xml").read_text().split())
    assert again(tmp_path / "out")[0].labels == dataset.pictures[0].labels


def test_a_video_keeps_its_frames_and_tracks(shared, tmp_path):
    pictures = read_dataset(shared / "data/video/street.gt.txt").pictures[20:24]
    write_dataset(pictures, tmp_path / "out", "mot", ExportPlan({1: "pedestrian"}))
    read_pixels = PixelReader()
    for before, after in zip(pictures, again(tmp_path / "out"), strict=True):
        assert [each.track for each in after.labels] == [each.track for each in before.labels]
        assert np.array_equal(read_pixels(after), read_pixels(before))
    read_pixels.close()


def test_crops_and_their_list(awkward, tmp_path):
    awkward[2].labels = [replace(PERSON, columns={"reviewer": "@ann"})]
    write_dataset(awkward, tmp_path / "out", "crops", ExportPlan(columns=["reviewer"]))
    rows = table(tmp_path / "out/people.csv")
    assert len(rows) == len(list((tmp_path / "out/crops").iterdir())) == 5
    assert (rows[-1]["file_name"], rows[-1]["reviewer"]) == ("'=classes?.jpg", "'@ann")
    crop = Image.open(tmp_path / "out" / rows[-1]["crop"])
    assert np.array_equal(crop, read_photo(awkward[2].path).rgb[10:30, 10:20])


@pytest.mark.parametrize("format_name", ["coco", "csv"])
def test_nothing_is_replaced_unasked(awkward, tmp_path, format_name):
    write_dataset(awkward, tmp_path / "out", format_name, PLAN)
    with pytest.raises(Occupied):
        write_dataset(awkward, tmp_path / "out", format_name, PLAN)
    assert write_dataset(awkward[:1], tmp_path / "out", format_name, PLAN, overwrite=True).pictures == 1


def test_overwriting_replaces_only_an_earlier_export(awkward, make, tmp_path):
    write_dataset(awkward, tmp_path / "out", "coco", PLAN)
    out = make({"mine.txt": "kept"}, "out")
    write_dataset(awkward, out, "voc", PLAN, overwrite=True)
    names = {path.name for path in out.iterdir() if not path.name.startswith(".")}
    assert names == {"Annotations", "ImageSets", "JPEGImages", "frames.csv", "mine.txt"}
    theirs = make({"data.yaml": "original"}, "theirs")
    with pytest.raises(DatasetError, match="not from an earlier export"):
        write_dataset(awkward, theirs, "yolo", PLAN, overwrite=True)
    assert [path.read_text() for path in theirs.iterdir()] == ["original"]


def test_a_failed_export_leaves_nothing(awkward, tmp_path):
    awkward[-1].path.unlink()
    with pytest.raises(DatasetError, match=r"classes\.jpg cannot be exported"):
        write_dataset(awkward, tmp_path / "out", "coco", PLAN)
    assert not (tmp_path / "out").exists()


def test_splits():
    assert split_captures({}) == {}
    assert split_captures({"a": 5}) == {"a": "train"}
    assert split_captures({"a": 1, "b": 2}) == {"b": "train", "a": "val"}
    assert split_captures({"a": 5, "b": 5, "c": 5}) == {"a": "train", "b": "val", "c": "test"}
    assert Counter(split_captures({str(n): 3 for n in range(100)}).values()) == {"train": 70, "val": 15, "test": 15}
