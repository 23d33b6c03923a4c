import json

import pytest

from base.errors import BadRequest
from storage.queries import sources
from storage.queries.filters import Filter
from tests.support.audited import DUPLICATE, LABELS, LOOSE, MISSING, PEOPLE, SPURIOUS, audited, import_labels, run_audit
from tests.support.fixtures import act, count_verdicts, propose, seed, undo
from workflows import library
from workflows.audit import progress, queue, running
from workflows.exchange import exporting


def cards(store, survey):
    return {card["kind"]: card for card in queue.next_page(store, survey.collection, None)}


def corrected(store, survey, folder):
    exporting.write(store, exporting.Export("coco", Filter(survey.collection), corrected=True), folder, lambda *_: None)
    return sorted(each["bbox"] for each in json.loads((folder / "annotations.json").read_text())["annotations"])


def outcomes(store, survey):
    return {
        each.name: (sum(each.fixed.values()), each.open) for each in progress.summary(store, survey.collection).kinds
    }


def fix_all(store, survey):
    found = cards(store, survey)
    act(store, "confirm", survey.frame, found["missing"]["id"])
    act(store, "reject", survey.frame, found["spurious"]["id"], found["duplicate"]["id"])
    act(store, "move", survey.frame, found["loose"]["id"], xyxy=found["loose"]["other"])


def test_a_collection_without_imported_labels_cannot_be_audited(store):
    collection = seed(store, []).collection
    assert (progress.stage(store, collection), progress.summary(store, collection)) == ("no labels", None)
    with pytest.raises(BadRequest, match="imported labels"):
        running.start_model(store, collection, None, "auto")


def test_cards_hold_label_and_suggestion_and_the_audit_judges_nothing(store, tmp_path):
    survey = audited(store, tmp_path / "set")
    assert {kind: (card["xyxy"], card["other"]) for kind, card in cards(store, survey).items()} == {
        "missing": (MISSING, None),
        "spurious": (SPURIOUS, None),
        "loose": (LOOSE, PEOPLE[0]),
        "duplicate": (DUPLICATE, PEOPLE[2]),
    }
    assert list(PEOPLE[2]) in cards(store, survey)["missing"]["around"]
    assert [card["kind"] for card in queue.next_page(store, survey.collection, "loose")] == ["loose"]
    assert count_verdicts(store) == 0


@pytest.mark.parametrize("verified", [False, True])
def test_the_fixes_reach_the_corrected_export_and_outlast_another_audit(store, tmp_path, verified):
    survey = audited(store, tmp_path / "set", verified=verified)
    fix_all(store, survey)
    run_audit(store, survey.collection, "second")
    assert cards(store, survey) == {}
    assert set(outcomes(store, survey).values()) == {(1, 0)}
    (capture,) = progress.summary(store, survey.collection).captures
    assert (capture.name, sum(capture.fixed.values())) == ("Flight 1", 4)
    assert corrected(store, survey, tmp_path / "out") == sorted([x, y, 30, 60] for x, y, *_ in PEOPLE)


@pytest.mark.parametrize(("answer", "added"), [("reject", []), ("confirm", [[80, 20, 30, 60]])])
def test_an_answer_about_a_missing_label_is_not_taken_for_one_about_the_label_beside_it(store, tmp_path, answer, added):
    survey = audited(store, tmp_path / "set")
    missing = cards(store, survey)["missing"]["id"]
    (neighbour,) = propose(store, survey.frame, [(88, 20, 118, 80, 0.9)], model="second")
    act(store, "confirm", survey.frame, neighbour)
    before = corrected(store, survey, tmp_path / "before")
    undo(store, undo(store, act(store, answer, survey.frame, missing)))
    assert corrected(store, survey, tmp_path / "after") == sorted(before + added)
    assert outcomes(store, survey)["missing"] == (len(added), 0)


def test_a_second_box_on_a_labelled_person_is_not_a_missing_label(store, tmp_path):
    survey = audited(store, tmp_path / "set", labels=PEOPLE)
    run_audit(store, survey.collection, "second", [*PEOPLE, (82, 20, 112, 80)])
    assert cards(store, survey) == {}


def test_what_was_kept_is_no_error_and_another_model_does_not_ask_again(store, tmp_path):
    survey = audited(store, tmp_path / "set")
    for kind, card in cards(store, survey).items():
        act(store, "reject" if kind == "missing" else "confirm", survey.frame, card["id"])
    run_audit(store, survey.collection, "second")
    assert set(outcomes(store, survey).values()) == {(0, 0)}


def test_an_undo_opens_a_suspect_again(store, tmp_path):
    survey = audited(store, tmp_path / "set", verified=True)
    action = act(store, "reject", survey.frame, cards(store, survey)["spurious"]["id"])
    assert outcomes(store, survey)["spurious"] == (1, 0)
    undo(store, action)
    assert outcomes(store, survey)["spurious"] == (0, 1)


def test_a_new_version_of_the_labels_outdates_the_audit_and_is_what_the_next_one_checks(store, tmp_path):
    survey = audited(store, tmp_path / "set")
    import_labels(store, tmp_path / "set", PEOPLE[1:])
    assert progress.stage(store, survey.collection) == "outdated"
    with pytest.raises(BadRequest, match="run it again"):
        cards(store, survey)
    run_audit(store, survey.collection, "second")
    assert {kind: card["xyxy"] for kind, card in cards(store, survey).items()} == {"missing": PEOPLE[0]}


def test_a_deleted_photo_takes_its_suspects_with_it(store, tmp_path):
    survey = audited(store, tmp_path / "set")
    with store.db.read() as db:
        source = sources.frame(db, survey.frame).source_id
    library.delete(store, survey.collection, source)
    assert cards(store, survey) == {}


def test_what_the_model_cannot_see_is_said(store, tmp_path):
    tiny = [(x, 400, x + 3, 406) for x in range(10, 130, 10)]
    survey = audited(store, tmp_path / "set", labels=[*LABELS, *tiny])
    assert progress.summary(store, survey.collection).notes == [
        "The model cannot see 12 of the 33 labels. They were not checked, and are not called spurious.",
        "It misses most labels of these sizes: under 8 px (12 of 12).",
    ]


def test_the_file_has_a_folder_only_in_names_that_would_collide(store, tmp_path):
    survey = audited(store, tmp_path / "set")
    names = dict.fromkeys(["x/a.png", "y/a.png", "y/b.png"], survey.frame)
    entries = [each for each in queue.as_json(store, survey.collection, names) if each["kind"] == "loose"]
    assert [each["file_name"] for each in entries] == ["x/a.png", "y/a.png", "b.png"]
    assert entries[0]["bbox"] == [30, 33, 30, 60]
