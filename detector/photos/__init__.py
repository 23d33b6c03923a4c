"""Photo files to upright RGB pixels. Safe to call from several threads."""

import ctypes
import logging
import os
import re
import warnings
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any, BinaryIO

import imagecodecs
import numpy as np
import tifffile
from numpy.typing import NDArray
from PIL import AvifImagePlugin, BmpImagePlugin, Image, JpegImagePlugin, PngImagePlugin, TiffImagePlugin
from PIL.ImageFile import ImageFile
from PIL.WebPImagePlugin import WebPImageFile
from pillow_heif import HeifImageFile

from base.errors import RefusedFile as RefusedFile
from detector.photos.cut_jpeg import mended
from detector.photos.exif import DAMAGED_EXIF, Exif, summarise
from detector.photos.limits import MAX_PIXELS, OverLimit, check_bytes, check_scans, check_size, check_tiff, header_of
from detector.photos.tones import to_rgb8

# RAW files claim to be photos too: they are refused by name, not passed over in silence.
PHOTO_SUFFIXES = frozenset(
    {".jpg", ".jpeg", ".jpe", ".jfif", ".mpo", ".png", ".tif", ".tiff", ".webp", ".heic", ".heif", ".hif", ".avif"}
    | {".bmp", ".dng", ".cr2", ".cr3", ".nef", ".arw", ".raf", ".orf", ".rw2"}
)

Image.MAX_IMAGE_PIXELS = MAX_PIXELS // 2  # Pillow warns from here, and refuses from twice this.
# These speak of damage that is either harmless or reported as a refusal.
warnings.filterwarnings("ignore", category=UserWarning, module=r"PIL\.")
warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning)
logging.getLogger("tifffile").setLevel(logging.CRITICAL)
with suppress(AttributeError, OSError):  # libtiff writes to standard error, and Pillow has no switch for it.
    ctypes.CDLL(Image.core.__file__).TIFFSetErrorHandler(None)

_USE_INSTEAD = "save it as JPEG, PNG, TIFF, WebP, HEIC, AVIF or BMP"
_RAW = "a camera RAW file, which is not supported: export it as JPEG or TIFF"
_FORMATS = {
    "JPEG": rb"\xff\xd8\xff",
    "PNG": rb"\x89PNG",
    "TIFF": rb"II[*+]\0(?!....CR)|MM\0[*+]",
    "WebP": rb"RIFF....WEBP",
    "AVIF": rb"....ftyp(avi[fs]|m[is]f1(....){1,6}avif)",
    "HEIC": rb"....ftyp(he[iv][cxms]|m[is]f1)",
    "BMP": rb"BM.{12}[\x0c\x28\x34\x38\x40\x6c\x7c]\0\0\0",
}
_OTHER_FILES = {
    _RAW: rb"II\*\0....CR|IIR[OS]|IIU\0|FUJIFILMCCD|....ftypcrx ",
    "a video or sound file, not a photo": (
        rb"....(ftyp|moov|mdat)|RIFF....(AVI |WAVE)|\x1aE\xdf\xa3|\0\0\x01[\xb3\xba]|0&\xb2u|FLV|OggS|ID3|fLaC"
    ),
    f"a kind of picture that is not supported: {_USE_INSTEAD}": rb"GIF8|8BPS|\xff\x0a|\0\0\0\x0c(jP  |JXL )",
}
# Named one by one, so that no other plugin of Pillow's ever sees a user's file.
_DECODERS: dict[str, Callable[[BinaryIO], ImageFile]] = {
    "JPEG": JpegImagePlugin.JpegImageFile,
    "PNG": PngImagePlugin.PngImageFile,
    "WebP": WebPImageFile,
    "AVIF": AvifImagePlugin.AvifImageFile,
    "HEIC": HeifImageFile,
    "BMP": BmpImagePlugin.BmpImageFile,
}
DECODING_ERRORS = (*DAMAGED_EXIF, EOFError, RuntimeError)
_DEEP_TIFF_COMPRESSIONS = {"NONE", "LZW", "ADOBE_DEFLATE", "DEFLATE", "PACKBITS", "LZMA", "ZSTD"}
_TURNS = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}
_BAND_ROWS = 128


@dataclass(frozen=True)
class Photo:
    """`rgb` is (H, W, 3), upright and full size. `taken_at` is the camera's own clock, with no time zone.

    `missing` is the share of the picture that the file stops short of.
    """

    rgb: NDArray[np.uint8]
    format: str
    taken_at: datetime | None
    camera: str | None
    missing: float = 0

    @property
    def note(self) -> str | None:
        if not self.missing:
            return None
        return f"the file stops just short, so the last {max(self.missing, 0.001):.1%} of the picture is missing"


def read_photo(path: Path) -> Photo:
    """Decode a photo to upright, 8-bit RGB. Its format is told from its first bytes, whatever its name says.

    Raises `RefusedFile`, with the cause, for one that is unreadable, damaged, not supported or over a limit.
    """
    with opened(path) as (file, format_name):
        rgb, exif, missing = (*_read_tiff(file), 0) if format_name == "TIFF" else _read_other(file, format_name)
    return Photo(rgb, format_name, exif.taken_at, exif.camera, missing)


@contextmanager
def opened(path: Path) -> Iterator[tuple[BinaryIO, str]]:
    """The file and its format. A decoder's failure inside becomes a `RefusedFile`."""
    try:
        file = path.open("rb")
    except OSError as error:
        raise RefusedFile(f"the file cannot be opened: {error.strerror}") from error
    with file:
        format_name = _format_of(file)
        try:
            check_bytes(os.fstat(file.fileno()).st_size)
            yield file, format_name
        except OverLimit as error:
            raise RefusedFile(str(error)) from error
        except Image.DecompressionBombError as error:  # Some decoders check before the size is ours to see.
            raise RefusedFile(f"too many pixels: it is over the limit of {MAX_PIXELS // 10**6} megapixels") from error
        except DECODING_ERRORS as error:
            raise RefusedFile(f"the {format_name} file is cut short or damaged") from error


def _format_of(file: BinaryIO) -> str:
    head = file.read(64)
    file.seek(0)
    if not head:
        raise RefusedFile("the file is empty")
    for format_name, signature in _FORMATS.items():
        if re.match(signature, head, re.DOTALL):
            return format_name
    for cause, signature in _OTHER_FILES.items():
        if re.match(signature, head, re.DOTALL):
            raise RefusedFile(cause)
    raise RefusedFile("not a photo or a video")


def open_image(file: BinaryIO, format_name: str) -> ImageFile:
    """Any format but TIFF, within the limits and not yet decoded."""
    with header_of(file) as header:
        image = _DECODERS[format_name](header)
    check_size(*image.size)
    return image


@contextmanager
def open_tiff(file: BinaryIO) -> Iterator[tuple[tifffile.TiffPage, Exif]]:
    """The first picture, within the limits and not yet decoded."""
    with ExitStack() as stack:
        with header_of(file) as header:
            page = stack.enter_context(tifffile.TiffFile(header, name="photo")).pages.first
        # A RAW file is a TIFF whose first picture is a preview, or the sensor's mosaic.
        if page.is_dng or (page.is_reduced and page.subifds) or page.photometric == tifffile.PHOTOMETRIC.CFA:
            raise RefusedFile(_RAW)
        check_tiff(page)
        tags, exif = Image.Exif(), Exif()
        with suppress(*DAMAGED_EXIF):
            file.seek(0)
            tags.load_from_fp(file)
            exif = summarise(tags)
        yield page, exif


def _read_other(file: BinaryIO, format_name: str) -> tuple[NDArray[np.uint8], Exif, float]:
    image = open_image(file, format_name)
    if format_name == "JPEG":
        check_scans(file)
    is_deep = format_name == "PNG" and ";16" in str(image.tile[0].args)
    missing = 0.0
    try:
        image.load()
    except OSError:
        if format_name != "JPEG":
            raise
        file.seek(0)
        image, missing = mended(file.read())
        image.load()
    exif = Exif()
    with suppress(*DAMAGED_EXIF):
        exif = summarise(image.getexif())
    if is_deep:
        # Pillow keeps only the high byte of 16-bit colour, and a narrow range lives in the low one.
        file.seek(0)
        rgb = to_rgb8(_without_alpha(imagecodecs.png_decode(file.read())))
        return _upright_rgb(Image.fromarray(rgb), exif.orientation), exif, missing
    return _upright_rgb(image, exif.orientation), exif, missing


def _read_tiff(file: BinaryIO) -> tuple[NDArray[np.uint8], Exif]:
    """Pillow reads the many 8-bit colour models; tifffile reads deep samples in every layout and byte order."""
    with open_tiff(file) as (page, exif):
        if max(map(sum, zip(page.dataoffsets, page.databytecounts, strict=True))) > page.parent.filehandle.size:
            raise EOFError
        if page.bitspersample > 8 and tifffile.PHOTOMETRIC(page.photometric).name in (
            "MINISWHITE",
            "MINISBLACK",
            "RGB",
        ):
            return _upright_rgb(Image.fromarray(_deep_tiff_rgb(page)), exif.orientation), exif
    file.seek(0)
    image = TiffImagePlugin.TiffImageFile(file)
    if sorted(image.size) != sorted((page.imagewidth, page.imagelength)):
        raise ValueError("A tag is repeated, and the size that was checked is not the one that would be decoded.")
    image.load()  # This turns a TIFF upright.
    return _upright_rgb(image, 1), exif


def _deep_tiff_rgb(page: tifffile.TiffPage) -> NDArray[np.uint8]:
    compression = tifffile.COMPRESSION(page.compression).name
    if compression not in _DEEP_TIFF_COMPRESSIONS:
        raise RefusedFile(f"a TIFF with {compression} compression, which is not supported")
    if page.size > 4 * page.imagewidth * page.imagelength:
        raise RefusedFile("a TIFF with more than 4 bands, which is not supported: export one band, or RGB")
    samples = page.asarray()
    rgb = to_rgb8(_without_alpha(np.moveaxis(samples, 0, -1) if page.axes == "SYX" else samples))
    return 255 - rgb if page.photometric == tifffile.PHOTOMETRIC.MINISWHITE else rgb


def _without_alpha(samples: NDArray[Any]) -> NDArray[Any]:
    samples = np.atleast_3d(samples)
    return samples[..., :3] if samples.shape[2] >= 3 else samples[..., :1]


def _upright_rgb(image: Image.Image, orientation: int) -> NDArray[np.uint8]:
    """Convert and turn a band at a time: done whole, each step would hold another copy of the picture."""
    width, height = image.size
    sideways = orientation >= 5
    rgb = np.empty((width, height, 3) if sideways else (height, width, 3), np.uint8)
    for top in range(0, height, _BAND_ROWS):
        bottom = min(top + _BAND_ROWS, height)
        band = image.crop((0, top, width, bottom))
        if band.mode != "RGB":
            band = band.convert("RGB")
        if orientation in _TURNS:
            band = band.transpose(_TURNS[orientation])
        span = slice(height - bottom, height - top) if orientation in (3, 4, 6, 7) else slice(top, bottom)
        rgb[(slice(None), span) if sideways else span] = np.asarray(band)
    return rgb
