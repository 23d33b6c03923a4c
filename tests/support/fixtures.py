"""A real data folder, and ways to fill it without running a network."""

import os
import sqlite3
import time
import uuid
from contextlib import closing
from dataclasses import dataclass
from datetime import datetime

import av
import numpy as np
import pytest
from PIL import Image
from sqlalchemy import func, select

from detector.people import People
from detector.video import read_frames
from storage import schema
from storage.queries import sources
from storage.queries.boxes import browse, proposals
from storage.queries.video import stretches
from storage.store import DATABASE, URL_VARIABLE, Store
from tests.support.footage import REPEATABLE_X264
from workflows.detection.analysed_frames import AnalysedFrame, store_frame
from workflows.footage import ingest, pictures
from workflows.review import actions, already_judged
from workflows.review.ranking import feature_entries

pytest_plugins = ["tests.support.postgres"]


@pytest.fixture(scope="session")
def empty_database(tmp_path_factory):
    """Migrated once, since that takes longer than most tests."""
    with pytest.MonkeyPatch.context() as patch:
        patch.delenv(URL_VARIABLE, raising=False)
        return Store(tmp_path_factory.mktemp("empty")).folder / DATABASE


def _new_store(folder, empty_database):
    if not os.environ.get(URL_VARIABLE):
        folder.mkdir(mode=0o700, exist_ok=True)
        with closing(sqlite3.connect(empty_database)) as empty, closing(sqlite3.connect(folder / DATABASE)) as own:
            empty.backup(own)
            with own:
                own.execute("UPDATE settings SET value = ? WHERE name = 'id'", [uuid.uuid4().hex])
    return Store(folder)


@pytest.fixture
def store(tmp_path, request, empty_database):
    # By hand, this runs any test on PostgreSQL.
    if os.environ.get("TINYSPOT_TEST_POSTGRES"):
        request.getfixturevalue("postgres")
    return _new_store(tmp_path / "data", empty_database)


@pytest.fixture(params=["sqlite", "postgres"])
def either_store(tmp_path, request, empty_database):
    if request.param == "postgres":
        request.getfixturevalue("postgres")
    return _new_store(tmp_path / "data", empty_database)


@dataclass
class Seeded:
    collection: int
    source: int
    frame: int
    boxes: list[int]


def painted(size_wh, boxes):
    rgb = np.full((size_wh[1], size_wh[0], 3), (70, 110, 90), np.uint8)
    for x1, y1, x2, y2, *_ in boxes:
        rgb[int(y1) : int(y2), int(x1) : int(x2)] = (220, 180, 150)
    return rgb


def seed(store, boxes, *, collection="Beach", name="a.png", size_wh=(640, 480), taken_at=None, **run):
    """Store a new, made-up photo with these (x1, y1, x2, y2, score) proposals."""
    rgb = painted(size_wh, boxes)
    rgb[0, :16, 0] = np.frombuffer(uuid.uuid4().bytes, np.uint8)
    original = store.media.scratch_path()
    Image.fromarray(rgb).save(original, "PNG", compress_level=1)
    with store.media.stage(original) as staged, store.db.write() as db:
        store.media.keep(staged)
        source = sources.add_photo(db, staged, name, "PNG", size_wh, taken_at or datetime(2026, 5, 3), collection)
        collection_id = sources.ensure_collection(db, collection)
        sources.join_collection(db, source, collection_id, name)
        frame = sources.frame_of(db, source).id
    original.unlink()
    store.cache.put(frame, pictures.previews(frame, rgb, [box[:4] for box in boxes]))
    return Seeded(collection_id, source, frame, propose(store, frame, boxes, **run))


def propose(store, frame, boxes, *, model="made-up", features=None, posture=None, facing=None):
    """Store and show one more run's proposals for a frame. Returns their ids."""
    keys = ("x1", "y1", "x2", "y2", "score")
    found = [dict(zip(keys, map(float, box), strict=True), posture=posture, facing=facing) for box in boxes]
    with store.db.write() as db:
        run = proposals.ensure_run(db, model, model, {})
        ids = proposals.add(db, frame, run, "none", found)
        already_judged.show_run(db, frame, run)
    if features is not None:
        store.cache.put(frame, feature_entries(ids, np.asarray(features, np.float16)))
    return ids


def act(store, kind, frame, *boxes, reviewer="ann", **fields):
    """Store one action over these boxes, or over the frame if there are none. Returns its id."""
    steps = [actions.Step(kind=kind, frame=frame, box=box, **fields) for box in boxes or [None]]
    return _submit(store, reviewer=reviewer, steps=steps)


def undo(store, action_id, reviewer="ann"):
    return _submit(store, reviewer=reviewer, undoes=action_id)


def _submit(store, **fields):
    action = actions.Action(id=uuid.uuid4().hex, **fields)
    assert actions.submit(store, [action]) == {}
    return action.id


@dataclass
class Recorded:
    """`frames` and each of `tracks` are in time order; `tracks` holds box ids by the tracker's number."""

    collection: int
    source: int
    frames: list[int]
    tracks: dict[int, list[int]]


def record(store, paths, *, count=10, name="gate.mp4", collection="Beach", modified=1_780_000_000, analysed=None):
    """Store a new, made-up video of 320 x 240 at 2 frames a second, as if analysed.

    `paths` maps a tracker's number to a function from a frame's number to (x1, y1, x2, y2, score), or None.
    """
    seen = [{key: box for key, path in paths.items() if (box := path(number))} for number in range(count)]
    file = store.folder.parent / uuid.uuid4().hex / name
    file.parent.mkdir()
    with av.open(file, "w") as container:
        container.metadata["comment"] = uuid.uuid4().hex
        stream = container.add_stream("libx264", 2, width=320, height=240, options=REPEATABLE_X264)
        for boxes in seen:
            container.mux(stream.encode(av.VideoFrame.from_ndarray(painted((320, 240), boxes.values()), "rgb24")))
        container.mux(stream.encode())
    os.utime(file, (modified, modified))
    with store.db.write() as db:
        to = ingest.Destination(sources.ensure_collection(db, collection), collection, name)
        source = ingest.keep_video(store, db, ingest.examine_video(file, name), to)
        stretch = stretches.ensure(db, source, proposals.ensure_run(db, "made-up", "made-up", {}), 0)
    recorded = Recorded(to.collection_id, source, [], {})

    def analyse(numbers):
        for frame in read_frames(file, None):
            if frame.index not in numbers:
                continue
            rows = np.array(list(seen[frame.index].values()), np.float32).reshape(-1, 5)
            people = People(rows[:, :4], rows[:, 4], np.zeros((len(rows), 0), np.float16))
            keys = list(seen[frame.index])
            sighting = AnalysedFrame(frame.index, frame.time_s, frame.rgb, people, [(None, None)] * len(keys), keys)
            with store.db.write() as db:
                recorded.frames.append(store_frame(store, db, stretch, "none", sighting)[0])
                stretches.change(db, stretch.id, reached_s=frame.time_s + 0.5)
                for key, box in zip(keys, proposals.of_run(db, recorded.frames[-1], stretch.run_id), strict=True):
                    recorded.tracks.setdefault(key, []).append(box.id)

    recorded.file, recorded.analyse = file, analyse
    analyse(range(count) if analysed is None else analysed)
    return recorded


def box_rows(store, *ids):
    with store.db.read() as db:
        return browse.boxes_by_id(db, ids)


def states(store, *ids):
    return [box.state for box in box_rows(store, *ids)]


def frame_state(store, frame):
    with store.db.read() as db:
        return sources.frame(db, frame).state


def count_verdicts(store, **values):
    with store.db.read() as db:
        return db.scalar(select(func.count()).select_from(schema.verdicts).filter_by(**values))


def eventually(check, seconds=60):
    """Wait for another process."""
    deadline = time.monotonic() + seconds
    while not (result := check()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.05)
    return result
