import numpy as np
import pytest
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

from detector.people import People
from training.evaluation.scoring import Scores, match_picture, summarise
from training.examples import as_xyxy


def people(xyxy, score):
    return People(as_xyxy(xyxy), np.array(score, np.float32), np.zeros((len(score), 0), np.float16))


def test_nothing_scores_zero():
    assert summarise([]) == Scores()
    assert summarise([match_picture(people([], []), as_xyxy([(0, 0, 4, 8)]), as_xyxy())]) == Scores(
        people=1, pictures=1
    )


def test_each_person_has_the_score_of_the_box_that_found_them():
    found = people([(0, 0, 4, 8), (0, 0, 4, 9), (50, 50, 54, 58)], [0.5, 0.75, 0.9])
    matches = match_picture(found, as_xyxy([(20, 20, 24, 28), (0, 0, 4, 8)]), as_xyxy([(40, 40, 80, 80)]))
    assert matches.person_score.tolist() == [0, 0.75]
    assert matches.hit.tolist() == [False, True]
    scores = summarise([matches])
    assert (scores.precision, scores.recall, scores.threshold) == (1, 0.5, 0.75)


@pytest.mark.parametrize("seed", range(3))
def test_ap_equals_pycocotools_in_crowds_with_ignore_regions(seed):
    random = np.random.default_rng(seed)

    def boxes(count, largest):
        corner = random.uniform(0, 200, (count, 2))
        return as_xyxy(np.hstack([corner, corner + random.uniform(6, largest, (count, 2))]))

    def rows(image, xyxy, **columns):
        bboxes = np.hstack([xyxy[:, :2], xyxy[:, 2:].astype(float) - xyxy[:, :2]]).tolist()
        return [{"image_id": image, "category_id": 1, "bbox": bbox, "area": 1, **columns} for bbox in bboxes]

    matches, truth, results = [], [], []
    for image, count in enumerate((0, 3, 150)):
        true, ignore = boxes(count, 14), boxes(2, 70)
        xyxy = np.concatenate([true + random.normal(0, 1, true.shape), true[::3] + 1, boxes(40, 14)])
        found = people(xyxy, random.random(len(xyxy)))
        matches.append(match_picture(found, true, ignore))
        truth += rows(image, true, iscrowd=0) + rows(image, ignore, iscrowd=1)
        results += [row | {"score": float(s)} for row, s in zip(rows(image, found.xyxy), found.score, strict=True)]
    coco = COCO()
    annotations = [row | {"id": number} for number, row in enumerate(truth, 1)]
    coco.dataset = {"images": [{"id": id_} for id_ in range(3)], "categories": [{"id": 1}], "annotations": annotations}
    coco.createIndex()
    reference = COCOeval(coco, coco.loadRes(results), "bbox")
    reference.params.iouThrs, reference.params.maxDets = np.array([0.5]), [10_000]
    reference.evaluate()
    reference.accumulate()
    scores = summarise(matches)
    assert 0.1 < scores.ap50 == pytest.approx(reference.eval["precision"][0, :, 0, 0, 0].mean(), abs=1e-9)
    assert scores.max_recall == pytest.approx(reference.eval["recall"][0, 0, 0, 0])
