"""What a data set would do to the labels that its pictures have already. A picture has one set, in every collection."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from sqlalchemy import Connection

from storage.media import hashed
from storage.queries import sources
from storage.queries.labels import imported
from storage.store import Store
from training.datasets.model import Dataset, DatasetPicture
from workflows.exchange.merging import FrameLabels, is_same_place
from workflows.footage import ingest
from workflows.names import counted, printable
from workflows.tasks import Report


@dataclass(frozen=True)
class LabelMatch:
    """An earlier import's label that no reviewer has judged, and the class of the new label there, if there is one.

    With no `earlier` label, it is a new one in a complete frame.
    """

    collections: tuple[str, ...]
    earlier: str | None  # Its state: "confirmed" or "waiting".
    new_class: str | None
    differs: bool = False


# Each with its count, so that a page can tell at once what any choice of classes would do.
Overlap = list[tuple[LabelMatch, int]]


class ImportEffect:
    """`confirmed` counts the confirmed labels that replacing would remove or change."""

    def __init__(self, overlap: Overlap, people: Collection[str]) -> None:
        self._counts: Counter[str] = Counter()
        self._places: defaultdict[str, Counter[str]] = defaultdict(Counter)
        for meeting, count in overlap:
            has_new = meeting.new_class in people
            if meeting.earlier == "confirmed" and (meeting.differs or not has_new):
                self._counts["changed" if has_new else "removed"] += count
            elif (meeting.earlier, has_new) not in (("waiting", False), (None, True)):
                continue
            self._counts[meeting.earlier or "new"] += count
            self._places[meeting.earlier or "new"].update(dict.fromkeys(meeting.collections, count))
        self.confirmed = self._counts["confirmed"]

    def _where(self, kind: str) -> str:
        return printable(", ".join(f"{name} ({count:,})" for name, count in self._places[kind].most_common()))

    def conflict(self) -> str:
        parts = [(verb, self._counts[fate]) for verb, fate in (("lacks", "removed"), ("changes", "changed"))]
        does = " and ".join(f"{verb} {count:,}" for verb, count in parts if count)
        return f"This set {does} of the confirmed labels that its pictures have in: {self._where('confirmed')}."

    def notes(self, verified: bool) -> list[str]:
        """What happens whatever is chosen."""
        lines = []
        if gone := self._counts["waiting"]:
            lines.append(
                f"This set takes the place of {counted(gone, 'unjudged label')} that it lacks, in:"
                f" {self._where('waiting')}."
            )
        if new := self._counts["new"]:
            until = "" if verified else " Those pictures are left out of label exports until the labels are judged."
            lines.append(f"This set adds {counted(new, 'label')} to complete pictures in: {self._where('new')}.{until}")
        return lines


def survey(store: Store, dataset: Dataset, report: Report) -> Overlap:
    """Changes nothing."""
    with store.db.read() as db:
        sizes = imported.stored_sizes(db)

    @cache
    def stored_hash(path: Path) -> str:
        with store.db.read() as db:
            return ingest.original_of(store, db, path) or hashed(path).sha256

    found: dict[int, DatasetPicture] = {}
    for place, picture in enumerate(dataset.pictures):
        if picture.size_wh in sizes:
            report(place / len(dataset.pictures), "Looking for pictures that are here already")
            sha256, number = stored_hash(picture.path), 0 if picture.time_s is None else picture.frame_index or 0
            with store.db.read() as db:
                frame_id = imported.frame_by_hash(db, sha256, number)
            if frame_id:  # Of several copies, the one with the most labels is stored.
                found[frame_id] = max(found.get(frame_id, picture), picture, key=lambda each: len(each.labels))
    with store.db.read() as db:
        counts = Counter(each for frame_id, picture in found.items() for each in _matches(db, frame_id, picture))
    return list(counts.items())


def _matches(db: Connection, frame_id: int, picture: DatasetPicture) -> Iterator[LabelMatch]:
    standing, collections = FrameLabels(db, frame_id), tuple(sorted(sources.collections_holding(db, frame_id)))
    boxes = [box for box in standing.imported if box.state != "unsure"]
    boxes += [box for box in standing.boxes if box.shown and box.id in standing.theirs]
    new = [label for label in picture.labels if not label.ignore]
    twins = {column: row for row, column in standing.pairs([label.xyxy for label in new], boxes)}
    for place, box in enumerate(boxes):
        if box.id not in standing.theirs:
            twin = new[twins[place]] if place in twins else None
            same = twin and is_same_place(box, twin.xyxy) and box.imported_track in (None, twin.track)
            yield LabelMatch(collections, box.state, twin.name if twin else None, not same)
    if standing.is_complete:
        yield from (
            LabelMatch(collections, None, new[place].name) for place in set(range(len(new))) - {*twins.values()}
        )
