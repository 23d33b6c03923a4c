import hashlib
import io

import numpy as np
import pytest
from PIL import Image, ImageCms, PngImagePlugin
from PIL.ExifTags import GPS, IFD, Base

from detector.photos import read_photo
from detector.photos.gps_stripping import named_original, same_picture, without_position

PLACE = b"51.4779N"
PROFILE = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()


def encoded(format_name, seed=0, **options):
    file = io.BytesIO()
    Image.fromarray(np.random.default_rng(seed).integers(0, 255, (48, 64, 3), np.uint8)).save(
        file, format_name, **options
    )
    return file.getvalue()


def placed(format_name, **options):
    """With the position everywhere that one can be."""
    exif, text = Image.Exif(), PngImagePlugin.PngInfo()
    exif.update({Base.Model: "FC300", Base.ImageDescription: PLACE.decode(), Base.Orientation: 1})
    exif[IFD.GPSInfo] = {GPS.GPSLatitude: (51.0, 28.0, 40.0), GPS.GPSMapDatum: PLACE.decode()}
    exif[IFD.Exif] = {Base.MakerNote: PLACE, Base.DateTimeOriginal: "2026:05:03 09:30:00"}
    text.add_itxt("XML:com.adobe.xmp", PLACE.decode())
    text.add(b"prVt", PLACE, after_idat=True)
    content = encoded(format_name, exif=exif, xmp=PLACE, comment=PLACE, pnginfo=text, icc_profile=PROFILE, **options)
    if format_name == "PNG":
        return content + PLACE
    iptc = b"\xff\xed\0\x0a" + PLACE
    return content[:-2] + iptc + content[-2:] + encoded("JPEG", 1, exif=exif)


@pytest.mark.parametrize(
    "content",
    [placed("JPEG"), placed("JPEG", progressive=True), placed("JPEG", restart_marker_blocks=1), placed("PNG")],
    ids=["baseline", "progressive", "restarts", "png"],
)
def test_only_the_picture_its_colours_its_camera_and_its_time_are_left(content, tmp_path):
    original, copy = tmp_path / "original", tmp_path / "copy"
    original.write_bytes(content)
    copy.write_bytes(stripped := without_position(original))
    before, after = read_photo(original), read_photo(copy)
    assert np.array_equal(before.rgb, after.rgb)
    assert (after.camera, after.taken_at, after.taken_at.hour) == ("FC300", before.taken_at, 9)
    with Image.open(copy) as image:
        assert (PLACE in stripped, IFD.GPSInfo in image.getexif(), image.info["icc_profile"]) == (False, False, PROFILE)
    assert (named_original(copy), same_picture(copy, original)) == (hashlib.sha256(content).hexdigest(), True)
    assert without_position(copy) == stripped


@pytest.mark.parametrize("format_name", ["JPEG", "PNG"])
def test_a_bare_file_keeps_its_bytes_and_an_edited_copy_is_another_picture(format_name, tmp_path):
    original, copy = tmp_path / "original", tmp_path / "copy"
    original.write_bytes(encoded(format_name))
    assert without_position(original) == original.read_bytes()
    original.write_bytes(placed(format_name))
    exif = Image.open(io.BytesIO(without_position(original))).getexif()
    copy.write_bytes(encoded(format_name, 2, exif=exif, icc_profile=PROFILE))
    assert (bool(named_original(copy)), same_picture(copy, original)) == (True, False)
