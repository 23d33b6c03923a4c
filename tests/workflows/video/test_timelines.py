import csv
import io
from datetime import datetime

import av
import pytest

from base.errors import BadRequest
from storage.queries.filters import Filter
from storage.queries.video import recordings
from tests.support.fixtures import act, box_rows, record
from workflows import tasks
from workflows.footage.ingest import Destination, camera_name
from workflows.review import next_crops
from workflows.video import clips, event_list, events, player, recording_details, timelines, zones
from workflows.video.player import Span

RIGHT_HALF = [(0.5, 0), (1, 0), (1, 1), (0.5, 1)]


@pytest.fixture(autouse=True)
def in_berlin(monkeypatch):
    monkeypatch.setattr("workflows.footage.ingest.local_zone", lambda: "Europe/Berlin")


def walker(number):
    """Their feet are in the right half from frame 5."""
    return 10 + 30 * number, 100, 20 + 30 * number, 130, 0.8


def span(video, **fields):
    return Span(video.collection, video.source, 0.25, **fields)


def draw(store, video, **zone):
    with store.db.read() as db:
        camera = recordings.get(db, video.source).camera_id
    for earlier in zones.listed(store, camera):
        zones.remove(store, camera, earlier)
    zones.save(store, camera, [zones.Zone(points=RIGHT_HALF, **zone)] if zone else [])


@pytest.mark.parametrize(
    ("one", "other", "same"),
    [
        ("ch01_20260503_120000.mp4", "ch01_20260503_130000.mp4", True),
        ("ch01_20260503_120000.mp4", "ch02_20260503_120000.mp4", False),
        ("gate/2026-05-03/2026-05-03 23.00.00.mkv", "gate/2026-05-03/2026-05-03 23.30.00.mkv", True),
        ("DJI_0001.MP4", "DJI_0002.MP4", True),
        ("cam1.mp4", "cam2.mp4", False),
        ("front/0001.ts", "back/0001.ts", False),
    ],
)
def test_files_are_one_cameras_by_name(one, other, same):
    names = {camera_name(Destination(1, "Site", name), None, (640, 480)) for name in (one, other)}
    assert (len(names) == 1) == same


def test_a_recorders_files_form_one_timeline_with_its_gaps(store):
    names = [
        "ch01_20260503_220005.mp4",
        "ch01_20260503_220000.mp4",
        "ch01_20260503_220100.mp4",
        "ch02_20260503_220000.mp4",
    ]
    second, first, third, _ = (record(store, {1: walker}, name=name) for name in names)
    one, _ = timelines.listed(store, first.collection)
    assert [each.id for each in one.recordings] == [first.source, second.source, third.source]
    chart = timelines.chart(store, first.collection, third.source, None, 0.25)
    assert (chart["length_s"], chart["gaps"], chart["ticks"][1]) == (65, [(10, 60)], (10, "22:00:10"))
    assert {people for _, people, *_ in chart["bins"]} == {1}
    assert player.frame_beside(store, span(first, from_s=4.5), 1) == second.frames[0]
    assert player.frame_beside(store, span(first, from_s=60), -1) == second.frames[-1]
    assert player.frame_beside(store, span(first, from_s=50), 0) == third.frames[0]


def test_copies_with_no_start_follow_each_other_by_name(store):
    later, earlier = (record(store, {}, name=name) for name in ("clip002.mp4", "clip001.mp4"))
    (timeline,) = timelines.listed(store, later.collection)
    assert [(each.id, timeline.offset_s(each)) for each in timeline.recordings] == [
        (earlier.source, 0),
        (later.source, 5),
    ]


def test_a_corrected_start_moves_every_frame_even_over_a_change_of_the_clocks(store):
    video, after = (record(store, {1: walker}, name=name) for name in ("clip001.mp4", "clip002.mp4"))
    recording_details.correct(
        store, video.collection, video.source, "2026-03-08 01:59:58", "America/New_York", "Gate", True
    )
    boxes = box_rows(store, video.tracks[1][0], video.tracks[1][4], after.tracks[1][0])
    assert [box.taken_at for box in boxes] == [datetime(2026, 3, 8, *clock) for clock in ((1, 59, 58), (3,), (3, 0, 3))]
    with pytest.raises(BadRequest, match="year, month, day"):
        recording_details.correct(store, video.collection, video.source, "8/3/26", "UTC", "Gate", True)


def test_events_say_who_entered_which_zone_when_and_for_how_long(store):
    paths = {1: walker, 2: lambda _: (250, 20, 256, 40, 0.4), 3: lambda _: (200, 20, 206, 40, 0.1)}
    video = record(store, paths, name="gate 2026-05-03 22.00.00.mp4")
    act(store, "confirm", video.frames[0], video.tracks[1][0], whole=True)
    act(store, "reject", video.frames[0], video.tracks[2][0], whole=True)
    draw(store, video, name="=cmd|yard", watched=True)
    event_list.write_csv([events.search(store, span(video))], text := io.StringIO())
    (row,) = csv.DictReader(io.StringIO(text.getvalue().lstrip("\ufeff")))
    assert [row[name] for name in ("verdict", "zone", "entered", "seconds")] == [
        "confirmed", "'=cmd|yard", "2026-05-03 22:00:02+02:00", "2.0"
    ]  # fmt: skip


def csv_rows(store, video, min_score=0.25):
    event_list.write_csv([events.search(store, Span(video.collection, video.source, min_score))], text := io.StringIO())
    return csv.DictReader(io.StringIO(text.getvalue().lstrip("\ufeff")))


def test_events_say_what_was_not_watched_and_no_gap_is_a_row(store):
    video = record(store, {1: walker}, name="ch01_20260503_220000.mp4")
    record(store, {1: walker}, name="ch01_20260503_220100.mp4", analysed=range(4))
    listed = event_list.page(store, span(video), 0)
    assert (listed["total"], listed["unwatched_s"]) == (2, 58)
    assert [(gap["from_s"], gap["to_s"], gap["guessed"]) for gap in listed["gaps"]] == [(5, 60, False), (62, 65, False)]
    gaps = "{0}00:05+02:00 to {0}01:00+02:00; {0}01:02+02:00 to {0}01:05+02:00".format("2026-05-03 22:")
    rows = [(row["clock"], row["unwatched_seconds"], row["unwatched"]) for row in csv_rows(store, video)]
    assert rows == [("", "0.0", ""), ("", "58.0", gaps)]
    nobody = csv_rows(store, video, 0.9)
    assert nobody.fieldnames[-1] == f"unwatched: {gaps}" and not list(nobody)


def test_a_guessed_start_marks_its_events_until_it_is_corrected(store):
    video = record(store, {1: walker})

    def marks():
        return event_list.page(store, span(video), 0)["items"][0]["guessed"], next(csv_rows(store, video))["clock"]

    assert marks() == (True, "guessed")
    recording_details.correct(store, video.collection, video.source, "2026-03-08 01:00:00", "UTC", "Gate", True)
    assert marks() == (False, "")


def test_leaving_and_coming_back_is_two_events_but_a_step_over_the_line_is_not(store):
    places = [200, 200, 100, 200, *[100] * 6, 200, 200]
    video = record(store, {1: lambda n: (places[n], 100, places[n] + 10, 130, 0.8)}, count=12)
    draw(store, video, name="Yard", watched=True)
    assert [(event.from_s, event.to_s) for event in events.find(store, span(video))[1]] == [(0, 1.5), (5, 5.5)]


def test_a_zone_that_is_left_out_drops_only_those_who_stay_in_it(store):
    video = record(store, {1: walker, 2: lambda _: (250, 20, 256, 40, 0.9)}, analysed=range(5))
    draw(store, video, name="Street", watched=False)
    video.analyse(range(5, 10))
    (card,) = next_crops.next_page(store, Filter(), "confidence").box_ids
    assert card in video.tracks[1][:5]
    assert [(event.zone, event.to_s) for event in events.find(store, span(video))[1]] == [("Whole view", 2)]
    due = player.to_complete(store, span(video))
    assert (len(due["frames"]), len(due["unjudged"]), len(due["left_out"])) == (10, 1, 15)
    draw(store, video)
    assert len(next_crops.next_page(store, Filter(), "confidence").box_ids) == 2


def test_boxes_glide_between_analysed_frames_and_stop_where_analysis_did(store):
    video = record(store, {1: walker}, analysed=(0, 2))
    lefts = [[box["xyxy"][0] for box in picture["boxes"]] for picture in player.stream(store, span(video), 1)]
    assert lefts == [[10], [40], [70], [70], [70], [], [], [], [], []]


def test_a_clip_spans_files_and_skips_the_gap(store):
    video, _ = (record(store, {1: walker}, name=f"ch01_20260503_220{minute}00.mp4") for minute in (0, 1))
    tasks.perform(store, task := clips.start(store, span(video, from_s=3, to_s=61)))
    with av.open(tasks.file_of(store, task)) as clip:
        assert clip.streams.video[0].codec.name == "h264"
        assert [round(frame.time, 1) for frame in clip.decode(video=0)] == [0, 0.5, 1, 1.5, 2.5, 3, 3.5]
    with pytest.raises(BadRequest, match="Nothing was recorded"):
        clips.start(store, span(video, from_s=20, to_s=30))


def test_fast_play_skips_only_frames_that_were_not_analysed(store):
    video = record(store, {1: walker}, analysed=(0, 1, 2, 3))
    assert [shown["place_s"] for shown in player.stream(store, span(video), 8)] == [0, 0.5, 1, 1.5, 2.5, 3.5, 4.5]
