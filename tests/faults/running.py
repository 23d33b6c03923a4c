"""Footage with real people, clients that behave as the browser does, and what a data folder's analysis comes to."""

import threading
import time
import uuid
from contextlib import contextmanager, suppress
from importlib.metadata import distribution

import httpx
import numpy as np
import psutil
from PIL import Image
from sqlalchemy import func, select

from storage import schema
from tests.support.fixtures import eventually
from tests.support.footage import write_video

PATIENCE_S = 300
VICTIMS = "parent", "worker", "both"


def street(height):
    """The scene that Ultralytics installs, cut to its people."""
    with Image.open(distribution("ultralytics").locate_file("ultralytics/assets/bus.jpg")) as image:
        return np.asarray(image.crop((0, 340, 810, 940)).resize((height * 27 // 20, height)))


def strips(count, height=64):
    """All different. A picture that is 640 px wide and this low costs the network a tenth of a square one."""
    row = np.tile(street(height), (1, 640 // height + count // height + 1, 1))
    for number in range(count):
        strip = row[:, number : number + 640].copy()
        strip[0, :2, 0] = divmod(number, 256)
        yield strip


def write_photos(folder, count, height=64):
    folder.mkdir(parents=True, exist_ok=True)
    for number, rgb in enumerate(strips(count, height)):
        Image.fromarray(rgb).save(folder / f"{number:03}.png", compress_level=1)
    return folder


def write_footage(folder, photos, frames):
    """The video comes after the photos."""
    if frames:
        write_video(folder / "pan.mp4", strips(frames), rate=3)
    return write_photos(folder, photos)


def moment(rng, done, least, most):
    """Wait for a share of the work and then a short delay, so that the moment falls within the work on any machine."""
    goal = rng.randint(least, most)
    eventually(lambda: done() >= goal, PATIENCE_S)
    time.sleep(rng.uniform(0, 0.02))


def count(store, table, *where):
    with store.db.read() as db:
        return db.scalar(select(func.count()).select_from(table).where(*where))


def analysis(store):
    """Every frame and proposal, with its person. They are numbered anew, as ids depend on when each commit came."""
    sources, frames, proposals, boxes = schema.sources, schema.frames, schema.proposals, schema.boxes
    key = sources.c.name, frames.c.number, *proposals.c["x1", "y1", "x2", "y2", "score", "posture"]
    query = select(*key, *boxes.c["shown", "track"]).select_from(sources).outerjoin(frames).outerjoin(proposals)
    with store.db.read() as db:
        rows = db.execute(query.outerjoin(boxes, boxes.c.id == proposals.c.id).order_by(*key)).all()
    people = {None: None}
    return [(*row, people.setdefault(track, len(people))) for *row, track in rows]


def is_gone(process):
    with suppress(psutil.NoSuchProcess):
        return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE
    return True


def kill(parent_id, victim):
    """With SIGKILL: the "parent", its "worker", or "both". Whatever a killed process started must end by itself."""
    parent = psutil.Process(parent_id)
    workers, family = parent.children(), parent.children(recursive=True)
    for process in {"parent": [parent], "worker": workers, "both": [parent, *family]}[victim]:
        with suppress(psutil.NoSuchProcess):
            process.kill()
    eventually(lambda: all(map(is_gone, family)))


class Reviewer:
    """Judges boxes, and sends each action until it is acknowledged. `errors` are the answers other than that."""

    def __init__(self, url, store, name):
        self._client, self._store, self._name = httpx.Client(base_url=url, trust_env=False, timeout=120), store, name
        self.acknowledged, self.errors = [], []

    def send(self, steps, action_id=None):
        action = {"id": action_id or uuid.uuid4().hex, "reviewer": self._name, "steps": steps}
        while True:
            with suppress(httpx.TransportError):
                answer = self._client.post("/tinyspot/submit", json={"store": self._store.id, "actions": [action]})
                break
            time.sleep(0.1)
        if answer.is_success and not answer.json()["refused"]:
            self.acknowledged.append(action["id"])
        else:
            self.errors.append(answer.text)

    def judge_a_page(self):
        with suppress(httpx.TransportError):
            page = self._client.post("/tinyspot/next_crops", json={"filter": {}, "order": "confidence"})
            if not page.is_success:
                self.errors.append(page.text)
            elif cards := page.json()["cards"][:3]:
                self.send([{"kind": "confirm", "frame": card["frame"], "box": card["id"]} for card in cards])

    @contextmanager
    def at_work(self, pause_s):
        stop = threading.Event()

        def work():
            while not stop.wait(pause_s):
                self.judge_a_page()

        (thread := threading.Thread(target=work, daemon=True)).start()
        try:
            yield self
        finally:
            stop.set()
        thread.join()


def upload(url, footage):
    """As a user would, each file again until the server has taken it. Returns the job's id."""
    with httpx.Client(base_url=f"{url}/tinyspot", trust_env=False, timeout=120) as client:
        job = client.post("/open_job", json={"collection": "Site", "detail": "640", "bytes": 0}).json()

        def put(path):
            with suppress(httpx.TransportError):
                return client.put(f"/jobs/{job}/files", params={"name": path.name}, content=path.read_bytes())

        for path in sorted(footage.iterdir()):
            eventually(lambda path=path: put(path), PATIENCE_S).raise_for_status()
            time.sleep(0.03)
    return job


def stored_actions(store, *reviewers):
    query = select(schema.verdicts.c.action_id).filter_by(position=0).where(schema.verdicts.c.reviewer.in_(reviewers))
    with store.db.read() as db:
        return sorted(db.scalars(query))
