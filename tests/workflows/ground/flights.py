"""Made-up drone footage in a real data folder."""

import io
import uuid

import numpy as np
import pymap3d
import rasterio
from PIL import Image
from PIL.ExifTags import Base
from rasterio import warp

from detector.photos import read_photo
from models.opencv import cv2
from storage.queries import sources
from tests.detector.ground.made_up import metadata
from tests.support.fixtures import Seeded, act, propose
from workflows.footage import ingest

ORIGIN = (-33.5, -70.25)
# Straight down with north at the top, from a height at which a pixel is 10 cm.
SIZE_WH, HEIGHT_M = (640, 480), "44.376"


def box_at(x, y, score=0.9):
    return x - 1, y - 1, x + 1, y + 1, score


def drone_photo(
    store, name, east_m, boxes, *, confirm=True, collection="Beach", dated=True, north_m=0, grey=None, **dji
):
    latitude, longitude, _ = pymap3d.enu2geodetic(east_m, north_m, 0, *ORIGIN, 0)
    tags = {Base.DateTime: "2026:05:03 09:30:00"} if dated else {}
    place = {"GpsLatitude": latitude, "GpsLongitude": longitude, "RelativeAltitude": HEIGHT_M}
    path = store.media.scratch_path()
    options = metadata(gps={}, tags=tags | {Base.ImageDescription: uuid.uuid4().hex}, **place | dji)
    picture = Image.new("RGB", SIZE_WH, (70, 110, 90)) if grey is None else Image.fromarray(grey)
    picture.save(path, "JPEG", **options)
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


def meadow(seed=0):
    """240 m square, at 10 cm a pixel, with ORIGIN in the middle and north up."""
    random = np.random.default_rng(seed)
    layers = (
        cv2.resize(random.random((n, n), np.float32), (2400, 2400), interpolation=cv2.INTER_CUBIC) for n in (90, 260)
    )
    return (sum(layers) * 125).clip(0, 255).astype(np.uint8)


def homography(east_m, north_m, yaw=0, pitch=-90, slope=0):
    """From metres east and north, on ground that rises by `slope` to the east, to a photo's pixels."""
    turn, tilt = np.radians([yaw, pitch])
    ahead = np.array([np.sin(turn) * np.cos(tilt), np.cos(turn) * np.cos(tilt), np.sin(tilt)])
    right = np.array([np.cos(turn), -np.sin(turn), 0])
    lens = [[443.76, 0, 320], [0, 443.76, 240], [0, 0, 1]]
    from_camera = [[1, 0, -east_m], [0, 1, -north_m], [slope, 0, -float(HEIGHT_M)]]
    return lens @ np.array([right, np.cross(ahead, right), ahead]) @ from_camera


def photo_of(store, ground, east_m, north_m, people=(), *, yaw=0, pitch=-90, slope=0, confirm=True, **tags):
    """A photo of `ground`, with a box on each of the `people` in view. Its tags are true unless they are given."""
    to_photo = homography(east_m, north_m, yaw, pitch, slope)
    to_pixels = [[1, 0, -0.5], [0, 1, -0.5], [0, 0, 1]] @ to_photo @ [[0.1, 0, -119.95], [0, -0.1, 119.95], [0, 0, 1]]
    seen = [point[:2] / point[2] for point in (to_photo @ (*person, 1) for person in people)]
    boxes = [box_at(x, y) for x, y in seen if 1 < x < 639 and 1 < y < 479]
    tags = {"GimbalYawDegree": yaw, "GimbalPitchDegree": pitch} | tags
    grey = cv2.warpPerspective(ground, to_pixels, SIZE_WH)
    return drone_photo(
        store, f"{east_m} {north_m}.jpg", east_m, boxes, north_m=north_m, grey=grey, confirm=confirm, **tags
    )


def hillside(slope, crs="EPSG:32719"):
    """A GeoTIFF of ground that is 500 m above the sea at ORIGIN, and rises by `slope` to the east."""
    (x,), (y,) = warp.transform("EPSG:4326", crs, [ORIGIN[1]], [ORIGIN[0]])
    heights = np.tile(500 + slope * np.arange(-297.5, 300, 5, np.float32), (120, 1))
    grid = {"width": 120, "height": 120, "transform": rasterio.Affine(5, 0, x - 300, 0, -5, y + 300)}
    with rasterio.open(file := io.BytesIO(), "w", "GTiff", count=1, dtype="float32", crs=crs, **grid) as tiff:
        tiff.write(heights, 1)
    return io.BytesIO(file.getvalue())
