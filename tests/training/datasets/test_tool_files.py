"""The files that labelling tools save by default."""

import json

import pytest

from tests.support.footage import numbered, write_video
from tests.support.tool_files import CVAT_IMAGES, CVAT_TRACKS, LABEL_STUDIO, LABELME, RECTANGLE, SIZED
from tests.training.datasets.test_reading import BOX, SAVED_AS, SIZE, boxes, causes
from training.datasets.reading import read_dataset

FILES = {
    "cvat": ("annotations.xml", CVAT_IMAGES),
    "label-studio": ("project-3.json", json.dumps(LABEL_STUDIO, indent=1)),
    "labelme": ("1.json", json.dumps(LABELME, indent=1)),
}


@pytest.mark.parametrize("format_name", FILES)
def test_every_shape_gives_its_box_however_the_file_is_saved(make, format_name):
    name, text = FILES[format_name]
    for saved_as in SAVED_AS.values():
        dataset = read_dataset(make({"images/1.jpg": SIZE, name: saved_as(text)}))
        assert (dataset.format, dataset.problems, boxes(dataset)) == (format_name, [], {"images/1.jpg": [BOX] * 5})
        assert (dataset.counts(), dataset.pictures[0].complete) == ({"car": 3, "person": 2}, True)


@pytest.mark.parametrize(
    ("format_name", "old", "new", "problem"),
    [
        ("cvat", 'xtl="20"', 'xtl="x"', "annotations.xml, line 5: 'x' is not a number"),
        ("cvat", "kerb", "person", ""),
        ("label-studio", '"rotation": 90', '"rotation": "x"', "project-3.json: task 1, 1.jpg: 'x' is not a number"),
        ("label-studio", "false", "true", ""),
        ("labelme", '"mask"', '"polygon"', "1.json: shape 6: a polygon needs three points"),
        ("labelme", "nose", "swimmer", ""),
    ],
)
def test_a_picture_that_may_lack_a_person_is_not_complete(make, format_name, old, new, problem):
    name, text = FILES[format_name]
    dataset = read_dataset(make({"1.jpg": SIZE, name: text.replace(old, new)}))
    assert not dataset.pictures[0].complete
    assert causes(dataset).startswith(problem) and bool(dataset.problems) == bool(problem)


@pytest.mark.parametrize("as_video", [True, False])
def test_cvat_tracks_cover_the_frames_that_were_shown(make, as_video):
    frames = {} if as_video else {f"images/frame_{n:06}.PNG": SIZE for n in (2, 4)}
    folder = make({"annotations.xml": CVAT_TRACKS.replace("<start_frame>0", "<start_frame>2")} | frames)
    write_video(folder / "gate.mp4", (numbered(n, SIZE) for n in range(6)))
    dataset = read_dataset(folder)
    found = [(each.frame_index, [(label.xyxy, label.track) for label in each.labels]) for each in dataset.pictures]
    assert (found, dataset.problems) == ([(2, [(BOX, 7)]), (4, [])], [])


def test_a_cvat_projects_subsets_may_share_a_name(make):
    dataset = read_dataset(make({"images/Train/1.jpg": SIZE, "images/Validation/1.jpg": SIZE, "a.xml": CVAT_IMAGES}))
    (picture,) = dataset.pictures
    assert (picture.name, picture.split, picture.labels[0].attributes["posture"]) == (
        "images/Validation/1.jpg",
        "val",
        "lying",
    )


def test_label_studios_annotators_must_agree_unless_one_is_the_truth(make):
    def read(*annotations):
        task = {"data": {"image": "/data/local-files/?d=1.jpg"}, "annotations": annotations}
        return read_dataset(make({"1.jpg": SIZE, "a.json": json.dumps([task])})).pictures[0]

    full, empty = LABEL_STUDIO[0]["annotations"][0], {"was_cancelled": False, "result": []}
    assert [read(*each).complete for each in ((full, full), (full, empty), (empty,))] == [True, False, True]
    assert len(read(empty, full | {"ground_truth": True}).labels) == 5


def test_label_studios_short_form(make):
    task = {
        "image": "https://cloud.example/1.jpg?key=a.b",
        "box": [SIZED | RECTANGLE | {"rectanglelabels": ["person"]}],
    }
    assert boxes(read_dataset(make({"1.jpg": SIZE, "a.json": json.dumps([task])}))) == {"1.jpg": [BOX]}
