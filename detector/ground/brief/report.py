"""The brief for a ground team: one HTML file that needs nothing else to be read, or printed."""

import base64
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TextIO

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from detector import crops
from detector.crops import Pixels
from detector.ground.brief.report_map import WIDTH, ReportMap
from detector.ground.brief.sighting import Sighting, View, writable

CROP_PX = 256
CONTEXT_PX = 360
# So many people get their context and up to `VIEWS` crops. The others get one small crop, to keep the file sendable.
IN_FULL = 200
VIEWS = 4
SMALL_CROP_PX = 96
_CONTEXT_TIMES_CROP = 6
_QUALITY = 80
_PRIORITIES = ("high", "normal", "low")

_TEMPLATES = Environment(
    loader=FileSystemLoader(Path(__file__).parent),
    autoescape=True,
    undefined=StrictUndefined,
    finalize=lambda value: type(value)(writable(value)) if isinstance(value, str) else value,
    trim_blocks=True,
)


@dataclass(frozen=True)
class Brief:
    """All but the people. By heading, `opening` stands under the map, and `closing` tells what was searched."""

    title: str
    opening: Mapping[str, str] = field(default_factory=dict)
    closing: Mapping[str, str] = field(default_factory=dict)
    warning: str | None = None
    map: ReportMap | None = None


@dataclass(frozen=True)
class _Picture:
    """`box` is the outline's left, top, width and height, in percent of the picture."""

    name: str
    jpeg_base64: str
    aspect: float
    box: list[float]


def write_report(
    file: TextIO, brief: Brief, sightings: Sequence[Sighting], pixels_of: Callable[[View], Pixels | None]
) -> None:
    """People come by priority. Each frame's pixels are asked for once. `pixels_of` gives None for one that is lost."""
    people = sorted(sightings, key=lambda one: _PRIORITIES.index(one.priority))
    spots, wanted = defaultdict(list), defaultdict(list)
    for place, one in enumerate(people):
        spots[one.spot].append(one.number)
        for order, view in enumerate(one.views[: VIEWS if place < IN_FULL else 1]):
            wanted[view.frame].append((place, order, view))
    pictures: list[dict[int, _Picture]] = [{} for _ in people]
    for _, views in sorted(wanted.items()):
        if (rgb := pixels_of(views[0][2])) is not None:
            for place, order, view in views:
                window = crops.context_window(view.xyxy, (rgb.shape[1], rgb.shape[0]))
                pictures[place][order] = _cut("Crop", rgb, window, view, CROP_PX if place < IN_FULL else SMALL_CROP_PX)
                if place < IN_FULL and not order:
                    pictures[place][VIEWS] = _cut("Context", rgb, _wider(rgb, window), view, CONTEXT_PX)
    listed = (
        (one, [own[order] for order in sorted(own)], spots[one.spot] if one.spot else [])
        for one, own in zip(people, pictures, strict=True)
    )
    template = _TEMPLATES.get_template("report.html")
    file.writelines(template.generate(brief=brief, people=listed, width=WIDTH, in_full=IN_FULL))


def _wider(rgb: Pixels, window: Sequence[int]) -> Sequence[int]:
    left, top, right, bottom = window
    margin = max((right - left) * _CONTEXT_TIMES_CROP, CONTEXT_PX) * 0.3
    wide = left - margin, top - margin, right + margin, bottom + margin
    return crops.context_window(wide, (rgb.shape[1], rgb.shape[0]))


def _cut(name: str, rgb: Pixels, window: Sequence[int], view: View, longest_px: int) -> _Picture:
    (left, top, right, bottom), (x1, y1, x2, y2) = window, view.xyxy
    width, height = right - left, bottom - top
    jpeg = crops.jpeg(crops.shrunk(rgb[top:bottom, left:right], longest_px), _QUALITY)
    shares = (x1 - left) / width, (y1 - top) / height, (x2 - x1) / width, (y2 - y1) / height
    return _Picture(name, base64.b64encode(jpeg).decode(), width / height, [round(100 * share, 2) for share in shares])
