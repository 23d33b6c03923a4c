"""Analyse a photo."""

import numpy as np

from detector.detail import FLOOR
from detector.people import People
from detector.photos import RefusedFile, read_photo
from detector.photos.header import pages_left_out
from detector.posture.reader import allowing_for_pitch
from storage.queries import jobs, sources
from storage.queries.boxes import proposals
from storage.schema import corners_of
from workflows.detection.analysed_frames import as_proposals
from workflows.detection.work import Work
from workflows.footage import ingest, pictures, pixels
from workflows.footage.inputs import MAX_PHOTO_BYTES
from workflows.review import already_judged
from workflows.review.ranking import feature_entries


def analyse(work: Work) -> None:
    store, file = work.store, work.file
    if work.path.stat().st_size > MAX_PHOTO_BYTES:
        raise RefusedFile(f"not a video, and over the limit of {MAX_PHOTO_BYTES // 10**9} GB for a photo")
    with store.media.stage(work.path) as staged:
        with store.db.read() as db:
            known = sources.source_by_hash(db, staged.sha256)
        photo = None if known else read_photo(staged.path)
        unread = {"cause": pages_left_out(staged.path), "note": photo and photo.note}
        with store.db.write() as db:
            if not jobs.is_waiting(db, file.id):
                return
            frame = ingest.keep_photo(store, db, staged, photo, work.destination)

    run = work.run(floor=FLOOR)
    result = {"source_id": frame.source_id, "run_id": run.id, **unread}
    with store.db.write() as db:
        if proposals.analysis(db, frame.id, run.id):
            already_judged.show_run(db, frame.id, run.id)
            jobs.finish_file(db, file.id, "known", **result)
            return

    rgb = photo.rgb if photo else pixels.of_frame(store, frame.id)
    finder = work.networks.finder(run.detector, work.note)
    people = finder.find(rgb, work.job.detail, _stock_people(work, frame.id))
    readings = work.networks.read_likely(run.pose, rgb, people)
    found = as_proposals(people, allowing_for_pitch(readings, store.media.path(frame.sha256)))
    cached = pictures.previews(frame.id, rgb, people.xyxy.tolist())
    with store.db.write() as db:
        if not jobs.is_waiting(db, file.id):
            return
        if not (twin := proposals.analysis(db, frame.id, run.id)):
            cached |= feature_entries(proposals.add(db, frame.id, run.id, finder.engine_name, found), people.features)
            # Before the commit, so that no page meets a box whose crop is not ready.
            store.cache.put(frame.id, cached)
        already_judged.show_run(db, frame.id, run.id)
        jobs.change(db, work.job.id, engine=finder.engine_name, note=None)
        jobs.finish_file(db, file.id, "known" if twin else "done", **result)


def _stock_people(work: Work, frame_id: int) -> People | None:
    """A background job's file names the run of the stock model, if the photo has had one."""
    with work.store.db.read() as db:
        if not work.file.run_id or not proposals.analysis(db, frame_id, work.file.run_id):
            return None
        found = proposals.of_run(db, frame_id, work.file.run_id)
    xyxy = np.array([corners_of(box) for box in found], np.float32).reshape(-1, 4)
    return People(xyxy, np.array([box.score for box in found], np.float32), np.zeros((len(found), 0), np.float16))
