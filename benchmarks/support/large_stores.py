"""Data folders of many photos, or of days from one camera, partly reviewed. A first part is stored, and then copied."""

import io
import math
from dataclasses import asdict
from datetime import datetime, timedelta
from hashlib import sha256
from typing import Any

import av
import numpy as np
from PIL import Image
from sqlalchemy import Connection, String, Table, case, cast, func, literal, select, true, update

from benchmarks.workbench import as_found, scattered
from detector.ground.camera import Camera, Overlap
from models.catalogue import DEFAULT_MODEL
from storage import schema
from storage.queries import jobs, placements, sources, tasks
from storage.queries.boxes import proposals, tracks
from storage.queries.video import recordings, stretches
from storage.schema import boxes, frames
from storage.schema.findings import track_links
from storage.schema.ground import placements as placement_table
from storage.store import Store
from workflows import model_choice
from workflows.ground import stored_positions, upkeep
from workflows.review.ranking import feature_entries
from workflows.video import occupancy

COLLECTION = "Large"
SIZE_WH = 320, 240  # Small pictures, as a page's time goes by their number.
BEGAN = datetime(2026, 5, 4)
BOXES_A_PHOTO, PHOTOS_STORED = 50, 500
RATE, VISIT_FRAMES = 3, 90  # One visit follows another, so there is a box on every frame.
JUDGED = 3000


def fill_photos(store: Store, count: int) -> None:
    """A checked flight. About 1.4 boxes in each photo score 0.25 or more."""
    rng, jpeg = np.random.default_rng(0), io.BytesIO()
    Image.effect_mandelbrot(SIZE_WH, (-2, -1, 1, 1), 50).convert("RGB").save(jpeg, "JPEG")
    xyxy, keys = scattered(BOXES_A_PHOTO, SIZE_WH, rng), range(1, count + 1)
    with store.db.write() as db:
        run, capture = _begin(store, db), sources.ensure_row(db, schema.captures, name=COLLECTION).id
        same = {"width": SIZE_WH[0], "height": SIZE_WH[1], "format": "JPEG", "capture_id": capture}
        files = [_kept(store, jpeg.getvalue(), f"DJI_{key:05}.JPG") for key in keys]
        db.execute(schema.sources.insert().values(same), files)
        taken = [{"source_id": key, "taken_at": BEGAN + timedelta(seconds=2 * key)} for key in keys]
        db.execute(frames.insert().values(run_id=run), taken)
        found = {key: as_found(xyxy, 0.01 + 0.99 * rng.random(len(xyxy)) ** 50) for key in keys[:PHOTOS_STORED]}
        proposals.add_all(db, found, run, "none")
        _repeat_finds(db, count // PHOTOS_STORED, id=PHOTOS_STORED * BOXES_A_PHOTO, frame_id=PHOTOS_STORED)
        _finish(db, run)
        _place(db, run, count, xyxy)
    _cache_features(store)
    upkeep.catch_up(store)


def fill_camera(store: Store, hours: int) -> None:
    """A file for each hour. Every second track was joined from two pieces, and every tenth link is in doubt."""
    rng, video, count = np.random.default_rng(0), _still_hour(), 3600 * RATE
    with store.db.write() as db:
        run = _begin(store, db)
        for hour in range(hours):
            file = _kept(store, video, f"{hour:03}.mp4") | {"kind": "video", "format": "MP4"}
            began = BEGAN + timedelta(hours=hour)
            source = recordings.add(db, file, SIZE_WH, "Gate", began, "UTC", duration_s=3600, stated_by="user")
            stretch = stretches.ensure(db, source, run, 0).id
            stretches.change(db, stretch, reached_s=3600, joined_s=3600, finished=True)
            tracks.ids_for(db, stretch, range(count // VISIT_FRAMES))
        rows = [
            {"number": n, "time_s": n / RATE, "taken_at": BEGAN + timedelta(seconds=n / RATE)} for n in range(count)
        ]
        db.execute(frames.insert().values(source_id=1, run_id=run), rows)
        later = func.datetime(frames.c.taken_at, cast(_COPY.c.id - 1, String) + " hours", type_=String) + ".000000"
        _repeat(db, frames, hours, {"id": count, "source_id": 1}, taken_at=later)
        best, found = rng.uniform(0.1, 0.9, count // VISIT_FRAMES), {}
        for number in range(count):
            visit, step = divmod(number, VISIT_FRAMES)
            corners = np.add([[0, 0, 16, 40]], (3 * step, visit) * 2)
            (box,) = as_found(corners, best[[visit]] * rng.uniform(0.6, 1))
            found[number + 1] = [box | {"track": visit + 1}]
        proposals.add_all(db, found, run, "none")
        _repeat_finds(db, hours, id=count, frame_id=count, track=count // VISIT_FRAMES)
        for every, at in ((2 * VISIT_FRAMES, VISIT_FRAMES // 2), (20 * VISIT_FRAMES, VISIT_FRAMES)):
            ends = [{"earlier_id": key, "later_id": key + 1} for key in range(at, hours * count, every)]
            db.execute(track_links.insert().values(cost=1), ends)
        _finish(db, run)
    _cache_features(store)
    with store.db.read() as db:
        listed = recordings.listed(db, 1)
    occupancy.load(store, listed, [0] * hours, 0)


def _kept(store: Store, content: bytes, name: str) -> dict[str, Any]:
    """Each is another file, by its name after its end."""
    content += name.encode()
    path = store.media.path(digest := sha256(content).hexdigest())
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)
    return {"name": name, "sha256": digest, "bytes": len(content)}


def _still_hour() -> bytes:
    with av.open(content := io.BytesIO(), "w", "mp4") as file:
        stream = file.add_stream("h264", RATE, {"preset": "ultrafast", "g": "30"})
        stream.width, stream.height = SIZE_WH
        picture = av.VideoFrame.from_image(Image.new("RGB", SIZE_WH, "grey")).reformat(format="yuv420p")
        for picture.pts in range(3600 * RATE):
            file.mux(stream.encode(picture))
        file.mux(stream.encode())
    return content.getvalue()


def _begin(store: Store, db: Connection) -> int:
    """Returns the run. Learning is off, so that no training starts beside what is timed."""
    db.execute(schema.collections.insert().values(name=COLLECTION, learns=False))
    detector = model_choice.at_hand(DEFAULT_MODEL).detector
    jobs.create(db, collection_id=1, model_name=detector.name, model_path=str(detector.path), detail="auto")
    return proposals.ensure_run(db, detector.name, detector.sha256, {})


_COPY = schema.sources.alias()  # Its ids serve to number the copies.


def _repeat(db: Connection, table: Table, times: int, steps: dict[str, int], **others: Any) -> None:
    """Each copy of the table's rows adds these `steps` to their columns."""
    moved = {name: table.c[name] + step * (_COPY.c.id - 1) for name, step in steps.items() if name in table.c}
    columns = {column.name: column for column in table.c} | moved | others
    copies = select(*columns.values()).select_from(_COPY).join(table, true()).where(_COPY.c.id.between(2, times))
    db.execute(table.insert().from_select(list(columns), copies))


def _repeat_finds(db: Connection, times: int, **steps: int) -> None:
    db.exec_driver_sql("PRAGMA cache_size=-500000")
    for table in (schema.analyses, schema.proposals, boxes):
        _repeat(db, table, times, steps)


def _finish(db: Connection, run: int) -> None:
    """File the sources, judge the highest-scoring cards, complete some frames, and record a round of learning."""
    source = schema.sources.c
    db.execute(schema.memberships.insert().from_select(["collection_id", "source_id"], select(literal(1), source.id)))
    db.execute(schema.source_names.insert().from_select(["source_id", "name"], select(source.id, source.name)))
    done = select(source.id, source.name, *map(literal, (1, b"", "done", run)), source.created_at)
    columns = ["source_id", "name", "job_id", "path", "state", "run_id", "finished_at"]
    db.execute(schema.job_files.insert().from_select(columns, done))

    cards = select(boxes.c.id, boxes.c.track).filter_by(shown=True, lead=True, state="waiting")
    chosen = db.execute(cards.order_by(boxes.c.score.desc()).limit(2 * JUDGED)).all()[::2][:JUDGED]
    is_judged = schema.one_of(boxes.c.id, [key for key, _ in chosen])
    if track_ids := [track for _, track in chosen if track]:
        is_judged = schema.one_of(boxes.c.track, track_ids[: len(chosen) * 2 // 3])
    is_person = func.coalesce(boxes.c.track, boxes.c.id) % 3 > 0
    verdict = case((is_person, "confirmed"), else_="rejected")
    db.execute(update(boxes).where(is_judged).values(state=verdict, read_posture="unknown"))
    kind, action = case((is_person, "confirm"), else_="reject"), func.coalesce(boxes.c.track, boxes.c.id)
    entries = select(cast(action, String), boxes.c.id, literal("ann"), kind, *boxes.c["frame_id", "id", "track"])
    columns = ["action_id", "position", "reviewer", "kind", "frame_id", "box_id", "track"]
    db.execute(schema.verdicts.insert().from_select(columns, entries.where(is_judged)))
    state = case((frames.c.time_s.is_(None) & (frames.c.id % 3 == 0), "complete"), else_="partial")
    touched = frames.c.id.in_(select(schema.verdicts.c.frame_id))
    db.execute(update(frames).where(touched).values(state=state))
    learned = {"asked": {"verdicts": JUDGED}, "state": "done", "result": {}}
    tasks.create(db, kind=tasks.LEARNING, title=COLLECTION, collection_id=1, **learned)


def _place(db: Connection, run: int, count: int, xyxy: Any) -> None:
    """On a grid, by moving the first photo's places."""
    camera = Camera(47, 8, 10, 0, -90, 0, 0.7, overlap=Overlap(10, (0, 0), (), 0.2, 0.01))
    first, rows = stored_positions.columns(camera, SIZE_WH, dict(enumerate(xyxy.tolist(), 1)), 0, None), []
    for index in range(count):
        north, east = np.multiply(divmod(index, math.isqrt(count)), (5e-5, 1.2e-4)).tolist()
        positions = np.frombuffer(first["positions"], stored_positions._POSITION).copy()
        for name, step in (("box", index * BOXES_A_PHOTO), ("latitude", north), ("longitude", east)):
            positions[name] += step
        drawn = {name: np.add(first["drawn"][name], (north, east)).round(7).tolist() for name in ("at", "outline")}
        place = {"latitude": 47 + north, "longitude": 8 + east}
        stored = {"positions": positions.tobytes(), "drawn": first["drawn"] | drawn, "recorded": asdict(camera) | place}
        rows.append({"source_id": index + 1, **place, **stored})
    db.execute(placement_table.insert().values(collection_id=1, stage=0, run_id=run), rows)
    placements.set_marks(db, {"placed_proposal": count * BOXES_A_PHOTO, "placed_verdict": JUDGED})


def _cache_features(store: Store) -> None:
    rng = np.random.default_rng(0)
    with store.db.read() as db:
        box_ids = db.scalars(select(boxes.c.id).filter_by(shown=True, lead=True).order_by(boxes.c.id)).all()
    for first in range(0, len(box_ids), 100_000):
        some = box_ids[first : first + 100_000]
        store.cache.put(1, feature_entries(some, rng.random((len(some), 89), np.float32).astype(np.float16)))
