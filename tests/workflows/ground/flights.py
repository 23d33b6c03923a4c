"""Made-up drone footage in a real data folder."""

import uuid

import numpy as np
import pymap3d
from PIL import Image
from PIL.ExifTags import Base

from detector.photos import read_photo
from storage.queries import sources
from tests.detector.ground.made_up import metadata
from tests.support.fixtures import Seeded, act, propose
from workflows.footage import ingest

ORIGIN = (-33.5, -70.25)
# Straight down with north at the top, from a height at which a pixel is 10 cm.
SIZE_WH, HEIGHT_M = (640, 480), "44.376"


def box_at(x, y, score=0.9):
    return x - 1, y - 1, x + 1, y + 1, score


def drone_photo(store, name, east_m, boxes, *, confirm=True, collection="Beach", dated=True, **dji):
    latitude, longitude, _ = pymap3d.enu2geodetic(east_m, 0, 0, *ORIGIN, 0)
    tags = {Base.DateTime: "2026:05:03 09:30:00"} if dated else {}
    place = {"GpsLatitude": latitude, "GpsLongitude": longitude, "RelativeAltitude": HEIGHT_M}
    path = store.media.scratch_path()
    options = metadata(gps={}, tags=tags | {Base.ImageDescription: uuid.uuid4().hex}, **place | dji)
    Image.new("RGB", SIZE_WH, (70, 110, 90)).save(path, "JPEG", **options)
    with store.media.stage(path) as staged, store.db.write() as db:
        to = ingest.Destination(sources.ensure_collection(db, collection), collection, name)
        frame = ingest.keep_photo(store, db, staged, read_photo(path), to)
    ids = propose(store, frame.id, boxes)
    if confirm and ids:
        act(store, "confirm", frame.id, *ids)
    return Seeded(to.collection_id, frame.source_id, frame.id, ids)


def metres(feature):
    """East and north of ORIGIN."""
    longitude, latitude = feature["geometry"]["coordinates"]
    return np.round(pymap3d.geodetic2enu(latitude, longitude, 0, *ORIGIN, 0)[:2], 1).tolist()
