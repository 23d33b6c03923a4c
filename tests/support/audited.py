"""An imported set with one error of each kind, and a made-up model that sees the truth."""

import json
from types import SimpleNamespace

from PIL import Image

from storage.queries import sources
from storage.queries.labels import suspects
from tests.support.fixtures import painted, propose
from workflows.audit import running
from workflows.exchange import importing

PEOPLE = [(x, y, x + 30, y + 60) for y in (20, 120) for x in range(20, 620, 60)]
LOOSE, MISSING, DUPLICATE, SPURIOUS = (30, 33, 60, 93), PEOPLE[1], (141, 20, 171, 81), (300, 300, 330, 360)
LABELS = [LOOSE, *PEOPLE[2:], DUPLICATE, SPURIOUS]


def import_labels(store, folder, labels=LABELS, *, verified=False, name="a.png", capture="Flight 1"):
    (folder / "images").mkdir(parents=True, exist_ok=True)
    if not (picture := folder / "images" / name).exists():
        Image.fromarray(painted((640, 480), PEOPLE)).save(picture)
    coco = {
        "images": [{"id": 1, "file_name": name, "width": 640, "height": 480, "source": capture}],
        "categories": [{"id": 1, "name": "person"}],
        "annotations": [
            {"id": number, "image_id": 1, "category_id": 1, "bbox": [x1, y1, x2 - x1, y2 - y1]}
            for number, (x1, y1, x2, y2) in enumerate(labels, 1)
        ],
    }
    (folder / "annotations.json").write_text(json.dumps(coco))
    with importing.open_dataset(store, folder) as dataset:
        return importing.store_dataset(store, dataset, "Survey", ["person"], verified, lambda *_: None)


def run_audit(store, collection, model="made-up", found=PEOPLE):
    """`model` must be new to the collection."""
    with store.db.read() as db:
        photos = suspects.labelled_photos(db, collection)
    runs = {}
    for photo in photos:
        propose(store, photo.frame_id, [(*box, 0.9) for box in found], model=model)
        with store.db.read() as db:
            runs[photo.source_id] = sources.frame(db, photo.frame_id).run_id
    running.compare(store, collection, runs, model, lambda *_: None)


def audited(store, folder, **options):
    done = import_labels(store, folder, **options)
    run_audit(store, done.collection_id)
    return SimpleNamespace(collection=done.collection_id, frame=done.frame_ids[0], frames=done.frames)
