"""One format as different tools write it. Each set is read rightly, or refused with the readings that fit."""

import json

import pytest

from tests.training.datasets.test_reading import BOX, ROW, SIZE, boxes, causes, coco, voc
from training.datasets.formats.dialects import Ambiguous
from training.datasets.model import DatasetError, DatasetPicture, Label
from training.datasets.output import ExportPlan
from training.datasets.reading import read_dataset
from training.datasets.writing import write_dataset

TURNED = (30, 20, 50, 60)
X_ANYLABELING = "[Sequence]\nname = MOT\nimdir = mot\nseqlength = 3\nimwidth = 200\nimheight = 100\n"


def frames(first, folder="", count=3):
    return {f"{folder}clip2-{first + n:05}.jpg": SIZE for n in range(count)}


def gt(*rows, tail="1"):
    return "".join(f"{frame},1,20,30,40,20,1,{name},{tail}\n" for frame, name in rows)


def names(dataset):
    return [[label.name for label in picture.labels] for picture in dataset.pictures]


@pytest.mark.parametrize("again_as", ["coco", "voc"])
@pytest.mark.parametrize(
    "files",
    [
        {"a.json": coco(annotations=[{"segmentation": [], "attributes": {"rotation": 90.0}}])},
        {
            "a.xml": voc(corners=BOX, head="<source><database>Unknown</database></source>").replace(
                "</object>",
                "<attributes><attribute><name>rotation</name><value>270</value></attribute></attributes></object>",
            )
        },
        {
            "a.xml": "<annotation><source><database>Unknown</database></source><object><name>person</name><robndbox>"
            "<cx>40</cx><cy>40</cy><w>40</w><h>20</h><angle>1.5707963</angle></robndbox></object></annotation>"
        },
    ],
    ids=["CVAT COCO", "CVAT VOC", "roLabelImg"],
)
def test_a_rotated_box_is_turned_once(make, tmp_path, files, again_as):
    dataset = read_dataset(make({"a.jpg": SIZE} | files))
    assert boxes(dataset) == {"a.jpg": [TURNED]} and "Rotated" in "".join(dataset.notes)
    write_dataset(dataset.pictures, tmp_path / "out", again_as, ExportPlan(extra=dataset.extra))
    (tmp_path / "out/frames.csv").unlink()
    assert list(boxes(read_dataset(tmp_path / "out")).values()) == [[TURNED]]


@pytest.mark.parametrize("format_name", ["coco", "yolo"])
def test_our_own_exports_are_read_as_written(make, tmp_path, format_name):
    label = Label((0, 30, 60, 100), "person", polygons=[[0, 30, 60, 30, 20, 100]] * (format_name == "yolo"))
    label.attributes["rotation"] = 90
    plan = ExportPlan(outlines=True, extra={"coco": {"info": {}}})
    write_dataset(
        [DatasetPicture(make({"a.jpg": SIZE}) / "a.jpg", "a.jpg", SIZE, [label])], tmp_path / "o", format_name, plan
    )
    assert list(boxes(read_dataset(tmp_path / "o")).values()) == [[label.xyxy]]


@pytest.mark.parametrize(
    "head",
    [
        "<source><database>https://github.com/CVHub520/X-AnyLabeling</database></source>",
        "<folder/><database/><annotation/><image/>",
        "<source><database>MyDatabase</database></source><owner><name>Label Studio</name></owner>",
    ],
)
def test_voc_counts_from_0_by_its_tool_or_when_told(make, head):
    assert boxes(read_dataset(make({"a.jpg": SIZE, "a.xml": voc(corners=BOX, head=head)}))) == {"a.jpg": [BOX]}
    assert boxes(read_dataset(make({"a.xml": voc(corners=BOX)}), "voc-from-0")) == {"a.jpg": [BOX]}
    assert boxes(read_dataset(make({"a.xml": voc(corners=(20.5, *BOX[1:]))}))) == {"a.jpg": [(20.5, *BOX[1:])]}


@pytest.mark.parametrize(
    ("rows", "tracks"),
    [
        ("0 0.2 0.4 0.2 0.2 0.83 1", [1]),
        ("0 0.2 0.4 0.2 0.2 0.83 1\n0 0.2 0.4 0.2 0.2 1 2\n0 0.2 0.4 0.2 0.2 0.4", [1, 2, None]),
        ("0 0.2 0.4 0.2 0.2 1 0.83\n0 0.2 0.4 0.2 0.2 7 0.5", [1, 7]),
        ("0 0.2 0.4 0.2 0.2 1\n0 0.2 0.4 0.2 0.2 2", [1, 2]),
        ("0 1 0.2 0.4 0.2 0.2\n0 2 0.2 0.4 0.2 0.2\n0 -1 0.2 0.4 0.2 0.2", [1, 2, None]),
        ("0 1.0 0.2 0.4 0.2 0.2 0.9\n0 3.0 0.2 0.4 0.2 0.2 0.9", [1, 3]),
    ],
)
def test_yolo_rows_with_a_track(make, rows, tracks):
    dataset = read_dataset(make({"walk_1.jpg": SIZE, "walk_1.txt": rows}))
    assert (boxes(dataset), dataset.problems) == ({"walk_1.jpg": [BOX] * len(tracks)}, [])
    assert ([label.track for label in dataset.pictures[0].labels], dataset.pictures[0].capture) == (tracks, "walk")


@pytest.mark.parametrize(
    ("row", "right"),
    [
        ("0 1 0.2 0.4 0.2 0.2", "yolo-track-second"),
        ("0 0.2 0.4 0.2 0.2 0.83 1.0", "yolo-track-last"),
        ("0 0.2 0.4 0.2 0.2 0.83 0", "yolo-track-last"),
        ("0 0.1 0.3 0.3 0.3 0.3 0.5 0.1 0.5 0.83 1", "yolo-track-last"),
    ],
)
def test_yolo_rows_that_fit_two_readings(make, row, right):
    folder = make({"a.jpg": SIZE, "a.txt": row})
    with pytest.raises(Ambiguous, match=rf"(?s)a\.txt, line 1, .*--format {right}:.*--format yolo-plain:"):
        read_dataset(folder)
    assert boxes(read_dataset(folder, right)) == {"a.jpg": [BOX]}


@pytest.mark.parametrize(
    ("files", "wanted"),
    [
        (frames(0) | {"gt.txt": gt((0, 0), (1, 1)), "classes.txt": "person\ncar"}, [["person"], ["car"], []]),
        (
            frames(0) | {"gt.txt": gt((1, 1)), "classes.txt": "car\nperson", "seqinfo.ini": X_ANYLABELING},
            [[], ["person"], []],
        ),
        (
            frames(1) | {"gt.txt": gt((1, 1)), "classes.txt": "car\nperson", "seqinfo.ini": X_ANYLABELING},
            [["person"], [], []],
        ),
        (frames(0) | {"gt.txt": gt((0, 0), (1, 1))}, [["class 0"], ["class 1"], []]),
        (frames(0) | {"gt.txt": gt((3, 1))}, [[], [], ["pedestrian"]]),
        (frames(0, "img1/") | {"gt/gt.txt": gt((1, 2)), "gt/labels.txt": "car\nperson"}, [["person"], [], []]),
        (frames(1, "img1/") | {"gt/gt.txt": gt((1, 2), (2, 4), tail="0,1")}, [["people"], ["car"], []]),
        (frames(1, "img1/") | {"gt/gt.txt": gt((1, 1), (2, 4), tail="-1,-1")}, [["class 1"], ["class 4"], []]),
        (frames(1, "img1/") | {"gt/gt.txt": gt((1, 4.48), (2, 4), tail="5.5,0")}, [["pedestrian"]] * 2 + [[]]),
        (frames(1, "img1/") | {"gt/gt.txt": gt((1, 0), tail="0,0")}, [["pedestrian"], [], []]),
        (frames(1, "sequences/uav1/") | {"annotations/uav1.txt": gt((2, 4), tail="0,0")}, [[], ["car"], []]),
    ],
)
def test_mot_dialects(make, files, wanted):
    dataset = read_dataset(make(files))
    assert (names(dataset), dataset.problems) == (wanted, [])
    assert {name for each in wanted for name in each} <= dataset.counts().keys()


@pytest.mark.parametrize(
    ("files", "from_0", "from_1"),
    [
        (frames(0) | {"gt.txt": gt((1, 1))}, [[], ["pedestrian"], []], [["pedestrian"], [], []]),
        (frames(1) | {"gt.txt": gt((3, 1)), "classes.txt": "car\nperson"}, [[], [], ["person"]], [[], [], ["car"]]),
    ],
)
def test_mot_that_fits_two_readings(make, files, from_0, from_1):
    with pytest.raises(Ambiguous, match=r"(?s)gt\.txt .*--format mot-from-0:.*--format mot-from-1:"):
        read_dataset(folder := make(files))
    assert [names(read_dataset(folder, f"mot-from-{first}")) for first in (0, 1)] == [from_0, from_1]


@pytest.mark.parametrize(
    ("picture", "labels"),
    [
        ("DJI_0042.jpg", "3fa81c07-DJI_0042.txt"),
        ("north beach (2).jpg", "12345678-north_beach_2.txt"),
        ("a b.jpg", "3fa81c07__a%20b.txt"),
        ("a.webp.jpg", "a.webp.txt"),
    ],
)
def test_names_that_tools_change(make, picture, labels):
    dataset = read_dataset(make({f"images/{picture}": SIZE, "images/a.jpg": SIZE, f"labels/{labels}": ROW}))
    assert (boxes(dataset), causes(dataset)) == ({f"images/{picture}": [BOX], "images/a.jpg": []}, "")


def test_lists_of_pictures_give_the_parts(make):
    files = {
        name: each for stem in "abcd" for name, each in ((f"images/{stem}.jpg", SIZE), (f"labels/{stem}.txt", ROW))
    }
    lists = {"train.txt": "./images/a.jpg\n./images/gone.jpg", "val.txt": "C:\\x\\images\\b.jpg\r\nimages/a.jpg"}
    lists |= {"held.txt": "images/c.jpg", "data.yaml": "test: [held.txt]\nnames: [person]"}
    dataset = read_dataset(make(files | lists))
    assert ([picture.split for picture in dataset.pictures], dataset.problems) == (["train", "val", "test", ""], [])


@pytest.mark.parametrize(
    ("files", "why"),
    [
        ({"labels/photo-1.txt": ROW}, r"labels/photo-1\.txt: no picture is called 'photo-1' \(there is photo_1\.jpg\)"),
        ({"via.json": json.dumps({"regions": []})}, r"via\.json: its keys \(regions\)"),
        ({"x.json": "{"}, r"x\.json: not valid JSON"),
        ({"x.xml": "<dataset/>"}, r"x\.xml: its outer element is <dataset>"),
        ({"x.csv": "name,x,y,w,h\nphoto_1.jpg,1,2,3,4"}, r"x\.csv: its rows begin with text"),
    ],
)
def test_no_labels_names_the_nearest_file(make, files, why):
    with pytest.raises(DatasetError, match=f"The nearest is {why}"):
        read_dataset(make({"photo_1.jpg": SIZE, "README.txt": "Hello"} | files))
