import numpy as np

from detector.people import People
from detector.search.fusion import blend


def people(scores, width):
    """By their place in a row."""
    xyxy = np.array([(20 * place, 0, 20 * place + 8, 16) for place in scores], np.float32).reshape(-1, 4)
    return People(xyxy, np.array(list(scores.values()), np.float32), np.ones((len(scores), width), np.float16))


def test_nobody_blends_to_nobody():
    assert blend(people({}, 0), people({}, 5)).features.shape == (0, 7)


def test_agreement_ranks_first_and_no_box_of_the_base_network_is_lost():
    blended = blend(people({0: 0.2, 2: 0.3, 4: 0.01}, 0), people({0: 0.8, 1: 0.8, 3: 0.4, 5: 0.02}, 5))
    assert (blended.xyxy[:, 0] / 20).tolist() == [0, 1, 2, 3, 4]
    assert blended.score[2] == np.float32(0.3)
    assert blended.score[3] < 0.25 < blended.score[1]
    assert blended.score[4] >= np.float32(0.01)
    assert blended.features[:, 0].tolist() == [1, 1, 0, 1, 0]
