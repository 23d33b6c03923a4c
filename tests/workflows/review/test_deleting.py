"""A box that was drawn by mistake."""

import json

import pytest

from storage.queries.filters import Filter
from tests.support.fixtures import act, record, seed, undo
from workflows.exchange import exporting
from workflows.labelled import verified
from workflows.learn import examples
from workflows.review import actions, views

DRAWN = -5


def refusal(store, frame, box):
    step = actions.Step(kind="delete", frame=frame, box=box)
    return actions.submit(store, [actions.Action(id="an-action", reviewer="ann", steps=[step])])["an-action"]


@pytest.mark.parametrize("filmed", [False, True])
def test_a_deleted_box_is_nowhere_until_that_is_undone(store, tmp_path, filmed):
    footage = record(store, {}, count=2) if filmed else seed(store, [])
    frame, wanted = footage.frames[0] if filmed else footage.frame, Filter(footage.collection)

    def counts(name):
        exporting.write(store, exporting.Export("coco", wanted), tmp_path / name, lambda *_: None)
        (labels,) = (tmp_path / name).rglob("annotations.json")
        return {
            len(views.frame(store, frame)["boxes"]),
            views.gallery_people(store, wanted, 0)["total"],
            len(json.loads(labels.read_text())["annotations"]),
            verified.of_collections(store, [footage.collection]).people,
            examples.snapshot(store, footage.collection, tmp_path / f"{name}.json").people,
        }

    act(store, "add", frame, DRAWN, xyxy=(10, 10, 20, 30))
    act(store, "move", frame, DRAWN, xyxy=(12, 10, 22, 30))
    act(store, "confirm", frame, DRAWN, reviewer="bo", whole=True)
    act(store, "complete", frame)
    before = views.frame(store, frame)
    deletion = act(store, "delete", frame, DRAWN)
    assert counts("deleted") == {0}
    assert refusal(store, frame, DRAWN) == "That box has been deleted already."
    undone = undo(store, deletion)
    assert (counts("undone"), views.frame(store, frame)) == ({1}, before)
    undo(store, undone)
    assert counts("redone") == {0}


def test_a_box_that_was_found_cannot_be_deleted(store):
    photo = seed(store, [(10, 10, 16, 24, 0.9)])
    act(store, "confirm", photo.frame, *photo.boxes)
    assert refusal(store, photo.frame, *photo.boxes).startswith("Only a drawn box")
