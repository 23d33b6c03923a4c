"""What a data set holds, and what was stored of it, for the user to read."""

from collections.abc import Collection
from dataclasses import dataclass

from training.datasets.model import Dataset
from training.datasets.reading import READERS
from workflows.exchange.importing import Imported
from workflows.names import counted, printable


@dataclass(frozen=True)
class Found:
    name: str
    headline: str
    counts: dict[str, int]
    likely_people: list[str]
    notes: list[str]
    problems: list[str]


def found_in(dataset: Dataset) -> Found:
    counts = dataset.counts()
    parts = [counted(len(dataset.pictures), "picture"), counted(sum(counts.values()), "label")]
    if regions := sum(label.ignore for picture in dataset.pictures for label in picture.labels):
        parts.append(counted(regions, "ignore region"))
    notes = list(dataset.notes)
    if holed := sum(not picture.complete for picture in dataset.pictures):
        notes.append(f"{counted(holed, 'picture')} may lack labels, and will come in as labels to check.")
    headline = f"{READERS[dataset.format].title}: {', '.join(parts)}"
    problems = [printable(str(problem)) for problem in dataset.problems]
    return Found(dataset.name, headline, counts, dataset.likely_people(), notes, problems)


def classes(found: Found, people: Collection[str]) -> list[str]:
    def listed(names: list[str]) -> str:
        return printable(", ".join(f"{name} ({found.counts[name]:,})" for name in names)) or "none"

    others = [name for name, count in found.counts.items() if count and name not in people]
    lines = [f"People: {listed([name for name in found.counts if name in people])}"]
    return [*lines, f"Other classes, kept as they are: {listed(others)}"] if others else lines


def stored(done: Imported) -> list[str]:
    pictures = len(done.frame_ids)
    lines = [
        f"Stored {counted(pictures, 'picture')} with {counted(done.people, 'label')} of people:"
        f" {done.complete:,} complete, {pictures - done.complete:,} to check."
    ]
    if done.cut_short:
        photos = counted(len(done.cut_short), "photo")
        lines.append(f"The last few pixels are missing from {photos}, such as {printable(done.cut_short[0])}.")
    if done.already_judged:
        lines.append(f"{counted(done.already_judged, 'label')} matched boxes judged before. Those verdicts stand.")
    return lines + earlier_labels(done)


def earlier_labels(done: Imported) -> list[str]:
    effect, labels = done.effect, counted(done.effect.confirmed, "confirmed label")
    outcome = f"Replaced {labels}." if done.replaced else f"Kept {labels} that it would have removed or changed."
    return [f"{effect.conflict()} {outcome}"] * bool(effect.confirmed) + effect.notes(done.verified)
