"""Analyse a video. Frames and the tracker's state are committed together, so a stopped job resumes where it was."""

import time
from collections.abc import Generator, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import partial
from typing import NamedTuple, TypeVar

from detector.detail import VIDEO_FLOOR
from detector.finder import refresh_s
from detector.people import People
from detector.photos import RefusedFile
from detector.posture.walking import allowing_for_walk
from detector.video import BrokeOff, VideoFrame, lost_note, read_frames
from storage.queries import jobs
from storage.queries.video import recordings, stretches
from storage.schema.rows import RecordingRow
from workflows.detection.analysed_frames import AnalysedFrame, PostureReading
from workflows.detection.card_previews import CardPreviews, Previews
from workflows.detection.rerun import Rerun
from workflows.detection.track_postures import TrackPostures
from workflows.detection.work import ModelRun, Work
from workflows.footage import ingest, pixels, saved_frames
from workflows.footage.inputs import stem_of

COMMIT_EVERY_S = 1.0
EVERY_FRAME_RATE = 30.0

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
        rerun.join_pieces()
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
    """False if the job was cancelled on the way. Decoding, searching, tracking and storing have a thread each."""
    job, stretch = work.job, rerun.stretch
    follower = _Follower(work, run, stretch.tracker)
    finder = work.networks.finder(run.detector, work.note)
    ledger = _Ledger(work, rerun, finder.engine_name, min(recording.duration_s, job.end_s or recording.duration_s))
    # A resumed job searches again from the last full search, and so finds what an unbroken one would.
    rate = job.rate or EVERY_FRAME_RATE
    from_s = max(job.start_s, stretch.reached_s // refresh_s(rate) * refresh_s(rate))
    path = pixels.video_path(work.store, recording)
    frames = ledger.until_broken(read_frames(path, job.rate, from_s, job.end_s, lost=ledger.lost))
    decoded = _one_ahead(finder.video_batches(frames, job.detail, rate), "decoder")
    searches = (
        zip(batch, finder.find_in_video([frame.rgb for frame in batch], job.detail, scene), strict=True)
        for batch, scene in decoded
    )
    searched = _one_ahead(searches, "finder")
    with closing(frames), closing(decoded), closing(searched), ThreadPoolExecutor(1, "storing") as pool:
        stored, due_at = pool.submit(lambda: True), time.monotonic() + COMMIT_EVERY_S
        for batch in searched:
            for frame, people in batch:
                if frame.index > stretch.last_number:
                    follower.see(frame, people)
            if follower.unsaved and time.monotonic() > due_at:
                if not stored.result():
                    return False
                stored, due_at = pool.submit(ledger.commit, follower.take()), time.monotonic() + COMMIT_EVERY_S
        return stored.result() and ledger.commit(follower.take(finished=True))


def _one_ahead(items: Iterator[_Item], name: str) -> Generator[_Item, None, None]:
    """The next is made on another thread while the caller works on this one."""
    with ThreadPoolExecutor(1, name) as pool:
        coming = pool.submit(next, items, None)
        while (item := coming.result()) is not None:
            coming = pool.submit(next, items, None)
            yield item


class _Followed(NamedTuple):
    """Without a `state` to resume from, these are the last frames."""

    frames: list[AnalysedFrame]
    previews: Previews
    state: bytes | None


class _Follower:
    """Gives each frame's people their tracks, postures and crops."""

    def __init__(self, work: Work, run: ModelRun, state: bytes | None) -> None:
        # Imported here: it takes a second, which a job of photos should not pay.
        from detector.tracking import Tracker

        self._read = run.pose and partial(work.networks.read_postures, run.pose)
        self._tracker = Tracker.resume(state) if state else Tracker()
        self._postures, self._previews = TrackPostures(state), CardPreviews()
        self.unsaved: list[AnalysedFrame] = []

    def see(self, frame: VideoFrame, people: People) -> None:
        numbers = self._tracker.update(frame.time_s, frame.rgb, people).tolist()
        people = self._tracker.steadied(people, numbers)
        readings: list[PostureReading] = [(None, None)] * len(people)
        if self._read:
            readings = self._postures.update(frame.time_s, people, numbers, partial(self._read, frame.rgb))
            readings = allowing_for_walk(readings, people.xyxy, self._tracker.velocities(numbers))
        self._previews.see(frame, people, numbers)
        self.unsaved.append(AnalysedFrame(frame.index, frame.time_s, None, people, readings, numbers))

    def take(self, finished: bool = False) -> _Followed:
        frames, self.unsaved = self.unsaved, []
        state = None if finished else self._postures.added_to(self._tracker.state())
        return _Followed(frames, self._previews.take(finished), state)


class _Ledger:
    """Stores frames, and how far the job has come."""

    def __init__(self, work: Work, rerun: Rerun, engine: str, end_s: float) -> None:
        self._work, self._rerun, self._stretch, self._engine, self._end_s = work, rerun, rerun.stretch, engine, end_s
        self._began = time.monotonic()
        self._broke_off_s: float | None = None
        self.lost: list[tuple[float, float]] = []  # The reader's thread adds to it.

    def until_broken(self, frames: Iterator[VideoFrame]) -> Generator[VideoFrame, None, None]:
        try:
            yield from frames
        except BrokeOff as broke:
            self._broke_off_s = broke.time_s

    def commit(self, followed: _Followed) -> bool:
        """False if the job was cancelled."""
        work, stretch, (frames, previews, tracker) = self._work, self._stretch, followed
        with work.store.db.write() as db:
            if not jobs.is_waiting(db, work.file.id):
                return False
            self._rerun.store_frames(db, self._engine, frames, last=tracker is None)
            previews.store(work.store, db, stretch)
            recordings.add_lost(db, stretch.source_id, self.lost[:])
            jobs.change(db, work.job.id, engine=self._engine, note=None)
            if tracker is None:
                ending = {"reached_s": self._broke_off_s or self._end_s, "broke_off_s": self._broke_off_s}
                stretches.change(db, stretch.id, finished=True, tracker=None, **ending)
            else:
                last = frames[-1]
                stretches.change(db, stretch.id, reached_s=last.time_s, last_number=last.number, tracker=tracker)
                # Attempts count crashes in one place, so a long video may outlive any number of restarts.
                jobs.change_file(db, work.file.id, attempts=1, **self._progress(last.time_s))
        if tracker is not None:
            self._rerun.join_pieces()
        return True

    def _progress(self, time_s: float) -> dict[str, float | None]:
        start_s, gone_s = self._stretch.start_s, time_s - self._stretch.reached_s
        pace = (time.monotonic() - self._began) / gone_s if gone_s > 0 else None
        share = (time_s - start_s) / max(self._end_s - start_s, 1e-3)
        return {"share": min(max(share, 0), 1), "seconds_left": pace and pace * (self._end_s - time_s)}
