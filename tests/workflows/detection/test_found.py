import pytest

from storage.queries import job_results
from storage.queries import jobs as stored_jobs
from tests.support.fixtures import act, record, seed
from workflows import library
from workflows.detection import outcomes


def finished_job(store, footage, **settings):
    with store.db.write() as db:
        model = {"model_name": "made-up", "model_path": "", "detail": "auto"}
        job_id = stored_jobs.create(db, collection_id=footage[0].collection, **model, **settings)
        stored_jobs.add_recordings(db, job_id, [("file", each.source) for each in footage])
        for file in stored_jobs.waiting(db):
            stored_jobs.finish_file(db, file.id, "done")
    return job_id


@pytest.mark.parametrize("many_frames", [job_results.MANY_FRAMES, 1])
def test_a_job_counts_people_and_tracks_and_shows_its_busiest_frames(either_store, many_frames, monkeypatch):
    monkeypatch.setattr(job_results, "MANY_FRAMES", many_frames)
    store = either_store
    boxes = [(x, 10, x + 8, 30, score) for x, score in ((10, 0.9), (30, 0.8), (50, 0.5), (70, 0.1), (90, 0.1))]
    empty, few, busy = seed(store, []), seed(store, boxes[:1]), seed(store, boxes)
    paths = {1: lambda _: (10, 100, 25, 140, 0.8), 2: lambda number: (200, 100, 215, 140, 0.8) if number > 5 else None}
    video = record(store, paths)
    act(store, "reject", busy.frame, busy.boxes[0])
    act(store, "confirm", busy.frame, busy.boxes[4])
    job_id = finished_job(store, [empty, few, busy, video, few])

    found = outcomes.found_by(store, job_id, 0.25)
    assert (found.people, found.photos, found.videos) == (1 + 3 + 2, 3, 1)
    assert found.fainter == 1
    assert [picture.frame_id for picture in found.pictures] == [busy.frame, video.frames[6], few.frame]
    assert sorted(box[0] for box in found.pictures[0].boxes) == [30, 50, 90]
    assert outcomes.found_by(store, finished_job(store, [video], end_s=2), 0.25).people == 1

    library.delete(store, busy.collection, busy.source)
    found = outcomes.found_by(store, job_id, 0.25)
    assert (found.people, found.photos) == (3, 2)
    assert found.pictures[-1].frame_id == (empty if many_frames > 1 else few).frame
