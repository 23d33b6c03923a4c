"""Stored frames and verdicts as a data set's pictures and labels."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from pathlib import Path, PurePosixPath
from typing import Any

from sqlalchemy import Connection

from storage.queries.boxes import replay
from storage.queries.labels import exported, imported
from storage.queries.labels.exported import ExportFrameRow
from storage.queries.labels.imported import RunBoxRow
from storage.schema import corners_of
from storage.schema.rows import VerdictRow
from training.datasets.model import DatasetPicture, Label, names_a_region
from training.datasets.output import ExportPlan

PEOPLE_COLUMNS = ("taken_at", "posture", "facing", "score", "box_is_off", "disputed", "reviewer", "found_by")


class Gatherer:
    """Class numbers depend on the collection alone, not on the other filters, and later imports only add to them."""

    def __init__(self, db: Connection, collection_id: int | None, corrected: bool) -> None:
        self._db, self._corrected = db, corrected
        sets = imported.sets_of(db, collection_id)
        self._details = {each.id: each.details for each in sets}
        own_first = not corrected and not exported.began_with_an_import(db, collection_id)
        classes = _merged(([[(1, "person")]] if own_first else []) + [each.details["classes"] for each in sets])
        people = [name for each in sets for name in each.details["people"]]
        person = "person" if own_first or not people else people[0]
        # Imported tracks keep their numbers, and the app's own come after them.
        self._track_offset = max((each.details["last_track"] for each in sets), default=0)
        self._videos: dict[str, int] = {}
        self.more_columns: dict[int, dict[str, object]] = {}  # By box, for a list of people.
        self.plan = ExportPlan(
            _merged([classes.items(), [(1, person)]]),
            person,
            extra=sets[-1].details["extra"] if len({each.collection_id for each in sets}) == 1 else {},
            outlines=any(each.details["outlines"] for each in sets),
            last_track=self._track_offset + exported.last_track(db),
        )
        self.has_other_classes = len(set(self.plan.classes.values()) - {person, *people}) > 0

    def picture(self, frame: ExportFrameRow, only: Collection[int] | None = None) -> DatasetPicture:
        """With `only`, those boxes alone, for a list of people. The caller says where the pixels are."""
        row = exported.picture(self._db, frame.picture_id) if frame.picture_id else None
        boxes = {box.id: box for box in imported.boxes_of(self._db, frame.id)}
        histories = defaultdict(list)
        for entry in imported.verdicts_of(self._db, frame.id):
            histories[entry.box_id].append(entry)
        person = next(iter(self._details[row.set_id]["people"] if row else ()), self.plan.person)
        originals = [(box_id, _label(fields)) for box_id, fields in (row.labels if row else ())]
        listed = {box_id for box_id, _ in originals}
        found, fixes = [], 0
        for box_id, original in [*originals, *((key, None) for key in boxes if key not in listed)]:
            box = boxes.get(box_id)
            if only is not None:
                if box and box.id in only:
                    columns = _columns(box, histories[box.id]) | self.more_columns.get(box.id, {})
                    found.append(replace(self._as_judged(box, original, person), track=box.track, columns=columns))
                continue
            label = self._outcome(box, original, person)
            if label and box and box.carried_track and frame.kind == "photo":
                label = replace(label, track=original.track if original else None)  # Views of one person are no track.
            found += [label] if label else []
            fixes += _shape(label) != _shape(original)
        is_photo = frame.kind == "photo"
        return DatasetPicture(
            Path(),
            frame.picture_name if self._corrected and is_photo else self._name(frame),
            (frame.width, frame.height),
            found,
            complete=frame.finished,
            capture=frame.capture,
            frame_index=frame.frame_index if is_photo else frame.number,
            time_s=frame.time_s,
            extra=row.extra if row else {},
            columns={"fixes": fixes},
        )

    def _name(self, frame: ExportFrameRow) -> str:
        """Two videos with one name must not be taken for one."""
        if frame.kind == "photo" or self._videos.setdefault(frame.name, frame.source_id) == frame.source_id:
            return str(frame.name)
        return f"{PurePosixPath(frame.name).stem} ({frame.source_id}){PurePosixPath(frame.name).suffix}"

    def _outcome(self, box: RunBoxRow | None, original: Label | None, person: str) -> Label | None:
        """No imported label leaves a corrected set without a verdict, or a newer version of the labels."""
        if box is None:
            return original
        if not box.shown:
            # A drawn box stood for this label, and the drawing was undone.
            return original if self._corrected and box.kind != "labels" else None
        is_label = original is not None or box.kind == "labels"
        if box.state == "rejected" or (box.state == "waiting" and not (self._corrected and is_label)):
            return None
        return self._as_judged(box, original, person)

    def _as_judged(self, box: RunBoxRow, original: Label | None, person: str) -> Label:
        label = original or Label(corners_of(box), person)
        unsure = box.state == "unsure"
        # A polygon, mask or flag describes the box as it was.
        if corners_of(box) != label.xyxy:
            label = replace(label, xyxy=corners_of(box), polygons=[], extra={})
        if unsure != label.ignore:
            name = person if names_a_region(label.name) else label.name
            label = replace(label, name=name, ignore=unsure, uncertain=unsure, extra={})
        read = {name: getattr(box, name) for name in ("posture", "facing") if getattr(box, name) != "unknown"}
        track = box.track and box.track + self._track_offset if box.imported_track is None else box.imported_track
        return replace(label, track=track, attributes=label.attributes | read)


def _merged(class_lists: Iterable[Iterable[Sequence[Any]]]) -> dict[int, str]:
    merged: dict[int, str] = {}
    for classes in class_lists:
        is_first = not merged
        for key, name in classes:
            if is_first or name not in merged.values():
                merged[key if is_first else max(merged) + 1] = name
    return merged


def _label(fields: dict[str, Any]) -> Label:
    return replace(Label(**fields), xyxy=tuple(fields["xyxy"]))


def _shape(label: Label | None) -> object:
    return label and (label.xyxy, label.ignore)


def _columns(box: RunBoxRow, history: Sequence[VerdictRow]) -> dict[str, object]:
    opinions = [entry for entry in replay.standing(history) if entry.kind in replay.STATE_AFTER]
    return {
        "posture": box.posture,
        "facing": box.facing,
        "score": round(box.score, 3) if box.kind == "model" else None,
        "box_is_off": "yes" if box.loose else "no",
        "disputed": "yes" if box.disputed else "no",
        "reviewer": opinions[-1].reviewer if opinions else None,
        "found_by": box.model_name or "drawn",
    }
