"""Write a made-up data folder of today's format into formats/, for every later version to open.

Run it once for each release that has a new migration: python -m tests.faults.make_format
"""

import hashlib
import json
import os
import tempfile
import zipfile
from pathlib import Path
from unittest.mock import patch

from sqlalchemy import text

from detector import crops
from detector.people import People
from storage import schema
from storage.queries import backlog, deletions, ground, jobs
from storage.queries.boxes import proposals, tracks
from storage.queries.filters import Filter
from storage.queries.sources import select_frames
from storage.queries.video import live, recordings
from storage.schema.findings import track_links
from storage.store import Store
from tests.support import audited, learning
from tests.support.fixtures import act, painted, record, seed, undo
from tests.workflows.ground import flights
from workflows import accounts, library, model_choice, tasks
from workflows.detection.analysed_frames import AnalysedFrame
from workflows.exchange import export_task, exporting
from workflows.footage import pixels, saved_frames
from workflows.ground import person, placing, upkeep
from workflows.labelled import verified
from workflows.live.recorder import Recorder
from workflows.review import outfits, spot_check, views
from workflows.train import registry
from workflows.video import occupancy, zones

FORMATS = Path(__file__).with_name("formats")
PASSWORD = "made-up password"


def add_photos(store):
    boxes = [(10 + 20 * n, 20, 18 + 20 * n, 40, 0.9 - n / 10) for n in range(7)]
    photo = seed(store, boxes, name="海滩 50%.png", size_wh=(160, 120), posture="standing", facing="front")
    for kind, box in zip(("confirm", "reject", "unsure", "loose"), photo.boxes, strict=False):
        act(store, kind, photo.frame, box)
    act(store, "reject", photo.frame, photo.boxes[0], reviewer="Bjørn")
    act(store, "move", photo.frame, photo.boxes[4], xyxy=(88, 18, 99, 42))
    act(store, "posture", photo.frame, photo.boxes[4], value="lying")
    act(store, "facing", photo.frame, photo.boxes[4], value="back")
    act(store, "add", photo.frame, -7, xyxy=(30, 70, 38, 90))
    undo(store, act(store, "confirm", photo.frame, photo.boxes[5]))
    act(store, "complete", photo.frame)
    act(store, "reopen", photo.frame)
    for number in range(3):
        learning.photo(store, number)
    library.set_purpose(store, photo.collection, "labels")
    spot_check.start(store, photo.collection)
    spot_check.mark_checked(store, spot_check.state(store, photo.collection)["cell"]["id"])
    with store.db.write() as db:
        ground.set_offset(db, photo.collection, 2.5, "ann")
        job = jobs.create(db, collection_id=photo.collection, model_name="made-up", model_path="", detail="auto")
        jobs.add_refusals(db, job, [("notes.jpg", "not a photo or a video")])
        jobs.add_sidecar(db, job, "gate", b"1\n")
    return photo


def add_recordings(store):
    def walk(n):
        return 10 + 20 * n, 100, 20 + 20 * n, 130, 0.9

    paths = {1: lambda n: n < 3 and walk(n), 2: lambda n: n > 4 and walk(n), 3: lambda n: (250, 20, 260, 50, 0.5)}
    video = record(store, paths, count=8, collection="Gate")
    act(store, "confirm", video.frames[0], video.tracks[1][0], whole=True)
    act(store, "interpolate", video.frames[2], video.tracks[1][2], other=video.tracks[2][0])
    act(store, "split", video.frames[4], video.tracks[3][4])
    act(store, "join", video.frames[6], video.tracks[3][6], other=video.tracks[3][0])
    with store.db.write() as db:
        db.execute(track_links.insert().values(earlier_id=video.tracks[1][2], later_id=video.tracks[2][0], cost=1))
    saved_frames.save_judged(store)

    # One that is on a drive which is away, and has only its judged frame here.
    away = record(store, {1: walk}, count=2, name="yard.mp4", collection="Gate")
    act(store, "confirm", away.frames[1], away.tracks[1][1])
    with patch.object(saved_frames, "PNG_BYTES_A_PIXEL", 1e-3):
        saved_frames.save_judged(store)
    with store.db.write() as db:
        recordings.change(db, away.source, path=os.fsencode("/away/yard.mp4"))
        camera, run = recordings.get(db, video.source).camera_id, proposals.ensure_run(db, "made-up", "made-up", {})
    path = zones.Zone(name="Path", watched=True, points=[(0, 0.4), (1, 0.4), (1, 0.7), (0, 0.7)], stay_s=30)
    zones.save(store, camera, [path, zones.Zone(name="Flag", watched=False, points=[(0.6, 0), (1, 0), (0.8, 0.4)])])

    occupancy.catch_up(store)
    outfits.describe(store, Filter(source=video.source), lambda *_: None)

    rgb = painted((64, 48), [])
    seen = AnalysedFrame(0, 0.0, rgb, People.empty(), [], [])
    recorder = Recorder(store, "Door", "Gate", run, (64, 48), 1_780_000_000)
    recorder.keep(seen, crops.jpeg(rgb), "none")
    with store.db.write() as db:
        place = {"time_s": 0.05, "track": tracks.new_id(db), "x1": 8, "y1": 8, "x2": 14, "y2": 24, "score": 0.8}
        live.add_sightings(db, recorder.source_id, [place])


def add_flight(store):
    ground = flights.meadow()
    for east_m, north_m in ((0, 0), (0, 14)):
        photo = flights.photo_of(store, ground, east_m, north_m, [(9, 7)], collection="Flight", GimbalYawDegree=180)
    upkeep.catch_up(store, photo.collection)
    placing.set_terrain(store, photo.collection, "hill.tif", flights.hillside(0))
    person.set_note(store, photo.boxes[0], "ann", "Waving", "high")


def fill(store):
    """Something of every kind that a data folder holds."""
    photo = add_photos(store)
    add_recordings(store)
    add_flight(store)
    audited.audited(store, store.folder.parent / "survey")
    verified.snapshot(store, [photo.collection], frames := store.media.scratch_path())
    frames.unlink()
    learning.brief_recipe(store, 5)
    model_choice.choose(store, learning.made_up_model(store, collections=[photo.collection]).name, photo.collection)
    tasks.perform(store, export_task.start(store, exporting.Export("csv", Filter()), "People", None))
    # As a kill leaves them.
    gone = seed(store, [(10, 20, 18, 40, 0.9)], collection="Deleted")
    with store.db.write() as db:
        deletions.begin(db, gone.collection, None)
        store.media.path(deletions.next_sources(db)[0].sha256).unlink()
        backlog.mark_stale(db, [recordings.listed(db, None)[0].id], "times")
    accounts.add(store, "Bjørn", PASSWORD, "admin")


def described(store):
    """What users would see of it, as JSON holds it."""
    with store.db.read() as db:
        frames = db.execute(select_frames().order_by(schema.frames.c.id)).all()
        videos = recordings.listed(db, None)
        drawn = {video.camera: [zone.model_dump() for zone in zones.of_camera(db, video.camera_id)] for video in videos}
    away = {video.id for video in videos if video.name == "yard.mp4"}
    shown = [views.frame(store, frame.id) for frame in frames]
    seen = {
        "collections": {name: library.source_names(store, key) for key, name in library.collections(store).items()},
        "frames": shown,
        "histories": {box["id"]: views.history(store, box["id"]) for frame in shown for box in frame["boxes"]},
        # Of lossless pictures only: another decoder may round the others differently.
        "pixels": {
            frame.id: _digest(pixels.of_frame(store, frame.id), frame.time_s is None or frame.source_id in away)
            for frame in frames
            if frame.kept or frame.source_id not in away
        },
        "zones": drawn,
        "accounts": [(account.name, account.role) for account in accounts.listed(store)],
        "spot check": spot_check.state(store, 1),
        "models": [(model.name, model.sha256, model.record.comparison.verdict) for model in registry.listed(store)],
        "choices": {str(key): choice.name for key, choice in model_choice.choices(store).items()},
        "recipes": sorted(path.name for path in (store.folder / "recipes").iterdir()),
        "results": [tasks.file_of(store, task.id).read_text("utf-8-sig") for task in tasks.of_kind(store, "export")],
    }
    return json.loads(json.dumps(seen))


def _digest(rgb, exact):
    return [*rgb.shape, hashlib.sha256(rgb.tobytes()).hexdigest()[:16] if exact else None]


def main():
    with tempfile.TemporaryDirectory() as folder:
        store = Store(Path(folder, "data"))
        fill(store)
        seen = described(store)
        with store.db.read() as db:
            version = db.scalar(text("SELECT version_num FROM alembic_version"))
        store.db.engine.dispose()
        FORMATS.mkdir(exist_ok=True)
        with zipfile.ZipFile(FORMATS / f"{version}.zip", "x", zipfile.ZIP_DEFLATED) as archive:
            archive.writestr("described.json", json.dumps(seen, indent=1))
            for path in sorted(store.folder.rglob("*")):
                if path.is_file() and path.parent.name != "cache" and path.suffix != ".lock":
                    archive.write(path, path.relative_to(folder))


if __name__ == "__main__":
    main()
