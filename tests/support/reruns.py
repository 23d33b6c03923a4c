"""Made-up runs over a recording that is stored already."""

from collections import defaultdict

import numpy as np
from sqlalchemy import true

from detector.people import People
from storage import schema
from storage.queries.boxes import proposals, tracks
from storage.queries.video import stretches
from tests.support.fixtures import painted
from workflows.detection.analysed_frames import AnalysedFrame
from workflows.detection.rerun import Rerun


def run_again(store, video, paths, numbers, model="later", span=(0, None), stop_after=None):
    """Store these frames of `tests.support.fixtures.record`'s video as its job would, three to a commit."""
    with store.db.write() as db:
        stretch = stretches.ensure(db, video.source, proposals.ensure_run(db, model, model, {}), *span)
    rerun = Rerun(store, stretch)
    rerun.revisit()
    due = [number for number in numbers if number > stretch.last_number and not stretch.finished]
    for first in range(0, len(due), 3)[:stop_after]:
        batch, last = [_sighting(paths, number) for number in due[first : first + 3]], first + 3 >= len(due)
        with store.db.write() as db:
            rerun.store_frames(db, "none", batch, last)
            stretches.change(db, stretch.id, reached_s=batch[-1].time_s, last_number=batch[-1].number, finished=last)
    rerun.join_pieces()


def _sighting(paths, number):
    seen = {key: box for key, path in paths.items() if (box := path(number))}
    rows = np.array(list(seen.values()), np.float32).reshape(-1, 5)
    people = People(rows[:, :4], rows[:, 4], np.zeros((len(rows), 0), np.float16))
    return AnalysedFrame(number, number / 2, painted((320, 240), []), people, [(None, None)] * len(seen), list(seen))


def on_show(store):
    """Every box that is, with its frame's `number`, in time order."""
    query = tracks.select_boxes().add_columns(schema.frames.c.number).where(schema.boxes.c.shown == true())
    with store.db.read() as db:
        return db.execute(query.order_by(schema.frames.c.number, schema.boxes.c.y1)).all()


def tracks_on_show(store):
    """For each track, the first letter of its state on each frame where it has a box. Parts are left out."""
    found = defaultdict(dict)
    for box in on_show(store):
        if box.part:
            continue
        assert box.number not in found[box.track], "a track has two boxes on one frame"
        found[box.track][box.number] = box.state[0]
    return dict(found)


def finish(store, video):
    """End the job of a made-up video, which joins its pieces."""
    with store.db.write() as db:
        (stretch,) = stretches.of_source(db, video.source)
        stretches.change(db, stretch.id, finished=True)
    Rerun(store, stretch).join_pieces()
    return video
