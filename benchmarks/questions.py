"""What a security officer asks: who was down, how many at once, who looks alike, and how soon Events answers.

Run as `python -m benchmarks.questions ../shared/data/video [PART...]`, with nothing else busy.
"""

import os
import subprocess
import sys
import time
import uuid
from collections.abc import Callable, Iterator
from datetime import datetime, timedelta
from pathlib import Path

import numpy as np
from sqlalchemy import Connection, literal, select

from benchmarks.support.parts import run_parts
from storage import schema
from storage.queries import sources
from storage.queries.boxes import browse, proposals, tracks
from storage.queries.filters import Filter
from storage.queries.video import recordings, stretches
from storage.store import Store
from workflows.review import actions
from workflows.review.gallery import gallery_page
from workflows.video import event_list, events, timelines, zones
from workflows.video.events import EventFilter
from workflows.video.player import Span

SHOWN_SCORE = 0.25
SHORTEST_TRACK = 10  # Boxes.
FRAMES_AN_HOUR = 10_800
VISIT_FRAMES = 90  # One visit follows another all week, so there is a box on every frame.


def analysed(folder: Path, *videos: Path) -> Iterator[tuple[Store, Span, str]]:
    """Each in a collection of its own."""
    environment = os.environ | {"TINYSPOT_DATA": str(folder)}
    for video in videos:
        command = [sys.executable, "-m", "tinyspot", "detect", str(video), "--collection", video.stem]
        subprocess.run(command, env=environment, check=True, stdout=subprocess.DEVNULL)
        store = Store(folder)
        with store.db.write() as db:
            collection = sources.ensure_collection(db, video.stem)
        yield store, Span(collection, timelines.listed(store, collection)[0].id, SHOWN_SCORE), video.name


def down(videos: Path, folder: Path) -> None:
    for store, span, name in analysed(folder, *sorted(videos.glob("lobby-*.mp4"))):
        found = events.find(store, span)[1]
        longest = max((event.lying_s for event in found), default=0)
        print(f"{name}: {sum(event.down for event in found)} of {len(found)} flagged; {longest:.1f} s lying at most")


def alike(videos: Path, folder: Path) -> None:
    """Every track that has a card is split in the middle, as a reviewer would. All other cards compete."""
    for store, span, name in analysed(folder, videos / "pets.mp4"):
        peak = timelines.chart(store, span.collection, span.recording, None, SHOWN_SCORE)["peak"]
        print(f"{name}: a peak of {peak['people']} people, at {peak['place_s']:.1f} s")
        with store.db.read() as db:
            cards = browse.box_ids(db, Filter(span.collection, min_score=SHOWN_SCORE, leads=True), "confidence", 999)
            members = [
                [box for box in tracks.members(db, card.track) if not box.part]
                for card in browse.boxes_by_id(db, cards)
            ]
        pairs = []
        for boxes in (boxes for boxes in members if len(boxes) >= SHORTEST_TRACK):
            middle = boxes[len(boxes) // 2]
            step = actions.Step(kind="split", frame=middle.frame_id, box=middle.id)
            actions.submit(store, [actions.Action(id=uuid.uuid4().hex, reviewer="benchmark", steps=[step])])
            pairs += [(boxes[0].id, middle.id), (middle.id, boxes[0].id)]
        hits = 0
        for one, other in pairs:
            while (page := gallery_page(store, Filter(span.collection), "People", 0, one))["left"]:
                pass
            with store.db.read() as db:
                hits += browse.boxes_by_id(db, [other])[0].track in [card["track"] for card in page["items"][:3]]
        print(f"{name}: the other half is among the first 3 for {hits} of {len(pairs)}, {hits / len(pairs):.0%}")


def _add_hour(db: Connection, collection: int, run: int, hour: int) -> int:
    began = datetime(2026, 5, 4) + timedelta(hours=hour)
    source = {"kind": "video", "sha256": f"{hour:064}", "name": f"{hour}.mp4", "format": "mp4", "bytes": 0}
    source_id = recordings.add(db, source, (1920, 1080), "Gate", began, "UTC", duration_s=3600, stated_by="user")
    sources.join_collection(db, source_id, collection, f"{hour}.mp4")
    stretches.change(db, stretches.ensure(db, source_id, run, 0).id, reached_s=3600, finished=True)
    frames, boxes = schema.frames, schema.boxes
    if hour:
        copied = select(frames.c.number, frames.c.time_s, frames.c.taken_at).where(frames.c.id <= FRAMES_AN_HOUR)
        db.execute(
            frames.insert().from_select(
                [*copied.selected_columns.keys(), "source_id"], copied.add_columns(literal(source_id))
            )
        )
    else:
        rows = [{"number": number, "time_s": number / 3} for number in range(FRAMES_AN_HOUR)]
        db.execute(frames.insert().values(source_id=source_id, taken_at=began), rows)
    step, track = frames.c.number % VISIT_FRAMES, (frames.c.id - 1) // VISIT_FRAMES + 1
    x1, y1 = 20 * step, 300 + track % 500
    columns = {"id": frames.c.id, "frame_id": frames.c.id, "track": track, "lead": step == 0, "size": literal(80)}
    columns |= {"x1": x1, "y1": y1, "x2": x1 + 30, "y2": y1 + 80, "score": 0.9 - step / 200.0}
    db.execute(
        boxes.insert().from_select(list(columns), select(*columns.values()).where(frames.c.source_id == source_id))
    )
    return source_id


def _seconds(work: Callable[[], object]) -> str:
    began, used = time.perf_counter(), time.process_time()
    work()
    return f"{time.perf_counter() - began:.2f} s ({time.process_time() - used:.2f} s of a core)"


def week(_: Path, folder: Path) -> None:
    store = Store(folder / "week")
    with store.db.write() as db:
        collection, run = sources.ensure_collection(db, "Week"), proposals.ensure_run(db, "made-up", "made-up", {})
        source_ids = [_add_hour(db, collection, run, hour) for hour in range(7 * 24)]
        # A verdict is played over its box's proposal.
        first = select(*schema.boxes.c["id", "frame_id", "track", "score", *schema.CORNERS]).filter_by(id=1)
        db.execute(schema.proposals.insert().values(run_id=run, **db.execute(first).one()._asdict()))
        camera = recordings.get(db, source_ids[0]).camera_id
    halves = (np.add([(0, 0), (0.5, 0), (0.5, 1), (0, 1)], (left, 0)).tolist() for left in (0, 0.5))
    zones.save(store, camera, [zones.Zone(watched=True, points=points) for points in halves])
    span, longest = Span(collection, source_ids[0], SHOWN_SCORE), EventFilter("longest", min_seconds=5)
    print(f"A first page, with nothing summarised: {_seconds(lambda: event_list.page(store, span, 0))}")
    print(f"Summarising the rest, as an idle worker does: {_seconds(lambda: events.search(store, span))}")
    print(f"{event_list.page(store, span, 0)['total']:,} events, from {len(source_ids) * FRAMES_AN_HOUR:,} boxes")
    print(f"Page 500, longest first: {_seconds(lambda: event_list.page(store, span, 500, longest))}")
    print(f"The timeline: {_seconds(lambda: timelines.chart(store, collection, span.recording, None, SHOWN_SCORE))}")
    step = actions.Step(kind="reject", frame=1, box=1)
    actions.submit(store, [actions.Action(id=uuid.uuid4().hex, reviewer="benchmark", steps=[step])])
    print(f"A page after a verdict: {_seconds(lambda: event_list.page(store, span, 0))}")


if __name__ == "__main__":
    run_parts(__doc__, "lobby-*.mp4 and pets.mp4", down, alike, week)
