"""What a video's analysis leaves out: most crops, and most readings of posture."""

import numpy as np
import pytest
from sqlalchemy import select

from detector.people import People
from detector.tracking import Tracker
from detector.video import FrameReader, VideoFrame
from storage import schema
from storage.queries import jobs as stored_jobs
from storage.queries.video import stretches
from storage.store import Store
from tests.support.fixtures import painted, record
from workflows import model_choice
from workflows.detection import jobs, video
from workflows.detection.analyser import Analyser
from workflows.detection.card_previews import CardPreviews
from workflows.detection.networks import Networks
from workflows.detection.track_postures import READINGS_A_SECOND, TrackPostures
from workflows.footage import pictures
from workflows.footage.inputs import gather
from workflows.review import views
from workflows.review.ranking import features_of

FRAMES = 40
# A walker who is clearest halfway, and someone who stands still.
SEEN = [
    {1: (20 + 5 * n, 40, 36 + 5 * n, 80, 0.9 - abs(n - 20) / 100), 2: (250, 150, 266, 190, 0.5)} for n in range(FRAMES)
]


def people_of(rows):
    rows = np.array(list(rows), np.float32).reshape(-1, 5)
    return People(rows[:, :4], rows[:, 4], np.ones((len(rows), 3), np.float16))


@pytest.fixture
def uncached(store):
    recorded = record(store, {key: lambda n, key=key: SEEN[n][key] for key in (1, 2)}, count=FRAMES)
    store.cache.forget(recorded.frames)
    return recorded


def crops_on_cards(store, recorded):
    cards = views.cards(store, [recorded.tracks[1][20], recorded.tracks[2][0]])
    return [crop for card in cards for crop in (card, *card["loop"])]


def test_the_cache_gets_every_crop_that_cards_play_and_the_features_of_all_but_repeats(store, uncached):
    previews, written = CardPreviews(), 0
    for number, boxes in enumerate(SEEN):
        previews.see(
            VideoFrame(number, number / 2, painted((320, 240), boxes.values())), people_of(boxes.values()), [1, 2]
        )
        if number % 12 == 11 or number == FRAMES - 1:
            taken = previews.take(finished=number == FRAMES - 1)
            written += sum(map(len, taken.crops.values()))
            with store.db.write() as db:
                taken.store(store, db, stretches.of_source(db, uncached.source)[0])
    assert all(crop["crop"] for crop in crops_on_cards(store, uncached)) and written < FRAMES
    assert all(features_of(store, [*uncached.tracks[1], uncached.tracks[2][0]]))
    assert not any(features_of(store, uncached.tracks[2][1:]))


def test_without_the_cache_a_page_decodes_each_frame_once_in_a_few_sweeps(store, uncached, monkeypatch):
    times_s, at = [], FrameReader.at
    monkeypatch.setattr(FrameReader, "at", lambda reader, time_s: times_s.append(time_s) or at(reader, time_s))
    lacking = crops_on_cards(store, uncached)
    assert not any(crop["crop"] for crop in lacking)
    served = [pictures.data_url(pictures.crop(store, crop["frame"], crop["window"])) for crop in lacking]
    assert served == [crop["crop"] for crop in crops_on_cards(store, uncached)]
    assert times_s == sorted(set(times_s)) and len(times_s) == 15


def test_a_crowd_is_read_in_turn_whoever_sits_at_once_and_a_resumed_job_alike():
    counts = []

    def read(xyxy):
        counts.append(len(xyxy))
        return [("standing" if bottom - top > 80 else "sitting", "side") for _, top, _, bottom in xyxy]

    def step(postures, n):
        crowd = [(100 * row + n, 0, 100 * row + 40 + n, 50 if row == 7 and n >= 3 else 100, 0.9) for row in range(9)]
        return postures.update(n / READINGS_A_SECOND, people_of([*crowd, (0, 200, 8, 220, 0.9)]), range(10), read)

    postures = TrackPostures(Tracker().state())
    readings = [step(postures, n) for n in range(5)]
    assert counts == [9, 1, 1, 2, 1]
    assert [own[7][0] for own in readings] == ["standing"] * 3 + ["sitting"] * 2
    assert all(own[0] == ("standing", "side") and own[9] == (None, None) for own in readings)
    state = postures.added_to(Tracker().state())
    resumed = TrackPostures(state)
    assert step(resumed, 5) == step(postures, 5) and counts[-2:] == [1, 1]
    assert Tracker.resume(state).state() == Tracker().state()


def test_a_job_that_stops_between_full_searches_resumes_with_the_same_boxes(
    weights_folder, shared, tmp_path, monkeypatch
):
    monkeypatch.setenv("TINYSPOT_WEIGHTS", str(weights_folder))
    monkeypatch.setattr("detector.finder.BATCH_FRAMES", 4)
    monkeypatch.setattr("workflows.detection.video.COMMIT_EVERY_S", 0)
    networks, request = (
        Networks(),
        jobs.Request("Street", model_choice.prepare("yolo11n"), "auto", jobs.Sampling(end_s=3.0)),
    )

    def analysed(store):
        jobs.start(store, request, gather([shared / "data/video/street.mp4"], store.folder))
        with store.db.read() as db:
            *_, file = stored_jobs.waiting(db)
        Analyser(store, networks).process(file.id)
        with store.db.read() as db:
            return db.execute(select(schema.proposals).order_by(schema.proposals.c.id)).all()

    whole, stopped, commit = analysed(Store(tmp_path / "whole")), Store(tmp_path / "stopped"), video._Ledger.commit
    with monkeypatch.context() as patch:
        patch.setattr(video._Ledger, "commit", lambda *given: commit(*given) and False)
        assert 0 < len(analysed(stopped)) < len(whole)
    assert analysed(stopped) == whole
