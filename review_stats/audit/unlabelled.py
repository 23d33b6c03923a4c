"""The model's boxes that look like this set's labelled people, and have no label."""

from collections.abc import Iterator, Sequence

import numpy as np

from detector.boxes import Floats
from review_stats import ranker
from review_stats.audit.pairing import SURE, AuditedPicture, Pairing
from review_stats.ranker_features import BOX, CONFIRMED, REJECTED, UNDECIDED, RankerBoxes, overlaps, sides
from training.evaluation.matching import is_ignored

BOXES_A_FIT = 20_000  # Bounds the memory. More would teach the ranker little.
# A box is a suspect from a chance of about one in seven, or where the detector is sure.
MIN_LOG_ODDS = -1.8
# A ranker taught by labels that leave out a whole kind of person learns to leave them out too. So it has only this
# much of the say, and the detector's own score the rest.
RANKER_SHARE = 0.7
# A set often leaves out its smallest figures on purpose, so a box far under its usual label ranks lower by up to this.
SMALL_PENALTY = 1.0


def find(pictures: Sequence[AuditedPicture], pairings: Sequence[Pairing]) -> Iterator[tuple[int, int, float]]:
    """Each one's picture, its row there, and the log-odds that such a box is labelled elsewhere in the set."""
    ends = np.cumsum([len(picture.known.score) for picture in pictures])
    if not len(ends) or not ends[-1]:
        return
    part_of = (ends - 1).clip(0) * -(-ends[-1] // BOXES_A_FIT) // ends[-1]
    for part in np.unique(part_of):
        members = np.flatnonzero(part_of == part).tolist()
        found, labels = zip(*(_as_boxes(index, pictures[index], pairings[index]) for index in members), strict=True)
        boxes = np.concatenate(found)
        if not len(boxes):
            continue
        features = [each for index in members for each in pictures[index].features]
        judged = np.concatenate([*labels, boxes[boxes["verdict"] == REJECTED]])
        # Here a person has one confirmed box at most.
        chance = ranker.chances(boxes, features, judged, repeat_share=0)
        log_odds = RANKER_SHARE * _log_odds(chance) + (1 - RANKER_SHARE) * _log_odds(boxes["score"])
        if (labelled := boxes["verdict"] == CONFIRMED).any():
            size = np.log(sides(boxes).max(axis=1))
            log_odds -= SMALL_PENALTY * (np.median(size[labelled]) - size - 0.3).clip(0, 1)
        splits = np.cumsum([len(each) for each in found])[:-1]
        for index, own, values in zip(members, found, np.split(log_odds, splits), strict=True):
            yield from ((index, row, float(values[row])) for row in _one_a_person(own, values))


def _log_odds(chance: Floats) -> Floats:
    chance = np.clip(chance, 1e-4, 1 - 1e-4)
    return np.log(chance / (1 - chance))


def _as_boxes(index: int, picture: AuditedPicture, pairing: Pairing) -> tuple[RankerBoxes, RankerBoxes]:
    """The model's boxes, judged by the labels, and the labels.

    A label takes its box's id, so that the ranker sees that box just as it would if the label had been forgotten.
    """
    xyxy, score, people, ignore = picture.known
    boxes, labels = np.zeros(len(xyxy), BOX), np.zeros(len(people), BOX)
    first_id = index << 32
    boxes["id"], boxes["frame"], boxes["model"] = first_id + np.arange(len(boxes)), index, 1
    boxes["score"], boxes["xyxy"] = score, xyxy
    boxes["verdict"] = np.where(is_ignored(xyxy, ignore), UNDECIDED, REJECTED)
    boxes["verdict"][pairing.box[pairing.box >= 0]] = CONFIRMED
    labels["id"], labels["frame"] = np.where(pairing.box >= 0, first_id + pairing.box, -1), index
    labels["score"], labels["xyxy"], labels["verdict"] = np.inf, people, CONFIRMED
    return boxes, labels[pairing.twin < 0]


def _one_a_person(boxes: RankerBoxes, log_odds: Floats) -> Iterator[int]:
    rows = np.flatnonzero((boxes["verdict"] == REJECTED) & ((log_odds >= MIN_LOG_ODDS) | (boxes["score"] >= SURE)))
    rows = rows[np.argsort(-log_odds[rows], kind="stable")]
    while len(rows):
        yield int(rows[0])
        iou, of_smaller = overlaps(boxes["xyxy"][rows[1:]], boxes["xyxy"][rows[0]])
        rows = rows[1:][(iou < 0.35) & ((of_smaller < 0.8) | (iou < 0.1))]
