import io
import struct
import subprocess
import sys
import zlib
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime
from pathlib import Path

import imagecodecs
import numpy as np
import pillow_heif
import pytest
import tifffile
from PIL import Image, ImageOps
from PIL.ExifTags import IFD, Base

from detector.photos import RefusedFile, read_photo

pillow_heif.register_heif_opener()
pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

FORMATS = ["JPEG", "PNG", "TIFF", "WEBP", "HEIF", "AVIF", "BMP"]
WITH_EXIF = FORMATS[:-1]
# Taller and wider than one band of rows, and unlike itself under every turn and flip.
_rows, _columns = np.mgrid[:150, :200]
SCENE = np.dstack([_rows * 1.7, _columns * 1.28, (_rows < 50) * (_columns < 60) * 255]).astype(np.uint8)
GREY = np.rint((_rows + 2 * _columns) * 255 / 547).astype(np.uint8)


def encode(image, format_name, **options):
    file = io.BytesIO()
    image.save(file, format_name, **options)
    return file.getvalue()


def tiff(samples, **options):
    file = io.BytesIO()
    tifffile.imwrite(file, samples, **options)
    return file.getvalue()


def exif_with(**tags):
    exif = Image.Exif()
    exif.update({Base[name]: value for name, value in tags.items()})
    return exif


def assert_alike(rgb, expected, within=3):
    assert rgb.dtype == np.uint8
    assert rgb.shape == (*expected.shape[:2], 3)
    assert np.abs(rgb.astype(int) - np.atleast_3d(expected)).mean() <= within


@pytest.fixture
def read(tmp_path):
    def read_bytes(content):
        (tmp_path / "no-suffix").write_bytes(content)
        return read_photo(tmp_path / "no-suffix")

    return read_bytes


def test_every_shared_photo_shows_the_reference(shared):
    paths = list((shared / "files/photos").iterdir())
    reference = Image.open(shared / "files/photos/reference.png")
    with ThreadPoolExecutor(4) as pool:
        for path, photo in zip(paths, pool.map(read_photo, paths), strict=True):
            assert_alike(photo.rgb, np.asarray(reference.convert("L") if "thermal" in path.name else reference))


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("cut-short.jpg", "cut short"),
        ("empty.png", "empty"),
        ("no-index.mp4", "video or sound"),
        ("sound-only.mp4", "video or sound"),
        ("notes.jpg", "not a photo or a video"),
        ("too-large.png", "60000 x 60000 is over the limit of 250 megapixels"),
        ("not-there.jpg", "cannot be opened"),
    ],
)
def test_shared_refusals_give_the_cause_alone(shared, name, cause):
    with pytest.raises(RefusedFile, match=cause) as refusal:
        read_photo(shared / "files/refuse" / name)
    assert name not in str(refusal.value)


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize("kind", [*WITH_EXIF, "LZW TIFF", "grey TIFF", "deep TIFF", "deep PNG"])
def test_orientation_is_applied_once(read, kind, orientation):
    exif = exif_with(Orientation=orientation)
    stored = GREY if kind.startswith(("grey", "deep")) else SCENE
    upright = Image.fromarray(stored)
    upright.info["exif"] = exif.tobytes()
    image = Image.fromarray(stored.astype(np.uint16) * 257 if kind.startswith("deep") else stored)
    options = {"compression": "tiff_lzw"} if kind == "LZW TIFF" else {}
    photo = read(encode(image, kind.split()[-1], exif=exif.tobytes(), **options))
    assert_alike(photo.rgb, np.asarray(ImageOps.exif_transpose(upright)))


@pytest.mark.parametrize(
    ("format_name", "mode"),
    [("JPEG", mode) for mode in ("CMYK", "L")]
    + [("PNG", mode) for mode in ("1", "L", "LA", "P", "RGBA")]
    + [("TIFF", mode) for mode in ("1", "L", "LA", "P", "RGBA", "CMYK", "LAB")]
    + [("BMP", mode) for mode in ("1", "L", "P", "RGB", "RGBA")]
    + [(name, mode) for name in ("WEBP", "HEIF", "AVIF") for mode in ("L", "RGBA")],
)
def test_colour_models(read, format_name, mode):
    image = Image.fromarray(SCENE).convert(mode)
    if mode in ("LA", "RGBA"):
        image.putalpha(100)
    expected = np.asarray(image.convert("RGB")) if mode in ("1", "L", "LA", "P", "LAB") else SCENE
    assert_alike(read(encode(image, format_name)).rgb, expected)


@pytest.mark.parametrize("compression", [None, "lzw", "zlib"])
@pytest.mark.parametrize("byteorder", "<>")
@pytest.mark.parametrize(
    ("dtype", "step", "coldest"),
    [("u2", 1, 29000), ("i2", 1, -100), ("u4", 3, 3e9), ("i4", 9, -70000), ("f4", 0.01, -1), ("f8", 0.001, 290)],
)
def test_thermal_tiffs_with_a_narrow_range(read, dtype, step, coldest, byteorder, compression):
    samples = (GREY.astype(float) * step + coldest).astype(dtype)
    assert_alike(read(tiff(samples, byteorder=byteorder, compression=compression)).rgb, GREY)


@pytest.mark.parametrize("step", [1, 16, 257])
@pytest.mark.parametrize(
    "write",
    [
        imagecodecs.png_encode,
        lambda rgb: imagecodecs.png_encode(np.dstack([rgb, np.full_like(rgb[..., 0], 65535)])),
        lambda rgb: tiff(rgb, byteorder="<", compression="lzw", predictor=True),
        lambda rgb: tiff(rgb, byteorder=">", tile=(64, 64)),
        lambda rgb: tiff(rgb, bigtiff=True),
        lambda rgb: tiff(rgb.transpose(2, 0, 1), photometric="rgb", planarconfig="separate"),
    ],
)
def test_16_bit_colour_keeps_its_low_bits(read, write, step):
    assert_alike(read(write(SCENE.astype(np.uint16) * step)).rgb, SCENE)


def test_white_is_zero_tiff(read):
    assert_alike(read(tiff(9000 - GREY.astype(np.uint16), photometric="miniswhite")).rgb, GREY)


def test_10_bit_heic(read):
    file = io.BytesIO()
    pillow_heif.encode("RGB;16", (200, 150), (SCENE.astype("<u2") * 257).tobytes(), file, quality=90)
    assert pillow_heif.open_heif(file).info["bit_depth"] == 10
    assert_alike(read(file.getvalue()).rgb, SCENE)


@pytest.mark.parametrize("format_name", WITH_EXIF)
def test_time_and_camera(read, format_name):
    exif = exif_with(Make="NIKON CORPORATION", Model="NIKON D850\0\0", DateTime="2030:01:01 00:00:00")
    exif[IFD.Exif] = {Base.DateTimeOriginal: "2024:05:03 14:07:09"}
    photo = read(encode(Image.fromarray(SCENE), format_name, exif=exif.tobytes()))
    assert (photo.taken_at, photo.camera) == (datetime(2024, 5, 3, 14, 7, 9), "NIKON D850")


def test_meaningless_exif_values_are_left_out(read):
    exif = exif_with(Orientation=0, DateTime="0000:00:00 00:00:00", Make="  ")
    photo = read(encode(Image.fromarray(SCENE), "JPEG", exif=exif))
    assert (photo.format, photo.taken_at, photo.camera) == ("JPEG", None, None)
    assert_alike(photo.rgb, SCENE)


@pytest.mark.parametrize("format_name", ["JPEG", "WEBP", "HEIF"])
def test_damaged_exif_never_costs_the_photo(read, format_name):
    exif = exif_with(Make="DJI", Model="FC300S", XResolution=72, ResolutionUnit=2)
    exif[IFD.Exif] = {Base.DateTimeOriginal: "2024:05:03 14:07:09"}
    block = exif.tobytes()[6:]
    content = encode(Image.fromarray(SCENE), format_name, exif=exif.tobytes())
    start = content.index(block)
    for place in range(start, start + len(block) - 2, 3):
        assert_alike(read(content[:place] + b"\xff\x02\xfe" + content[place + 3 :]).rgb, SCENE)


@pytest.mark.parametrize("format_name", ["JPEG", "PNG"])
def test_trailing_data_such_as_a_motion_photos_video(read, format_name):
    content = encode(Image.fromarray(SCENE), format_name)
    assert_alike(read(content + b"\0\0\0\x18ftypmp42" + bytes(range(256)) * 40).rgb, SCENE)


@pytest.mark.parametrize("format_name", ["MPO", "PNG", "TIFF", "WEBP", "HEIF"])
def test_a_file_of_several_pictures_gives_the_first(read, format_name):
    others = [Image.new("RGB", (200, 150))]
    assert_alike(read(encode(Image.fromarray(SCENE), format_name, save_all=True, append_images=others)).rgb, SCENE)


@pytest.mark.parametrize("kind", [*FORMATS, "progressive", "LZW", "deep"])
def test_truncated_files_are_refused(read, kind, capfd):
    image = Image.fromarray(SCENE)
    special = {
        "progressive": encode(image, "JPEG", progressive=True),
        "LZW": encode(image, "TIFF", compression="tiff_lzw"),
        "deep": tiff(GREY.astype(np.uint16), compression="zlib"),
    }
    content = special.get(kind) or encode(image, kind)
    for length in (24, 100, len(content) // 2, len(content) * 9 // 10):
        with pytest.raises(RefusedFile, match="cut short"):
            read(content[:length])
    assert capfd.readouterr().err == ""


@pytest.mark.parametrize("kind", [*FORMATS, "deep"])
def test_a_damaged_header_gives_a_picture_or_a_refusal(read, kind):
    image = Image.fromarray(SCENE[:32, :32])
    content = tiff(GREY[:32, :32].astype("f4"), compression="zlib") if kind == "deep" else encode(image, kind)
    random, outcomes = np.random.default_rng(0), set()
    for _ in range(150):
        damaged = bytearray(content)
        damaged[random.integers(min(300, len(content)))] = random.choice([0, 1, 2, 7, 255])
        try:
            outcomes.add(read(damaged).rgb.shape[2])
        except RefusedFile:
            outcomes.add("refused")
    assert outcomes == {3, "refused"}


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (encode(Image.fromarray(SCENE), "GIF"), "not supported: save it as JPEG"),
        (encode(Image.fromarray(SCENE), "JPEG2000"), "not supported: save it as JPEG"),
        (encode(Image.fromarray(SCENE), "EPS"), "not a photo or a video"),
        (tiff(SCENE, extratags=[(50706, "B", 4, (1, 4, 0, 0))]), "RAW"),
        (b"II*\0\x10\0\0\0CR\x02\0" + bytes(99), "RAW"),
        (tiff(np.zeros((8, 8, 6), "u2"), photometric="minisblack", planarconfig="contig"), "more than 4 bands"),
        (tiff(GREY.astype("u2"), compression="jpeg2000"), "JPEG2000 compression"),
    ],
    ids=["gif", "jpeg2000", "eps", "dng", "cr2", "multispectral", "jpeg2000-in-tiff"],
)
def test_other_kinds_are_refused(read, content, cause):
    with pytest.raises(RefusedFile, match=cause):
        read(content)


@pytest.mark.parametrize(("height", "cause"), [(12_240, "cut short"), (16_320, "too many pixels")])
def test_the_limit_lets_200_megapixels_past_and_is_read_from_the_header(read, height, cause):
    header = b"IHDR" + struct.pack(">IIBBBBB", 16_320, height, 1, 0, 0, 0, 0)
    small = encode(Image.new("1", (8, 8)), "PNG")
    with pytest.raises(RefusedFile, match=cause):
        read(small[:12] + header + struct.pack(">I", zlib.crc32(header)) + small[33:])


def test_the_web_process_can_import_it():
    code = "import sys, detector.photos; assert not {'torch', 'ultralytics', 'cv2'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", code], cwd=Path(__file__).parents[3], check=True)
