"""Whether the complete frames are enough to train on, and to judge the result by."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from storage.queries.filters import Filter
from storage.queries.labels import exported
from storage.store import Store
from workflows.labelled import verified
from workflows.labelled.material import PartSize
from workflows.names import counted
from workflows.train.comparison import MIN_FRAMES, MIN_PEOPLE
from workflows.train.wording import size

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
    gathered = verified.gather(store, collection_ids)
    material = verified.material(store, gathered)
    with store.db.read() as db:
        unfinished = sum(exported.count_frames(db, Filter(key)).get("unfinished", 0) for key in collection_ids)
    if unfinished:
        material.notes.append(
            f"Left out, as a box is still off or an imported label unjudged: {counted(unfinished, 'complete frame')}."
        )
    held_out = list(dict.fromkeys(each.capture for each in gathered.lessons if each.part == "test"))
    sizes = material.sizes()
    return Readiness(gathered.complete, sizes, *_advice(sizes["train"], sizes["test"], held_out), material.notes)


def _advice(train: PartSize, test: PartSize, held_out: list[str]) -> tuple[ReadinessLevel, str]:
    if not train.people:
        return "nothing", "Not enough: there is nobody to train on yet. Complete some frames in Review."
    if test.frames < MIN_FRAMES or test.people < MIN_PEOPLE:
        where = f", above all in “{'”, “'.join(held_out[:CAPTURES_NAMED])}”" if held_out else ""
        return "cannot tell", (
            f"Not enough to tell whether a new model is better, so none would be offered. That takes"
            f" {size(PartSize(MIN_FRAMES, MIN_PEOPLE))} held out. Complete more frames{where},"
            " or add footage from other flights or days."
        )
    if train.frames < ADVISED.frames or train.people < ADVISED.people:
        return "few", f"Enough to try. As a rule of thumb, a model wants {size(ADVISED)} to train on."
    return "enough", "Enough to train a model, and to tell whether it is better."
