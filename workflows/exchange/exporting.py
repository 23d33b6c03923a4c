"""Write what has been reviewed: as labels to train on, as a list of people, or on a map."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from sqlalchemy import Connection

from base.errors import BadRequest
from storage.media import hashed
from storage.queries.boxes import browse
from storage.queries.filters import Filter
from storage.queries.labels import exported, imported
from storage.queries.labels.exported import ExportFrameRow
from storage.store import Store
from training.datasets.destination import Occupied, staged_file
from training.datasets.model import DatasetPicture
from training.datasets.splits import SHARES, split_captures
from training.datasets.writing import FRAME_LIST, WRITERS, write_dataset
from workflows.exchange.gathering import PEOPLE_COLUMNS, Gatherer
from workflows.footage import pixels
from workflows.ground import map_export
from workflows.ground.placing import Placer
from workflows.names import counted
from workflows.review import outfits
from workflows.tasks import Report

LABEL_FORMATS = tuple(name for name, writer in WRITERS.items() if writer.trains)
# The formats that are one file, and its suffix. The rest are folders.
SUFFIXES = {"csv": ".csv", "events": ".csv", **map_export.FORMATS}


@dataclass(frozen=True)
class Export:
    """`corrected` is every imported picture with the fixes so far, in place of the complete frames."""

    format: str
    wanted: Filter
    corrected: bool = False
    split: bool = False
    overwrite: bool = False
    ground_offset_m: float | None = None
    keep_gps: bool = False
    terrain: Path | None = None


@dataclass(frozen=True)
class ExportPreview:
    """How many frames, or for a list how many boxes, an export would hold, and what it would leave out."""

    count: int
    notes: list[str]


def has_imports(store: Store, collection_id: int | None) -> bool:
    with store.db.read() as db:
        return bool(imported.sets_of(db, collection_id))


def preview(store: Store, export: Export) -> ExportPreview:
    if export.wanted.upper or export.wanted.lower:
        outfits.describe(store, export.wanted)
    with store.db.read() as db:
        if export.format in map_export.GAP_FORMATS:
            photos = Filter(export.wanted.collection, export.wanted.source, photos_only=True)
            return ExportPreview(sum(browse.frame_states(db, photos).values()), [])
        if export.format not in LABEL_FORMATS:
            return ExportPreview(len(exported.confirmed_ids(db, _confirmed(export))), [])
        frames = _frames(db, export)
        return ExportPreview(len(frames), _caveats(db, export, frames))


def write(store: Store, export: Export, out: Path, report: Report) -> list[str]:
    """Write the export to `out`, and return lines for the user on what it holds and leaves out.

    A label format takes the complete frames, or with `corrected` every imported picture. The other formats take the
    confirmed people. `report` gets the share that is done, and a note. Nothing appears at `out` until all of it is
    written. Raises a `UserError` where the options do not fit the format, a label format or list would be empty, or
    `out` is occupied and `overwrite` is not set.
    """
    if (export.corrected or export.split) and export.format not in LABEL_FORMATS:
        raise BadRequest(f"Corrected labels and splits need a label format: {', '.join(LABEL_FORMATS)}.")
    if export.keep_gps and export.format not in LABEL_FORMATS:
        raise BadRequest(f"Only a label format copies pictures with their GPS position: {', '.join(LABEL_FORMATS)}.")
    if export.wanted.upper or export.wanted.lower:
        outfits.describe(store, export.wanted, report)
    try:
        if export.format in map_export.FORMATS:
            name = ("gaps" if export.format in map_export.GAP_FORMATS else "people") + SUFFIXES[export.format]
            with staged_file(out / name if out.is_dir() else out, name, export.overwrite) as folder:
                return map_export.write(
                    store, export.wanted, export.format, folder / name, report, export.ground_offset_m, export.terrain
                )
        if export.format not in LABEL_FORMATS:
            map_export.get_ready(store, export.wanted.collection, report)
        # One transaction, so that verdicts given meanwhile cannot make the export disagree with itself.
        with store.db.read() as db:
            return (_write_labels if export.format in LABEL_FORMATS else _write_people)(store, db, export, out, report)
    except Occupied as error:
        raise BadRequest(f"{error} Choose another place, or ask to overwrite it.") from error


def _confirmed(export: Export) -> Filter:
    leads = export.wanted.leads or export.format in map_export.FORMATS
    return replace(map_export.confirmed_only(export.wanted), leads=leads)


def _frames(db: Connection, export: Export) -> Sequence[ExportFrameRow]:
    return (exported.imported_frames if export.corrected else exported.finished_frames)(db, export.wanted)


def _caveats(db: Connection, export: Export, frames: Sequence[ExportFrameRow]) -> list[str]:
    if export.corrected:
        checked = sum(frame.finished for frame in frames)
        notes = [f"{checked:,} of {counted(len(frames), 'frame')} complete; {FRAME_LIST} says which."]
        if holed := [frame.picture_name for frame in frames if not (frame.whole or frame.finished)]:
            notes.append(
                f"{counted(len(holed), 'picture')} came with no label file or with rows that could not be read, and"
                f" may lack people until completed in Review (first: {holed[0]})."
            )
        return notes
    counts, notes = exported.count_frames(db, export.wanted), []
    if left := [counted(counts[state], f"{state} frame") for state in ("partial", "untouched") if state in counts]:
        notes.append(
            f"Left out: {' and '.join(left)}, where an unlabelled person would be learnt as background. To finish"
            " one, open it in Review, judge its boxes, draw anyone missed, and mark it complete."
        )
    if "unfinished" in counts:
        notes.append(
            f"Left out: {counted(counts['unfinished'], 'complete frame')} with a box to fix or an imported label"
            " that nobody has judged. The gallery's Verdict filter finds them."
        )
    return notes


def _parts(export: Export, frames: Sequence[ExportFrameRow]) -> list[str]:
    """Each frame's part. A corrected set keeps the parts that it came in."""
    if export.split:
        by_capture = split_captures(Counter(frame.capture for frame in frames))
        return [by_capture[frame.capture] for frame in frames]
    keeps = export.corrected and len({frame.split for frame in frames} - {""}) > 1
    return [frame.split or "train" if keeps else "" for frame in frames]


def _pictures(
    store: Store,
    gatherer: Gatherer,
    frames: Sequence[ExportFrameRow],
    report: Report,
    only: Collection[int] | None = None,
    needs_pixels: bool = True,
) -> Iterator[DatasetPicture]:
    for place, frame in enumerate(frames):
        report(place / len(frames), f"Writing frame {place + 1:,} of {len(frames):,}")
        picture = gatherer.picture(frame, only)
        if only and not pixels.is_undated(store, frame):
            picture.columns["taken_at"] = f"{frame.taken_at:%Y-%m-%d %H:%M:%S}"
            picture.columns["clock"] = "guessed" if frame.stated_by == "guess" else None
        yield replace(picture, path=_sound_file(store, frame)) if needs_pixels else picture


def _sound_file(store: Store, frame: ExportFrameRow) -> Path:
    """A photo is copied without being decoded, so damage would go into the export unseen."""
    path = pixels.locate(store, frame)[0]
    if frame.kind == "photo" and not (path.is_file() and hashed(path).sha256 == frame.sha256):
        raise BadRequest(f"{frame.name} cannot be exported: its stored copy is missing or damaged. Add it again.")
    return path


def _write_labels(store: Store, db: Connection, export: Export, out: Path, report: Report) -> list[str]:
    frames = _frames(db, export)
    if not frames and export.corrected:
        raise BadRequest("There are no imported labels there to correct.")
    notes = _caveats(db, export, frames)
    if not frames:
        raise BadRequest(" ".join(["There is no complete frame to export.", *notes]))
    gatherer, parts = Gatherer(db, export.wanted.collection, export.corrected), _parts(export, frames)
    pictures = _pictures(store, gatherer, frames, report)
    pictures = (replace(each, split=part) for each, part in zip(pictures, parts, strict=True))
    plan = replace(gatherer.plan, columns=["fixes"] if export.corrected else [], keep_gps=export.keep_gps)
    written = write_dataset(pictures, out, export.format, plan, overwrite=export.overwrite)
    regions = f" and {counted(written.regions, 'ignore region')}" if written.regions else ""
    lines = [f"Wrote {counted(written.pictures, 'frame')} with {counted(written.labels, 'label')}{regions}."]
    if any(parts):
        sizes = Counter(parts)
        lines.append("Frames in each part: " + ", ".join(f"{part} {sizes[part]:,}" for part in SHARES) + ".")
        if export.split and len(sizes) < len(SHARES):
            lines.append("A capture is never cut, and it takes three to fill every part.")
    if export.keep_gps:
        lines.append("Pictures that were copied keep their GPS position.")
    if gatherer.has_other_classes and (own := sum(not frame.picture_id for frame in frames)):
        lines.append(f"{counted(own, 'frame')} came with no imported labels, so only people are labelled there.")
    return lines + notes + written.notes


def _write_people(store: Store, db: Connection, export: Export, out: Path, report: Report) -> list[str]:
    wanted = _confirmed(export)
    if not (only := exported.confirmed_ids(db, wanted)):
        raise BadRequest("There is no confirmed person to export.")
    gatherer = Gatherer(db, wanted.collection, corrected=False)
    frames = exported.frames_with_confirmed(db, wanted)
    pictures = _pictures(store, gatherer, frames, report, only, needs_pixels=export.format != "csv")
    placer = Placer(store, wanted.collection, export.ground_offset_m, export.terrain)
    gatherer.more_columns = map_export.columns(db, placer, wanted, only)
    plan = replace(gatherer.plan, columns=PEOPLE_COLUMNS, last_columns=["clock", *map_export.COLUMNS])
    written = write_dataset(pictures, out, export.format, plan, overwrite=export.overwrite)
    boxes = counted(written.labels, "box", "boxes")
    return [f"Wrote {boxes} of confirmed people, from {counted(written.pictures, 'frame')}."]
