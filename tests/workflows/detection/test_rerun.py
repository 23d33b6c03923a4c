"""A video that is run again. The first run has every third frame, and the later one every second."""

import pytest

from benchmarks import rerun as measured
from benchmarks.tracking import truth_of
from storage.queries.boxes import proposals
from storage.queries.labels import imported
from storage.schema import CORNERS, corners_of
from tests.support.fixtures import act, box_rows, frame_state, record, undo
from tests.support.reruns import on_show, run_again, tracks_on_show
from workflows.detection.rerun import join_imported
from workflows.exchange.merging import show_labels
from workflows.video import events
from workflows.video.player import Span

THIRDS, HALVES = range(0, 25, 3), range(0, 25, 2)
BOTH = sorted({*THIRDS, *HALVES})


def walker(n):
    """Moves by more than their width between two analysed frames."""
    return 10 + 11 * n, 100, 24 + 11 * n, 140, 0.9


def post(n):
    return 150, 20, 164, 60, 0.5


def during(path, first, last):
    return lambda n: first <= n <= last and path(n)


def first_run(store, paths, analysed=THIRDS):
    return record(store, paths, count=25, analysed=analysed)


def judge(store, kind, box_id, whole=True, **fields):
    return act(store, kind, box_rows(store, box_id)[0].frame_id, box_id, whole=whole, **fields)


def track_of(store, box_id):
    return box_rows(store, box_id)[0].track


def all_as(letter, numbers=BOTH):
    return dict.fromkeys(numbers, letter)


def test_judged_tracks_go_on_over_the_new_frames_and_one_undo_takes_all_back(either_store):
    store, paths = either_store, {1: walker, 2: post}
    video = first_run(store, paths)
    person, mistake = (track_of(store, video.tracks[key][0]) for key in paths)
    confirmed = judge(store, "confirm", video.tracks[1][0])
    judge(store, "reject", video.tracks[2][0])
    act(store, "complete", video.frames[2])
    run_again(store, video, {7: post, 8: walker}, HALVES)
    assert tracks_on_show(store) == {person: all_as("c"), mistake: all_as("r")}
    assert [event.verdict for event in events.find(store, Span(None, video.source, 0.25))[1]] == ["confirmed"]
    assert {box.number for box in on_show(store) if frame_state(store, box.frame_id) == "complete"} == {6}

    undone = undo(store, confirmed)
    assert tracks_on_show(store)[person] == all_as("w")
    run_again(store, video, paths, range(25), "third")
    undo(store, undone)
    assert tracks_on_show(store) == {person: all_as("c", range(25)), mistake: all_as("r", range(25))}


@pytest.mark.parametrize("judged", [False, True])
@pytest.mark.parametrize(
    ("first", "numbers", "options"),
    [
        (HALVES, THIRDS, {}),
        (THIRDS, THIRDS, {}),
        (THIRDS, range(8, 17, 2), {"span": (4, 8)}),
        (THIRDS, range(0, 9, 2), {"span": (0, 4)}),
        (THIRDS, HALVES, {"stop_after": 2}),
    ],
    ids=["fewer frames", "the same frames", "the middle", "the start", "stopped and resumed"],
)
def test_a_person_is_one_track_whichever_frames_are_run(store, judged, first, numbers, options):
    video = first_run(store, {1: walker}, first)
    if judged:
        judge(store, "confirm", video.tracks[1][0])
    run_again(store, video, {1: walker}, numbers, **options)
    if "stop_after" in options:
        run_again(store, video, {1: walker}, numbers)
    expected = [all_as("c" if judged else "w", sorted({*first, *numbers}))]
    assert list(tracks_on_show(store).values()) == expected
    run_again(store, video, {1: walker}, first, "made-up")
    assert list(tracks_on_show(store).values()) == expected


@pytest.mark.parametrize("model", ["made-up", "later"])
def test_a_judged_part_and_then_the_whole_is_one_track_with_the_rest_unjudged(store, model):
    video = first_run(store, {1: walker}, [])
    run_again(store, video, {1: walker}, range(12, 15), "made-up", span=(6, 7))
    judge(store, "confirm", on_show(store)[0].id)
    run_again(store, video, {1: walker}, range(25), model, span=(0, 12))
    (states,) = tracks_on_show(store).values()
    assert [states[number] for number in (0, 8, 12, 14, 18, 24)] == list("wwccww")


def test_unjudged_pieces_give_way_to_a_better_track(store):
    video = first_run(store, {1: during(walker, 0, 9), 2: during(walker, 12, 24)})
    run_again(store, video, {1: walker}, HALVES)
    assert list(tracks_on_show(store).values()) == [all_as("w")]


def test_no_verdict_spreads_to_someone_else(store):
    def passer_by(n):
        return 11 * n + 40, 20, 11 * n + 54, 60, 0.9

    def follower(n):
        return 20 + 11 * n, 100, 34 + 11 * n, 140, 0.8

    video = first_run(store, {1: walker, 2: post})
    judge(store, "confirm", video.tracks[1][0])
    judge(store, "reject", video.tracks[2][0])
    # On frame 10 the passer-by covers the post. The tracker swaps the walker and the follower at 12.
    swapped = {1: lambda n: (walker if n < 12 else follower)(n), 2: lambda n: (follower if n < 12 else walker)(n)}
    run_again(store, video, swapped | {3: lambda n: n != 10 and post(n), 4: passer_by}, HALVES)
    boxes = on_show(store)
    for path, state in ((walker, "confirmed"), (follower, "waiting"), (passer_by, "waiting")):
        assert {box.state for box in boxes if (*corners_of(box), round(box.score, 1)) == path(box.number)} == {state}
    assert tracks_on_show(store)[track_of(store, video.tracks[1][0])] == all_as("c")


def test_a_verdict_on_one_frame_stays_there(store):
    video = first_run(store, {1: walker})
    judge(store, "confirm", video.tracks[1][0])
    judge(store, "reject", video.tracks[1][3], whole=False)
    run_again(store, video, {1: walker}, HALVES)
    assert list(tracks_on_show(store).values()) == [all_as("c") | {8: "w", 9: "r", 10: "w"}]


def test_splits_and_joins_hold_and_can_still_be_undone(store):
    video = first_run(store, {1: walker, 2: during(post, 0, 9), 3: during(post, 12, 24)})
    split = judge(store, "split", video.tracks[1][4], whole=False)
    joined = judge(store, "join", video.tracks[3][0], whole=False, other=video.tracks[2][0])
    run_again(store, video, {1: walker, 2: post}, HALVES)

    def spans():
        return sorted((min(states), max(states), len(states)) for states in tracks_on_show(store).values())

    assert spans() == [(0, 10, 8), (0, 24, 17), (12, 24, 9)]
    undo(store, split)
    undo(store, joined)
    assert spans() == [(0, 10, 8), (0, 24, 17), (12, 24, 9)]
    assert len(tracks_on_show(store)[track_of(store, video.tracks[1][0])]) == 17


def test_a_drawn_person_whom_the_new_run_finds_keeps_the_drawn_track(store):
    video = first_run(store, {})
    for box_id, place in ((-1, 0), (-2, 8)):
        act(store, "add", video.frames[place], box_id, xyxy=walker(3 * place)[:4])
    interpolated = judge(store, "interpolate", -2, whole=False, other=-1)
    run_again(store, video, {1: walker}, HALVES)
    assert tracks_on_show(store) == {track_of(store, -1): all_as("c")}
    undo(store, interpolated)
    assert [box.number for box in on_show(store) if 2 < box.number < 22 and box.state != "waiting"] == []
    assert [box.number for box in on_show(store)] == list(HALVES)


@pytest.mark.parametrize("labels_first", [False, True])
def test_a_person_labelled_on_some_frames_is_in_the_labels_track_on_all(store, labels_first):
    video = first_run(store, {} if labels_first else {1: walker})
    with store.db.write() as db:
        run, track = proposals.ensure_run(db, "labels", "labels", {}, "labels"), imported.new_track(db, 1)
        for number, frame in list(zip(THIRDS, video.frames, strict=True))[::2]:
            label = dict(zip((*CORNERS, "score"), walker(number), strict=True), track=track)
            proposals.add(db, frame, run, "import", [label])
            show_labels(db, frame, run, "import", True, False)
    if labels_first:
        run_again(store, video, {1: walker}, THIRDS)
    else:
        join_imported(store, video.source)
    assert tracks_on_show(store) == {track: all_as("w", THIRDS) | all_as("c", THIRDS[::2])}


def test_both_cards_of_one_person_may_be_judged_while_the_run_is_under_way(store):
    video = first_run(store, {1: walker})
    run_again(store, video, {1: walker}, HALVES, stop_after=2)
    for box in [box for box in on_show(store) if box.lead]:
        judge(store, "confirm", box.id)
    run_again(store, video, {1: walker}, HALVES)
    behind, ahead = sorted(tracks_on_show(store).values(), key=min)
    assert behind | ahead == all_as("c")
    assert max(behind) < min(ahead)


@pytest.mark.slow
def test_street_judged_at_three_a_second_keeps_its_people_at_five(store, tinyspot, shared):
    street = shared / "data/video/street.mp4"
    truth = truth_of(street)

    def run(rate):
        assert tinyspot("detect", street, "--rate", rate, "--end", 4).returncode == 0
        return measured.shown(store)

    def confirmed_events():
        found = events.find(store, Span(None, 1, 0.25))[1]
        return sorted(event.track for event in found if event.verdict == "confirmed")

    run(3)
    measured.judge(store, truth)
    before, listed = measured.shown(store), confirmed_events()
    after = run(5)
    assert confirmed_events() == listed
    assert len(listed) >= 7

    def people(boxes, least_iou):
        return {(box.track, box.state, each) for box in boxes for each in measured.people_under(box, truth, least_iou)}

    assert people([box for box in after if box.score > 0.7], 0.7) <= people(before, 0.3)
    assert sum(box.state == "confirmed" for box in after) > 2 * sum(box.state == "confirmed" for box in before)
