import json
import unicodedata

import numpy as np
import pytest
from PIL import Image

from detector.photos import read_photo
from detector.photos.header import read_header
from training.datasets import text
from training.datasets.model import DatasetError
from training.datasets.reading import read_dataset

SIZE = (200, 100)
BOX = (20, 30, 60, 50)
ROW = "0 0.2 0.4 0.2 0.2\n"


def coco(file_name="a.jpg", size=SIZE, annotations=({},), indent=1, **image):
    box = {"image_id": 7, "category_id": 1, "bbox": [20, 30, 40, 20]}
    content = {
        "images": [{"id": 7, "file_name": file_name, "width": size[0], "height": size[1], **image}],
        "annotations": [{"id": key} | box | each for key, each in enumerate(annotations, 1)],
        "categories": [{"id": 1, "name": "person"}, {"id": 3, "name": "car"}],
    }
    return json.dumps(content, indent=indent, ensure_ascii=False)


def voc(file_name="a.jpg", corners=(21, 31, 60, 50), head="", more=""):
    box = "<xmin>{}</xmin><ymin>{}</ymin><xmax>{}</xmax><ymax>{}</ymax>".format(*corners)
    return (
        f'<?xml version="1.0" encoding="utf-8"?>\n<annotation><filename>{file_name}</filename>{head}\n'
        "<size><width>200</width><height>100</height></size>\n"
        f"<object><name>person</name><bndbox>{box}</bndbox></object>\n{more}</annotation>\n"
    )


def boxes(dataset):
    return {each.name: [tuple(round(v, 3) for v in label.xyxy) for label in each.labels] for each in dataset.pictures}


def causes(dataset):
    return "\n".join(map(str, dataset.problems))


CLEAN = {
    "coco": {"images/a.jpg": SIZE, "annotations.json": coco()},
    "yolo": {"images/a.jpg": SIZE, "labels/a.txt": ROW, "data.yaml": "names:\n  0: person\n"},
    "voc": {"images/a.jpg": SIZE, "Annotations/a.xml": voc()},
    "visdrone": {"images/a.jpg": SIZE, "annotations/a.txt": "20,30,40,20,1,1,0,0\n"},
    "mot": {"img1/a.jpg": SIZE, "gt/gt.txt": "1,1,20,30,40,20,1,1,1\n"},
}
SAVED_AS = {
    "clean": str.encode,
    "bom": lambda text: text.encode("utf-8-sig"),
    "utf-16": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "cr": lambda text: text.replace("\n", "\r"),
    "blank lines": lambda text: "\n" + text.replace("\n", "\n \n"),
    "no last newline": str.rstrip,
}


@pytest.mark.parametrize("saved_as", SAVED_AS)
@pytest.mark.parametrize("format_name", CLEAN)
def test_files_as_people_save_them_give_the_same_box(make, format_name, saved_as):
    files = {name: each if each is SIZE else SAVED_AS[saved_as](each) for name, each in CLEAN[format_name].items()}
    clutter = {f"__MACOSX/{name}": b"\0\5\26\7" for name in files} | {"images/._a.jpg": b"\0", "README.txt": "Hello"}
    dataset = read_dataset(make(files | clutter))
    assert (dataset.format, dataset.problems, list(boxes(dataset).values())) == (format_name, [], [[BOX]])
    assert dataset.pictures[0].complete
    assert dataset.pictures[0].labels[0].name in dataset.likely_people()


@pytest.mark.parametrize("format_name", CLEAN)
def test_upper_case_suffixes(make, format_name):
    files = {f"{name.split('.')[0]}.{name.split('.')[1].upper()}": each for name, each in CLEAN[format_name].items()}
    dataset = read_dataset(make(files))
    assert list(boxes(dataset).values()) == [[BOX]]
    assert dataset.likely_people()


@pytest.mark.parametrize(
    "row",
    ["0 0.2 0.4 0.2 0.2,", "0,0.2,0.4,0.2,0.2,", "0, 0.2, 0.4, 0.2, 0.2", "0 0,2 0,4 0,2 0,2", "0;0,2;0,4;0,2;0,2;",
     "0.0\t2e-1\t.4\t0.2\t0.2", "0  0.2 0.4 0.2 0.2 0.93", "0 0.1 0.3 0.3 0.3 0.2 0.5"],
)  # fmt: skip
def test_spellings_of_a_row(make, row):
    assert boxes(read_dataset(make(CLEAN["yolo"] | {"labels/a.txt": row}))) == {"images/a.jpg": [BOX]}


def test_trailing_commas_in_json(make):
    content = coco(note="a, ]").replace("20\n", "20,\n").replace("}\n ]", "},\n ]")
    dataset = read_dataset(make(CLEAN["coco"] | {"annotations.json": content}))
    assert boxes(dataset) == {"images/a.jpg": [BOX]}
    assert dataset.pictures[0].extra == {"coco": {"note": "a, ]"}}


@pytest.mark.parametrize(
    "written", [r"C:\Users\Zoë\images\Café 1.jpg", "/data/upload/3/Caf%C3%A9%201.jpg", "café 1.png"]
)
def test_paths_from_another_machine(make, written):
    on_a_mac = unicodedata.normalize("NFD", "images/Café 1.JPG")
    assert boxes(read_dataset(make({on_a_mac: SIZE, "result.json": coco(written)}))) == {"images/Café 1.JPG": [BOX]}


@pytest.mark.parametrize(
    "files",
    [
        {"a.jpg": SIZE, "a.txt": ROW, "classes.txt": "person\n"},
        {"images/a.jpg": SIZE, "labels/a.txt": ROW, "classes.txt": "person", "notes.json": '{"categories": []}'},
        {"obj_train_data/a.jpg": SIZE, "obj_train_data/a.txt": ROW, "obj.names": "person", "train.txt": "data/a.jpg"},
        {"x/valid/images/a.rf.1.jpg": SIZE, "x/valid/labels/a.rf.1.txt": ROW, "x/data.yaml": "names: ['person']"},
        {"photos/a.jpg": SIZE, "yolo/a.jpg.txt": ROW, "yolo/classes.txt": "person"},
        {"images/default/a.jpg": SIZE, "annotations/instances_default.json": coco()},
        {"JPEGImages/a.jpg": SIZE, "SegmentationClass/a.png": SIZE, "Annotations/a.xml": voc("old name.jpg")},
    ],
    ids=["LabelImg", "Label Studio", "CVAT YOLO", "Roboflow", "own names", "CVAT COCO", "VOC with masks"],
)
def test_layouts(make, files):
    dataset = read_dataset(make(files))
    assert (boxes(dataset), dataset.problems, dataset.counts()["person"]) == ({next(iter(files)): [BOX]}, [], 1)


def test_the_same_name_in_two_parts(make):
    files = {"images/train/a.jpg": SIZE, "images/val/a.jpg": SIZE, "labels/train/a.txt": "", "labels/val/a.txt": ROW}
    dataset = read_dataset(make(files))
    assert boxes(dataset) == {"images/train/a.jpg": [], "images/val/a.jpg": [BOX]}
    assert [each.split for each in dataset.pictures] == ["train", "val"]
    assert (dataset.counts(), dataset.likely_people()) == ({"class 0": 1}, [])

    files = {"train/a.jpg": SIZE, "val/a.jpg": SIZE, "annotations/instances_val.json": coco()}
    assert boxes(read_dataset(make(files, "coco"))) == {"val/a.jpg": [BOX]}


def test_labels_never_land_on_a_namesake(make):
    files = {"images/train/a.jpg": SIZE, "images/val/b.jpg": SIZE, "labels/val/a.txt": ROW, "labels/val/b.txt": ""}
    dataset = read_dataset(make(files))
    assert boxes(dataset) == {"images/val/b.jpg": []}
    assert "labels/val/a.txt: the picture 'a' is missing" in causes(dataset)
    with pytest.raises(DatasetError, match=r"could be for x/a\.jpg or y/a\.jpg"):
        read_dataset(make({"x/a.jpg": SIZE, "y/a.jpg": SIZE, "labels.json": coco()}, "coco"))


def test_only_an_empty_label_file_means_nobody(make):
    dataset = read_dataset(make(CLEAN["yolo"] | {"images/b.jpg": SIZE, "labels/b.txt": "", "images/c.jpg": SIZE}))
    assert [each.complete for each in dataset.pictures] == [True, True, False]
    assert "images/c.jpg" in dataset.notes[0]


@pytest.mark.parametrize(
    ("format_name", "file", "content", "problem"),
    [
        *(
            ("yolo", "labels/a.txt", f"{ROW}\n{row}", f"line 3: {cause}")
            for row, cause in {
                "0 0.2 0.4 0.2": "a row needs a class and 4 numbers",
                "0 0.2 nan 0.2 0.2": "'nan' is not a number",
                "0,0.2,,0.2,0.2": "a number is missing",
                "0 20 30 40 20": "20 is not between 0 and 1",
                "4 0.2 0.4 0.2 0.2": "class 4 is not in the list",
                "0 0.2 0.4 0 0.2": "the box is 0 by 20 pixels",
            }.items()
        ),
        ("visdrone", "annotations/a.txt", "20,30,40,20,1,1,0,0\n900,1,5,5,1,1,0,0", "line 2: the box lies outside"),
        ("mot", "gt/gt.txt", "1,1,20,30,40,20\n1,2,x,30,40,20", "line 2: 'x' is not a number"),
        ("mot", "gt/gt.txt", "1,1,20,30,40,20\nl,2,20,30,40,20", "line 2: 'l' is not a number"),
        ("mot", "gt/gt.txt", "1;1;20;30;40;20\n1;2;1,200;30;40;20", "line 2: 1,200 could have decimals"),
        ("mot", "gt/gt.txt", '1,1,20,30,40,20\n1,2,"1,088.5",30,40,20', "line 2: '1,088.5' is not a number"),
        ("visdrone", "annotations/a.txt", "#N/A,1,5,5,1,1,0,0\r20,30,40,20,1,1,0,0", "line 1: '#N/A' is not"),
        ("voc", "Annotations/a.xml", "\n" + voc(more="<object><name>person</name></object>"), "line 6: the object has"),
        ("coco", "annotations.json", coco(annotations=[{}, {"bbox": [1]}]), "line 22: annotation 2 of images/a.jpg"),
        ("coco", "annotations.json", coco(annotations=[{}, {"image_id": None}]), "line 22: annotation 2: no picture"),
    ],
)
def test_a_bad_row_is_named_and_its_picture_is_not_complete(make, format_name, file, content, problem):
    dataset = read_dataset(make(CLEAN[format_name] | {file: content}))
    assert causes(dataset).startswith(f"{file}, {problem}")
    assert list(boxes(dataset).values()) == [[BOX]]
    assert not dataset.pictures[0].complete


def test_coco_boxes_in_fractions_are_not_taken_for_pixels(make):
    dataset = read_dataset(make({"a.jpg": SIZE, "a.json": coco(annotations=[{"bbox": [0.1, 0.3, 0.2, 0.2]}])}))
    assert (boxes(dataset), dataset.pictures[0].complete) == ({"a.jpg": []}, False)
    assert "COCO needs pixels" in causes(dataset)


def test_a_second_file_may_repeat_labels_but_not_add_to_them(make):
    assert read_dataset(make(CLEAN["coco"] | {"copy.json": coco()})).pictures[0].complete
    folder = make({"more.json": coco(annotations=[{"bbox": [1, 1, 5, 5]}])})
    dataset = read_dataset(folder)
    assert not dataset.pictures[0].complete
    assert "has other labels in annotations.json" in causes(dataset)
    assert boxes(read_dataset(folder / "more.json")) == {"images/a.jpg": [(1, 1, 6, 6)]}


@pytest.mark.parametrize("orientation", [5, 6, 7, 8])
@pytest.mark.parametrize("scale", [1, 2])
def test_labels_follow_the_pixels_through_exif_rotation_and_resizing(make, orientation, scale):
    folder = make({"annotations.json": coco("a.png")})
    stored, exif = np.zeros((100 * scale, 200 * scale), np.uint8), Image.Exif()
    stored[30 * scale : 50 * scale, 20 * scale : 60 * scale] = 255
    exif[0x112] = orientation
    Image.fromarray(stored).save(folder / "a.png", exif=exif)
    ys, xs = np.nonzero(read_photo(folder / "a.png").rgb[..., 0])
    dataset = read_dataset(folder)
    assert boxes(dataset) == {"a.png": [(xs.min(), ys.min(), xs.max() + 1, ys.max() + 1)]}
    assert len(dataset.notes) == scale


def test_labels_drawn_upright_stay(make):
    dataset = read_dataset(make({"a.jpg": (100, 200, 6), "annotations.json": coco()}))
    assert (boxes(dataset), dataset.notes) == ({"a.jpg": [BOX]}, [])


@pytest.mark.parametrize("size", [(100, 200), (200, 200), (200, 90)])
def test_an_unexplained_size_is_refused(make, size):
    with pytest.raises(DatasetError, match=r"line 3: a\.jpg: the labels are for a picture of 200x100"):
        read_dataset(make({"a.jpg": size, "annotations.json": coco()}))


def test_flags_that_ignore(make):
    flags = [{}, {"iscrowd": 1}, {"ignore": True}, {"uncertain": True, "ignore": False}, {"logo": True}]
    dataset = read_dataset(make({"a.jpg": SIZE, "tiny_set_test.json": coco(annotations=flags)}))
    (picture,) = dataset.pictures
    assert [label.ignore + label.uncertain for label in picture.labels] == [0, 1, 1, 2, 1]
    assert (dataset.counts(), picture.split) == ({"person": 1, "car": 0}, "test")


def test_visdrone_regions_concern_people_and_cars_do_not(make):
    rows = "1,1,9,9,0,0,0,0,\n1,1,9,9,1,2,0,1\n1,1,9,9,1,4,0,0\n1,1,9,9,0,11,0,0\n"
    dataset = read_dataset(make({"images/0000001_1.jpg": SIZE, "annotations/0000001_1.txt": rows}))
    (picture,) = dataset.pictures
    found = [(label.ignore, label.concerns(dataset.likely_people())) for label in picture.labels]
    assert (found, picture.capture) == ([(True, True), (False, True), (False, False), (True, False)], "0000001")


def test_voc_counts_from_0_only_on_evidence(make):
    labelimg = voc(corners=BOX, head="<source><database>Unknown</database></source>")
    assert boxes(read_dataset(make({"a.jpg": SIZE, "a.xml": labelimg}))) == {"a.jpg": [BOX]}
    files = {"a.xml": voc(corners=BOX), "b.jpg": SIZE, "b.xml": voc(corners=(0, 5, 9, 9))}
    assert boxes(read_dataset(make(files))) == {"a.jpg": [BOX], "b.jpg": [(0, 5, 9, 9)]}


def test_mot_frames_go_by_number_and_need_seqinfo_to_be_empty(make):
    files = {f"s/img1/{frame:06}.jpg": SIZE for frame in (1, 3, 4)} | {"s/gt/gt.txt": "3,5,20,30,40,20,0,7,1\n"}
    dataset = read_dataset(make(files))
    assert [(each.frame_index, each.complete) for each in dataset.pictures] == [(0, False), (2, True), (3, False)]
    (label,) = dataset.pictures[1].labels
    assert (label.track, label.ignore, label.name, dataset.pictures[1].capture) == (5, True, "static person", "s")
    dataset = read_dataset(make({"s/seqinfo.ini": "[Sequence]\nimWidth=100\nimHeight=50\n"}))
    assert all(each.complete for each in dataset.pictures)
    assert boxes(dataset)["s/img1/000003.jpg"] == [(40, 60, 120, 100)]


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"a.txt": ROW}, "no pictures"),
        ({"a.jpg": SIZE}, "no labels in a format that can be read: COCO"),
        ({"a.jpg": SIZE, "a.json": coco()[:-40]}, r"a\.json, line \d+: not valid JSON"),
        ({"a.jpg": SIZE, "a.json": '{"images": [' + "[" * 10**5}, "nested over 50 deep"),
        ({"é.jpg": SIZE, "a.json": coco("é.jpg").encode("cp1252")}, "line 5: the text is not UTF-8"),
        ({"a.jpg": SIZE, "a.json": coco(corner=[0, 0, 9, 9])}, "tiles"),
        ({"a.jpg": b"", "a.json": coco()}, "a.jpg: the file is empty"),
        ({"a.jpg": SIZE, "a.xml": '<!DOCTYPE a [<!ENTITY b "c">]><annotation>&b;</annotation>'}, "entities"),
        ({"a.jpg": SIZE, "a.xml": "<annotation>" * 99}, "nested over"),
        ({"img1/1.jpg": SIZE, "gt.txt": "0,1,20,30,40,20"}, "mot-from-0"),
    ],
)
def test_refusals_name_the_cause(make, files, message):
    with pytest.raises(DatasetError, match=message):
        read_dataset(make(files))


def test_yaml_runs_nothing_and_keeps_words(make):
    dataset = read_dataset(make(CLEAN["yolo"] | {"data.yaml": "x: !!python/name:os.nothing\nnames: [no, 1.0]"}))
    assert dataset.classes == {1: "no", 2: "1.0"}


def test_a_file_over_the_limit_is_not_read(make):
    with pytest.raises(text.Unreadable, match="over the limit of 1 MB"):
        text.read_text(make({"a.txt": " " * (10**6 + 1)}) / "a.txt", 10**6)


def test_real_sets(shared):
    dataset = read_dataset(shared / "data/tinyperson/test")
    assert (len(dataset.pictures), dataset.counts(), dataset.problems) == (79, {"person": 2622}, [])
    assert dataset.pictures[0].capture == "bb_V0014"
    street = read_dataset(shared / "data/video/street.mp4")
    assert (len(street.pictures), street.problems, street.likely_people()) == (179, [], ["pedestrian"])
    assert len({label.track for picture in street.pictures for label in picture.labels}) == 10


def test_headers_agree_with_the_decoder(shared):
    for path in (shared / "files/photos").iterdir():
        assert read_header(path).size_wh == read_photo(path).rgb.shape[1::-1], path.name
