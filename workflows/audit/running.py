"""An audit, from starting the model to stored suspects. It changes no label."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import Connection, Row

from base.errors import BadRequest
from detector.boxes import Floats, iou
from review_stats.audit.pairing import DUPLICATE_IOU, AuditedPicture, BoxesAndLabels
from review_stats.audit.suspects import Suspect, audit
from storage.errors import NotFound
from storage.queries import jobs as stored_jobs
from storage.queries import sources
from storage.queries.boxes import proposals
from storage.queries.labels import imported, suspects
from storage.queries.labels.imported import RunBoxRow
from storage.schema import CORNERS, corners_of
from storage.schema.rows import HasCorners
from storage.store import Store
from workflows.audit.progress import settled_boxes
from workflows.detection import jobs
from workflows.footage.inputs import Inputs
from workflows.model_choice import Models
from workflows.review.already_judged import SAME_MISTAKE_IOU
from workflows.review.ranking import features_of
from workflows.tasks import Report


@dataclass(frozen=True)
class _Photo:
    """The ids of a picture's rows, and the places that a person has already said hold nobody."""

    picture: AuditedPicture
    label_ids: list[int]
    box_ids: list[int]
    rejected: Floats


def start_model(store: Store, collection_id: int, models: Models, detail: str) -> int:
    """A job for the collection's labelled photos. Those that this model has seen cost no time."""
    with store.db.read() as db:
        photos, name = suspects.labelled_photos(db, collection_id), sources.collection_names(db).get(collection_id)
    if not photos or not name:
        raise BadRequest("An audit needs photos with imported labels. Labels on video are not audited.")
    inputs = Inputs([(photo.name, store.media.path(photo.sha256)) for photo in photos])
    return jobs.start(store, jobs.Request(name, models, detail), inputs)


def finish(store: Store, job: jobs.JobProgress, report: Report) -> None:
    """Once the model's job has ended."""
    if job.error:
        raise BadRequest(job.error)
    if job.cancelled:
        raise BadRequest("The model's run was cancelled, so nothing was audited.")
    with store.db.read() as db:
        runs = {file.source_id: file.run_id for file in stored_jobs.files(db, job.job_id, "done", "known")}
    compare(store, job.collection_id, runs, job.model, report)


def compare(store: Store, collection_id: int, runs: Mapping[int, int], model: str, report: Report) -> None:
    """Rank the suspects, and store them in place of those still open. `runs` has the model's run by source."""
    with store.db.read() as db:
        labelled = suspects.labelled_photos(db, collection_id)
    photos = []
    for number, row in enumerate(labelled):
        report(number / len(labelled), "Comparing the labels with the model")
        if row.source_id in runs:
            with store.db.read() as db:
                photos.append(_photo(store, db, row, runs[row.source_id]))
    if not photos:
        raise BadRequest("The model could read none of the photos.")
    findings = audit([photo.picture for photo in photos])
    facts = {"model": model, "photos": len(photos), "photos_left_out": len(labelled) - len(photos)}
    facts |= {"labels": findings.labels, "unseen": findings.unseen}
    facts["blind_spots"] = [asdict(spot) for spot in findings.blind_spots]
    with store.db.write() as db:
        if not set(labelled) <= set(suspects.labelled_photos(db, collection_id)):
            raise NotFound("Photos were deleted or imported again during the audit. Run it again.")
        settled = settled_boxes(db, collection_id)
        found = [row for row in _rows(photos, findings.suspects) if row["box_id"] not in settled]
        last = max(row.id for row in labelled)
        suspects.replace(db, collection_id, found, settled, last_picture_id=last, facts=facts)


def xyxy_of(rows: Sequence[HasCorners]) -> NDArray[np.float64]:
    return np.array([corners_of(row) for row in rows], float).reshape(-1, 4)


def people_among(boxes: Sequence[RunBoxRow]) -> list[RunBoxRow]:
    """A frame's labels as they stand: the imported ones, and whoever else has been confirmed."""
    shown = (box for box in boxes if box.shown)
    return [box for box in shown if box.state == "confirmed" or (box.kind, box.state) == ("labels", "waiting")]


def _photo(store: Store, db: Connection, row: Row[Any], run_id: int) -> _Photo:
    shown = [box for box in imported.boxes_of(db, row.frame_id) if box.shown]
    people = people_among(shown)
    unsure, rejected = (xyxy_of([box for box in shown if box.state == state]) for state in ("unsure", "rejected"))
    found = proposals.of_run(db, row.frame_id, run_id)
    box_ids = [box.id for box in found]
    known = BoxesAndLabels(xyxy_of(found), np.array([box.score for box in found]), xyxy_of(people), unsure)
    picture = AuditedPicture(known, features_of(store, box_ids), row.capture)
    return _Photo(picture, [box.id for box in people], box_ids, rejected)


def _rows(photos: Sequence[_Photo], found: Sequence[Suspect]) -> Iterator[dict[str, Any]]:
    for suspect in found:
        photo = photos[suspect.picture]
        known, other_id = photo.picture.known, None if suspect.box is None else photo.box_ids[suspect.box]
        if suspect.label is None:
            xyxy, box_id, other_id = known.xyxy[suspect.box], other_id, None
            is_labelled = (iou(xyxy, known.people) >= DUPLICATE_IOU).any()
            if is_labelled or (iou(xyxy, photo.rejected) >= SAME_MISTAKE_IOU).any():
                continue
        else:
            xyxy, box_id = known.people[suspect.label], photo.label_ids[suspect.label]
        if suspect.twin is not None:
            other_id = photo.label_ids[suspect.twin]
        place = dict(zip(CORNERS, xyxy.tolist(), strict=True), capture=photo.picture.capture)
        yield {"kind": suspect.kind, "score": suspect.score, "box_id": box_id, "other_id": other_id, **place}
