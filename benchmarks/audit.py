"""How well does the audit find errors that were put into a set's labels?

The photos are analysed once, with the default settings. Each trial spoils the labels by its own seed, and ranks them
with the product's audit. Figures are the mean and range over the seeds, of the errors found among the first suspects:

- `deleted`: 50 labels of any size are deleted. Found among the first 100 `missing`.
- `swapped`: 20 labels of 40 px or more are deleted, and 20 of such sizes added where no label is. Found among the
  first 80 suspects of all kinds.
- `shifted`: 20 labels of 20 px or more are moved by 20 to 35% each way. Found among the first 40 `loose`.
- `doubled`: 20 labels get a copy, moved by up to 8% each way. Found among the first 40 `duplicate`.

A suspect finds an error if it is of the right kind and overlaps it at IoU 0.3, and finds only one. The `naive`
ranking takes each unmatched box by its score, and each label by one minus the score of its best box.
`called_spurious` is the share of the untouched labels that the audit calls spurious.
"""

import json
import sys
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from benchmarks.support.analysed import Photo, analysed
from detector.boxes import Floats, iou
from review_stats.audit.pairing import AuditedPicture
from review_stats.audit.suspects import KINDS, Suspect, SuspectKind, audit
from training.evaluation.matching import SAME_PERSON_IOU, Rule, is_ignored, match_picture
from workflows.review.ranking import features_of

SEEDS = 20


class Error(NamedTuple):
    picture: int
    kind: SuspectKind
    xyxy: Floats


class Spoiler:
    def __init__(self, photos: list[Photo], seed: int) -> None:
        self._photos, self._rng = photos, np.random.default_rng(seed)
        self.labels = [dict(enumerate(photo.known.people)) for photo in photos]
        self.errors: list[Error] = []

    def _some(self, count: int, min_size: float = 0) -> Iterator[tuple[int, int, Floats]]:
        large = [
            (index, row, xyxy)
            for index, photo in enumerate(self._photos)
            for row, xyxy in enumerate(photo.known.people)
            if max(xyxy[2:] - xyxy[:2]) >= min_size
        ]
        return (large[number] for number in self._rng.permutation(len(large))[:count])

    def _put(self, index: int, kind: SuspectKind, xyxy: Floats, row: int | None = None) -> None:
        self.labels[index][-1 - len(self.errors) if row is None else row] = xyxy
        self.errors.append(Error(index, kind, xyxy))

    def _moved(self, xyxy: Floats, least: float, most: float) -> Floats:
        return xyxy + np.tile(
            self._rng.uniform(least, most, 2) * self._rng.choice((-1, 1), 2) * (xyxy[2:] - xyxy[:2]), 2
        )

    def delete(self, count: int = 50, min_size: float = 0) -> None:
        for index, row, _ in self._some(count, min_size):
            self.errors.append(Error(index, "missing", self.labels[index].pop(row)))

    def swap(self) -> None:
        self.delete(20, 40)
        for _, _, model in self._some(20, 40):
            for _ in range(1000):
                photo = self._photos[index := int(self._rng.integers(len(self._photos)))]
                room = photo.size_wh - (size_wh := model[2:] - model[:2])
                xyxy = np.concatenate([corner := self._rng.random(2) * room, corner + size_wh])
                taken = np.vstack([photo.known.people, photo.known.ignore, *self.labels[index].values()])
                if room.min() >= 0 and not iou(xyxy, taken).any():
                    self._put(index, "spurious", xyxy)
                    break

    def shift(self) -> None:
        for index, row, xyxy in self._some(20, 20):
            self._put(index, "loose", self._moved(xyxy, 0.2, 0.35), row)

    def double(self) -> None:
        for index, _, xyxy in self._some(20):
            self._put(index, "duplicate", self._moved(xyxy, 0, 0.08))


def naive(pictures: list[AuditedPicture]) -> list[Suspect]:
    suspects = []
    for index, picture in enumerate(pictures):
        xyxy, score, people, ignore = picture.known
        rule = Rule(SAME_PERSON_IOU)
        person = match_picture(xyxy, score, people, ignore, [rule]).by_rule[rule].person
        unmatched = np.flatnonzero((person < 0) & ~is_ignored(xyxy, ignore))
        suspects += [Suspect(index, "missing", score[row], box=row) for row in unmatched.tolist()]
        support = ((iou(people, xyxy) >= SAME_PERSON_IOU) * score).max(axis=1, initial=0)
        suspects += [Suspect(index, "spurious", 1 - best, row) for row, best in enumerate(support)]
    return sorted(suspects, key=lambda suspect: -suspect.score)


def count_found(suspects: list[Suspect], pictures: list[AuditedPicture], errors: list[Error]) -> int:
    left = dict(enumerate(errors))
    for suspect in suspects:
        known = pictures[suspect.picture].known
        xyxy = known.xyxy[suspect.box] if suspect.label is None else known.people[suspect.label]
        alike = {key: iou(xyxy, error.xyxy).item() for key, error in left.items() if error[:2] == suspect[:2]}
        if alike and max(alike.values()) >= SAME_PERSON_IOU:
            del left[max(alike, key=alike.__getitem__)]
    return len(errors) - len(left)


def trial(
    photos: list[Photo],
    clean: list[AuditedPicture],
    spoil: Callable[[Spoiler], None],
    kinds: tuple[SuspectKind, ...],
    first: int,
) -> dict[str, Any]:
    counts: dict[str, list[int]] = {"errors": [], "ours": [], "naive": []}
    for seed in range(SEEDS):
        spoil(spoiler := Spoiler(photos, seed))
        pictures = [
            replace(picture, known=picture.known._replace(people=np.reshape(list(labels.values()), (-1, 4))))
            for picture, labels in zip(clean, spoiler.labels, strict=True)
        ]
        counts["errors"].append(len(spoiler.errors))
        for name, ranked in (("ours", audit(pictures).suspects), ("naive", naive(pictures))):
            if ranked := [suspect for suspect in ranked if suspect.kind in kinds][:first]:
                counts[name].append(count_found(ranked, pictures, spoiler.errors))
            elif name == "ours":
                counts[name].append(0)
    return {
        name: {"mean": round(float(np.mean(values)), 1), "range": [min(values), max(values)]}
        for name, values in counts.items()
        if values
    }


def measure(photos: list[Photo], clean: list[AuditedPicture]) -> dict[str, Any]:
    findings = audit(clean)
    called = {kind: sum(suspect.kind == kind for suspect in findings.suspects) for kind in KINDS}
    return {
        "labels": findings.labels,
        "suspects_untouched": called,
        "called_spurious": round(called["spurious"] / max(findings.labels, 1), 4),
        "deleted": trial(photos, clean, Spoiler.delete, ("missing",), 100),
        "swapped": trial(photos, clean, Spoiler.swap, KINDS, 80),
        "shifted": trial(photos, clean, Spoiler.shift, ("loose",), 40),
        "doubled": trial(photos, clean, Spoiler.double, ("duplicate",), 40),
    }


if __name__ == "__main__":
    with analysed(__doc__) as (store, analysed_photos):
        untouched = [
            AuditedPicture(photo.known, features_of(store, photo.box_ids), photo.capture) for photo in analysed_photos
        ]
        print(json.dumps(measure(analysed_photos, untouched)))
