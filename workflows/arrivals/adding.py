"""Put the files that have arrived into one collection, each version of each once."""

import hashlib
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from storage.queries import job_results
from storage.queries import jobs as stored_jobs
from storage.store import Store
from workflows import backlog, library
from workflows.arrivals.folders import Arrival, version_of
from workflows.detection import jobs
from workflows.footage import shared_folder
from workflows.footage.ingest import telemetry_beside
from workflows.footage.inputs import VIDEO_SUFFIXES
from workflows.names import checked_name

_CHUNK_BYTES = 2**20


class Adder:
    """Videos are copied unless `link` is set, because cards are taken out and recorders write over their files."""

    def __init__(self, store: Store, collection: str, link: bool = False) -> None:
        self._store, self._name, self._link = store, checked_name(collection), link
        self._id = next((key for key, name in library.collections(store).items() if name == self._name), None)
        # So that a restart reads nothing again, and brings back nothing that was deleted. It holds no names.
        self._journal = store.folder / "cache" / "arrivals.txt"
        self._added = set(self._journal.read_text("ascii", "replace").split() if self._journal.exists() else ())

    @property
    def collection(self) -> str:
        """It follows a renaming."""
        self._name = library.collections(self._store).get(self._id or 0, self._name)
        return self._name

    def is_added(self, arrival: Arrival) -> bool:
        return self._key(arrival) in self._added

    def add(
        self, arrivals: Sequence[Arrival], request: jobs.Request, follow: Callable[[int], jobs.JobProgress]
    ) -> jobs.JobProgress:
        """As one job, which `follow` waits for."""
        store, job_id = self._store, jobs.open_job(self._store, replace(request, collection=self.collection))
        self._id = collection_id = jobs.progress(store, job_id).collection_id
        beginnings = self._beginnings(collection_id, arrivals)
        for arrival in arrivals:
            self._hand_over(job_id, arrival)
        result = follow(job_id)
        with store.db.read() as db:
            read = {file.name for file in stored_jobs.files(db, job_id, "done", "known")}
        for name in read & beginnings.keys():
            if not library.loss(store, collection_id, beginnings[name]).verdicts:
                library.delete(store, collection_id, beginnings[name])
        keys = [self._key(arrival) for arrival in arrivals if arrival.name in read]
        self._added.update(keys)
        self._journal.parent.mkdir(exist_ok=True)
        with self._journal.open("a", encoding="ascii") as journal:
            journal.writelines(f"{key}\n" for key in keys)
        backlog.finish(store)
        return result

    def _key(self, arrival: Arrival) -> str:
        described = ascii((self._store.id, self._id, str(arrival.path), arrival.version))
        return hashlib.sha256(described.encode()).hexdigest()[:32]

    def _hand_over(self, job_id: int, arrival: Arrival) -> None:
        """One that has changed meanwhile is left out: it will arrive again."""
        store, (name, path, version) = self._store, arrival
        if self._link and path.suffix.lower() in VIDEO_SUFFIXES:
            if version_of(path) == version:
                with store.db.write() as db:
                    stored_jobs.add_files(db, job_id, [(name, store.relative(path))], store.db.machine)
            return
        copy, is_handed = store.media.scratch_path(), False
        try:
            shared_folder.copy_file(store, path, copy)
            if version_of(path) == version:
                if telemetry := telemetry_beside(path):
                    jobs.add_sidecar(store, job_id, name, telemetry)
                is_handed = jobs.add_upload(store, job_id, name, copy)
        except OSError as error:
            with store.db.write() as db:
                stored_jobs.add_refusals(db, job_id, [(name, f"it could not be copied: {error.strerror}")])
        finally:
            if not is_handed:
                store.media.release(copy)

    def _beginnings(self, collection_id: int, arrivals: Sequence[Arrival]) -> dict[str, int]:
        """The sources that were added while their writers paused, and that these files begin with."""
        with self._store.db.read() as db:
            earlier = job_results.stored_as(db, collection_id, [arrival.name for arrival in arrivals])
        return {
            name: source.id
            for name, path, _ in arrivals
            if (source := earlier.get(name)) and _hash_of_start(path, source.bytes) == source.sha256
        }


def _hash_of_start(path: Path, size: int) -> str | None:
    """None unless the file is longer than that."""
    digest = hashlib.sha256()
    with suppress(OSError), path.open("rb") as file:
        if path.stat().st_size > size:
            for done in range(0, size, _CHUNK_BYTES):
                digest.update(file.read(min(_CHUNK_BYTES, size - done)))
            return digest.hexdigest()
    return None
