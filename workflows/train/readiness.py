"""Whether the complete frames are enough to train on, and to judge the result by."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from storage.queries.filters import Filter
from storage.queries.labels import exported
from storage.store import Store
from training.evaluation.bootstrap import LEAST_GROUPS, groups_of
from training.examples import Example
from workflows.footage.ingest import short_capture_name
from workflows.labelled import verified
from workflows.labelled.pictures import PartSize, spread
from workflows.names import counted
from workflows.train.comparison import MOST_COMPARED
from workflows.train.wording import ENOUGH_HELD_OUT, size

# A rule of thumb. Whether it was enough is for the held-out frames to say.
ADVISED = PartSize(frames=30, people=200)
CAPTURES_NAMED = 3

ReadinessLevel = Literal["nothing", "cannot tell", "few", "enough"]


@dataclass(frozen=True)
class Readiness:
    complete: int
    sizes: dict[str, PartSize]
    level: ReadinessLevel
    advice: str
    notes: list[str]


def collections_with_frames(store: Store, collection_ids: Sequence[int]) -> list[int]:
    with store.db.read() as db:
        return [key for key in collection_ids if "complete" in exported.count_frames(db, Filter(key))]


def of(store: Store, collection_ids: Sequence[int]) -> Readiness:
    labelled = verified.of_collections(store, collection_ids)
    with store.db.read() as db:
        unfinished = sum(exported.count_frames(db, Filter(key)).get("unfinished", 0) for key in collection_ids)
    if unfinished:
        labelled.notes.append(
            f"Left out, for a box to fix or an unjudged imported label: {counted(unfinished, 'complete frame')}."
        )
    held_out = [picture.example for picture in spread(labelled.part("test"), MOST_COMPARED)]
    complete, sizes = len(labelled.pictures) + labelled.thinned, labelled.sizes()
    return Readiness(complete, sizes, *_advice(sizes["train"], held_out), labelled.notes)


def _advice(train: PartSize, held_out: list[Example]) -> tuple[ReadinessLevel, str]:
    if not train.people:
        return "nothing", "Not enough: there is nobody to train on yet. Complete some frames in Review."
    if groups_of(held_out).peopled < LEAST_GROUPS:
        captures = list(dict.fromkeys(short_capture_name(example.capture) for example in held_out))
        where = f", above all in “{'”, “'.join(captures[:CAPTURES_NAMED])}”" if held_out else ""
        return "cannot tell", (
            f"Not enough to tell whether a new model is better, so none would be offered. Among what is held out,"
            f" that takes {ENOUGH_HELD_OUT}. Complete more frames{where},"
            " or add footage from other flights or days."
        )
    if train.frames < ADVISED.frames or train.people < ADVISED.people:
        return "few", f"Enough to try. As a rule of thumb, a model wants {size(ADVISED)} to train on."
    return "enough", "Enough to train a model, and to tell whether it is better."
