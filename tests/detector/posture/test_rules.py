import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from detector.posture.rules import ANKLES, EARS, EYES, HIPS, KNEES, NOSE, SHOULDERS, facing_of, is_likely, posture_of


def figure(shoulder=(0, -1), knee=(0, 0.8), ankle=(0, 1.55), spread=0.1, face=1.0, ears=(1, 1), hidden=()):
    """A skeleton from joints in torso lengths around the hips, y downwards."""
    skeleton = np.zeros((17, 3), np.float32)
    for pair, xy in ((SHOULDERS, shoulder), (HIPS, (0, 0)), (KNEES, knee), (ANKLES, ankle)):
        skeleton[pair] = (*xy, pair not in hidden)
    skeleton[SHOULDERS, :2] += np.outer([0.5, -0.5], [-shoulder[1], shoulder[0]]) * spread
    skeleton[[NOSE, *EYES, *EARS], 2] = face, face, face, *ears
    skeleton[NOSE, :2] = np.multiply(shoulder, 1.3)
    return skeleton


@pytest.mark.parametrize(
    ("joints", "posture"),
    [
        ({}, "standing"),
        ({"hidden": [ANKLES]}, "standing"),
        ({"shoulder": (0.98, -0.2)}, "standing"),  # Bent over.
        ({"knee": (0.8, 0), "ankle": (0.8, 0.75)}, "sitting"),  # On a chair, from the side.
        ({"knee": (0, 0.3), "ankle": (0, 1.1)}, "sitting"),  # On a chair, from the front.
        ({"knee": (0.5, -0.6), "ankle": (0.8, 0.05)}, "sitting"),  # On the ground, knees up.
        ({"shoulder": (0.5, -0.87), "knee": (0.8, -0.15), "ankle": (0.2, 0.45)}, "squatting"),
        ({"shoulder": (-1, 0), "knee": (0.8, 0), "ankle": (1.55, 0)}, "lying"),
        ({"shoulder": (-1, 0), "knee": (0, 0.8), "ankle": (0.7, 0.8)}, "lying"),  # Curled up.
        ({"shoulder": (0, 1), "knee": (0, -0.8), "ankle": (0, -1.55)}, "lying"),  # Head towards the camera.
        ({"shoulder": (-0.7, -0.7), "knee": (0.6, 0.6), "ankle": (1.1, 1.1)}, "lying"),
        ({"shoulder": (0.7, -0.7), "knee": (0.8, 0), "ankle": (0.9, 0.75)}, "sitting"),  # Elbows on knees.
        ({"shoulder": (-0.7, -0.7), "knee": (0.8, 0), "ankle": (1.5, 0)}, "unknown"),  # Half reclining.
        ({"knee": (1.4, 0), "ankle": (2.5, 0.6)}, "unknown"),  # The torso is foreshortened.
        ({"ankle": (0.75, 0.8)}, "unknown"),  # Kneeling.
        ({"hidden": [KNEES, ANKLES]}, "unknown"),
        ({"hidden": [HIPS]}, "unknown"),
        ({"shoulder": (0, 0)}, "unknown"),
    ],
)
@pytest.mark.parametrize("scale", [(20, 20, 1), (-900, 900, 1)], ids=["small", "large and mirrored"])
def test_postures(joints, posture, scale):
    assert posture_of(figure(**joints) * scale + (3000, 2000, 0)) == posture


@pytest.mark.parametrize("shoulder", [(0, -1), (1, 0), (0, 1)], ids=["upright", "across", "head down"])
@pytest.mark.parametrize(
    ("spread", "face", "ears", "facing"),
    [
        (0.65, 1, (1, 1), "front"),
        (-0.65, 0, (1, 1), "back"),
        (0.1, 0.7, (1, 0), "side"),
        (-0.1, 0.4, (0, 1), "side"),
        (0.38, 1, (1, 0), "unknown"),
        (0.1, 1, (1, 1), "front"),
        (0.1, 0.4, (1, 1), "unknown"),
    ],
)
def test_facings(shoulder, spread, face, ears, facing):
    assert facing_of(figure(shoulder, spread=spread, face=face, ears=ears)) == facing


def test_no_keypoints_say_nothing():
    skeleton = figure() * (1, 1, 0.3)
    assert (posture_of(skeleton), facing_of(skeleton)) == ("unknown", "unknown")


def test_larger_boxes_are_likely_from_a_lower_score():
    xyxy = np.array([[0, 0, 10, 26], [0, 0, 20, 60], [0, 0, 20, 60], [0, 0, 200, 60], [0, 0, 200, 60]], np.float32)
    assert is_likely(xyxy, np.array([0.9, 0.5, 0.05, 0.05, 0.01])).tolist() == [False, True, False, True, False]
    assert is_likely(xyxy[:0], np.zeros(0)).shape == (0,)


def test_the_web_process_can_import_it():
    code = "import sys, detector.posture.rules; assert not {'torch', 'openvino', 'cv2'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", code], cwd=Path(__file__).parents[3], check=True)
