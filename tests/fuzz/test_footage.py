import io
import json
import zlib
from dataclasses import asdict

import numpy as np
import pytest
import tifffile
from PIL import Image
from PIL.ExifTags import Base
from PIL.PngImagePlugin import PngInfo
from pillow_heif import from_pillow

from detector.ground.photo_camera import read_camera
from detector.ground.projection import footprint, locate
from detector.ground.telemetry import Telemetry
from detector.photos import RefusedFile, limits, read_photo
from detector.photos.cut_jpeg import MOST_MISSING
from detector.photos.header import pages_left_out, read_header
from detector.video import BrokeOff, FrameReader, frame_table, is_video, read_frames
from storage.queries import sources
from tests.detector.ground.made_up import metadata
from tests.fuzz import mutation
from tests.support.footage import numbered, write_video
from tests.support.recorders import dav, frames_of, hx
from workflows.footage import ingest

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning", "ignore::PIL.Image.DecompressionBombWarning")

TAGS = {Base.Make: "DJI", Base.Model: "FC7303", Base.Orientation: 6, Base.DateTime: "2026:05:03 12:30:05"}
LENS = {Base.DigitalZoomRatio: 1.5, Base.ExifImageWidth: 32, Base.ExifImageHeight: 24}
CUES = {
    "named": "[focal_len: 240] [dzoom_ratio: 10000] [latitude: 48.267010] [longitude: 25.914560] [rel_alt: 102.2 ] "
    "[gb_yaw: -65.8 gb_pitch: -80.0 gb_roll: 0.0] ",
    "listed": "GPS (-58.8517, -34.2378, 15), H 85.94m, G.PRY (-24.4°, 0.0°, 110.8°) focal_len: 24.00 ",
}
RECORDERS = {"hxvs": hx, "dav": dav, "late start": lambda frames: b"".join(frames[3:])}


def photo(kind):
    image, file = Image.fromarray(numbered(1, (32, 24))), io.BytesIO()
    options = metadata(tags=TAGS, details=LENS, CalibratedFocalLength="3666.6", CalibratedOpticalCenterX="2736")
    if kind == "TIFF":
        options["exif"][Base.XMLPacket] = options["xmp"]
    options |= {"exif": options["exif"].tobytes(), "pnginfo": PngInfo()}
    options["pnginfo"].add_itxt("XML:com.adobe.xmp", options["xmp"].decode())
    if kind == "HEIC":
        from_pillow(image).save(file, exif=options["exif"], xmp=options["xmp"])
    elif kind == "deep TIFF":
        tifffile.imwrite(file, np.asarray(image, np.float32), photometric="rgb", tile=(16, 16), compression="zlib")
    elif kind == "grey TIFF":
        tifffile.imwrite(file, np.asarray(image, np.uint16)[..., 0], bigtiff=True, rowsperstrip=8, metadata=None)
    elif kind == "deep PNG":
        Image.fromarray(np.asarray(image, np.uint16)[..., 0]).save(file, "PNG", **options)
    else:
        image.save(file, kind, **options, **({"save_all": True, "append_images": [image]} if kind == "MPO" else {}))
    return file.getvalue()


def with_checksums(png):
    """Or all damage would end at the first of them."""
    png, at = bytearray(png), 8
    while (end := at + 8 + int.from_bytes(png[at : at + 4])) + 4 <= len(png):
        png[end : end + 4] = zlib.crc32(png[at + 4 : end]).to_bytes(4)
        at = end + 4
    return bytes(png)


def check_ground(camera, size_wh):
    if camera:
        (place,) = locate(camera, size_wh, [(0, 0, 1, 1)])
        json.dumps([asdict(camera), asdict(place), footprint(camera, size_wh)], allow_nan=False)
        assert abs(place.latitude) <= 90 and abs(place.longitude) <= 180


@pytest.mark.parametrize(
    "kind", ["JPEG", "MPO", "PNG", "deep PNG", "TIFF", "deep TIFF", "grey TIFF", "WEBP", "AVIF", "HEIC", "BMP"]
)
def test_photos(fuzz, tmp_path, monkeypatch, kind):
    monkeypatch.setattr(limits, "MAX_PIXELS", 10**6)  # A damaged size is slow to decode, and no fault.
    sound, path = photo(kind), tmp_path / "photo"

    def attempt(rng):
        damaged = mutation.of_bytes(rng, sound, range(min(len(sound), 60 if kind == "BMP" else 400)))
        path.write_bytes(with_checksums(damaged) if "PNG" in kind else damaged)
        pages_left_out(path)
        camera, header, read = read_camera(path), read_header(path), read_photo(path)
        assert read.rgb.size and (read.rgb.shape, read.rgb.dtype) == ((*header.size_wh[::-1], 3), np.uint8)
        assert (read.camera or "").isprintable()
        check_ground(camera, header.size_wh)

    fuzz(attempt, 60, RefusedFile)


def test_cut_jpegs(fuzz, tmp_path):
    Image.fromarray(numbered(1)).save(file := io.BytesIO(), "JPEG")

    def attempt(rng):
        (tmp_path / "photo").write_bytes(mutation.of_bytes(rng, file.getvalue(), range(700))[: -rng.randint(1, 60)])
        assert 0 <= read_photo(tmp_path / "photo").missing <= MOST_MISSING

    fuzz(attempt, 60, RefusedFile)


def test_xmp(fuzz, tmp_path):
    options = metadata(details=LENS, GpsLatitude="-33.5", GpsLongitude="-70.25", CalibratedFocalLength="3666.6")
    image, path = Image.new("RGB", (32, 24)), tmp_path / "photo"

    def attempt(rng):
        image.save(path, "JPEG", exif=options["exif"], xmp=mutation.of_text(rng, options["xmp"].decode()).encode())
        check_ground(read_camera(path), image.size)

    fuzz(attempt, 150)


@pytest.mark.parametrize("span", ["00:00:0{0},000 --> 00:00:0{0},999", ""], ids=["spans", "clock"])
@pytest.mark.parametrize("dialect", CUES)
def test_telemetry(fuzz, dialect, span):
    sound = "".join(f"{n}\n{span.format(n)}\n2026-05-03 12:30:0{n},123\n{CUES[dialect]}\n\n" for n in range(2))
    assert Telemetry(sound).camera_at(0.5, (1920, 1080)).focal

    def attempt(rng):
        check_ground(Telemetry(mutation.of_text(rng, sound)).camera_at(rng.uniform(0, 2), (1920, 1080)), (1920, 1080))

    fuzz(attempt, 80)


@pytest.mark.parametrize(
    ("container", "codec"),
    [
        *((container, "libx264") for container in ("mp4", "matroska", "mpegts", "flv", "h264")),
        *(("mov", "mjpeg"), ("avi", "mpeg4"), ("mpeg", "mpeg2video"), ("asf", "wmv2")),
        *((container, "libx264") for container in RECORDERS),
    ],
)
def test_videos(fuzz, store, tmp_path, container, codec):
    pictures, tags = (numbered(n, (32, 32)) for n in range(8)), {"creation_time": "2026-05-03T12:30:05Z"}
    path = tmp_path / "video"
    if container in RECORDERS:
        sound = RECORDERS[container](frames_of(tmp_path, 14, size_wh=(32, 32)))
    else:
        sound = write_video(path, pictures, codec, container, rate=25, tags=tags, options={"g": "4"}).read_bytes()
    index = sound.find(b"moov")
    within = range(index, len(sound)) if index > 0 else range(600)

    def attempt(rng):
        path.write_bytes(mutation.of_bytes(rng, sound, within))
        frame_table._remembered.cache_clear()
        is_video(path)
        video = ingest.examine_video(path, mutation.of_text(rng, "Gate - 5-13-2026, 9.21.12pm 3 May 2026 12.30.05"))
        with store.db.write() as db:
            ingest.keep_video(store, db, video, ingest.Destination(sources.ensure_collection(db, "A"), "A", "video"))
        times_s = []
        try:
            for frame in read_frames(path, None):
                assert frame.rgb.shape == (*video.info.size_wh[::-1], 3)
                times_s.append(frame.time_s)
        except BrokeOff as broke:
            assert 0 <= broke.time_s <= video.info.duration_s
        assert times_s == sorted(set(times_s)) and max(times_s, default=0) <= video.info.duration_s
        reader = FrameReader(path)
        for _ in range(2):
            reader.at(rng.uniform(0, video.info.duration_s))

    fuzz(attempt, 14, RefusedFile)
