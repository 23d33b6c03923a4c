"""What the player asks of a timeline."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from detector import crops
from storage.queries.video import presence, recordings
from storage.schema.rows import BoxRow, FrameRow, RecordingRow
from storage.store import Store
from workflows.footage import pictures
from workflows.review.actions import MAX_STEPS
from workflows.review.views import JsonObject, ranked
from workflows.video import playback, timelines

PICTURES_A_SECOND = 15
LONGEST_PX = 1920
# A place goes to the browser and back as a sum of floats.
SLACK_S = 1e-4


@dataclass(frozen=True)
class Span:
    """A part of the timeline that holds `recording`. `min_score` says which unjudged boxes count."""

    collection: int | None
    recording: int
    min_score: float
    from_s: float = 0
    to_s: float = math.inf


def parts(store: Store, span: Span) -> tuple[timelines.Timeline, list[timelines.Part]]:
    with store.db.read() as db:
        timeline = timelines.holding(db, span.collection, span.recording)
    return timeline, list(timeline.parts(span.from_s - SLACK_S, span.to_s + SLACK_S))


def is_guessed(shown: Iterable[RecordingRow]) -> bool:
    """Whether the start of any of these recordings is a guess, and with it the time of day."""
    return any(recording.stated_by == "guess" for recording in shown)


def listed(store: Store, collection_id: int | None) -> list[JsonObject]:
    return [
        {"id": each.id, "title": each.title.replace(" · ", " guessed · ", is_guessed(each.recordings))}
        for each in timelines.listed(store, collection_id)
    ]


def stream(store: Store, span: Span, speed: float) -> Iterator[JsonObject]:
    timeline, within = parts(store, span)
    for recording, from_s, to_s in within:
        for shown in playback.play(
            store, recording, from_s + 2 * SLACK_S, to_s, span.min_score, speed / PICTURES_A_SECOND
        ):
            yield {
                "place_s": timeline.offset_s(recording) + shown.time_s,
                "clock": f"{shown.time_of_day:%Y-%m-%d %H:%M:%S}",
                "guessed": is_guessed([recording]),
                "picture": pictures.data_url(crops.jpeg(crops.shrunk(shown.rgb, LONGEST_PX))),
                "boxes": shown.boxes,
            }


def frame_beside(store: Store, span: Span, way: int) -> int | None:
    """The analysed frame after `span.from_s`, the one before it, or with a `way` of 0 the nearest."""
    with store.db.read() as db:
        timeline = timelines.holding(db, span.collection, span.recording)
        near: list[tuple[float, int]] = []
        for recording in timeline.recordings:
            time_s = span.from_s - timeline.offset_s(recording) + way * SLACK_S
            beside = (presence.frame_beside(db, recording.id, time_s, later) for later in {way >= 0, way > 0})
            near += [(abs(frame.time_s - time_s), frame.id) for frame in beside if frame]
    return min(near)[1] if near else None


def first_frame(store: Store, collection_id: int | None, source_id: int | None) -> int | None:
    """Where work goes on: the first incomplete frame of a recording's timeline, or of any, else the very first."""
    with store.db.read() as db:
        found = (
            [timelines.holding(db, collection_id, source_id)]
            if source_id
            else timelines.of_collection(db, collection_id)
        )
        ids = [recording.id for timeline in found for recording in timeline.recordings]
        firsts = (presence.first_frame(db, each, incomplete) for incomplete in (True, False) for each in ids)
        return next(filter(None, firsts), None)


def to_complete(store: Store, span: Span) -> JsonObject:
    """A stretch's incomplete `frames`, a box of each `unjudged` track, and the boxes in zones that are `left_out`.

    `cut` says that one action cannot hold it all, and this is the first part. `complete` has the frames to reopen.
    """
    every: list[FrameRow] = []
    boxes: list[BoxRow] = []
    with store.db.read() as db:
        for recording, from_s, to_s in parts(store, span)[1]:
            every += recordings.frames_between(db, recording.id, from_s, to_s)
            boxes += presence.unjudged(db, recording.id, from_s, to_s, span.min_score)
    frames = [each.id for each in every if each.state != "complete"]
    count = len(frames)
    while True:
        inside = set(frames)
        left_out = [box for box in boxes if box.left_out and box.frame_id in inside]
        unjudged = {box.track or -box.id: box for box in reversed(boxes) if not box.left_out and box.frame_id in inside}
        if len(frames) + len(left_out) + len(unjudged) <= MAX_STEPS:
            break
        frames = frames[: len(frames) * 3 // 4]
    with store.db.read() as db:
        to_judge = ranked(db, [*reversed(unjudged.values())])
    return {
        "frames": frames,
        "complete": [each.id for each in every if each.state == "complete"][:MAX_STEPS],
        "unjudged": to_judge,
        "left_out": [{"id": box.id, "frame": box.frame_id} for box in left_out],
        "cut": len(frames) < count,
    }
