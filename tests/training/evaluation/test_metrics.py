import numpy as np
import pytest
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

from training.evaluation.matching import AT_50, FALSE_ALARM, IGNORED, match_picture
from training.evaluation.metrics import RULES, SIZES, UNDER_32, OperatingPoint, Scores, figures_of, scores_of
from training.examples import as_xyxy

PERSON = as_xyxy([(0, 0, 10, 20)])


def matched(boxes, people=PERSON, ignore=()):
    rows = np.array(boxes, float).reshape(-1, 5)
    return match_picture(rows[:, :4], rows[:, 4], as_xyxy(people), as_xyxy(ignore), RULES)


def test_a_model_that_finds_nothing_scores_zero():
    figures = figures_of([matched([]), matched([], people=[])], 0.25)
    assert (figures.ap50, figures.ap50_95, figures.ap25) == (0, 0, 0)
    assert figures.in_use == figures.best == OperatingPoint(0.25, 0, 0, 0, None)
    assert figures.ap50_by_size == {"2-8": None, "8-12": None, "12-20": 0, "20-32": None, "32+": None}
    assert scores_of([]) == Scores()
    assert scores_of([matched([])]) == Scores(people=1, pictures=1)
    assert scores_of([matched([(0, 0, 4, 8, 0.5)], people=[])]) == Scores(pictures=1)


def test_the_highest_score_takes_a_person_and_a_score_on_the_threshold_passes_it_in_32_bits():
    boxes = [(0, 0, 4, 8, 0.28), (0, 0, 4, 9, np.float32(0.29)), (50, 50, 54, 58, 0.9)]
    matches = matched(boxes, [(20, 20, 24, 28), (0, 0, 4, 8)], [(40, 40, 80, 80)])
    assert matches.by_rule[AT_50].person.tolist() == [FALSE_ALARM, 1, IGNORED]
    scores = scores_of([matches])
    assert (scores.precision, scores.recall, scores.threshold) == (1, 0.5, 0.29)


def test_the_figures_at_a_threshold_are_those_of_the_boxes_that_pass_it():
    people = [(0, 0, 10, 20), (30, 0, 40, 20), (60, 0, 70, 20), (90, 0, 100, 20)]
    hits = [(0, 0, 10, 20, 0.9), (30, 0, 40, 15, 0.25), (60, 0, 70, 12, 0.14)]
    others = [(0, 0, 10, 19, 0.6), (200, 0, 210, 20, 0.95), (120, 0, 130, 20, 0.09)]  # A repeat, ignored, and nobody.
    figures = figures_of([matched(hits + others, people, [(190, 0, 250, 50)])], 0.25)
    assert figures.in_use == OperatingPoint(0.25, 2 / 3, 2 / 4, 4 / 7, (1 + 0.75) / 2)
    assert figures.best == OperatingPoint(0.12, 3 / 4, 3 / 4, 3 / 4, pytest.approx((1 + 0.75 + 0.6) / 3))


def test_a_threshold_cannot_part_boxes_of_one_score():
    best = figures_of([matched([(0, 0, 10, 20, 0.5), (50, 0, 60, 20, 0.5)])], 0.25).best
    assert (best.precision, best.recall) == (0.5, 1)


def crowds(seed):
    """Whole pixels and two-digit scores, so that overlaps and scores tie. No area is on the edge of a band."""
    random = np.random.default_rng(seed)

    def boxes(count, largest):
        corner = random.integers(0, 250, (count, 2))
        return np.hstack([corner, corner + 2 * random.integers(1, largest // 2, (count, 2)) + 1]).astype(float)

    for count in (0, 3, 40, 260):
        people = np.concatenate([boxes(count, 16), boxes(count // 3, 60)])
        moved = people + np.tile(random.integers(-1, 2, (len(people), 2)), 2)
        found = np.concatenate([moved, people[::3] + np.array([0, 0, 2, 2]), boxes(40, 40)])
        yield found, random.integers(1, 100, len(found)) / 100, people, boxes(2, 90)


def reference(pictures, ious, bands):
    """Precision by IoU, recall step and band, and the first IoU's and band's recall."""

    def rows(image, xyxy, **columns):
        bboxes = np.hstack([xyxy[:, :2], xyxy[:, 2:] - xyxy[:, :2]]).tolist()
        return [
            {"image_id": image, "category_id": 1, "bbox": box, "area": box[2] * box[3], **columns} for box in bboxes
        ]

    truth, results = [], []
    for image, (found, score, people, ignore) in enumerate(pictures):
        truth += rows(image, people, iscrowd=0) + rows(image, ignore, iscrowd=1)
        results += [row | {"score": own} for row, own in zip(rows(image, found), score, strict=True)]
    coco = COCO()
    coco.dataset = {
        "images": [{"id": image} for image in range(len(pictures))],
        "categories": [{"id": 1}],
        "annotations": [row | {"id": number} for number, row in enumerate(truth, 1)],
    }
    coco.createIndex()
    run = COCOeval(coco, coco.loadRes(results), "bbox")
    run.params.iouThrs, run.params.maxDets = np.array(ious), [10_000]
    run.params.areaRng = [[low**2, high**2] for low, high in bands]
    run.evaluate()
    run.accumulate()
    return run.eval["precision"][:, :, 0, :, 0], run.eval["recall"][0, 0, 0, 0]


@pytest.mark.parametrize("seed", range(2))
def test_every_ap_equals_pycocotools_in_crowds_with_ignore_regions(seed):
    pictures = list(crowds(seed))
    assert max(len(found) for found, *_ in pictures) > 300
    figures = figures_of([match_picture(*picture, RULES) for picture in pictures], 0.25)
    overall = reference(pictures, [0.25, *np.linspace(0.5, 0.95, 10)], [(0, np.inf)])[0][..., 0]
    assert figures.curves.precision == pytest.approx(overall[1], abs=1e-9)
    expected = overall[0].mean(), overall[1].mean(), overall[1:].mean()
    assert (figures.ap25, figures.ap50, figures.ap50_95) == pytest.approx(expected, abs=1e-9)
    by_size = reference(pictures, [0.5], [rule[1:] for rule in (*SIZES.values(), UNDER_32)])[0][0].mean(axis=0)
    assert by_size.min() > 0.1
    assert [*figures.ap50_by_size.values(), figures.ap50_under_32] == pytest.approx(by_size, abs=1e-9)


@pytest.mark.parametrize("seed", range(3))
def test_a_records_scores_equal_pycocotools_too(seed):
    random = np.random.default_rng(seed)
    pictures = [
        (xyxy + random.normal(0, 0.2, xyxy.shape), random.random(len(xyxy)), *rest) for xyxy, _, *rest in crowds(seed)
    ]
    precision, recall = reference(pictures, [0.5], [(0, np.inf)])
    scores = scores_of([match_picture(*picture) for picture in pictures])
    assert 0.1 < scores.ap50 == pytest.approx(precision.mean(), abs=1e-9)
    assert scores.max_recall == pytest.approx(recall)
