"""Take a file through its analysis, and settle it whatever happens."""

import threading
from contextlib import nullcontext

from base.logs import log
from detector.photos import RefusedFile
from detector.video import is_video
from models.weights import ModelError
from storage.errors import StorageError, Unreachable
from storage.queries import jobs
from storage.store import Store
from workflows.detection import photo, video
from workflows.detection.networks import Networks
from workflows.detection.work import Work
from workflows.tasks import crashes, disk_space


class Analyser:
    """Safe to call from two threads: one decodes or stores while the other has the network."""

    def __init__(self, store: Store, networks: Networks) -> None:
        self._store = store
        self._networks = networks
        self._retrying = threading.Lock()

    def process(self, file_id: int) -> None:
        disk_space.wait(self._store, self._tell)
        with self._store.db.read() as db:
            retry = jobs.attempts(db, file_id)
        # After a crash, files go one at a time, so only the one that causes it collects attempts.
        with self._retrying if retry else nullcontext():
            with self._store.db.write() as db:
                if not (file := jobs.begin_file(db, file_id)):
                    return
            log.info("Job %d: analysing %r, attempt %d", file.job_id, file.name, file.attempts)
            try:
                disk_space.retry_when_full(self._store, lambda: self._process(file_id), self._tell)
            except Unreachable:
                raise
            except (RefusedFile, StorageError) as error:
                self.refuse(file_id, str(error))
            except OSError as error:
                self.refuse(file_id, f"it could not be copied: {error.strerror}")
            except ModelError as error:
                log.info("Job %d failed: %s", file.job_id, error)
                with self._store.db.write() as db:
                    jobs.change(db, file.job_id, error=str(error), note=None)
                    jobs.finish_file(db, file.id, "failed")
            self._store.media.release(jobs.path_of(file, self._store.folder))

    def refuse(self, file_id: int, cause: str) -> None:
        with self._store.db.write() as db:
            file = jobs.finish_file(db, file_id, "refused", cause=cause)
        if file:
            log.info("Job %d: refused %r: %s", file.job_id, file.name, cause)
            self._store.media.release(jobs.path_of(file, self._store.folder))

    def _tell(self, note: str) -> None:
        with self._store.db.write() as db:
            jobs.note_unfinished(db, note)

    def _process(self, file_id: int) -> None:
        with self._store.db.read() as db:
            if not (file := jobs.waiting_file(db, file_id)):
                return
            work = Work(self._store, self._networks, jobs.get(db, file.job_id), file)
        if cause := crashes.cause(work.file.attempts):
            raise RefusedFile(f"set aside, because {cause}")
        # An upload is stored even when the model is broken: it would otherwise have to be sent again.
        if work.job.error and not self._store.media.is_upload(work.path):
            raise ModelError(work.job.error)
        # Only a video is in the store before its file is finished.
        (video if work.file.source_id or is_video(work.path) else photo).analyse(work)
