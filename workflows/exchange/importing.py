"""Store a data set. Doing it again, or after a crash, stores nothing twice."""

import hashlib
import shutil
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator
from contextlib import closing, contextmanager
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

from sqlalchemy import Connection

from base.errors import BadRequest
from detector.people import FACINGS, POSTURES
from detector.photos import RefusedFile, read_photo
from storage.errors import NotFound
from storage.media import hashed
from storage.queries import sources
from storage.queries.boxes import proposals
from storage.queries.labels import imported
from storage.queries.video import recordings
from storage.schema import CORNERS
from storage.store import Store
from training.datasets.archive import unpack
from training.datasets.folder import split_named
from training.datasets.formats.dialects import Ambiguous
from training.datasets.model import Dataset, DatasetError, DatasetPicture, Label, Problem
from training.datasets.pixels import PixelReader
from training.datasets.reading import read_dataset
from workflows import backlog
from workflows.exchange.merging import show_labels
from workflows.exchange.overlap import ImportEffect, survey
from workflows.footage import ingest, pictures
from workflows.names import MAX_NAME, checked_name, printable
from workflows.tasks import Report


@dataclass
class Imported:
    """`frames` has each photo's frame id by its name, and `frame_ids` every picture's by its place in the data set.

    `problems` are those met while storing, beyond the data set's own. `effect` is as it was before the import.
    """

    collection_id: int
    run_id: int
    effect: ImportEffect
    verified: bool
    replaced: bool
    frames: dict[str, int] = field(default_factory=dict)
    frame_ids: dict[int, int] = field(default_factory=dict)
    people: int = 0
    complete: int = 0
    already_judged: int = 0
    problems: list[Problem] = field(default_factory=list)
    cut_short: list[str] = field(default_factory=list)  # The photos whose last few pixels are missing.


def name_for(path: Path) -> str:
    """`visdrone/test` says more than `test`."""
    path = path.resolve()
    name = path.name if path.is_dir() else path.stem
    is_part = path.is_dir() and len(name) <= len("validation") and split_named(name)
    return printable(f"{path.parent.name}/{name}" if is_part else name)[:MAX_NAME].strip() or "Imported"


def read(path: Path, unpack_into: Path, format_name: str | None = None, name: str = "") -> tuple[Dataset, Path]:
    """A folder, a label file or a zip, and where it can be read again. Only a zip makes use of `unpack_into`."""
    name = name or name_for(path)
    path = unpacked(path, unpack_into, name)
    with _naming(name):
        return replace(read_dataset(path, format_name), name=name), path


def unpacked(path: Path, into: Path, name: str) -> Path:
    """The folder that a zip was unpacked to. Anything else is left where it is."""
    if path.suffix.lower() != ".zip" or not path.is_file():
        return path
    folder = into / (path.stem.strip(".") or "set")
    folder.mkdir(parents=True)
    with _naming(name):
        unpack(path, folder)
    return folder


@contextmanager
def _naming(name: str) -> Iterator[None]:
    try:
        yield
    except Ambiguous as error:
        raise Ambiguous(f"{name}: {error.doubt}", error.dialects) from error
    except DatasetError as error:
        raise BadRequest(f"{name}: {error}") from error


@contextmanager
def open_dataset(store: Store, path: Path, format_name: str | None = None) -> Iterator[Dataset]:
    """A zip stays unpacked for as long as the block lasts."""
    scratch = store.media.scratch_path()
    try:
        yield read(path, scratch, format_name)[0]
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


def check_people(dataset: Dataset, people: Collection[str]) -> None:
    """With no class for people, every verified frame would say that nobody is there."""
    known = list(dataset.counts())
    listed = ", ".join(known[:20]) + (", ..." if len(known) > 20 else "")
    if unknown := sorted(set(people) - set(known)):
        raise BadRequest(f"There is no class {unknown[0]!r}. The classes are: {listed}.")
    if known and not people:
        raise BadRequest(f"Say which classes are people. The classes are: {listed}.")


def store_dataset(
    store: Store,
    dataset: Dataset,
    collection: str,
    people: Collection[str],
    verified: bool,
    report: Report,
    by: str | None = None,
    may_replace: float | None = None,
) -> Imported:
    """`verified` confirms the labels and completes the frames, except where `DatasetPicture.complete` is false.

    `by` is who is signed in. `may_replace` is how many confirmed labels the user has agreed to remove or change: with
    none, or if more are at stake by now, all are kept.
    """
    check_people(dataset, people)
    collection = checked_name(collection)
    sizes = {path: path.stat().st_size for path in {picture.path for picture in dataset.pictures}}
    store.media.require_space(sum(sizes[picture.path] for picture in dataset.pictures if picture.time_s is None))
    effect = ImportEffect(survey(store, dataset, report), people)
    replaces = may_replace is not None and effect.confirmed <= may_replace
    importer = _Importer(store, dataset, collection, people, by, effect, verified, replaces)
    with closing(importer.read_pixels):
        for place, picture in enumerate(_reconciled(dataset.pictures, sizes, importer.done.problems)):
            report(place / len(dataset.pictures), f"Storing picture {place + 1:,} of {len(dataset.pictures):,}")
            try:
                frame_id = importer.add_photo(picture) if picture.time_s is None else importer.add_video_frame(picture)
            except RefusedFile as error:
                importer.done.problems.append(Problem(picture.name, str(error)))
            else:
                importer.done.frame_ids[place] = importer.done.frames[picture.name] = frame_id
    for source_id in importer.videos.values():
        # Imported here: the tracker takes a second to load, which a preview or a refusal should not pay.
        from workflows.detection.rerun import join_imported

        join_imported(store, source_id)
    backlog.finish(store)  # A new video can move its camera's other files in time.
    if not importer.done.frame_ids:
        raise BadRequest(f"No picture could be stored. {importer.done.problems[0]}")
    return importer.done


def _reconciled(listed: list[DatasetPicture], sizes: dict[Path, int], problems: list[Problem]) -> list[DatasetPicture]:
    """Copies of one file are one frame, so they get one set of labels: the fullest."""
    by_size, copies = defaultdict(list), defaultdict(list)
    for path, size in sizes.items():
        by_size[size].append(path)
    content = {path: hashed(path).sha256 for paths in by_size.values() if len(paths) > 1 for path in paths}
    for place, picture in enumerate(listed):
        copies[content.get(picture.path, picture.path), picture.time_s].append(place)
    result = list(listed)
    for places in copies.values():
        best = max((listed[place] for place in places), key=lambda each: len(each.labels))
        differing = [listed[place].name for place in places if _drawn(listed[place]) != _drawn(best)]
        cause = f"the same picture as {best.name}, whose labels differ and were used; it is not verified"
        problems += [Problem(name, cause) for name in differing]
        for place in places:
            result[place] = replace(listed[place], labels=best.labels, complete=best.complete and not differing)
    return result


def _drawn(picture: DatasetPicture) -> list[tuple[object, ...]]:
    return sorted((label.name, label.xyxy, label.ignore) for label in picture.labels)


class _Importer:
    def __init__(
        self,
        store: Store,
        dataset: Dataset,
        collection: str,
        people: Collection[str],
        by: str | None,
        effect: ImportEffect,
        verified: bool,
        replaces: bool,
    ) -> None:
        self._store, self._collection, self._people = store, collection, people
        self.videos: dict[Path, int] = {}
        self._tracks: dict[tuple[str, int], int] = {}
        # Some tools give every box the same track, and one verdict on that would cover them all.
        self._not_tracks = {
            (picture.capture, track)
            for picture in dataset.pictures
            for track, count in Counter(label.track for label in self._own(picture)).items()
            if count > 1
        }
        self.read_pixels = PixelReader()
        digest = hashlib.sha256()
        for picture in dataset.pictures:
            which = picture.name, picture.path.stat().st_size, picture.frame_index
            digest.update(repr((which, picture.complete, picture.labels)).encode())
        name = dataset.name or collection
        self._reviewer = ", ".join(filter(None, [by, f"import of {name}"]))[:MAX_NAME]
        with store.db.write() as db:
            collection_id = sources.ensure_collection(db, collection)
            if not imported.sets_of(db, collection_id):  # A purpose that was changed since the first import stays.
                sources.set_purpose(db, collection_id, "labels")
            run_id = proposals.ensure_run(
                db, f"{name} labels", digest.hexdigest(), {"people": sorted(people)}, "labels"
            )
            self._set_id = imported.ensure_set(db, collection_id, run_id, dataset.format, _details(dataset, people))
        self.done = Imported(collection_id, run_id, effect, verified, replaces)

    def _destination(self, picture: DatasetPicture) -> ingest.Destination:
        return ingest.Destination(self.done.collection_id, self._collection, picture.name)

    def _own(self, picture: DatasetPicture) -> list[Label]:
        return [label for label in picture.labels if label.concerns(self._people)]

    def add_photo(self, picture: DatasetPicture) -> int:
        with self._store.media.stage(picture.path) as staged:
            photo = read_photo(staged.path)
            if photo.rgb.shape[1::-1] != picture.size_wh:
                raise RefusedFile("its size has changed since the labels were read")
            if photo.missing:
                self.done.cut_short.append(picture.name)
            with self._writing() as db:
                to, capture = self._destination(picture), printable(picture.capture) or None
                frame_id: int = ingest.keep_photo(self._store, db, staged, photo, to, capture).id
                self._add_labels(db, frame_id, picture)
        boxes = [label.xyxy for label in self._own(picture)]
        self._store.cache.put(frame_id, pictures.previews(frame_id, photo.rgb, boxes))
        return frame_id

    def add_video_frame(self, picture: DatasetPicture) -> int:
        rgb = self.read_pixels(picture)
        if picture.path not in self.videos:
            self.videos[picture.path] = self._add_video(picture)
        with self._writing() as db:
            recording = recordings.get(db, self.videos[picture.path])
            frame_id = recordings.ensure_frame(db, recording, picture.frame_index or 0, picture.time_s or 0)
            self._add_labels(db, frame_id, picture)
        boxes = [label.xyxy for label in self._own(picture)]
        self._store.cache.put(frame_id, pictures.crop_entries(frame_id, rgb, boxes))
        return frame_id

    def _add_video(self, picture: DatasetPicture) -> int:
        video = ingest.examine_video(picture.path, picture.name)
        with self._writing() as db:
            source_id = ingest.keep_video(self._store, db, video, self._destination(picture))
        # It is about to be deleted if it was unpacked or uploaded, and other machines cannot see it.
        if picture.path.is_relative_to(self._store.folder) or self._store.db.is_shared:
            self._store.media.require_space(video.file.bytes)
            with self._store.media.stage(picture.path) as copy:
                ingest.adopt_video(self._store, source_id, copy.path)
        return source_id

    @contextmanager
    def _writing(self) -> Iterator[Connection]:
        with self._store.db.write() as db:
            if self.done.collection_id not in sources.collection_names(db):
                raise NotFound("The collection was deleted during the import.")
            yield db

    def _add_labels(self, db: Connection, frame_id: int, picture: DatasetPicture) -> None:
        run_id, own = self.done.run_id, self._own(picture)
        if not proposals.analysis(db, frame_id, run_id):
            proposals.add(db, frame_id, run_id, "import", [self._proposal(db, picture, label) for label in own])
        stored = proposals.of_run(db, frame_id, run_id)
        for label, proposal in zip(own, stored, strict=True):
            if label.track is not None:  # So that an import which is resumed carries on the same tracks.
                self._tracks.setdefault((picture.capture, label.track), proposal.track)
        verified = self.done.verified and picture.complete
        twins = show_labels(db, frame_id, run_id, self._reviewer, verified, self.done.replaced)
        box_ids = (twins.get(proposal.id, proposal.id) for proposal in stored)
        listed = [(next(box_ids) if label.concerns(self._people) else None, asdict(label)) for label in picture.labels]
        facts = {name: getattr(picture, name) for name in ("split", "frame_index", "complete", "extra")}
        capture = printable(picture.capture)
        imported.put_picture(db, self._set_id, frame_id, picture.name, capture=capture, labels=listed, **facts)
        self.done.people += sum(not label.ignore for label in own)
        self.done.complete += sources.frame(db, frame_id).state == "complete"
        self.done.already_judged += len(twins)

    def _proposal(self, db: Connection, picture: DatasetPicture, label: Label) -> dict[str, Any]:
        proposal = dict(zip(CORNERS, label.xyxy, strict=True), score=1, ignore=label.ignore)
        for name, values in (("posture", POSTURES), ("facing", FACINGS)):
            if label.attributes.get(name) in values:
                proposal[name] = label.attributes[name]
        if label.track is not None and (picture.capture, label.track) not in self._not_tracks:
            key = picture.capture, label.track
            proposal["track"] = self._tracks[key] = self._tracks.get(key) or imported.new_track(db, label.track)
        return proposal


def _details(dataset: Dataset, people: Collection[str]) -> dict[str, Any]:
    every = [label for picture in dataset.pictures for label in picture.labels]
    others = [label for label in every if not label.concerns(people)]
    counts = dataset.counts()
    return {
        "classes": list(dataset.classes.items()),
        "people": sorted(people, key=lambda name: (-counts[name], name)),  # The commonest names a new person.
        "extra": dataset.extra,
        # People's polygons may come back as boxes. Other classes' must come back as they were.
        "outlines": dataset.format == "yolo" and any(label.polygons for label in others or every),
        "last_track": max((label.track or 0 for label in every), default=0),
    }
