"""A JPEG that stops before its end marker. Some thermal cameras write every photo so."""

import io
import math

from PIL import ImageChops
from PIL.JpegImagePlugin import JpegImageFile

from detector.photos.limits import MAX_SCANS, SEGMENT

MOST_MISSING = 0.05  # Of the picture. A row of blocks is 3% of a thermal camera's.
_END = b"\xff\xd9"
_NOISE = bytes(range(1, 255))


def mended(content: bytes) -> tuple[JpegImageFile, float]:
    """The picture, not yet decoded, and the share of it that is missing. Raises `EOFError` if that is too much.

    The decoder fills in what is missing without a word. So the file is given two different endings, and whatever
    differs between the two pictures was never in it.
    """
    content = content.removesuffix(b"\xff")
    image = JpegImageFile(io.BytesIO(content + _END))
    if _coefficients_begun(content) < 64 * len(image.layer):
        raise EOFError
    difference = ImageChops.difference(_grey(content + _END), _grey(content + _NOISE + _END))
    if not (changed := difference.getbbox(alpha_only=False)):
        return image, 0
    (width, height), block = image.size, 8 * max(layer[2] for layer in image.layer)
    top = changed[1] // block * block
    first_row = difference.crop((0, top, width, top + block)).getbbox(alpha_only=False) or changed
    missing = ((height - top) * width - first_row[0] * min(block, height - top)) / math.prod(image.size)
    if missing > MOST_MISSING:
        raise EOFError
    return image, missing


def _grey(content: bytes) -> JpegImageFile:
    image = JpegImageFile(io.BytesIO(content))
    image.draft("L", None)
    return image


def _coefficients_begun(content: bytes) -> int:
    """Those whose last scan has begun. A progressive file that lacks whole scans is blurred all over."""
    count, at = 0, 2
    for _ in range(100 * MAX_SCANS):
        if not (found := SEGMENT.search(content, at)) or found[1] == _END[1:]:
            break
        at = found.start(2) + int.from_bytes(found[2])
        if found[1] == b"\xda" and found.end() + 3 < at <= len(content):
            first, last, precision = content[at - 3 : at]
            count += content[found.end()] * (last - first + 1) * (precision & 15 == 0)
    return count
