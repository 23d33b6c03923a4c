"""Stored pieces become people, and a reviewer can take each join back."""

import pytest

from tests.support.fixtures import act, box_rows, record, undo
from tests.support.reruns import finish, on_show, run_again, tracks_on_show
from workflows import library
from workflows.review import track_links
from workflows.video import events
from workflows.video.player import Span


def walker(n):
    return 30 + 8 * n, 100, 50 + 8 * n, 150, 0.9


def head(n):
    return 33 + 8 * n, 100, 47 + 8 * n, 115, 0.3


def during(path, first, last):
    return lambda n: first <= n <= last and path(n)


# A head comes in. The walker then has a second box for a while, and passes behind something.
PIECES = {1: during(head, 0, 0), 2: during(walker, 1, 8), 3: during(head, 4, 6), 4: during(walker, 17, 24)}
SEEN = [*range(9), *range(17, 25)]


def step(store, kind, box_id, **fields):
    return act(store, kind, box_rows(store, box_id)[0].frame_id, box_id, **fields)


def cards(store):
    return sorted(box.state for box in on_show(store) if box.lead)


def visits(store, video):
    return [event.verdict for event in events.find(store, Span(None, video.source, 0.25))[1]]


def questions(store):
    with store.db.read() as db:
        return [[(link.earlier_id, link.later_id) for link in each] for each in track_links.unanswered(db, None, 0.25)]


def test_one_visit_is_one_card_and_one_event_and_a_part_is_never_a_label(either_store):
    store = either_store
    video = finish(store, record(store, PIECES, count=25))
    assert (len(on_show(store)), cards(store), visits(store, video)) == (20, ["waiting"], ["unjudged"])
    for kind, state in (("confirm", "confirmed"), ("reject", "rejected"), ("confirm", "confirmed")):
        last = step(store, kind, video.tracks[2][0], whole=True)
        assert cards(store) == [state]
        assert [box.number for box in on_show(store) if box.state == state and box.id not in video.tracks[3]] == SEEN
        assert "confirmed" not in {box.state for box in box_rows(store, *video.tracks[3])}
    undo(store, last)
    assert {box.state for box in on_show(store)} == {"rejected"}


@pytest.mark.parametrize("verdicts", [["reject"], ["reject", "confirm"]])
def test_confirming_a_part_of_a_rejected_track_confirms_that_part_and_nothing_else(store, verdicts):
    video = finish(store, record(store, PIECES, count=25))
    for kind in verdicts:
        step(store, kind, video.tracks[2][0], whole=True)
    before = {box.id: box.state for box in on_show(store)}
    step(store, "confirm", video.tracks[3][1], whole=True)
    assert {box.id: box.state for box in on_show(store)} == before | dict.fromkeys(video.tracks[3], "confirmed")
    assert visits(store, video) == ["confirmed"] * len(verdicts)


def test_each_join_can_be_taken_back_and_stays_so_after_another_run(store):
    video = finish(store, record(store, PIECES, count=25))
    link = video.tracks[2][-1], video.tracks[4][0]
    assert questions(store) == [[], [link]]
    apart = step(store, "apart", link[1], other=link[0])
    assert (len(cards(store)), questions(store)) == (2, [[], []])
    undone = undo(store, apart)
    assert (len(cards(store)), questions(store)) == (1, [[], [link]])
    undo(store, undone)
    someone_behind = step(store, "confirm", video.tracks[3][1], whole=True)
    assert cards(store) == ["confirmed", "waiting", "waiting"]
    assert {box.id for box in on_show(store) if box.state == "confirmed"} == set(video.tracks[3])
    undo(store, someone_behind)
    run_again(store, video, PIECES, range(25))
    assert (cards(store), questions(store)[0]) == (["waiting"] * 2, [])


@pytest.mark.parametrize(("kind", "expected"), [("confirm", ["confirmed"]), ("reject", ["rejected", "waiting"])])
def test_a_verdict_during_the_job_covers_later_pieces_only_of_a_person(store, kind, expected):
    video = record(store, {2: PIECES[2], 4: PIECES[4]}, count=25)
    verdict = step(store, kind, video.tracks[2][0], whole=True)
    finish(store, video)
    assert cards(store) == expected
    undo(store, verdict)
    assert {box.state for box in on_show(store)} == {"waiting"}


def test_two_judged_pieces_are_asked_about(either_store):
    store = either_store
    video = record(store, {2: PIECES[2], 4: PIECES[4]}, count=25)
    for boxes in video.tracks.values():
        step(store, "confirm", boxes[0], whole=True)
    finish(store, video)
    ((earlier, later),), _ = questions(store)
    same = step(store, "same", later, other=earlier)
    assert (visits(store, video), questions(store)) == (["confirmed"], [[], []])
    undo(store, same)
    assert (len(visits(store, video)), questions(store)[0]) == (2, [(earlier, later)])


@pytest.mark.parametrize("judged", [False, True])
def test_another_run_with_other_pieces_gives_nobody_a_second_card_or_event(store, judged):
    video = finish(store, record(store, PIECES, count=25, analysed=range(0, 25, 2)))
    if judged:
        step(store, "confirm", video.tracks[2][0], whole=True)
    before, verdicts = (cards(store), visits(store, video)), {box.id: box.state for box in on_show(store) if box.lead}
    other = {1: during(walker, 0, 4), 2: during(walker, 5, 9), 3: during(head, 2, 8), 4: during(head, 12, 13)}
    other |= {5: during(walker, 16, 23), 6: during(head, 24, 24), 7: during(head, 19, 21)}
    for model, numbers in (("tuned", range(25)), ("tuned again", range(0, 25, 3)), ("tuned", range(25))):
        run_again(store, video, other, numbers, model)
        assert (cards(store), visits(store, video)) == before
        assert [box.state for box in box_rows(store, *verdicts)] == list(verdicts.values())


@pytest.mark.parametrize("deleted", [0, 1])
def test_someone_who_walks_on_into_the_next_file_is_one_person_and_outlives_either_file(either_store, deleted):
    store = either_store
    videos = [
        record(
            store, {1: lambda n, at=at: walker(n + 10 * at)}, name=f"gate_00{at}.mp4", modified=1_780_000_000 + 5 * at
        )
        for at in (0, 1)
    ]
    for video in videos[::-1]:
        finish(store, video)
    assert (cards(store), visits(store, videos[0])) == (["waiting"], ["unjudged"])
    library.delete(store, videos[0].collection, videos[deleted].source)
    step(store, "confirm", videos[1 - deleted].tracks[1][0], whole=True)
    run_again(store, videos[1 - deleted], {1: lambda n: walker(n + 10 - 10 * deleted)}, range(10))
    assert (cards(store), len(tracks_on_show(store))) == (["confirmed"], 1)
