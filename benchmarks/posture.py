"""How often posture and facing are answered, how often rightly, and at what cost.

Run as `python -m benchmarks.posture ../shared/data`.
"""

import argparse
import csv
import json
import time
from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from pycocotools.mask import iou

from detector.detail import DEFAULT_DETAIL
from detector.finder import Finder
from detector.people import People
from detector.photos import read_photo
from detector.posture.reader import PostureReader
from detector.posture.rules import is_likely
from detector.posture.walking import allowing_for_walk
from detector.tracking import Tracker
from models.catalogue import DEFAULT_MODEL, POSE_MODEL
from models.opencv import cv2
from models.weights import fetch
from workflows.detection.track_postures import TrackPostures

Pairs = list[tuple[str, str]]  # (truth, answer)
# Model-labelled from contact sheets. Unclear and oblique people were left out, so these are the easier ones.
LABELS = Path(__file__).with_name("posture_labels.csv")
FRAME_STEP = 6
WALKING_M_A_FRAME = 0.025


def report(title: str, pairs: Pairs, by_label: bool = False) -> None:
    answered = [truth == answer for truth, answer in pairs if answer != "unknown"]
    print(
        f"{title}: answers {len(answered)} of {len(pairs)} ({len(answered) / len(pairs):.1%}), "
        f"{sum(answered)} right ({sum(answered) / max(len(answered), 1):.1%})"
    )
    for label in sorted({truth for truth, _ in pairs}) if by_label else ():
        answers = Counter(answer for truth, answer in pairs if truth == label)
        print(f"    {label}: " + ", ".join(f"{count} {answer}" for answer, count in answers.most_common()))


def pictures(folder: Path) -> Iterator[tuple[Path, list[dict]]]:
    coco = json.loads((folder / "annotations.json").read_bytes())
    for image in coco["images"]:
        people = [one for one in coco["annotations"] if one["image_id"] == image["id"] and not one["iscrowd"]]
        yield folder / "images" / image["file_name"], people


def match(found_xyxy: NDArray[np.float32], true_xywh: NDArray[np.float64], by_score: bool) -> dict[int, int]:
    """True row to found row, one to one at IoU 0.5: best score first as COCO does, or else best overlap first."""
    if not len(found_xyxy):
        return {}
    found_xywh = np.hstack([found_xyxy[:, :2], found_xyxy[:, 2:] - found_xyxy[:, :2]]).astype(float)
    overlap = iou(found_xywh, true_xywh, [0] * len(true_xywh))
    matches: dict[int, int] = {}
    for found, true in sorted(np.argwhere(overlap >= 0.5), key=lambda at: (at[0] * by_score, -overlap[*at])):
        if true not in matches and found not in matches.values():
            matches[true] = found
    return matches


def labelled_postures(folder: Path, finder: Finder, reader: PostureReader) -> None:
    halves: dict[str, tuple[Pairs, Pairs]] = defaultdict(lambda: ([], []))
    for path, people in pictures(folder):
        rgb = read_photo(path).rgb
        xywh = np.array([person["bbox"] for person in people])
        found = finder.find(rgb, DEFAULT_DETAIL)
        found = found[np.argsort(-found.score, kind="stable")]
        likely = np.flatnonzero(is_likely(found.xyxy, found.score))
        read = dict(zip(likely.tolist(), reader.read(rgb, found.xyxy[likely]), strict=True))
        readings = {"true boxes": reader.read(rgb, np.hstack([xywh[:, :2], xywh[:, :2] + xywh[:, 2:]]))}
        for way, by_score in (("end to end, matched by score", True), ("end to end, matched by overlap", False)):
            matches = match(found.xyxy, xywh, by_score)
            readings[way] = [read.get(matches.get(row, -1), ("unknown", "unknown")) for row in range(len(people))]
        for way, answers in readings.items():
            halves[way][int(path.stem) % 2].extend(
                (person["attributes"]["posture"], "sitting" if posture == "squatting" else posture)
                for person, (posture, _) in zip(people, answers, strict=True)
            )
    for way, (even, odd) in halves.items():
        report(f"Posture, {way}", even + odd, by_label=True)
        report("    even pictures", even)
        report("    odd pictures", odd)


def model_labelled(data: Path, reader: PostureReader) -> None:
    postures: Pairs = []
    facings: Pairs = []
    for row in csv.DictReader(LABELS.read_text(encoding="utf-8").splitlines()):
        rgb = read_photo(data / row["set"] / "images" / row["image"]).rgb
        ((posture, facing),) = reader.read(rgb, np.array([[float(row[key]) for key in ("x1", "y1", "x2", "y2")]]))
        if row["posture"]:
            postures.append((row["posture"], posture))
        if row["facing"]:
            facings.append((row["facing"], facing))
    report("Posture with squatting, model-labelled", postures, by_label=True)
    report("Facing, model-labelled", facings, by_label=True)


def true_angles(folder: Path, reader: PostureReader) -> None:
    """On a diagonal, both of the nearest answers are right."""
    square: Pairs = []
    diagonal: Pairs = []
    for path, (person,) in pictures(folder):
        x, y, width, height = person["bbox"]
        ((_, facing),) = reader.read(read_photo(path).rgb, np.array([[x, y, x + width, y + height]], float))
        angle = person["attributes"]["angle"]
        truth = "side" if angle == 90 or (angle % 90 and facing == "side") else "front" if angle < 90 else "back"
        (diagonal if angle % 90 else square).append((truth, facing))
    report("Facing on facing/test", square + diagonal)
    report("    without the diagonals", square, by_label=True)


def walking_direction(folder: Path, reader: PostureReader) -> None:
    """People face the way they walk. The labels give positions on the ground, and so the angle to the line of sight."""
    rows = np.loadtxt(folder / "street.gt.txt", delimiter=",")
    frame, track, xy, size_wh, ground = rows[:, 0], rows[:, 1], rows[:, 2:4], rows[:, 4:6], rows[:, 7:9]
    to_picture, _ = cv2.findHomography(ground, xy + size_wh * [0.5, 1], cv2.LMEDS)
    # Every column of the picture is a line on the ground, and they meet under the camera.
    meeting = np.cross(to_picture[0], to_picture[2])
    camera = meeting[:2] / meeting[2]
    video = cv2.VideoCapture(str(folder / "street.mp4"))
    pairs: Pairs = []
    tracked: Pairs = []
    tracker, postures = Tracker(), TrackPostures()
    for number in range(1, int(frame.max()) + 1):
        rgb = np.array(video.read()[1][..., ::-1], np.uint8)
        if number % FRAME_STEP:
            continue
        present, time_s = np.flatnonzero(frame == number), number / video.get(cv2.CAP_PROP_FPS)
        xyxy = np.hstack([xy[present], xy[present] + size_wh[present]]).astype(np.float32)
        people = People(xyxy, np.ones(len(xyxy), np.float32), np.zeros((len(xyxy), 0), np.float16))
        numbers = tracker.update(time_s, rgb, people).tolist()
        along = postures.update(time_s, people, numbers, partial(reader.read, rgb))
        along = allowing_for_walk(along, xyxy, tracker.velocities(numbers))
        for row, (_, in_video) in zip(present, along, strict=True):
            path = ground[(track == track[row]) & (np.abs(frame - number) <= FRAME_STEP)]
            step, sight = (path[-1] - path[0]) / (len(path) - 1), ground[row] - camera
            if np.hypot(*step) < WALKING_M_A_FRAME:
                continue
            degrees = np.degrees(np.arccos(step @ sight / np.hypot(*step) / np.hypot(*sight)))
            ((_, facing),) = reader.read(rgb, np.hstack([xy[row], xy[row] + size_wh[row]])[None])
            pairs.append(("back" if degrees < 45 else "front" if degrees > 135 else "side", facing))
            tracked.append((pairs[-1][0], in_video or "unknown"))
    report("Facing against walking direction, from single frames", pairs, by_label=True)
    report("    along tracks", tracked)


def cost(folder: Path, finder: Finder, reader: PostureReader) -> None:
    seconds, readings = [], []
    for path, _ in pictures(folder):
        rgb = read_photo(path).rgb
        found = finder.find(rgb, DEFAULT_DETAIL)
        start = time.perf_counter()
        readings += reader.read(rgb, found.xyxy[is_likely(found.xyxy, found.score)])
        seconds.append(time.perf_counter() - start)
    postures = dict(Counter(posture for posture, _ in readings))
    print(f"Cost on visdrone/test: {np.mean(seconds) * 1000:.0f} ms an image, for {len(readings)} boxes: {postures}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds the data sets")
    data = parser.parse_args().data
    finder, reader = Finder(fetch(DEFAULT_MODEL)), PostureReader(fetch(POSE_MODEL))
    labelled_postures(data / "posture/test", finder, reader)
    model_labelled(data, reader)
    true_angles(data / "facing/test", reader)
    walking_direction(data / "video", reader)
    cost(data / "visdrone/test", finder, reader)


if __name__ == "__main__":
    main()
