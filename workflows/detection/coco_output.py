"""A job's proposals as a COCO data set."""

import json
import math
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from sqlalchemy import Connection

from detector.video.frame_table import SLACK_S
from storage.queries import jobs
from storage.queries.boxes import proposals, tracks
from storage.schema.rows import FrameRow, JobFileRow
from storage.store import Store
from workflows.footage.inputs import base_name

DESCRIPTION = "People proposed by"


def may_replace(path: Path) -> bool:
    """Whether a file is empty, or was written here."""
    opening = f'{{"info": {{"description": "{DESCRIPTION}'.encode()
    with path.open("rb") as file:
        return file.read(len(opening)) in (b"", opening)


def write_coco(store: Store, job_id: int, target: Path) -> None:
    """One image for each name given, even where two files are the same, and for each analysed frame of a video."""
    with store.db.read() as db, target.open("w", encoding="ascii") as output:
        job = jobs.get(db, job_id)
        analysed = [
            (file, frame)
            for file in jobs.files(db, job_id, "done", "known")
            for frame in proposals.analysed_frames(db, file.source_id, file.run_id)
            if frame.time_s is None or job.start_s - SLACK_S <= frame.time_s <= (job.end_s or math.inf) + SLACK_S
        ]
        head = {
            "info": {"description": f"{DESCRIPTION} {job.model_name}"},
            "categories": [{"id": 1, "name": "person"}],
            "images": [{"id": number, **_image(*each)} for number, each in enumerate(analysed, 1)],
        }
        # An hour of video has too many boxes to hold as one value.
        output.write(f'{json.dumps(head)[:-1]}, "annotations": [')
        for number, annotation in enumerate(_annotations(db, analysed), 1):
            output.write(("" if number == 1 else ", ") + json.dumps({"id": number, **annotation}))
        output.write("]}")


def _image(file: JobFileRow, frame: FrameRow) -> dict[str, Any]:
    image = {"file_name": base_name(file.name), "path": file.name, "width": frame.width, "height": frame.height}
    return image if frame.time_s is None else image | {"frame_index": frame.number, "time_s": frame.time_s}


def _annotations(db: Connection, analysed: Sequence[tuple[JobFileRow, FrameRow]]) -> Iterator[dict[str, Any]]:
    for image_id, (file, frame) in enumerate(analysed, 1):
        track_of = {} if frame.time_s is None else tracks.first_tracks(db, frame.id, file.run_id)
        for box in proposals.of_run(db, frame.id, file.run_id):
            width, height = box.x2 - box.x1, box.y2 - box.y1
            yield {
                "image_id": image_id,
                "category_id": 1,
                "bbox": [round(value, 3) for value in (box.x1, box.y1, width, height)],
                "area": round(width * height, 3),
                "iscrowd": 0,
                "score": round(box.score, 6),
                "attributes": {"posture": box.posture or "unknown", "facing": box.facing or "unknown"},
                **({"track_id": track} if (track := track_of.get(box.id)) else {}),
            }
