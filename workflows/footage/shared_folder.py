"""Put what a job needs into the data folder, which is all that another machine is sure to see."""

import os
import shutil
from pathlib import Path

from base.files import flush, move
from models.weights import Weights
from storage.errors import DiskTrouble, StorageError
from storage.queries import jobs
from storage.store import Store
from workflows.footage.ingest import telemetry_beside
from workflows.footage.inputs import stem_of


def weights_path(store: Store, weights: Weights) -> str:
    """As a job stores it. Every worker then runs the very same weights, and downloads none."""
    if not store.db.is_shared or weights.path.is_relative_to(store.folder):
        return str(store.relative(weights.path))
    target = store.folder / "weights" / weights.sha256[:16] / weights.path.name
    with store.db.lock("weights"):
        if not target.exists():
            copy = store.media.scratch_path()
            (shutil.copytree if weights.path.is_dir() else shutil.copyfile)(weights.path, copy)
            target.parent.mkdir(parents=True, exist_ok=True)
            move(copy, target)
    return str(store.relative(target))


def copy_in(store: Store, file_id: int) -> None:
    """On the machine that has a job's file: turn it into an upload, which any worker can take."""
    with store.db.read() as db:
        file = jobs.waiting_file(db, file_id)
    if not file or not file.machine:
        return
    original, copy, copied = jobs.path_of(file, store.folder), store.media.scratch_path(), None
    try:
        telemetry = telemetry_beside(original)
        copy_file(store, original, copy)
        with store.db.write() as db:
            if telemetry:
                jobs.add_sidecar(db, file.job_id, stem_of(file.name), telemetry)
            copied = jobs.change_file(db, file_id, path=os.fsencode(store.relative(copy)), machine=None)
    except DiskTrouble:
        raise  # The commit may have gone through, so the copy stays.
    except (OSError, StorageError) as error:
        cause = f"it could not be copied: {error.strerror}" if isinstance(error, OSError) else str(error)
        with store.db.write() as db:
            jobs.finish_file(db, file_id, "refused", cause=cause)
    if not copied:
        copy.unlink(missing_ok=True)


def copy_file(store: Store, original: Path, copy: Path) -> None:
    status = original.stat()
    store.media.require_space(status.st_size)
    shutil.copyfile(original, copy)
    flush(copy)
    # A video that names no start is dated by this.
    os.utime(copy, ns=(status.st_atime_ns, status.st_mtime_ns))
