"""The live pipeline with real weights, on a scripted camera and a clock that the script moves."""

import time
from dataclasses import replace
from datetime import datetime
from types import SimpleNamespace

import numpy as np
import pytest

from base.errors import BadRequest
from detector.finder import Finder
from detector.people import People
from detector.video import read_frames
from models.weights import fetch
from storage.errors import StorageError
from storage.queries.boxes import proposals
from storage.queries.video import live, recordings, stretches
from storage.schema import corners_of
from tests.support.fixtures import act, box_rows, painted, undo
from tests.support.learning import learned_model
from workflows import library, model_choice
from workflows.footage import pixels
from workflows.live import cap, model_updates, status_files, watcher
from workflows.live.feeds.feed import FeedEnded, LiveFrame
from workflows.live.setup import Setup
from workflows.model_choice import Models
from workflows.review import views
from workflows.video import event_list, events, timelines, zones
from workflows.video.player import Span

NOON = datetime(2026, 5, 3, 12).timestamp()
STEP_S = 0.25


@pytest.fixture(scope="module")
def street(shared):
    return [frame.rgb for frame in read_frames(shared / "data" / "video" / "street.mp4", 4)]


@pytest.fixture(scope="module")
def setup(weights_folder):
    return Setup("Gate", "Live", Models(fetch(str(weights_folder / "yolo11n.pt"))))


@pytest.fixture(scope="module")
def finder(setup):
    return Finder(setup.models.detector)


@pytest.fixture
def run(store, setup, finder, monkeypatch):
    """Each step is a picture, None for silence, or a function to call. Returns every report with its time."""

    def run(steps, step_s=STEP_S, start=NOON, finder=finder, setup=setup):
        clock, rest, reports = SimpleNamespace(now=start), iter(steps), []

        def take(wait_s):
            if not wait_s:
                return None
            while callable(step := next(rest, FeedEnded)):
                if step is FeedEnded:
                    raise FeedEnded
                step()
            clock.now += step_s
            return None if step is None else LiveFrame(clock.now, step)

        monkeypatch.setattr(watcher, "time", SimpleNamespace(time=lambda: clock.now))
        monkeypatch.setattr(watcher, "Finder", lambda *_: finder)
        feed = SimpleNamespace(take=take, trouble=None)
        watcher.watch(store, setup, feed, lambda status: reports.append(status | {"time_s": clock.now - start}))
        return reports

    return run


def stored(store):
    """The latest recording, its frames, and the spans that count as analysed."""
    with store.db.read() as db:
        recording = recordings.listed(db, None)[-1]
        spans = [(row.start_s, row.reached_s) for row in stretches.of_sources(db, [recording.id])]
        return recording, recordings.frames_between(db, recording.id), spans


def cards(store):
    return views.newest_cards(store, stored(store)[0].camera_id, 0.6, 0)


@pytest.fixture
def act_out(run):
    """Each step is the boxes of painted people, or None for silence. Their true places stand for the network's."""

    def act_out(steps, step_s=STEP_S):
        truth = (np.array(boxes, np.float32).reshape(-1, 5) for boxes in steps if isinstance(boxes, list))
        found = (People(rows[:, :4], rows[:, 4], np.zeros((len(rows), 0), np.float16)) for rows in truth)
        finder = SimpleNamespace(find_in_video=lambda *_: [next(found)], engine_name="none")
        noise = np.random.default_rng(0).integers(0, 9, (len(steps), 240, 320, 1), np.uint8)
        pictures = [
            painted((320, 240), boxes) // 2 + grain if isinstance(boxes, list) else boxes
            for boxes, grain in zip(steps, noise, strict=True)
        ]
        return run(pictures, step_s, finder=finder)

    return act_out


def at(x, score=0.8):
    return x, 100, x + 30, 180, score


def visits(store):
    found = events.find(store, Span(None, stored(store)[0].id, 0.25))[1]
    return [(event.track, event.verdict, event.zone, event.from_s, event.to_s) for event in found]


def stays(store):
    return [visit[2:] for visit in visits(store)]


@pytest.mark.parametrize(
    ("length_s", "ending"), [(21.5, [[]] * 6), (4, []), (4, [None] * 24 + [[]])], ids=["leaves", "stop", "break"]
)
def test_a_stay_lasts_until_its_last_sighting(store, act_out, length_s, ending):
    act_out([[at(100)]] * int(2 * length_s + 1) + ending, step_s=0.5)
    assert stays(store) == [("Whole view", 0, length_s)]


def test_someone_who_stands_still_is_on_the_timeline_between_stored_frames(store, act_out):
    act_out([[at(100)]] * 19 + [[]] * 20, step_s=0.5)
    bins = timelines.chart(store, None, stored(store)[0].id, None, 0.25)["bins"]
    present = [place_s for place_s, people, *_ in bins if people]
    assert present[-1] == pytest.approx(9, abs=0.5) and max(np.diff(present)) <= 2
    assert max(people for _, people, *_ in bins) == 1


def test_a_stay_ends_at_the_zones_edge(store, act_out):
    with store.db.write() as db:
        camera = recordings.camera_named(db, "Gate")
    yard = [(110.5 / 320, 0), (113.5 / 320, 0), (113.5 / 320, 1), (110.5 / 320, 1)]
    zones.save(store, camera, [zones.Zone(name="Yard", watched=True, points=yard)])
    act_out([[at(x)] for x in [95] * 3 + [97] * 10 + [99] * 12])
    assert stays(store) == [("Yard", 0.75, 3)]


def test_with_no_watched_zone_the_whole_view_alerts(run, street):
    entries = [entry for entry in run(street[:3])[-1]["entries"] if entry["score"] >= 0.6]
    assert len(entries) >= 5 and {entry["zone"] for entry in entries} == {"Whole view"}


def test_trimming_takes_pictures_and_leaves_every_event_and_count(store, run, street):
    run(street[:20])
    source = stored(store)[0].id
    before, chart = visits(store), timelines.chart(store, None, source, None, 0.25)
    for size in (400_000, 1):
        cap.trim(store, size)
        assert visits(store) == before and timelines.chart(store, None, source, None, 0.25) == chart
    items = event_list.page(store, Span(None, source, 0.25), 0)["items"]
    assert len(stored(store)[1]) == 1 and {bool(item["card"]) for item in items} == {True, False}


def test_sightings_with_no_picture_follow_their_track(store, act_out):
    act_out([[at(20 + 8 * step, 0.9 if step < 4 else 0.2)] for step in range(12)] + [[at(108, 0.2)]] * 4)
    cap.trim(store, 1)
    ((track, *_),) = before = visits(store)
    assert before == [(track, "unjudged", "Whole view", 0, 3.75)]
    (card,) = views.newest_cards(store, stored(store)[0].camera_id, 0, 0)
    rejection = act(store, "reject", card["frame"], card["id"], whole=True)
    assert visits(store) == []
    undo(store, rejection)
    act(store, "confirm", card["frame"], card["id"], whole=True)
    assert visits(store) == [(track, "confirmed", "Whole view", 0, 3.75)]


def test_the_last_sighting_goes_with_the_later_part_of_a_split_track(store, act_out):
    act_out([[at(20 + 8 * step)] for step in range(9)] + [[at(84)]] * 4)
    frame = stored(store)[1][2]
    with store.db.read() as db:
        (box,) = proposals.of_run(db, frame.id, frame.run_id)
    act(store, "split", frame.id, box.id)
    first, second = visits(store)
    assert first[4] < 1 and second == (box_rows(store, box.id)[0].track, "unjudged", "Whole view", 1, 3)


def test_people_are_stored_once_each_with_the_pixels_that_were_analysed(store, run, street, finder):
    reports = run(street[:10])
    recording, frames, spans = stored(store)
    assert 6 <= len(cards(store)) <= 9 and len(frames) < 10 and spans == [(0, 2.25)]
    assert not any(report["alarm"] for report in reports) and status_files.statuses(store) == []
    assert recording.bytes == sum(path.stat().st_size for path in store.media.frames_folder(recording.sha256).iterdir())
    again = finder.find_in_video([pixels.of_frame(store, frames[-1].id)], "native")[0]
    with store.db.read() as db:
        boxes = [corners_of(box) for box in proposals.of_run(db, frames[-1].id, frames[-1].run_id)]
    assert sorted(boxes) == sorted(map(tuple, again.xyxy.tolist()))


@pytest.mark.parametrize("fault", ["stalled", "black", "frozen"])
def test_a_dead_camera_raises_an_alarm_and_leaves_a_gap(store, run, street, fault):
    black = np.random.default_rng(0).integers(0, 8, (480, 640, 3), np.uint8)
    black[10:20, 10:110] = 255  # The recorder's clock.
    ticking = [street[2].copy() for _ in range(7)]
    for tick, rgb in enumerate(ticking):
        rgb[10:20, 10 : 20 + 10 * tick] = 255
    dead = {"stalled": [None] * 7, "black": [black] * 7, "frozen": ticking}[fault]
    reports = run([*street[:3], *dead, *street[3:5]], step_s=2)
    assert fault in reports[9]["alarm"] and not any(report["alarm"] for report in reports[:3] + reports[10:])
    recording, _, spans = stored(store)
    assert spans == [(0, 4), (20, 22)] and recording.duration_s >= 22


def test_a_camera_that_never_shows_a_picture_raises_an_alarm(run):
    assert run([None] * 6, step_s=2)[-1]["alarm"] == "No picture has arrived"


def test_entering_a_watched_zone_alerts_once_and_a_zone_left_out_never(store, run, street):
    with store.db.write() as db:
        camera = recordings.camera_named(db, "Gate")
    door, right = [(0.36, 0.62), (0.5, 0.62), (0.5, 1), (0.36, 1)], [(0.7, 0), (1, 0), (1, 1), (0.7, 1)]
    drawn = [("Door", True, door), ("Shop", True, right), ("Private", False, right)]
    zones.save(store, camera, [zones.Zone(name=name, watched=on, points=points) for name, on, points in drawn])
    entries = [entry for entry in run(street[:6])[-1]["entries"] if entry["score"] >= 0.25]
    assert [entry["zone"] for entry in entries] == ["Door"] and entries[0]["at"] > NOON + STEP_S


def test_a_verdict_follows_its_track_and_a_rejected_one_is_stored_no_more(store, run, street):
    judged = {}

    def judge():
        for kind, card in zip(("confirm", "reject"), sorted(cards(store), key=lambda one: -one["score"]), strict=False):
            act(store, kind, card["frame"], card["id"], whole=True)
            judged[kind] = card["track"]

    run([*street[:2], judge, None, None, *street[2:9]])
    by_track = {card["track"]: card for card in views.newest_cards(store, stored(store)[0].camera_id, 0.7, 0)}
    assert by_track[judged["confirm"]]["state"] == "confirmed" and by_track[judged["confirm"]]["count"] > 2
    assert by_track[judged["reject"]]["state"] == "rejected" and by_track[judged["reject"]]["count"] <= 2


def test_the_cap_removes_old_frames_but_never_a_judged_one(store, run, street, monkeypatch):
    monkeypatch.setenv("TINYSPOT_LIVE_GB", "0.0003")
    reports = run([street[0], lambda: act(store, "complete", stored(store)[1][0].id), *street[1:20]])
    recording, frames, spans = stored(store)
    with store.db.read() as db:
        assert 0 < sum(frame.bytes for frame in live.unjudged_frames(db, 0)) <= 300_000
    files = list(store.media.frames_folder(recording.sha256).iterdir())
    assert len(files) == len(frames) and recording.bytes == sum(path.stat().st_size for path in files)
    assert frames[0].number == 0 and pixels.of_frame(store, frames[0].id).shape == (480, 640, 3)
    assert spans == [(0, 4.75)] and reports[-1]["trimmed"]


def test_a_full_disk_is_an_alarm_and_a_gap(store, run, street, monkeypatch):
    def full(size):
        raise StorageError("Not enough disk space.")

    reports = run([*street[:2], lambda: monkeypatch.setattr(store.media, "require_space", full), *street[2:8]])
    assert "Nobody is being stored" in reports[-1]["alarm"] and stored(store)[2][0][1] < 1


def test_a_new_size_a_new_day_or_a_deletion_starts_a_new_recording(store, run, street):
    def delete():
        library.delete(store, next(iter(library.collections(store))), None)

    small = [np.ascontiguousarray(rgb[:360]) for rgb in street]
    run([street[0], delete, *street[1:4], *small[4:8]], step_s=1, start=NOON + 12 * 3600 - 6.5)
    with store.db.read() as db:
        assert [(row.height, row.name[6:16]) for row in recordings.listed(db, None)] == [
            (480, "2026-05-03"),
            (360, "2026-05-03"),
            (360, "2026-05-04"),
        ]


def test_one_name_is_watched_once(store, run, setup):
    def second():
        with pytest.raises(BadRequest, match="being watched already"):
            watcher.watch(store, setup, None)

    run([second])
    assert [status["ended"] for status in status_files.statuses(store)] == [True]


def test_a_watcher_that_dies_leaves_an_alarm(store, monkeypatch):
    status_files.StatusWriter(store, "Gate").post(starting=None)
    assert status_files.statuses(store)[0]["alarm"] is None
    monkeypatch.setattr(status_files, "SILENT_S", -1)
    assert status_files.statuses(store)[0]["alarm"] == status_files.SILENT


def told(reports):
    """Each alert's words, and when it was first reported."""
    return {entry["text"]: report["time_s"] for report in reports[::-1] for entry in report["entries"]}


def test_a_zone_with_a_stay_alerts_on_who_lingers_and_not_on_who_passes(store, act_out):
    with store.db.write() as db:
        camera = recordings.camera_named(db, "Gate")
    zones.save(
        store, camera, [zones.Zone(name="Yard", watched=True, points=[(0, 0), (1, 0), (1, 1), (0, 1)], stay_s=5)]
    )
    reports = act_out([[at(20), at(200)]] * 6 + [[at(20)]] * 10, step_s=0.5)
    assert told(reports) == {"someone has been in Yard for 5 s": 5.5} and len(reports[-1]["entries"]) == 1
    assert [event.overstayed for event in events.find(store, Span(None, stored(store)[0].id, 0.25))[1]] == [True, False]


def test_someone_who_falls_raises_one_alert_and_is_flagged_in_events(store, run, setup, shared, weights_folder):
    setup = replace(setup, models=Models(setup.models.detector, fetch(str(weights_folder / "yolo11n-pose.pt"))))
    reports = run([frame.rgb for frame in read_frames(shared / "data/video/lobby-fall.mp4", 4)], setup=setup)
    assert 4 < told(reports)["someone is down"] < 10 and sum(entry["down"] for entry in reports[-1]["entries"]) == 1
    assert sum(event.down for event in events.find(store, Span(None, stored(store)[0].id, 0.25))[1]) == 1


@pytest.mark.parametrize("is_named", [False, True])
def test_a_camera_takes_up_what_is_learned_once_nobody_is_in_view(
    store, run, setup, finder, street, weights_folder, monkeypatch, is_named
):
    monkeypatch.setattr(model_updates, "LOOK_EVERY_S", 0)
    monkeypatch.setattr(model_updates, "Finder", lambda _: finder)

    def learn():
        learned_model(store, weights_folder, *library.collections(store))

    def pause():
        time.sleep(0.02)

    empty = np.random.default_rng(0).integers(100, 109, street[0].shape, np.uint8)
    steps = [*street[:3], learn, *street[3:9], *[None, pause] * 8, empty, empty]
    reports = run(steps, step_s=1, setup=replace(setup, is_model_named=is_named))
    models = {report["time_s"]: report["model"] for report in reports}
    assert {name for time_s, name in models.items() if time_s < 13} == {"yolo11n"}
    assert models[max(models)] == ("yolo11n" if is_named else model_choice.choices(store)[1].name)


def test_a_head_a_second_box_and_a_spell_behind_a_pillar_make_one_card_and_one_event(store, act_out):
    head, walk = [(45, 100, 62, 120, 0.3)], [[at(44 + 4 * n)] for n in range(40)]
    for n in range(5, 9):
        walk[n].append((46 + 4 * n, 140, 70 + 4 * n, 180, 0.3))
    reports = act_out([[], head, *walk[:12], *[[]] * 16, *walk[28:], []])
    assert len(reports[10]["entries"]) == 1
    assert (len(cards(store)), stays(store)) == (1, [("Whole view", 0.25, 10.25)])
