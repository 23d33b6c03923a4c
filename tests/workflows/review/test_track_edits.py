import pytest

from storage.queries.filters import Filter
from storage.schema import corners_of
from tests.support.fixtures import act, box_rows, frame_state, record, states, undo
from workflows import tasks
from workflows.review import actions, next_crops, views
from workflows.video import clips, player


def walker(number):
    return 10 + 20 * number, 100, 20 + 20 * number, 130, 0.9 if number == 4 else 0.1


def post(_):
    return 280, 20, 286, 40, 0.4


def cards(store):
    return next_crops.next_page(store, Filter(min_score=0.25), "confidence").box_ids


def track_ids(store, ids):
    return [box.track for box in box_rows(store, *ids)]


def test_a_track_is_one_card_that_loops_and_one_verdict(store):
    video = record(store, {1: walker, 2: post})
    lead, _ = cards(store)
    (card,) = views.cards(store, [lead])
    assert (lead, card["count"], [crop["frame"] for crop in card["loop"]]) == (video.tracks[1][4], 10, video.frames)
    assert all(crop["crop"] for crop in card["loop"])
    assert views.frame(store, video.frames[0])["boxes"][0]["rank"] == pytest.approx(0.9)

    verdict = act(store, "confirm", card["frame"], lead, whole=True)
    assert (set(states(store, *video.tracks[1])), len(cards(store))) == ({"confirmed"}, 1)
    assert views.gallery_people(store, Filter(verdict="confirmed"), 0)["total"] == 1
    undo(store, verdict)
    assert (cards(store)[0], frame_state(store, video.frames[0])) == (lead, "untouched")


def test_single_frames_can_differ_from_their_track(store):
    video = record(store, {1: walker}, count=5)
    act(store, "reject", video.frames[0], video.tracks[1][0])
    act(store, "confirm", video.frames[4], video.tracks[1][4], whole=True)
    act(store, "unsure", video.frames[1], video.tracks[1][1])
    assert states(store, *video.tracks[1]) == ["rejected", "unsure", "confirmed", "confirmed", "confirmed"]


def test_a_verdict_covers_a_track_that_is_still_growing_and_undoes_with_it(store):
    video = record(store, {1: walker}, analysed=range(5))
    verdict = act(store, "confirm", video.frames[4], video.tracks[1][4], whole=True)
    video.analyse(range(5, 8))
    assert (states(store, *video.tracks[1]), cards(store)) == (["confirmed"] * 8, [])
    undo(store, verdict)
    video.analyse(range(8, 10))
    assert states(store, *video.tracks[1]) == ["waiting"] * 10


def test_splitting_keeps_verdicts_and_undoes(store):
    video = record(store, {1: post}, count=6)
    boxes = video.tracks[1]
    act(store, "confirm", video.frames[0], boxes[0], whole=True)
    split = act(store, "split", video.frames[4], boxes[4])
    first, *_, last = track_ids(store, boxes)
    assert (track_ids(store, boxes), set(states(store, *boxes))) == ([first] * 4 + [last] * 2, {"confirmed"})
    assert first != last
    act(store, "reject", video.frames[5], boxes[5], whole=True)
    assert states(store, *boxes) == ["confirmed"] * 4 + ["rejected"] * 2
    undo(store, split)
    assert track_ids(store, boxes) == [first] * 6


def test_joining_makes_one_person_and_spreads_the_verdict(store):
    video = record(store, {1: lambda n: n < 5 and walker(n), 2: lambda n: n > 6 and (*walker(n)[:4], 0.5)})
    act(store, "confirm", video.frames[0], video.tracks[1][0], whole=True)
    act(store, "join", video.frames[7], video.tracks[2][0], other=video.tracks[1][0])
    assert len(set(track_ids(store, video.tracks[1] + video.tracks[2]))) == 1
    assert (cards(store), views.gallery_people(store, Filter(verdict="confirmed"), 0)["total"]) == ([], 1)


def test_a_person_drawn_twice_is_interpolated_and_marked_so(store):
    video = record(store, {})
    act(store, "add", video.frames[2], -1, xyxy=(0, 0, 10, 20))
    act(store, "add", video.frames[6], -2, xyxy=(40, 8, 54, 28))
    filled = act(store, "interpolate", video.frames[6], -2, other=-1)
    boxes = [box for frame in video.frames for box in views.frame(store, frame)["boxes"]]
    assert [box["interpolated"] for box in boxes] == [False, True, True, True, False]
    assert {(box["state"], box["track"]) for box in boxes} == {("confirmed", boxes[0]["track"])}
    assert corners_of(box_rows(store, boxes[1]["id"])[0]) == (10, 2, 21, 22)
    undo(store, filled)
    assert [box["id"] for frame in video.frames for box in views.frame(store, frame)["boxes"]] == [-1, -2]


def test_a_join_never_leaves_a_person_in_a_frame_twice(store):
    video = record(store, {1: lambda n: n < 6 and walker(n), 2: lambda n: n > 4 and walker(n), 3: post})
    step = actions.Step(kind="join", frame=video.frames[0], box=video.tracks[3][0], other=video.tracks[1][0])
    (cause,) = actions.submit(store, [actions.Action(id="two-people", reviewer="ann", steps=[step])]).values()
    assert "two places at once" in cause
    act(store, "join", video.frames[9], video.tracks[2][-1], other=video.tracks[1][0])
    assert states(store, *video.tracks[2]) == ["rejected"] + ["waiting"] * 4


def test_a_box_whose_drawing_was_undone_cannot_be_linked(store):
    video = record(store, {1: walker})
    undo(store, act(store, "add", video.frames[0], -1, xyxy=(200, 20, 210, 50)))
    act(store, "add", video.frames[5], -2, xyxy=(250, 20, 260, 50))
    step = actions.Step(kind="interpolate", frame=video.frames[5], box=-2, other=-1)
    assert "Mark a box" in actions.submit(store, [actions.Action(id="a" * 8, reviewer="ann", steps=[step])])["a" * 8]


@pytest.mark.parametrize(("name", "guessed"), [("gate.mp4", True), ("gate_20260503_220000.mp4", False)])
def test_a_guessed_time_says_so_on_cards_in_the_player_and_on_a_clip(store, name, guessed):
    video = record(store, {1: walker}, name=name, count=2)
    span = player.Span(video.collection, video.source, 0.05)
    shown = [
        *views.cards(store, video.tracks[1]),
        views.frame(store, video.frames[0]),
        *views.gallery_photos(store, Filter(), 0)["items"],
        *player.stream(store, span, 1),
    ]
    assert {each["guessed"] for each in shown} == {guessed}
    tasks.perform(store, clip := clips.start(store, span))
    titles = (
        tasks.of_kind(store, "clip")[0].title,
        tasks.file_of(store, clip).name,
        player.listed(store, None)[0]["title"],
    )
    assert {"guessed" in title for title in titles} == {guessed}
