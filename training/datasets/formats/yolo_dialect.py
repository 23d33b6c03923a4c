"""Where a YOLO set's rows have their box. Trackers add a score and a track, which can look like a polygon's point."""

from collections import Counter
from collections.abc import Collection
from contextlib import suppress
from itertools import islice
from pathlib import Path

from training.datasets.builder import Builder
from training.datasets.formats.dialects import Ambiguous
from training.datasets.text import Unreadable, number, peek, rows, whole_in

PLAIN, TRACK_LAST, TRACK_SECOND = "yolo-plain", "yolo-track-last", "yolo-track-second"
_ROWS_A_FILE = 200


def dialect_of(files: list[Path], builder: Builder, pose_lengths: Collection[int]) -> str:
    """A track is a whole number in most rows, which a place in the picture is only at its edge."""
    if builder.dialect or builder.folder.is_own_export(files[0]):
        return builder.dialect or PLAIN
    seen, first = Counter[str](), dict[str, str]()
    for file in files:
        with suppress(Unreadable):
            for line, fields in islice(rows(peek(file)), _ROWS_A_FILE):
                for sign in _signs(fields) if len(fields) not in pose_lengths else ():
                    seen[sign] += 1
                    if sign not in first:
                        first[sign] = f"{builder.folder.name(file)}, line {line}, can be read in two ways:"
    if seen["whole second"] > seen["over five"] / 2:
        if seen["second is no place"] or "labels_with_ids" in files[0].parts:
            return TRACK_SECOND
        why = "its second value could be a track, or a place on the picture's edge"
        raise Ambiguous(f"{first['whole second']} {why}.", (TRACK_SECOND, PLAIN))
    if seen["whole last"] > seen["over six"] / 2:
        only_boxes = seen["seven"] == seen["over six"]
        # Ultralytics counts tracks from 1, writes them with no decimals, and scores every row or none.
        if only_boxes and (
            seen["last is no place"] or (seen["like a tracker's"] == seen["seven"] and not seen["five"])
        ):
            return TRACK_LAST
        if only_boxes or seen["bare last"]:
            why = "it could end in a score and a track, or in a point of a polygon"
            raise Ambiguous(f"{first['whole last']} {why}.", (TRACK_LAST, PLAIN))
    return TRACK_LAST if seen["track in six"] > seen["over five"] / 2 and seen["last is no place"] else PLAIN


def _is_inside(box: list[str]) -> bool:
    """A tracker cuts its boxes to the picture."""
    with suppress(Unreadable):
        x, y, width, height = map(number, box)
        return max(abs(x - 0.5) + width / 2, abs(y - 0.5) + height / 2) < 0.501
    return False


def _signs(fields: list[str]) -> list[str]:
    if (count := len(fields)) <= 5:
        return ["five"] * (count == 5)
    # Of seven, some tools put the track before the score.
    second, last = whole_in(fields[1]), fields[5] if count == 7 and whole_in(fields[6]) is None else fields[-1]
    track = whole_in(last)
    signs = {
        "over five": True,
        "over six": count > 6,
        "seven": count == 7,
        "whole second": count <= 7 and second is not None,
        "second is no place": count <= 7 and second not in (None, 0, 1),
        "track in six": count == 6 and track is not None,
        "whole last": count > 6 and count % 2 == 1 and track is not None,
        "bare last": count > 6 and last.isdecimal() and (count == 7 or track != 0),
        "like a tracker's": count == 7 and last == "1" and _is_inside(fields[1:5]),
        "last is no place": count <= 7 and track not in (None, 0, 1),
    }
    return [sign for sign, shown in signs.items() if shown]
