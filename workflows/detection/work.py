"""What the analysis of a photo and of a video share."""

from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from models import weights
from models.weights import ModelError, Weights
from storage.queries import jobs
from storage.queries.boxes import proposals
from storage.schema.rows import JobFileRow, JobRow
from storage.store import Store
from workflows.detection.networks import Networks
from workflows.footage.ingest import Destination


class ModelRun(NamedTuple):
    id: int
    detector: Weights
    pose: Weights | None


@dataclass(frozen=True)
class Work:
    """One attempt on one file of a job."""

    store: Store
    networks: Networks
    job: JobRow
    file: JobFileRow

    @property
    def path(self) -> Path:
        return jobs.path_of(self.file, self.store.folder)

    @property
    def destination(self) -> Destination:
        return Destination(self.job.collection_id, self.job.collection, self.file.name)

    def run(self, **settings: object) -> ModelRun:
        """Raises ModelError."""
        job = self.job
        if job.error:
            raise ModelError(job.error)
        detector = _weights_at(self.store.folder / job.model_path)
        pose = _weights_at(self.store.folder / job.pose_path) if job.pose_path else None
        settings |= {"detail": job.detail, "pose": pose and pose.sha256}
        with self.store.db.write() as db:
            return ModelRun(proposals.ensure_run(db, detector.name, detector.sha256, settings), detector, pose)

    def note(self, text: str) -> None:
        with self.store.db.write() as db:
            jobs.change(db, self.job.id, note=text)


def _weights_at(path: Path) -> Weights:
    if found := weights.find(str(path)):
        return found
    raise ModelError(f"The weights at {path} are gone.")
