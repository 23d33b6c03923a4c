"""A review in which a data set's labels are the reviewer."""

import shutil
import sys
import tempfile
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Literal, NamedTuple

from benchmarks.support.analysed import Photo
from detector.boxes import iou
from detector.detail import FLOOR
from storage.queries.boxes import browse
from storage.queries.filters import Filter
from storage.schema.rows import BoxRow
from storage.store import Store
from training.evaluation.matching import SAME_PERSON_IOU, is_ignored
from workflows import library
from workflows.audit.running import xyxy_of
from workflows.learn import schedule, status
from workflows.review import actions, next_crops

POLL_S = 0.25


class Reviewer(NamedTuple):
    """What becomes of a later box on a person already found, and of a box on nobody in an ignore region."""

    repeats: Literal["reject", "confirm"] = "reject"
    ignored: Literal["unsure", "reject"] = "unsure"


@contextmanager
def on_a_copy(store: Store) -> Iterator[Store]:
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        shutil.copytree(store.folder, scratch, dirs_exist_ok=True)
        yield Store(Path(scratch))


class Replay:
    """With `learns`, it waits after each page for the learning that is due, which takes a worker."""

    def __init__(
        self,
        store: Store,
        photos: list[Photo],
        order: next_crops.SortOrder = "learned",
        reviewer: Reviewer = Reviewer(),  # noqa: B008
        learns: bool = False,
    ) -> None:
        self._store, self._order, self._reviewer, self._learns = store, order, reviewer, learns
        self._known = {photo.frame: photo.known for photo in photos}
        (self.collection,) = library.collections(store)
        self.found: set[tuple[int, int]] = set()
        self.learning_s, self.rounds = 0.0, 0

    def verdicts(self) -> Iterator[str]:
        """Each verdict's kind, until the queue is empty. A page is stored once all of it has been taken."""
        page = self.next_page([])
        while page:
            preloaded, steps = self.next_page(page), []
            for step in self.judged(page):
                steps.append(step)
                yield step.kind
            self.submit(steps)
            if self._learns:
                self.wait_for_learning()
            page = preloaded or self.next_page([])

    def next_page(self, skip: list[int]) -> list[int]:
        return next_crops.next_page(self._store, Filter(self.collection, min_score=FLOOR), self._order, skip).box_ids

    def judged(self, page: list[int]) -> Iterator[actions.Step]:
        with self._store.db.read() as db:
            boxes = browse.boxes_by_id(db, page)
        return (self._step(box) for box in boxes)

    def _step(self, box: BoxRow) -> actions.Step:
        known, xyxy = self._known[box.frame_id], xyxy_of([box])
        (overlap,), kind = iou(xyxy, known.people), "reject"
        if overlap.max(initial=0) >= SAME_PERSON_IOU:
            person = box.frame_id, int(overlap.argmax())
            kind = self._reviewer.repeats if person in self.found else "confirm"
            self.found.add(person)
        elif is_ignored(xyxy, known.ignore)[0]:
            kind = self._reviewer.ignored
        return actions.Step.model_validate({"kind": kind, "frame": box.frame_id, "box": box.id})

    def submit(self, steps: list[actions.Step]) -> None:
        if refused := actions.submit(
            self._store, [actions.Action(id=uuid.uuid4().hex, reviewer="labels", steps=steps)]
        ):
            raise RuntimeError(f"A page was refused: {refused}")

    def wait_for_learning(self) -> None:
        began = time.monotonic()
        with self._store.db.lock("chores"):  # The worker would within a second, in which a replay does many pages.
            schedule.begin_due(self._store)
        if not status.of(self._store, self.collection)["busy"]:
            return
        while (state := status.of(self._store, self.collection))["busy"]:
            time.sleep(POLL_S)
        self.rounds += 1
        self.learning_s += time.monotonic() - began
        print(f"{state['line']} ({time.monotonic() - began:.0f} s)", file=sys.stderr)
