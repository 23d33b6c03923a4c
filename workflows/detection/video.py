"""Analyse a video. Frames and the tracker's state are committed together, so a stopped job resumes where it was."""

import time
from collections.abc import Generator, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from typing import TypeVar

from detector.detail import VIDEO_FLOOR
from detector.photos import RefusedFile
from detector.video import BrokeOff, VideoFrame, lost_note, read_frames
from storage.queries import jobs
from storage.queries.video import recordings, stretches
from storage.schema.rows import RecordingRow
from workflows.detection.analysed_frames import AnalysedFrame
from workflows.detection.rerun import Rerun
from workflows.detection.work import ModelRun, Work
from workflows.footage import ingest, pixels, saved_frames
from workflows.footage.inputs import stem_of

COMMIT_EVERY_S = 1.0
COMMIT_BYTES = 50 * 10**6

_Item = TypeVar("_Item")


def analyse(work: Work) -> None:
    store, job, file = work.store, work.job, work.file
    if not (source_id := file.source_id or _keep(work)):
        return
    if store.media.is_upload(work.path):
        ingest.adopt_video(store, source_id, work.path)
    run = work.run(floor=VIDEO_FLOOR, rate=job.rate)
    # Two names for one video must not go through the same stretch side by side.
    with store.db.lock(f"video {source_id}"):
        with store.db.write() as db:
            recording = recordings.get(db, source_id)
            if job.start_s >= recording.duration_s:
                raise RefusedFile(f"it is {recording.duration_s:.1f} s long, and ends before the time range starts")
            stretch = stretches.ensure(db, source_id, run.id, job.start_s, job.end_s)
        rerun = Rerun(store, stretch)
        rerun.revisit()
        if not stretch.finished and not _go_through(work, run, recording, rerun):
            return
    with store.db.write() as db:
        broke_off_s = stretches.ensure(db, source_id, run.id, job.start_s, job.end_s).broke_off_s
        cause = None if broke_off_s is None else f"{BrokeOff(broke_off_s)}; what came before is kept"
        note = lost_note(recordings.get(db, source_id).lost or [])
        jobs.finish_file(db, file.id, "known" if stretch.finished else "done", run_id=run.id, cause=cause, note=note)


def _keep(work: Work) -> int | None:
    work.note("Reading the video")
    with work.store.db.read() as db:
        telemetry = jobs.sidecar(db, work.job.id, stem_of(work.file.name))
    video = ingest.examine_video(work.path, work.file.name, telemetry)
    saved_frames.repair(work.store, video.file)
    with work.store.db.write() as db:
        if not jobs.is_waiting(db, work.file.id):
            return None
        source_id = ingest.keep_video(work.store, db, video, work.destination)
        jobs.change_file(db, work.file.id, source_id=source_id)
    return source_id


def _go_through(work: Work, run: ModelRun, recording: RecordingRow, rerun: Rerun) -> bool:
    """False if the job was cancelled on the way."""
    # Imported here: it takes a second, which a job of photos should not pay.
    from detector.tracking import Tracker

    job, stretch = work.job, rerun.stretch
    tracker = Tracker.resume(stretch.tracker) if stretch.tracker else Tracker()
    finder = work.networks.finder(run.detector, work.note)
    ledger = _Ledger(work, rerun, finder.engine_name, min(recording.duration_s, job.end_s or recording.duration_s))
    path = pixels.video_path(work.store, recording)
    sampled = read_frames(path, job.rate, job.start_s, job.end_s, stretch.last_number, ledger.lost)
    frames = ledger.until_broken(sampled)
    # Commits fall between batches, so a resumed job searches the same frames together.
    searches = (
        (batch, finder.find_in_video([frame.rgb for frame in batch], job.detail))
        for batch in finder.batches(frames, job.detail)
    )
    with closing(frames), closing(_one_ahead(searches)) as searched:
        for batch, found in searched:
            for frame, people in zip(batch, found, strict=True):
                numbers = tracker.update(frame.time_s, frame.rgb, people).tolist()
                people = tracker.steadied(people, numbers)
                readings = work.networks.read_likely(run.pose, frame.rgb, people)
                ledger.unsaved.append(AnalysedFrame(frame.index, frame.time_s, frame.rgb, people, readings, numbers))
            if ledger.is_due() and not ledger.commit(tracker.state()):
                return False
    return ledger.commit(None)


def _one_ahead(items: Iterator[_Item]) -> Generator[_Item, None, None]:
    """The next is made on another thread while the caller works on this one."""
    with ThreadPoolExecutor(1, "finder") as pool:
        coming = pool.submit(next, items, None)
        while (item := coming.result()) is not None:
            coming = pool.submit(next, items, None)
            yield item


class _Ledger:
    """The frames analysed since the last commit."""

    def __init__(self, work: Work, rerun: Rerun, engine: str, end_s: float) -> None:
        self._work, self._rerun, self._stretch, self._engine, self._end_s = work, rerun, rerun.stretch, engine, end_s
        self._began = self._committed = time.monotonic()
        self._broke_off_s: float | None = None
        self.unsaved: list[AnalysedFrame] = []
        self.lost: list[tuple[float, float]] = []  # The reader's thread adds to it.

    def until_broken(self, frames: Iterator[VideoFrame]) -> Generator[VideoFrame, None, None]:
        try:
            yield from frames
        except BrokeOff as broke:
            self._broke_off_s = broke.time_s

    def is_due(self) -> bool:
        held = sum(seen.rgb.nbytes for seen in self.unsaved)
        return held > COMMIT_BYTES or time.monotonic() - self._committed > COMMIT_EVERY_S

    def commit(self, tracker: bytes | None) -> bool:
        """Without a tracker to resume, the stretch is finished. False if the job was cancelled."""
        work, stretch = self._work, self._stretch
        with work.store.db.write() as db:
            if not jobs.is_waiting(db, work.file.id):
                return False
            self._rerun.store_frames(db, self._engine, self.unsaved, last=tracker is None)
            recordings.add_lost(db, stretch.source_id, self.lost[:])
            jobs.change(db, work.job.id, engine=self._engine, note=None)
            if tracker is None:
                ending = {"reached_s": self._broke_off_s or self._end_s, "broke_off_s": self._broke_off_s}
                stretches.change(db, stretch.id, finished=True, tracker=None, **ending)
            else:
                last = self.unsaved[-1]
                stretches.change(db, stretch.id, reached_s=last.time_s, last_number=last.number, tracker=tracker)
                # Attempts count crashes in one place, so a long video may outlive any number of restarts.
                jobs.change_file(db, work.file.id, attempts=1, **self._progress(last.time_s))
        self.unsaved, self._committed = [], time.monotonic()
        return True

    def _progress(self, time_s: float) -> dict[str, float | None]:
        start_s, gone_s = self._stretch.start_s, time_s - self._stretch.reached_s
        pace = (time.monotonic() - self._began) / gone_s if gone_s > 0 else None
        share = (time_s - start_s) / max(self._end_s - start_s, 1e-3)
        return {"share": min(max(share, 0), 1), "seconds_left": pace and pace * (self._end_s - time_s)}
