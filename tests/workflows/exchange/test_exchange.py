import csv
import json
import shutil
import zipfile

import numpy as np
import pytest
from PIL import Image

from base.errors import BadRequest
from cli.main import main, parser
from cli.options import export as export_options
from cli.options import import_labels as import_options
from detector.ground.photo_tags import read_tags
from detector.people import FACINGS, POSTURES
from detector.video import read_frames
from storage.errors import Unreachable
from storage.queries import sources
from storage.queries.filters import Filter
from storage.queries.labels import imported
from tests.support.fixtures import act, propose, seed
from tests.workflows.ground.flights import box_at, drone_photo
from training.datasets.formats.dialects import DIALECTS
from training.datasets.model import DatasetError
from training.datasets.reading import READERS, read_dataset
from training.datasets.writing import WRITERS
from workflows import tasks
from workflows.exchange import export_task, exporting, import_task, importing
from workflows.ground.map_export import FORMATS

SIZE = (200, 100)
ANN, BOB, CAR, CROWD = [10, 10, 10, 20], [50, 10, 10, 20], [100, 50, 40, 20], [150, 0, 50, 40]


def coco(*boxes, names=("a.jpg",)):
    """The boxes, as (category, bbox[, more fields]), are on the first picture."""
    annotations = [
        {"id": key, "image_id": 0, "category_id": category, "bbox": bbox, **dict(*more)}
        for key, (category, bbox, *more) in enumerate(boxes)
    ]
    images = [{"id": key, "file_name": name, "source": name} for key, name in enumerate(names)]
    categories = [{"id": 3, "name": "car"}, {"id": 7, "name": "swimmer"}]
    content = json.dumps({"images": images, "annotations": annotations, "categories": categories})
    return {"annotations.json": content} | dict.fromkeys(names, SIZE)


MIXED = coco((7, ANN), (3, CAR), (7, CROWD, {"iscrowd": 1}), (7, BOB), names=("a.jpg", "empty.jpg"))


@pytest.fixture
def run(store, monkeypatch, capsys):
    monkeypatch.setenv("TINYSPOT_DATA", str(store.folder))
    return lambda *arguments: (main(list(map(str, arguments))), *capsys.readouterr())


@pytest.fixture
def exported(run, tmp_path):
    """Export as COCO, and return each picture's (category, bbox, iscrowd)."""

    def exported(*options):
        status, _, errors = run("export", tmp_path / "out", "--format", "coco", "--overwrite", *options)
        assert (status, errors) == (0, "")
        content = json.loads((tmp_path / "out/annotations.json").read_text())
        return {
            image["file_name"]: [
                (each["category_id"], each["bbox"], each["iscrowd"])
                for each in content["annotations"]
                if each["image_id"] == image["id"]
            ]
            for image in content["images"]
        }

    return exported


def shown(store, frame=1):
    with store.db.read() as db:
        return [box for box in imported.boxes_of(db, frame) if box.shown]


def state(store, frame=1):
    with store.db.read() as db:
        return sources.frame(db, frame).state


def table(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def test_a_verified_zip_comes_back_whole_however_often_it_is_imported(run, exported, make, store, tmp_path):
    archive = shutil.make_archive(tmp_path / "beach", "zip", make(MIXED))
    for _ in range(2):
        status, said, _ = run("import", archive, "--verified")
        assert (status, "People: swimmer (2)" in said, "car (1)" in said) == (0, True, True)
        assert exported() == {"a.jpg": [(7, ANN, 0), (3, CAR, 0), (7, CROWD, 1), (7, BOB, 0)], "empty.jpg": []}
    with store.db.read() as db:
        assert len(imported.verdicts_of(db, 1)) == 3
    assert not list(store.media.incoming.iterdir())


def test_proposals_are_not_exported_until_their_frame_is_finished(run, exported, make, store, tmp_path):
    run("import", make(MIXED))
    ann, crowd, bob = shown(store)
    assert (ann.state, crowd.state) == ("waiting", "unsure")
    act(store, "confirm", 1, ann.id)
    status, _, errors = run("export", tmp_path / "out", "--format", "yolo")
    assert (status, "1 partial frame and 1 untouched frame" in errors) == (2, True)
    act(store, "complete", 1)
    act(store, "complete", 2)
    assert exported() == {"empty.jpg": []}
    act(store, "loose", 1, bob.id)
    assert "1 complete frame with a box to fix" in run("export", tmp_path / "voc", "--format", "voc")[1]
    act(store, "move", 1, bob.id, xyxy=(50, 10, 62, 30))
    assert exported()["a.jpg"][-1] == (7, [50, 10, 12, 20], 0)


def test_corrected_labels_hold_everything_with_the_fixes(run, exported, make, store, tmp_path):
    run("import", make(MIXED))
    _, _, bob = shown(store)
    found, _ = propose(store, 1, [(80, 10, 90, 30, 0.9), (80, 60, 90, 80, 0.8)])
    act(store, "reject", 1, bob.id)
    act(store, "confirm", 1, found)
    act(store, "complete", 2)
    expected = [(7, ANN, 0), (3, CAR, 0), (7, CROWD, 1), (7, [80, 10, 10, 20], 0)]
    assert exported("--corrected") == {"a.jpg": expected, "empty.jpg": []}
    assert [(row["checked"], row["fixes"]) for row in table(tmp_path / "out/frames.csv")] == [("no", "2"), ("yes", "0")]


def test_a_bad_row_keeps_its_picture_from_being_verified(run, exported, make):
    files = {"a.jpg": SIZE, "a.txt": "0 .5 .5 .1 .2\n0 .5 x", "b.jpg": SIZE, "b.txt": "", "classes.txt": "person"}
    status, _, errors = run("import", make(files), "--verified")
    assert (status, errors.startswith("a.txt, line 2: ")) == (1, True)
    assert exported() == {"b.jpg": []}


def test_a_new_version_replaces_labels_when_asked_but_no_verdict(run, exported, make, store):
    first, moved = make(coco((7, ANN), (7, BOB), (7, CAR))), [11, 10, 10, 20]
    second = make(coco((7, moved), (7, BOB), (7, CROWD)), "second")
    run("import", first, "--verified")
    act(store, "reject", 1, shown(store)[1].id)
    assert "1 label matched" in run("import", second, "--verified", "--collection", "set", "--replace-confirmed")[1]
    assert exported() == exported("--corrected") == {"a.jpg": [(7, moved, 0), (7, CROWD, 0)]}
    run("import", first, "--replace-confirmed")
    assert state(store) == "partial"
    assert exported("--corrected") == {"a.jpg": [(7, ANN, 0), (7, CAR, 0)]}


@pytest.mark.parametrize("trust", [["--verified"], []])
def test_an_import_elsewhere_keeps_what_was_verified_and_says_so(run, exported, make, store, trust):
    run("import", make(MIXED), "--verified")
    whole, fewer = exported("--collection", "set"), make(coco((7, [11, 10, 10, 20])), "fewer")
    conflict = "This set lacks 1 and changes 1 of the confirmed labels that its pictures have in: "
    said = run("import", fewer, "--dry-run", *trust)[1]
    assert f"{conflict}set (2). They would be kept." in said
    for _ in range(2):
        status, said, _ = run("import", fewer, *trust)
        assert (status, conflict in said, "Kept 2 confirmed" in said, "--replace-confirmed" in said) == (0, 1, 1, 1)
        assert exported("--collection", "set") == whole
    said = run("import", fewer, "--replace-confirmed", *trust)[1]
    assert f"{conflict}fewer (2), set (2). Replaced 2 confirmed labels." in said
    assert [(box.x1, box.state) for box in shown(store)] == [(11, "confirmed" if trust else "waiting")]
    run("import", make(MIXED), "--verified")
    assert [box.state for box in shown(store)].count("confirmed") == 2


@pytest.mark.parametrize("by_hand", [False, True])
@pytest.mark.parametrize("options", [[], ["--verified"], ["--verified", "--replace-confirmed"]])
def test_an_ignore_region_that_two_sets_share_is_there_once(run, exported, make, by_hand, options, store):
    run("import", make(MIXED), "--verified")
    if by_hand:
        act(store, "complete", 1)
    whole = exported("--collection", "set")
    second = make(coco((7, ANN), (7, CROWD, {"iscrowd": 1}), (7, BOB)), "second")
    for _ in range(2):
        run("import", second, *options)
        assert sorted(box.state for box in shown(store)) == ["confirmed", "confirmed", "unsure"]
        assert sorted(exported("--collection", "set")["a.jpg"]) == sorted(whole["a.jpg"])


def test_a_label_that_a_reviewer_moved_does_not_come_back_where_it_was(run, make, store):
    run("import", make(coco((7, ANN), (7, BOB))), "--verified")
    act(store, "move", 1, shown(store)[0].id, xyxy=(22, 10, 32, 30))
    run("import", make(coco((7, ANN)), "fewer"), "--verified")
    assert [(box.x1, box.state) for box in shown(store)] == [(22, "confirmed"), (50, "confirmed")]


def test_replacing_unconfirms_no_label_that_stays_the_same(run, make, store):
    run("import", make(coco((7, ANN), (7, BOB))), "--verified")
    said = run("import", make(coco((7, ANN), (7, CAR)), "second"), "--replace-confirmed")[1]
    assert ("Replaced 1 confirmed label." in said, "adds 1 label to complete pictures in: set (1)" in said) == (1, 1)
    assert [(box.x1, box.state) for box in shown(store)] == [(10, "confirmed"), (100, "waiting")]


def test_importing_again_hides_no_label_behind_a_neighbour_drawn_since(run, make, store):
    run("import", folder := make(coco((7, ANN))), "--verified")
    act(store, "add", 1, -1, xyxy=(14, 10, 24, 30))
    run("import", folder, "--verified")
    assert [(box.x1, box.state) for box in shown(store)] == [(14, "confirmed"), (10, "confirmed")]


def test_no_more_is_replaced_than_the_preview_said(run, make, store):
    run("import", make(coco((7, ANN))), "--verified")
    read = import_task.read_path(store, str(make(coco((7, CAR)), "second")))
    agreed = import_task.effect_of(finished(store, read, "import"), ["swimmer"]).confirmed
    run("import", make(coco((7, ANN), (7, BOB)), "third"), "--verified")
    result = finished(store, import_task.accept(store, read, "B", ["swimmer"], True, None, agreed), "import")
    assert (agreed, "Kept 2 confirmed labels" in " ".join(result["lines"]), len(shown(store))) == (1, True, 3)


def test_a_frame_that_a_person_completed_stays_as_they_left_it(run, exported, make, store):
    run("import", make(coco((7, ANN))), "--verified")
    act(store, "complete", 1)
    run("import", make(coco((7, [11, 10, 10, 20]), (7, BOB)), "second"), "--verified")
    assert [(box.x1, box.state) for box in shown(store)] == [(10, "confirmed"), (50, "waiting")]


def test_the_models_copy_of_a_label_is_not_asked_about(run, make, store):
    run("import", make(coco()))
    propose(store, 1, [(10, 10, 20, 31, 0.9)])
    run("import", make(coco((7, ANN))))
    assert [box.kind for box in shown(store)] == ["labels"]


def test_a_track_that_two_people_in_one_picture_share_is_no_track(run, make, store):
    run("import", make(coco((7, ANN, {"track_id": 0}), (7, BOB, {"track_id": 0}), (7, CAR, {"track_id": 5}))))
    assert [box.imported_track for box in shown(store)] == [None, None, 5]


def test_copies_of_one_picture(run, exported, make):
    folder = make(coco((7, ANN), names=("a.jpg", "copy.jpg")))
    shutil.copyfile(folder / "a.jpg", folder / "copy.jpg")
    status, said, errors = run("import", folder, "--verified")
    assert (status, "0 complete" in said, "copy.jpg: the same picture as a.jpg" in errors) == (1, True, True)
    assert exported("--corrected") == {"a.jpg": [(7, ANN, 0)], "copy.jpg": [(7, ANN, 0)]}


def test_classes_that_say_nothing_must_be_named_and_keep_their_numbers(run, make, store, tmp_path):
    folder = make({"a.jpg": SIZE, "a.txt": "2 0.5 0.5 0.1 0.2\n0 0.1 0.1 0.3 0.1 0.2 0.4\n"})
    status, _, errors = run("import", folder, "--verified")
    assert (status, "--people" in errors, shown(store)) == (2, True, [])
    assert run("import", folder, "--verified", "--people", "class 2")[0] == 0
    run("export", tmp_path / "out", "--format", "yolo")
    person, other = (list(map(float, row.split())) for row in (tmp_path / "out/labels/a.txt").read_text().splitlines())
    assert (person[0], other) == (2, [0, 0.1, 0.1, 0.3, 0.1, 0.2, 0.4])


def test_filters_choose_frames_and_never_drop_a_box(run, exported, store, tmp_path):
    both = seed(store, [(10, 10, 20, 30, 0.9), (50, 10, 55, 16, 0.3), (90, 90, 99, 99, 0.2)])
    small = seed(store, [(50, 10, 55, 16, 0.3)], name="b.png")
    partial = seed(store, [(10, 10, 20, 30, 0.9)], name="=c.png")
    for each in (both, small, partial):
        act(store, "confirm", each.frame, *each.boxes[:2])
    act(store, "unsure", both.frame, both.boxes[2])
    for each in (both, small):
        act(store, "complete", each.frame)
    assert exported("--min-size", 15) == {"a.png": [(1, ANN, 0), (1, [50, 10, 5, 6], 0), (1, [90, 90, 9, 9], 1)]}
    assert run("export", tmp_path / "a.csv", "--format", "csv", "--min-size", 15, "--collection", "Beach")[0] == 0
    rows = [(row["file_name"], row["reviewer"], row["score"]) for row in table(tmp_path / "a.csv")]
    assert rows == [("'=c.png", "ann", "0.9"), ("a.png", "ann", "0.9")]
    assert run("export", tmp_path / "a.csv", "--format", "csv")[0] == 2
    assert run("export", tmp_path / "b.csv", "--format", "csv", "--collection", "Baech")[0] == 2


def test_a_split_keeps_captures_whole(run, shared, tmp_path):
    run("import", shared / "data/visdrone/test", "--verified")
    assert run("export", tmp_path / "out", "--format", "coco", "--split")[0] == 0
    before, after = read_dataset(shared / "data/visdrone/test"), read_dataset(tmp_path / "out")
    parts = {(each.capture, each.split) for each in after.pictures}
    assert sorted(capture for capture, _ in parts) == sorted({each.capture for each in before.pictures})
    assert ({part for _, part in parts}, after.counts()) == ({"train", "val", "test"}, {"person": 509})


def test_the_frame_exported_is_the_frame_analysed(run, make, shared, tmp_path):
    video, numbers = shared / "files/numbered-variable-rate.mp4", (0, 29, 30, 31, 44, 59)
    rows = "".join(f"{number + 1},41,{number + 1},50,10,20\n" for number in numbers)
    archive = shutil.make_archive(tmp_path / "v", "zip", make({"v.mp4": video.read_bytes(), "v.gt.txt": rows}))
    assert run("import", archive, "--verified")[0] == run("export", tmp_path / "out", "--format", "mot")[0] == 0
    analysed = {frame.index: frame.rgb for frame in read_frames(video, None)}
    for number, picture in zip(numbers, read_dataset(tmp_path / "out").pictures, strict=True):
        assert np.array_equal(Image.open(picture.path), analysed[number])
        assert [(label.xyxy[0], label.track) for label in picture.labels] == [(number + 1, 41)]
    run("export", tmp_path / "once.csv", "--format", "csv", "--one-per-track")
    assert len(table(tmp_path / "once.csv")) == 1


def test_a_guessed_time_is_marked_in_every_list_of_people(run, make, shared, store, tmp_path):
    video = (shared / "files/numbered-variable-rate.mp4").read_bytes()
    run("import", make({"v.mp4": video, "v.gt.txt": "1,1,5,50,10,20\n"}), "--verified")
    run("import", make(coco((7, ANN)), "undated"), "--verified")
    drone_photo(store, "dated.jpg", 0, [box_at(9, 9)])
    for format_name in ("csv", "crops", "geojson", "report"):
        assert run("export", tmp_path / format_name, "--format", format_name)[0] == 0
    for rows in map(table, (tmp_path / "csv", tmp_path / "crops/people.csv")):
        marks = {row["file_name"]: (bool(row["taken_at"]), row["clock"]) for row in rows}
        assert marks == {"v.mp4": (True, "guessed"), "a.jpg": (False, ""), "dated.jpg": (True, "")}
    assert list(rows[0])[-8:] == [
        "found_by",
        "crop",
        "clock",
        "latitude",
        "longitude",
        "radius_m",
        "position",
        "person",
    ]
    people = [each["properties"] for each in json.loads((tmp_path / "geojson").read_text())["features"]]
    clocks = {one["file_name"]: one["clock"] for one in people}
    assert clocks == {"v.mp4": "guessed from the file's date", "a.jpg": None, "dated.jpg": "camera's clock"}
    report = (tmp_path / "report").read_text()
    assert (report.count(", guessed from"), report.count("<dt>Time</dt><dd>Not recorded")) == (1, 1)


def test_an_export_has_no_position_unless_asked_and_comes_back_as_the_same_picture(run, make, shared, store, tmp_path):
    original = (shared / "files/drone/DJI_0018.JPG").read_bytes()
    run("import", make({"a.JPG": original, "a.txt": "0 .5 .5 .1 .2", "classes.txt": "person"}), "--verified")
    for format_name in exporting.LABEL_FORMATS:
        assert run("export", tmp_path / format_name, "--format", format_name)[0] == 0
        (copy,) = (tmp_path / format_name).rglob("*.JPG")
        assert (read_tags(copy).gps, read_tags(copy).xmp, b"Gps" in copy.read_bytes()) == ({}, {}, False)
    run("export", tmp_path / "kept", "--format", "coco", "--keep-gps")
    assert (tmp_path / "kept/images/a.JPG").read_bytes() == original
    (tmp_path / "yolo/labels/a.txt").write_text("")
    assert "lacks 1 of the confirmed labels" in run("import", tmp_path / "yolo", "--verified")[1]
    with store.db.read() as db:
        (source,) = sources.list_sources(db, None)
    assert (store.media.path(source.sha256).read_bytes(), len(shown(store))) == (original, 1)


def finished(store, task_id, kind):
    tasks.perform(store, task_id)
    task = tasks.of_kind(store, kind)[0]
    assert task.error is None
    return task.result


def test_an_upload_outlives_a_database_that_is_away(store, make, monkeypatch):
    def away(*_, **__):
        raise Unreachable

    key = import_task.open_upload(store, 0)
    shutil.copytree(make(MIXED), import_task.upload_target(store, key, "beach"))
    read = import_task.read_upload(store, key)
    with monkeypatch.context() as patch, pytest.raises(Unreachable):
        patch.setattr(importing, "read", away)
        tasks.perform(store, read)
    assert finished(store, read, "import")["found"]["counts"] == {"car": 1, "swimmer": 2}


def test_an_upload_is_shown_then_stored_then_downloaded(store, make):
    key = import_task.open_upload(store, 0)
    for path in make(MIXED).iterdir():
        shutil.copyfile(path, import_task.upload_target(store, key, f"beach/{path.name}"))
    for bad_key, name, refusal in ((key, "../a", DatasetError), ("..", "a", (BadRequest, importing.NotFound))):
        with pytest.raises(refusal):
            import_task.upload_target(store, bad_key, name)
    read = import_task.read_upload(store, key)
    assert finished(store, read, "import")["found"]["counts"] == {"car": 1, "swimmer": 2}
    assert shown(store) == []
    finished(store, import_task.accept(store, read, "Beach", ["swimmer"], True), "import")
    assert (state(store), list(store.media.incoming.iterdir())) == ("complete", [])
    task_id = export_task.start(store, exporting.Export("coco", Filter()), "Beach, COCO", None)
    finished(store, task_id, "export")
    with zipfile.ZipFile(tasks.file_of(store, task_id)) as zipped:
        assert "beach-coco/images/a.jpg" in zipped.namelist()


def test_the_commands_offer_what_there_is():
    assert parser().parse_args(["export", "out", "--format", "kml", "--from-time", "9:30"]).from_time.hour == 9
    assert ((*READERS, *DIALECTS), (*WRITERS, "events", *FORMATS)) == (import_options.FORMATS, export_options.FORMATS)
    assert (export_options.POSTURES, export_options.FACINGS) == (POSTURES, FACINGS)
