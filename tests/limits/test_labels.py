"""Label files and zips just past each limit as it ships."""

import json
import os
import struct
import zipfile

import pytest
from PIL import Image

ROW = "0 0.5 0.5 0.2 0.2\n"
BOX = '{"image_id":1,"category_id":1,"bbox":[1,1,9,9]}'
OBJECT = "<object><name>person</name><bndbox><xmin>1</xmin><ymin>1</ymin><xmax>9</xmax><ymax>9</ymax></bndbox></object>"
ENTITIES = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(9))
ALIASES = "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n},' * 10}]\n" for n in range(9))


def coco(boxes=BOX, info="0", images='{"id":1,"file_name":"1.jpg"}', categories='{"id":1,"name":"person"}'):
    return {"a.json": f'{{"images":[{images}],"info":{info},"categories":[{categories}],"annotations":[{boxes}]}}'}


def voc(inside, before=""):
    return {"1.xml": f"{before}<annotation><filename>1.jpg</filename>{OBJECT}{inside}</annotation>"}


def yolo(rows=ROW, more=""):
    return {"1.txt": rows, "data.yaml": f"names: [person]\n{more}"}


def mot(row, count):
    return {"gt.txt": row * count}


def cvat(shapes):
    return {"a.xml": f'<annotations><image name="1.jpg">{shapes}</image></annotations>'}


def label_studio(regions):
    return {"a.json": f'[{{"annotation_id":1,"image":"1.jpg","label":[{regions}]}}]'}


def labelme(shapes):
    return {"1.json": f'{{"shapes":[{shapes}]}}'}


def many(text, count):
    return ",".join([text] * count)


def slow(*case):
    return pytest.param(*case, marks=pytest.mark.slow)


LABELS = [
    ("JSON is nested over 50 deep", lambda: coco(info="[" * 50 + "]" * 50)),
    ("JSON is nested over 50 deep", lambda: coco(info="[" * 5_000_000)),
    ("10,000,000 objects and lists", lambda: coco(info=f"[{many('{}', 10**7)}]")),
    ("50,000,000 values", lambda: coco(info=f"[{'0,' * 50_000_000}0]")),
    ("a number that is too long", lambda: coco(info="9" * 10**7)),
    ("500,000 pictures", lambda: coco(images=many("{}", 500_001))),
    ("255 characters", lambda: coco(categories=json.dumps({"id": 1, "name": "a" * 256}))),
    ("10,000 boxes a picture", lambda: coco(many(BOX, 10_001))),
    ("10,000 boxes a picture", lambda: yolo(ROW * 10_001)),
    ("2,000,000 boxes", lambda: mot("1,1,1,1,9,9\n", 2_000_001)),
    ("1,000,000 characters", lambda: yolo("0" + " 0.5" * 10**7)),
    ("XML is nested over 50 deep", lambda: voc("<a>" * 10**6)),
    ("defines entities", lambda: voc("&e9;", f'<!DOCTYPE a [<!ENTITY e0 "a">{ENTITIES}]>')),
    ("defines attributes", lambda: voc("<a/>" * 10**6, f'<!DOCTYPE a [<!ATTLIST a b CDATA "{"c" * 1500}">]>')),
    ("20 MB", lambda: voc(" " * 20 * 10**6)),
    ("YAML is nested over 50 deep", lambda: yolo(more="a: " + "[" * 500_000)),
    ("aliases written out", lambda: yolo(more=f"a0: &a0 a\n{ALIASES}")),
    ("1 MB", lambda: yolo(more="#" * 10**6)),
    slow("100,000 classes", lambda: coco(categories=",".join(f'{{"id":{n}}}' for n in range(100_001)))),
    slow("500,000 elements", lambda: voc("<a/>" * 4_000_000)),
    ("500,000 problems", lambda: mot("1,a\n", 1_999_999)),
    slow("500,000 problems", lambda: coco(many(BOX.replace("9]", '"a"]'), 500_001))),
    ("10,000 boxes a picture", lambda: cvat('<box label="a" xtl="1" ytl="1" xbr="9" ybr="9"/>' * 10_001)),
    ("10,000 boxes a picture", lambda: label_studio(many('{"x":1,"y":1,"width":9,"height":9,"labels":["a"]}', 10_001))),
    ("10,000 boxes a picture", lambda: labelme(many('{"points":[]}', 10_001))),
    ("XML is nested over 50 deep", lambda: cvat("<a>" * 51)),
    ("2,000,000 boxes", lambda: cvat("<box/>" * 2_000_001)),
    ("2,000,000 boxes", lambda: label_studio(many('{"x":1}', 2_000_001))),
    ("2,000,000 boxes", lambda: labelme(many('{"points":0}', 2_000_001))),
    slow("2,000,000 boxes", lambda: coco(many(BOX, 2_000_001))),
    slow("10,000 boxes a picture", lambda: coco(many(BOX, 1_999_999))),
    ("10,000 boxes a picture", lambda: mot("1,1,1,1,9,9\n", 100_000)),
]


@pytest.fixture
def folder(tmp_path):
    Image.new("RGB", (64, 48)).save(tmp_path / "1.jpg")
    return tmp_path


@pytest.fixture
def refused(capped):
    def check(path, cause):
        status, said = capped("import", path, "--dry-run")
        assert status in (1, 2) and cause in said and "Traceback" not in said, said[-2000:]

    return check


@pytest.mark.parametrize(("cause", "make"), LABELS)
def test_labels(refused, folder, cause, make):
    for name, text in make().items():
        (folder / name).write_text(text)
    refused(folder, cause)


def test_labels_right_at_the_limits_are_read(capped, folder):
    (folder / "a.json").write_text(coco(many(BOX, 10_000), info="[" * 49 + "]" * 49)["a.json"])
    assert capped("import", folder, "--dry-run") == (0, "")


def test_a_large_label_file_is_not_read(refused, folder):
    (folder / "a.json").write_text(coco()["a.json"] + " " * 10**6)
    os.truncate(folder / "a.json", 10**10)
    refused(folder, "256 MB")


def test_deep_folders(refused, folder):
    folder.joinpath(*"a" * 51).mkdir(parents=True)
    refused(folder, "50 folders deep")
    with zipfile.ZipFile(folder / "set.zip", "w") as zipped:
        zipped.writestr("a/" * 30_000 + "1.txt", ROW)
    refused(folder / "set.zip", "50 folders deep")


def index_of(path, entry, count):
    """A zip whose index lists its one entry many times, so that they all share its data."""
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as zipped:
        zipped.writestr("1.txt", entry)
    content = path.read_bytes()
    start, end = content.rindex(b"PK\1\2"), content.rindex(b"PK\5\6")
    index = content[start:end] * count
    path.write_bytes(content[:start] + index + content[end : end + 12] + struct.pack("<IIH", len(index), start, 0))
    return path


@pytest.mark.parametrize(
    ("size", "count", "cause"),
    [
        (10**6, 501, "expands to 501 MB, over the limit of 500 MB"),
        (0, 500_001, "500,000 files"),
        slow(0, 4_000_000, "200 MB"),
    ],
)
def test_zips(refused, tmp_path, size, count, cause):
    refused(index_of(tmp_path / "set.zip", bytes(size), count), cause)
