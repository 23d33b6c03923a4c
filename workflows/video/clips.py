"""An annotated H.264 clip of a part of a timeline."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from base.errors import BadRequest
from detector.clips import ClipFrame, write_clip
from storage.store import Store
from workflows import tasks
from workflows.review.views import JsonObject
from workflows.video import playback, player
from workflows.video.player import Span
from workflows.video.timelines import Part

LONGEST_PAUSE_S = 1.0  # Where nothing was recorded, the clip skips on. Its caption shows the jump.
_SIGNS = {"confirmed": "", "unsure": " unsure", "waiting": " unjudged"}


def start(store: Store, span: Span) -> int:
    timeline, parts = player.parts(store, span)
    if not parts:
        raise BadRequest("Nothing was recorded in that time.")
    span = replace(span, from_s=max(span.from_s, 0), to_s=min(span.to_s, timeline.length_s))
    store.media.require_space(0)
    first, last = timeline.time_of_day(span.from_s), timeline.time_of_day(span.to_s)
    title = f"{first:%Y-%m-%d %H:%M:%S} to {last:%H:%M:%S}{_doubt(parts)} · {timeline.camera}"
    return tasks.start(store, "clip", title, span.collection or None, span)


def run_task(store: Store, asked: dict[str, Any], task: tasks.Running) -> dict[str, Any]:
    span = Span(**asked)
    timeline, parts = player.parts(store, span)
    name = f"clip {timeline.time_of_day(span.from_s):%Y-%m-%d %H.%M.%S}{_doubt(parts)}.mp4"
    write_clip(task.folder / name, _frames(store, span, task.report))
    return {"file": name}


def _frames(store: Store, span: Span, report: tasks.Report) -> Iterator[ClipFrame]:
    timeline, parts = player.parts(store, span)
    clip_s, last_s = 0.0, None
    for recording, from_s, to_s in parts:
        for shown in playback.play(store, recording, from_s, to_s, span.min_score):
            place_s = timeline.offset_s(recording) + shown.time_s
            clip_s += 0 if last_s is None else min(max(place_s - last_s, 0.001), LONGEST_PAUSE_S)
            last_s = place_s
            report((place_s - span.from_s) / max(span.to_s - span.from_s, 1e-3), "Making the clip")
            caption = f"{shown.time_of_day:%Y-%m-%d %H:%M:%S %Z}{_doubt([(recording, from_s, to_s)])}"
            yield ClipFrame(clip_s, shown.rgb, list(map(_drawn, shown.boxes)), caption)
    if last_s is None:
        raise BadRequest("No picture was kept from that time.")


def _doubt(parts: list[Part]) -> str:
    return " guessed" if player.is_guessed(recording for recording, *_ in parts) else ""


def _drawn(box: JsonObject) -> tuple[Any, str, int]:
    name = f"#{box['track']}" if box["track"] else ""
    return box["xyxy"], f"{name}{' interpolated' if box['interpolated'] else _SIGNS[box['state']]}", box["track"] or 0
