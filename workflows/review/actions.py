"""What a reviewer does, checked and stored. An action is stored whole or not at all, and only once."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Annotated, Literal

from pydantic import BaseModel, Field, FiniteFloat
from sqlalchemy import Connection

from base.errors import BadRequest
from detector.people import FACINGS, POSTURES
from storage.errors import NotFound
from storage.queries import sources
from storage.queries.boxes import replay, tracks, verdicts
from storage.queries.boxes.progress import SWEPT
from storage.queries.boxes.verdicts import VerdictEntry
from storage.schema import Corners
from storage.store import Store
from workflows.names import checked_name
from workflows.review import already_judged, track_edits

MAX_STEPS = 30_000
# What a browser's numbers hold exactly.
RowId = Annotated[int, Field(gt=-(2**53), lt=2**53)]
ActionId = Annotated[str, Field(pattern=r"^[\w-]{8,64}$")]


class Step(BaseModel):
    """`add` brings its own negative box id. `loose` is "a person, but the box is off".

    `delete` undoes all that stands on a drawn box, its drawing included.

    A `whole` verdict covers the boxes of this one's track that are in the same state. `join` and `interpolate` link
    this box's track to that of the `other` box. `swept` says that every cell was seen before a frame's `complete`.
    `same` and `apart` say whether the earlier `other` box shows this person.
    """

    kind: (
        Literal["confirm", "reject", "unsure", "loose", "move", "add", "delete", "posture", "facing"]
        | Literal["split", "join", "interpolate", "same", "apart"]
        | Literal["complete", "reopen"]
    )
    frame: RowId
    box: RowId | None = None
    xyxy: tuple[FiniteFloat, FiniteFloat, FiniteFloat, FiniteFloat] | None = None
    value: str | None = None
    whole: bool = False
    swept: bool = False
    other: RowId | None = None


class Action(BaseModel):
    """Either steps, or the id of an earlier action to undo. Redo is the undo of an undo."""

    id: ActionId
    reviewer: str
    steps: Annotated[list[Step], Field(max_length=MAX_STEPS)] = []
    undoes: ActionId | None = None


def submit(store: Store, actions: Sequence[Action]) -> dict[str, str]:
    """Store actions in order, in one transaction. Returns, by id, the cause for each that can never be stored.

    1. An action whose id is stored already is passed over, so a browser may send it again.
    2. Its steps are checked and become one entry for each box or frame, a whole track's boxes included. Steps on
       deleted footage are left out. Any other fault refuses that action, and no other.
    3. The entries are appended, and their boxes and frames brought up to date. If a newer run has hidden a box, it
       comes back, or the box in its place takes the verdict (`already_judged`).

    On return, all the others are on disk. A `StorageError` stores none of them, and they can be sent again.
    """
    refused = {}
    with store.db.write() as db:
        for action in actions:
            if verdicts.is_stored(db, action.id):
                continue
            try:
                reviewer, entries = checked_name(action.reviewer), _entries(db, action)
            except (BadRequest, NotFound) as error:
                refused[action.id] = str(error)
            else:
                already_judged.record(db, action.id, reviewer, entries)
    return refused


def _entries(db: Connection, action: Action) -> list[VerdictEntry]:
    if action.undoes:
        if entries := verdicts.reversal(db, action.undoes):
            return entries
        raise NotFound("The action to undo is not stored.")
    frames = sources.frames_by_id(db, {step.frame for step in action.steps})
    # A page spans many photos. One deleted meanwhile must not cost the verdicts on the others.
    steps = [step for step in action.steps if step.frame in frames]
    if not steps:
        raise NotFound("That footage has been deleted.")
    frame_of = verdicts.frames_of(db, {step.box for step in steps if step.box is not None})
    entries = []
    for step in steps:
        frame = frames[step.frame]
        entry = _entry(step, (frame.width, frame.height), frame_of)
        if step.kind == "add" and frame.time_s is not None:
            entries.append(replace(entry, track=tracks.new_id(db)))
        elif step.kind == "delete":
            entries += _deletion(db, entry.box_id or 0)
        elif entry.box_id and (step.whole or step.kind in track_edits.EDITS):
            entries += track_edits.expand(db, entry, step.other)
        else:
            entries.append(entry)
    return entries


def _deletion(db: Connection, box_id: int) -> list[VerdictEntry]:
    if box_id > 0:
        raise BadRequest("Only a drawn box can be deleted. Reject any other.")
    if not (standing := replay.standing(verdicts.history(db, box_id))):
        raise NotFound("That box has been deleted already.")
    return verdicts.withdrawal(standing)


def _entry(step: Step, size_wh: tuple[int, int], frame_of: dict[int, int]) -> VerdictEntry:
    if step.kind in ("complete", "reopen"):
        return VerdictEntry(step.kind, step.frame, value=SWEPT if step.swept and step.kind == "complete" else None)
    if step.kind == "add":
        if step.box is None or step.box >= 0 or step.box in frame_of:
            raise BadRequest("A drawn box needs a new, negative id.")
        frame_of[step.box] = step.frame
    if step.box is None or frame_of.get(step.box) != step.frame:
        raise NotFound("That box is not in that frame.")
    if step.kind in ("add", "move"):
        return VerdictEntry(step.kind, step.frame, step.box, xyxy=_inside(step.xyxy, size_wh))
    if step.kind in ("posture", "facing"):
        if step.value not in (POSTURES if step.kind == "posture" else FACINGS):
            raise BadRequest(f"That is not a {step.kind}.")
        return VerdictEntry(step.kind, step.frame, step.box, value=step.value)
    return VerdictEntry(step.kind, step.frame, step.box)


def _inside(xyxy: Corners | None, size_wh: tuple[int, int]) -> Corners:
    x1, y1, x2, y2 = xyxy or (0, 0, 0, 0)
    x1, y1, x2, y2 = max(x1, 0), max(y1, 0), min(x2, size_wh[0]), min(y2, size_wh[1])
    if x2 <= x1 or y2 <= y1:
        raise BadRequest("A box must cover part of the photo.")
    return x1, y1, x2, y2
