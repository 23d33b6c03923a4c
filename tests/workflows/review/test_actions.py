import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from storage.queries.filters import Filter
from storage.schema import corners_of
from tests.support.fixtures import act, box_rows, count_verdicts, frame_state, propose, seed, states, undo
from workflows import library
from workflows.review import actions, next_crops, views

A, B = (10, 10, 16, 24, 0.9), (100, 10, 106, 24, 0.4)


@pytest.fixture
def photo(store):
    return seed(store, [A, B])


def send(store, action_id="an-action", reviewer="ann", **step):
    return actions.submit(store, [actions.Action(id=action_id, reviewer=reviewer, steps=[actions.Step(**step)])])


def test_sending_twice_stores_once(store, photo):
    for _ in range(2):
        assert send(store, kind="confirm", frame=photo.frame, box=photo.boxes[0]) == {}
    assert count_verdicts(store) == 1


def test_a_verdict_can_be_changed_and_both_stay_on_record(store, photo):
    act(store, "confirm", photo.frame, photo.boxes[0])
    undo(store, undo(store, act(store, "reject", photo.frame, photo.boxes[0])))
    assert states(store, *photo.boxes) == ["rejected", "waiting"]
    history = views.history(store, photo.boxes[0])
    assert [entry["what"] for entry in history] == ["confirm", "reject", "undo reject", "redo reject"]
    assert {entry["who"] for entry in history} == {"ann"}


def test_a_bulk_action_undoes_as_one(store, photo):
    bulk = act(store, "confirm", photo.frame, *photo.boxes)
    assert frame_state(store, photo.frame) == "partial"
    undo(store, bulk)
    assert (states(store, *photo.boxes), frame_state(store, photo.frame)) == (["waiting"] * 2, "untouched")


def test_reviewers_who_disagree_are_disputed_until_they_agree(store, photo):
    def disputed():
        return [card["id"] for card in views.gallery_people(store, Filter(verdict="disputed"), 0)["items"]]

    act(store, "confirm", photo.frame, *photo.boxes, reviewer="ann")
    act(store, "reject", photo.frame, photo.boxes[0], reviewer="bo")
    assert disputed() == photo.boxes[:1]
    act(store, "reject", photo.frame, photo.boxes[0], reviewer="ann")
    assert disputed() == []


def test_a_loose_box_is_a_person_who_waits_to_be_fixed(store, photo):
    act(store, "loose", photo.frame, photo.boxes[0])
    assert views.frame_list(store, Filter(), "fix") == [photo.frame]
    act(store, "move", photo.frame, photo.boxes[0], xyxy=(-5, 8, 18, 26))
    (box,) = box_rows(store, photo.boxes[0])
    assert (box.state, corners_of(box), box.size) == ("confirmed", (0, 8, 18, 26), 18)
    assert views.frame_list(store, Filter(), "fix") == []


def test_undoing_a_drawn_box_takes_it_away(store, photo):
    drawn = act(store, "add", photo.frame, -7, xyxy=(1, 2, 3, 4))
    assert len(views.frame(store, photo.frame)["boxes"]) == 3
    undo(store, drawn)
    assert [box["id"] for box in views.frame(store, photo.frame)["boxes"]] == photo.boxes


def test_only_the_mark_completes_a_frame_and_the_nearest_to_done_comes_first(store, photo):
    other = seed(store, [A, B])
    act(store, "confirm", other.frame, *other.boxes)
    assert views.frame_list(store, Filter(), "finish") == [other.frame, photo.frame]
    done = act(store, "complete", other.frame)
    assert (views.tally(store, None)["complete"], views.frame_list(store, Filter(), "finish")) == (1, [photo.frame])
    undo(store, done)
    assert frame_state(store, other.frame) == "partial"


@pytest.mark.parametrize(
    ("step", "cause"),
    [
        ({"kind": "confirm", "box": 999}, "not in that frame"),
        ({"kind": "add", "box": 5, "xyxy": (0, 0, 1, 1)}, "negative id"),
        ({"kind": "move", "box": 1, "xyxy": (700, 0, 710, 9)}, "must cover"),
        ({"kind": "posture", "box": 1, "value": "flying"}, "not a posture"),
        ({"kind": "split", "box": 1}, "in no track"),
        ({"kind": "confirm", "box": 1, "reviewer": " "}, "A name needs"),
    ],
)
def test_a_senseless_step_is_refused_with_its_cause(store, photo, step, cause):
    assert cause in send(store, frame=photo.frame, **step)["an-action"]
    assert count_verdicts(store) == 0


def test_a_photo_deleted_meanwhile_does_not_cost_the_rest_of_the_page(store, photo):
    gone = seed(store, [A])
    library.delete(store, gone.collection, gone.source)
    steps = [actions.Step(kind="confirm", frame=each.frame, box=each.boxes[0]) for each in (gone, photo)]
    assert actions.submit(store, [actions.Action(id="a-whole-page", reviewer="ann", steps=steps)]) == {}
    assert states(store, photo.boxes[0]) == ["confirmed"]


def test_another_model_keeps_every_verdict_and_asks_only_about_what_is_new(store):
    photo = seed(store, [A, B, (200, 10, 206, 24, 0.3)])
    act(store, "confirm", photo.frame, photo.boxes[0])
    act(store, "reject", photo.frame, photo.boxes[1])
    neighbour, new = (13, 10, 19, 24, 0.5), (300, 10, 306, 24, 0.6)
    later = propose(store, photo.frame, [(10, 11, 16, 25, 0.8), B, neighbour, new], model="other")
    assert states(store, *photo.boxes[:2]) == ["confirmed", "rejected"]
    assert next_crops.next_page(store, Filter(photo.collection), "confidence").box_ids == [later[3], later[2]]


@settings(max_examples=15, derandomize=True, deadline=None, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.lists(
        st.tuples(st.sampled_from(["confirm", "reject", "unsure", "loose", "move"]), st.sampled_from("ab")), max_size=6
    )
)
def test_undoing_everything_restores_the_proposal(store, photo, done):
    before = box_rows(store, *photo.boxes)
    ids = [act(store, kind, photo.frame, *photo.boxes, reviewer=who, xyxy=(1, 1, 9, 9)) for kind, who in done]
    for action_id in ids:
        undo(store, action_id)
    assert box_rows(store, *photo.boxes) == before
