import io
import json
import shutil
import zipfile
from dataclasses import asdict

import pytest
from PIL import Image

from tests.fuzz import mutation
from tests.support.tool_files import CVAT_IMAGES, CVAT_TRACKS, LABEL_STUDIO, LABELME
from training.datasets.archive import unpack
from training.datasets.model import DatasetError
from training.datasets.output import ExportPlan
from training.datasets.reading import read_dataset
from training.datasets.writing import write_dataset
from workflows.exchange import importing, summary

COCO = {
    "info": {"year": 2026},
    "images": [{"id": 1, "file_name": "1.jpg", "width": 32, "height": 24, "source": "flight", "license": 1}],
    "annotations": [
        {"id": 1, "image_id": 1, "category_id": 1, "bbox": [2, 3, 10, 12], "area": 120, "iscrowd": 0, "track_id": 4},
        {"id": 3, "image_id": 1, "category_id": 1, "bbox": [2, 3, 10, 12], "attributes": {"rotation": 30}},
        {
            "id": 2,
            "image_id": 1,
            "category_id": 2,
            "segmentation": [[1, 1, 9, 1, 9, 9]],
            "attributes": {"posture": "lying", "visibility": 0.5},
        },
    ],
    "categories": [{"id": 1, "name": "person", "supercategory": "a"}, {"id": 2, "name": "car"}],
}
VOC = """<?xml version="1.0" encoding="utf-8"?>
<annotation><filename>1.jpg</filename><size><width>64</width><height>48</height></size>
<object><name>person</name><pose kind="a">Left</pose><difficult>0</difficult>
<bndbox><xmin>2</xmin><ymin>3</ymin><xmax>12</xmax><ymax>15.5</ymax></bndbox>
<attributes><attribute><name>rotation</name><value>30</value></attribute></attributes></object></annotation>"""
SETS = {
    "coco": {"a.json": json.dumps(COCO, indent=1)},
    "voc": {"img1/1.xml": VOC},
    "yolo": {
        "img1/1.txt": "0 0.5 0.5 0.2 0.3\n1 0.1 0.1 0.4 0.1 0.4 0.4\n",
        "data.yaml": "train: &a images\nval: *a\nkpt_shape: [2, 3]\nnames:\n  0: person\n  1: 'car'\n",
    },
    "visdrone": {"img1/1.txt": "2,3,10,12,1,1,0,0\n20,20,9,9,0,0,0,1\n"},
    "mot": {
        "gt/gt.txt": "1,1,2,3,10,12,1,1,0.5\n1,2,20,3,10,12,0,2,1\n",
        "gt/labels.txt": "person\ncar\n",
        "seqinfo.ini": "[Sequence]\nimDir=img1\nimWidth=64\nimHeight=48\n",
    },
    "yolo with tracks": {
        "img1/1.txt": "0 0.5 0.5 0.2 0.3 0.9 1\n0 0.4 0.5 0.2 0.3 0.8 2\n",
        "val.txt": "./img1/1.jpg\n",
    },
    "mot from 0": {
        "gt/gt.txt": "1,1,2,3,10,12,1,0,1\n1,2,20,3,10,12,1,1,1\n",
        "classes.txt": "person\ncar\n",
        "seqinfo.ini": "[Sequence]\nname = MOT\nseqlength = 1\n",
    },
    "visdrone video": {"gt/img1.txt": "1,0,2,3,10,12,1,1,0,0\n1,1,20,3,10,12,1,4,0,1\n"},
    "cvat": {"a.xml": CVAT_IMAGES.replace('height="100"', 'height="150"')},
    "cvat tracks": {"a.xml": CVAT_TRACKS.replace("100", "150").replace('frame="2"', 'frame="0"')},
    "label studio": {"a.json": json.dumps(LABEL_STUDIO).replace('height": 100', 'height": 150')},
    "labelme": {"img1/1.json": json.dumps(LABELME | {"imageHeight": 150})},
}


@pytest.fixture
def read(tmp_path, store):
    """Read these label files. Now and then, the set is stored and exported too."""
    folder = tmp_path / "set"
    for name in ("img1", "gt"):
        (folder / name).mkdir(parents=True)
    Image.new("RGB", (64, 48)).save(folder / "img1/1.jpg")

    def read(rng, files):
        if "<track" in str(files.get("a.xml")):
            shutil.copy(folder / "img1/1.jpg", folder / "frame_000000.jpg")
        for name, content in files.items():
            (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        dataset = read_dataset(folder)
        json.dumps(asdict(summary.found_in(dataset)), ensure_ascii=False).encode()
        for picture in dataset.pictures:
            json.dumps([dataset.extra, picture.extra, *map(asdict, picture.labels)], allow_nan=False)
            for x1, y1, x2, y2 in (label.xyxy for label in picture.labels):
                assert 0 <= x1 < x2 <= 64 and 0 <= y1 < y2 <= 48
        if rng.random() < 0.15:
            importing.store_dataset(store, dataset, "A", list(dataset.counts()), True, lambda *_: None)
            plan = ExportPlan(dataset.classes | {max(dataset.classes, default=0) + 1: "person"}, extra=dataset.extra)
            write_dataset(dataset.pictures, tmp_path / "out", rng.choice(["coco", "voc", "yolo", "mot"]), plan)
            shutil.rmtree(tmp_path / "out")

    return read


@pytest.mark.parametrize("format_name", SETS)
def test_label_files(fuzz, read, format_name):
    def attempt(rng):
        name, text = rng.choice(list(SETS[format_name].items()))
        damaged = mutation.of_text(rng, text) if rng.random() < 0.85 else mutation.of_bytes(rng, text.encode())
        read(rng, SETS[format_name] | {name: damaged})

    fuzz(attempt, 80, DatasetError)


@pytest.mark.parametrize("format_name", ["coco", "label studio", "labelme"])
def test_json_values(fuzz, read, format_name):
    ((name, text),) = SETS[format_name].items()
    fuzz(lambda rng: read(rng, {name: json.dumps(mutation.of_json(rng, json.loads(text)))}), 35, DatasetError)


def test_zips(fuzz, tmp_path):
    file, folder = io.BytesIO(), tmp_path / "in" / "set"
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as zipped:
        zipped.writestr(zipfile.ZipInfo("a/é.txt"), "stored")
        zipped.writestr(zipfile.ZipInfo("a/b/c.txt"), "deflated " * 20, zipfile.ZIP_DEFLATED)
        with zipped.open(zipfile.ZipInfo("d.txt"), "w", force_zip64=True) as entry:
            entry.write(b"zip64")

    def attempt(rng):
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True)
        (tmp_path / "set.zip").write_bytes(mutation.of_bytes(rng, file.getvalue()))
        try:
            unpack(tmp_path / "set.zip", folder)
        finally:
            assert list(folder.parent.iterdir()) == [folder]

    fuzz(attempt, 200, DatasetError)
