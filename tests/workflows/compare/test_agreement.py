"""Compare, Train and the Overview, on the same frames and the same boxes."""

import numpy as np
import pytest

from detector.people import People
from models.weights import fetch
from tests.support.fixtures import act, seed
from tests.support.learning import SIZE, blocks
from training.evaluation.matching import match_picture
from workflows.compare import running, wording
from workflows.compare.predictions import Predictions
from workflows.compare.result import ComparisonRequest
from workflows.labelled import verified
from workflows.labelled.threshold import suggest
from workflows.train.comparison import PairedMatches, compare


def boxes(number, found, random):
    """Hits, boxes that are too far off at IoU 0.5 but not at 0.3, and false alarms, which score lowest."""
    people = np.array(blocks(number), float)
    xyxy = np.concatenate([people[:found], people[found:] + np.array([3, 0, 3, 0]), people + 12])
    score = np.concatenate(
        [random.uniform(0.4, 0.9, found), random.uniform(0.2, 0.5, 8 - found), random.uniform(0.02, 0.3, 8)]
    )
    return People(xyxy.astype(np.float32), score.astype(np.float32), np.zeros((16, 0), np.float16))


@pytest.mark.parametrize(
    ("gains", "verdict"), [([2] * 10, "better"), ([3] * 6 + [-3] * 4, "unclear"), ([3] * 4, "too little")]
)
def test_all_give_one_threshold_and_one_verdict(store, weights_folder, tmp_path, monkeypatch, gains, verdict):
    random, old, new = np.random.default_rng(0), [], []
    for number, gain in enumerate(gains):
        old.append(boxes(number, 4, random))
        new.append(boxes(number, 4 + gain, random))
        photo = seed(store, np.column_stack([old[-1].xyxy, old[-1].score]).tolist(), name=f"{number}.png", size_wh=SIZE)
        for place, person in enumerate(blocks(number)):
            act(store, "add", photo.frame, -100 * photo.frame - place, xyxy=person)
        act(store, "complete", photo.frame)
    # The boxes are given, so no network runs.
    monkeypatch.setenv("TINYSPOT_WEIGHTS", str(weights_folder))
    given = {"old": old, "new": new}
    predictions = {name: Predictions("none", [], dict(enumerate(own)), {0: 1.0}, {}) for name, own in given.items()}
    monkeypatch.setattr(running, "_distinct", lambda *_: dict.fromkeys(given, fetch("yolo11n")))
    monkeypatch.setattr(running, "_predictions", lambda *_: predictions)
    result = running.run(store, ComparisonRequest(list(given), photo.collection), tmp_path / "out", lambda *_: None)

    pictures = verified.of_collections(store, [photo.collection]).pictures
    trained, _ = compare(
        [
            PairedMatches(
                one, *(match_picture(each.xyxy, each.score, one.example.people, one.example.ignore) for each in own)
            )
            for one, *own in zip(pictures, old, new, strict=True)
        ]
    )
    assert (trained.verdict, wording.has_a_winner(result)) == (verdict, verdict == "better")
    assert trained.interval == result.rows[1].differences[0].interval
    best, suggested = result.rows[0].figures.best, suggest(store, photo.collection)
    assert (suggested.threshold, suggested.f1) == (trained.old.threshold, trained.old.f1) == (best.threshold, best.f1)
