"""All the suspects of a set of pictures, in one order."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from detector.boxes import Floats
from review_stats.audit import peers, unlabelled
from review_stats.audit.pairing import DUPLICATE_IOU, AuditedPicture, Pairing, pair
from review_stats.audit.peers import BlindSpot

SuspectKind = Literal["missing", "spurious", "loose", "duplicate"]
KINDS: tuple[SuspectKind, ...] = ("missing", "spurious", "loose", "duplicate")

# The share of labels taken to have each kind of error, which puts the kinds on one scale. People are overlooked more
# often than invented.
ERROR_RATES = {"missing": 0.05, "spurious": 0.01, "loose": 0.02}
# A label is called spurious only if the model misses at most this share of its peers.
RARE = 0.2
# The support that clears a label, by its size. Any large patch of background lies near some faint box.
CLEARING_SIZES, CLEARING_SUPPORT = (20, 40, 150), (0.002, 0.02, 0.06)
LOOSE_IOU = 0.5
LOOSE_SCORE = 0.3  # A fainter box is no better than the label that it would correct.


class Suspect(NamedTuple):
    """`label` and `box` are rows of the picture's labels and of the model's boxes. `score` is from 0 to 1.

    For a duplicate, `twin` is the label that stays.
    """

    picture: int
    kind: SuspectKind
    score: float
    label: int | None = None
    box: int | None = None
    twin: int | None = None


@dataclass(frozen=True)
class AuditFindings:
    """`unseen` counts the labels that have no box from the model, and are not called errors for it."""

    suspects: list[Suspect]
    blind_spots: list[BlindSpot]
    labels: int
    unseen: int


_LABEL = np.dtype(
    [(name, "i8") for name in ("picture", "row", "capture", "box")]
    + [(name, "f8") for name in ("size", "fit", "support", "score")]
)


def audit(pictures: Sequence[AuditedPicture]) -> AuditFindings:
    """Most suspect first. All the pictures' boxes must be from one model."""
    pairings = [pair(picture.known) for picture in pictures]
    names, captures = np.unique([picture.capture for picture in pictures], return_inverse=True)
    labels = np.concatenate([np.zeros(0, _LABEL), *map(_labels, range(len(pictures)), captures, pictures, pairings)])
    missed = labels["box"] < 0
    blind_spots, blind = peers.blind_spots(missed, labels["size"], labels["capture"], names.tolist())
    spurious, rarity = _spurious(labels, blind)
    suspects = [
        *(
            Suspect(index, "missing", _chance("missing", np.exp(-odds)), box=row)
            for index, row, odds in unlabelled.find(pictures, pairings)
        ),
        *(
            Suspect(int(label["picture"]), "spurious", _chance("spurious", share), int(label["row"]))
            for label, share in zip(labels[spurious], rarity, strict=True)
        ),
        *_loose(labels[~missed]),
        *_duplicates(pairings),
    ]
    suspects.sort(key=lambda suspect: -suspect.score)
    total = sum(len(picture.known.people) for picture in pictures)
    return AuditFindings(suspects, blind_spots, total, int(missed.sum() - missed[spurious].sum()))


def _chance(kind: SuspectKind, innocently: float) -> float:
    """That of an error, given how often the same evidence arises without one."""
    return float(ERROR_RATES[kind] / (ERROR_RATES[kind] + innocently))


def _labels(index: int, capture: int, picture: AuditedPicture, pairing: Pairing) -> NDArray[np.void]:
    """Without duplicates, which are suspects already."""
    people = picture.known.people
    labels = np.zeros(len(people), _LABEL)
    labels["picture"], labels["row"], labels["capture"] = index, np.arange(len(people)), capture
    labels["box"], labels["fit"], labels["support"] = pairing.box, pairing.fit, pairing.support
    labels["size"] = (people[:, 2:] - people[:, :2]).max(axis=1, initial=1)
    labels["score"] = np.append(picture.known.score, 0)[pairing.box]
    return labels[pairing.twin < 0]


def _groupings(labels: NDArray[np.void]) -> list[NDArray[np.integer]]:
    return [np.zeros(len(labels), int), labels["capture"], labels["picture"]]


def _spurious(labels: NDArray[np.void], blind: NDArray[np.bool_]) -> tuple[NDArray[np.intp], Floats]:
    """Rows, and the share of each one's peers that the model does not see either."""
    seen = labels["support"] >= np.interp(labels["size"], CLEARING_SIZES, CLEARING_SUPPORT)
    seen |= labels["score"] >= LOOSE_SCORE
    asked = np.flatnonzero(~seen & ~blind)
    # Where a set has few labels: stock weights miss most people under 12 px, and few over 40.
    guess = (0.03 + (10 / labels["size"][asked]) ** 2).clip(max=1)
    share = peers.share_as_low(seen.astype(float), labels["size"], _groupings(labels), asked, guess)
    return asked[share <= RARE], share[share <= RARE]


def _loose(labels: NDArray[np.void]) -> Iterator[Suspect]:
    labels = labels[labels["score"] >= LOOSE_SCORE]
    asked = np.flatnonzero(labels["fit"] < LOOSE_IOU)
    guess = labels["fit"][asked] ** 4
    shares = peers.share_as_low(labels["fit"], labels["size"], _groupings(labels)[:1], asked, guess)
    for label, share in zip(labels[asked], shares, strict=True):
        score = _chance("loose", share) * float(label["score"])
        yield Suspect(int(label["picture"]), "loose", score, int(label["row"]), int(label["box"]))


def _duplicates(pairings: Sequence[Pairing]) -> Iterator[Suspect]:
    for index, pairing in enumerate(pairings):
        for row in np.flatnonzero(pairing.twin >= 0).tolist():
            score = float(np.interp(pairing.twin_iou[row], (DUPLICATE_IOU, 0.85, 1), (0.15, 0.85, 1)))
            yield Suspect(index, "duplicate", score, row, twin=int(pairing.twin[row]))
