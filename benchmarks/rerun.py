"""Judge a video by its labels, run it again with other settings, and see who keeps their track and verdict.

Run as `python -m benchmarks.rerun ../shared/data/video/street.mp4 "--rate 3" "--rate 5"`.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import uuid
from collections import Counter, defaultdict
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
from sqlalchemy import Row, true

from benchmarks.tracking import SHOWN_SCORE, Boxes, truth_of
from detector.boxes import iou
from storage import schema
from storage.queries.boxes import tracks
from storage.store import Store
from workflows.review import actions
from workflows.video import events
from workflows.video.player import Span


def shown(store: Store) -> list[Row[Any]]:
    query = tracks.select_boxes().add_columns(schema.frames.c.number).where(schema.boxes.c.shown == true())
    with store.db.read() as db:
        return list(db.execute(query.order_by(schema.frames.c.number)))


def people_under(box: Row[Any], truth: Boxes, least_iou: float) -> list[int]:
    """The best fit first."""
    labels = truth.get(box.number, np.zeros((0, 5)))
    overlap = iou(np.array(schema.corners_of(box)), labels[:, 1:5])[0]
    return [int(labels[row, 0]) for row in np.argsort(-overlap) if overlap[row] >= least_iou]


def judge(store: Store, truth: Boxes) -> None:
    """Each card at the default confidence is confirmed if most of its boxes show a person, and else rejected."""
    members = defaultdict(list)
    for box in (box for box in shown(store) if not box.part):
        members[box.track].append(box)
    for boxes in members.values():
        if max(box.score for box in boxes) >= SHOWN_SCORE:
            is_person = np.mean([bool(people_under(box, truth, 0.5)) for box in boxes]) >= 0.5
            step = actions.Step(
                kind="confirm" if is_person else "reject", frame=boxes[0].frame_id, box=boxes[0].id, whole=True
            )
            actions.submit(store, [actions.Action(id=uuid.uuid4().hex, reviewer="labels", steps=[step])])


def describe(store: Store, truth: Boxes, before: list[Row[Any]]) -> str:
    """A stranger's box fits a labelled person, and nobody whom its track showed before. A switch is A, B, A."""
    boxes, old = shown(store), {box.id for box in before}
    found = Counter(event.verdict for event in events.find(store, Span(None, boxes[0].source_id, SHOWN_SCORE))[1])
    seen = defaultdict(set)
    for box in before:
        seen[box.track].update(people_under(box, truth, 0.3)[:1])
    gained = [box for box in boxes if box.state != "waiting" and box.id not in old]
    strangers = sum(
        bool(people_under(box, truth, 0.5)) and not seen[box.track] & set(people_under(box, truth, 0.3))
        for box in gained
    )
    paths = defaultdict(list)
    for box in sorted(boxes, key=lambda box: box.score):
        if box.state != "rejected" and box.score >= SHOWN_SCORE:
            for person in people_under(box, truth, 0.5)[:1]:
                paths[person].append((box.number, box.track))
    changes = sum(a != b for path in paths.values() for (_, a), (_, b) in pairwise(sorted(dict(path).items())))
    cards = sum(box.lead and box.state == "waiting" and box.score >= SHOWN_SCORE for box in boxes)
    confirmed = sum(box.state == "confirmed" for box in boxes)
    return (
        f"events {dict(found)}; {cards} cards to judge; {confirmed} confirmed boxes; "
        f"{len(gained)} verdicts taken over, {strangers} by a stranger; {changes} changes of a person's track"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("video", type=Path, help="with its labels beside it")
    parser.add_argument("runs", nargs=argparse.REMAINDER, help="the options of each run; the first is judged")
    options = parser.parse_args()
    truth = truth_of(options.video)
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        store, before = Store(Path(folder)), None
        for run in options.runs:
            command = [sys.executable, "-m", "tinyspot", "detect", str(options.video), *run.split()]
            subprocess.run(command, env=os.environ | {"TINYSPOT_DATA": folder}, check=True, capture_output=True)
            if before is None:
                judge(store, truth)
                before = shown(store)
            print(f"{run}: {describe(store, truth, before)}")


if __name__ == "__main__":
    main()
