import pytest

from base.errors import UserError
from storage.queries.video import recordings
from tests.support.fixtures import box_rows, record
from workflows.video import recording_details as details
from workflows.video import timelines, zones


def stored(store, video):
    with store.db.read() as db:
        return recordings.get(db, video.source)


def change_zone(store, video, zone):
    """Returns what the dialog says beforehand."""
    before = stored(store, video)
    shown = details.as_typed(details.start_in(before, zone))
    details.correct(store, video.collection, video.source, shown, zone, before.camera, True)
    return details.effect(before, shown, zone)


def test_a_time_zone_alone_leaves_a_moment_where_it_is_and_a_guess_a_guess(store):
    video = record(store, {1: lambda _: (0, 0, 5, 9, 0.5)}, count=2, modified=1_780_000_001)
    before = stored(store, video)
    assert "does not move" in change_zone(store, video, "Asia/Tokyo")
    after = stored(store, video)
    assert (after.started_at, after.stated_by) == (before.started_at, "guess")
    assert str(box_rows(store, video.tracks[1][0])[0].taken_at) == "2026-05-29 05:26:40"


def test_a_time_zone_alone_leaves_a_wall_clock_as_it_reads(store):
    video = record(store, {}, count=2, name="gate_20260503_220000.mp4")
    assert "is 22:00:00 in whichever" in change_zone(store, video, "Asia/Tokyo")
    record(store, {}, count=2, name="gate_20260503_230000.mp4")
    assert details.start_of(stored(store, video)).isoformat() == "2026-05-03T22:00:00+09:00"
    assert "moves 1:30:00 earlier" in details.effect(stored(store, video), "2026-05-03 20:30:00", "Asia/Tokyo")


def test_a_camera_shows_only_as_much_of_its_name_as_tells_it_from_the_others(store):
    def cameras():
        return [(each.camera, len(each.recordings)) for each in timelines.listed(store, video.collection)]

    def give(camera):
        details.correct(store, video.collection, video.source, "2026-05-03 21:00:00", "UTC", camera, False)

    video = record(store, {}, count=2, name="gate_20260503_220000.mp4")
    record(store, {}, count=2, name="gate_20260503_220000.mp4", collection="Elsewhere")
    record(store, {}, count=2, name="yard_20260503_220000.mp4")
    assert [each.camera for each in timelines.listed(store, None)] == ["gate (Beach)", "gate (Elsewhere)", "yard"]
    give("gate")
    record(store, {}, count=2, name="gate_20260503_230000.mp4")
    assert cameras() == [("gate", 2), ("yard", 1)]
    give("yard")
    assert cameras() == [("gate", 1), ("yard", 2)]
    give("Door, north")
    assert ("Door, north", 1) in cameras()


def test_a_change_to_one_zone_is_made_once_and_leaves_the_others(store):
    camera = stored(store, record(store, {}, count=2)).camera_id
    first, second = (zones.Zone(watched=True, points=[(0, 0), (x, 0), (x, 1)]) for x in (0.1, 0.7))
    renamed = first.model_copy(update={"name": "Yard"})
    for _ in range(2):
        zones.save(store, camera, [first])
        zones.save(store, camera, [second])
        zones.change(store, camera, renamed)
    assert [zone.name for zone in zones.listed(store, camera)] == ["Yard", "Zone 2"]
    for _ in range(2):
        zones.remove(store, camera, first)
    with pytest.raises(UserError, match="has been deleted"):
        zones.change(store, camera, renamed)
    assert [zone.name for zone in zones.listed(store, camera)] == ["Zone 2"]
