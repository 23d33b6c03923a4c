import base64
import csv
from concurrent.futures import ThreadPoolExecutor
from datetime import date, time

import numpy as np
import pytest

from cli.main import main
from models.opencv import cv2
from storage.queries import summaries
from tests.support.fixtures import act, record, undo
from workflows import tasks
from workflows.video import clips, event_list, events, occupancy, spells, timelines
from workflows.video.events import EventFilter
from workflows.video.lying import Lying
from workflows.video.player import Span

UPRIGHT, FLAT, ASKEW = (100, 100, 112, 130), (100, 120, 130, 130), (100, 100, 141, 147)


@pytest.fixture(autouse=True)
def in_berlin(monkeypatch):
    monkeypatch.setattr("workflows.footage.ingest.local_zone", lambda: "Europe/Berlin")


def stands(x, frames, score=0.8):
    return lambda n: n in frames and (x, 100, x + 10, 130, score)


def faller(n):
    return *(UPRIGHT if n < 4 else FLAT), 0.8


def span(video):
    return Span(video.collection, video.source, 0.25)


def listed(store, video, **wanted):
    items = event_list.page(store, span(video), 0, EventFilter(**wanted))["items"]
    return [(item["from_s"], item["to_s"]) for item in items]


def moved(box, by):
    return box[0] + by, box[1], box[2] + by, box[3]


@pytest.mark.parametrize(
    ("sightings", "is_down"),
    [
        ([(ASKEW, "lying")] * 15, True),
        ([(ASKEW, "lying")] * 9, False),
        ([(ASKEW, each) for each in ["standing", "standing", *["unknown", "unknown", "lying"] * 5]], True),
        ([(ASKEW, each) for each in ["lying", "lying", *["unknown"] * 30]], False),
        ([(ASKEW, each) for each in ["lying", "sitting", "sitting"] * 9], False),
        ([(moved(ASKEW, 12 * n), "lying") for n in range(30)], False),
        ([(moved(ASKEW, 12 * min(n, 9)), "lying") for n in range(40)], False),
        ([(UPRIGHT, None)] * 4 + [(FLAT, None)] * 15, True),
        ([(FLAT, None)] * 30, False),
        ([(UPRIGHT, None)] * 4 + [((100, 100, 112, 108), None)] * 30, False),
    ],
    ids=["lies", "briefly", "small", "furniture", "sits", "tilted walker", "who stops", "topples", "bench", "hidden"],
)
def test_who_is_down(sightings, is_down):
    person = Lying()
    for number, (box, posture) in enumerate(sightings):
        person.see(number / 3, box, 0.6, posture)
    assert person.is_down == is_down


def test_events_are_sorted_and_filtered_and_stay_whole(store):
    paths = {1: stands(10, range(3)), 2: stands(40, range(2, 20)), 3: stands(70, range(14, 19))}
    video = record(store, paths, count=20, name="gate 2026-05-03 23.59.55.mp4")
    short, long, late = (0, 1), (1, 9.5), (7, 9)
    assert listed(store, video, order="longest") == [long, late, short]
    assert listed(store, video, order="newest", min_seconds=2) == [late, long]
    assert listed(store, video, first_day=date(2026, 5, 4)) == [long, late]
    assert listed(store, video, last_day=date(2026, 5, 3)) == [short, long]
    assert listed(store, video, from_time=time(23, 59, 57), until_time=time(0, 0, 0)) == [long]
    assert listed(store, video, first_day=date.max) == listed(store, video, last_day=date.min) == []


def test_the_peak_is_when_most_were_there_and_overlapping_files_do_not_add_up(store):
    paths = {1: stands(10, range(6)), 2: stands(40, range(4, 10)), 3: stands(70, [5]), 4: stands(99, range(10), 0.1)}
    paths[5] = lambda n: (200, 100, 210, 130, 0.3 if n == 9 else 0.1)
    video, _ = (record(store, paths, name=f"gate 2026-05-03 22.00.0{second}.mp4") for second in (0, 1))
    peak = timelines.chart(store, video.collection, video.source, None, 0.25)["peak"]
    assert peak == {"people": 3, "place_s": 2.5, "clock": "2026-05-03 22:00:02"}
    assert timelines.chart(store, video.collection, video.source, (0, 1.9), 0.05)["peak"]["people"] == 3


def test_the_heat_map_is_where_the_listed_people_walked(store):
    video = record(store, {1: lambda n: (10 + 10 * n, 150, 20 + 10 * n, 180, 0.8), 2: stands(250, [0, 1])})

    def is_warm(x, y, **wanted):
        png = base64.b64decode(event_list.page(store, span(video), 0, EventFilter(**wanted))["heat"].partition(",")[2])
        return cv2.resize(cv2.imdecode(np.frombuffer(png, np.uint8), cv2.IMREAD_UNCHANGED), (320, 240))[y, x, 3] > 100

    assert is_warm(60, 180) and is_warm(255, 130) and not is_warm(60, 100) and not is_warm(255, 130, min_seconds=2)


def test_summaries_come_a_part_at_a_time_and_a_visit_spans_them(store, monkeypatch):
    for module in (occupancy, spells):
        monkeypatch.setattr(module, "PERIOD_S", 2)
    monkeypatch.setattr(occupancy, "PATIENCE_S", 0)
    video = record(store, {1: faller}, count=19)
    assert [event_list.page(store, span(video), 0)["share"] for _ in range(6)] == [0.2, 0.4, 0.6, 0.8, 1, 1]
    (event,) = events.find(store, span(video))[1]
    assert (event.from_s, event.to_s, event.down) == (0, 9, True) and 5 < event.lying_s <= 7


def test_stored_summaries_follow_verdicts_and_new_frames_even_during_the_work(store, monkeypatch):
    video = record(store, {1: stands(10, range(10))}, analysed=range(4))
    occupancy.catch_up(store)
    with store.db.read() as db:
        assert not summaries.lacking(db, 1)
    video.analyse(range(4, 10))
    summary, rejections = spells.Summariser.summary, []

    def interrupted(*given):
        made = summary(*given)
        with ThreadPoolExecutor(1) as pool:
            rejections.append(
                pool.submit(act, store, "reject", video.frames[0], video.tracks[1][0], whole=True).result()
            )
        return made

    with monkeypatch.context() as patch:
        patch.setattr(spells.Summariser, "summary", interrupted)
        assert listed(store, video) == [(0, 4.5)]
    assert listed(store, video) == []
    undo(store, *rejections)
    act(store, "split", video.frames[5], video.tracks[1][5])
    assert listed(store, video) == [(0, 2), (2.5, 4.5)]


def test_the_command_writes_every_cameras_events_and_clips_stay_in_their_collection(
    store, tmp_path, monkeypatch, capsys
):
    monkeypatch.setenv("TINYSPOT_DATA", str(store.folder))
    gate = record(store, {1: faller, 2: stands(10, range(20), 0.1)}, count=20, collection="Gate")
    yard = record(store, {1: stands(10, range(3))}, name="yard.mp4", collection="Yard")

    def exported(*options):
        out = tmp_path / "out.csv"
        assert main(["export", str(out), "--format", "events", "--overwrite", *options]) == 0
        rows = csv.DictReader(out.read_text("utf-8-sig").splitlines())
        return [(row["file"], float(row["seconds"]), float(row["lying_seconds"]), row["flags"]) for row in rows]

    assert exported() == [fall := ("gate.mp4", 9.5, 7.5, "down"), passer := ("yard.mp4", 1, 0, "")]
    assert exported("--only-down") == exported("--min-seconds", "2") == [fall]
    assert exported("--collection", "Yard") == [passer] and len(exported("--min-score", "0.1")) == 3
    assert main(["export", str(tmp_path / "no.csv"), "--format", "events", "--posture", "lying"]) != 0
    assert "No other option fits" in capsys.readouterr().err
    clip = clips.start(store, span(gate))
    assert [[task.id for task in tasks.of_kind(store, "clip", each.collection)] for each in (gate, yard)] == [
        [clip],
        [],
    ]
