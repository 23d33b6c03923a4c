"""Recognise video files, and open them so that they can name no other file or address."""

import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import av
from av.container import InputContainer
from av.stream import Disposition

from detector.photos import RefusedFile
from detector.photos.limits import MAX_SIDE

MAX_VIDEO_PIXELS = 36_000_000  # 8K, in either of its widths.
VIDEO_SUFFIXES = frozenset(
    {".mp4", ".m4v", ".mov", ".3gp", ".mkv", ".webm", ".avi", ".ts", ".mts", ".m2ts", ".mpg", ".mpeg", ".wmv", ".asf"}
    | {".flv", ".dav", ".h264", ".264", ".h265", ".265", ".hevc", ".avc", ".ps", ".vob", ".m2t", ".3g2", ".f4v"}
)
# FFmpeg's name for each demuxer that may see a user's file, and ours. None of them opens anything else.
FORMATS = {
    "mov": "MP4",
    "matroska": "MKV",
    "avi": "AVI",
    "mpegts": "MPEG-TS",
    "mpeg": "MPEG-PS",
    "asf": "ASF",
    "flv": "FLV",
    "dhav": "DAV",
    "hxvs": "HXVS",
    "h264": "H.264",
    "hevc": "HEVC",
}

_PHOTO_IN_MP4 = rb"....ftyp(avi[fs]|he[iv][cxms]|m[is]f1|crx )"
_MP4 = rb"....(ftyp|moov|mdat|styp|wide|free|skip)"
_TS = rb".{0,191}?G.{187}(.{4})?G.{187}(.{4})?G.{187}(.{4})?G.{187}(.{4})?G"
_HX = rb"HXV[ST]"
_VIDEO = rb"RIFF....AVI |\x1aE\xdf\xa3|\0?\0\0\x01[\xba\x09\x27\x40\x46\x47\x67]|0&\xb2u|FLV\x01|DHAV|DAHUA"
_SIGNATURES = (_VIDEO, _MP4, _TS, _HX)
# A recorder's own header, or the frames before the first key frame, can go on this long.
_LATE_START = {"formatprobesize": str(2**24), "probesize": str(2**25), "analyzeduration": str(60 * 10**6)}
_SOUND = rb"RIFF....WAVE|ID3|fLaC"
_PLAYLIST = rb"(\xef\xbb\xbf)?\s*(#EXTM3U|ffconcat |\[playlist\]|v=0\s|(<\?xml.*)?<(MPD|ASX|asx|playlist|smil)\b)"
_PHOTO = rb"\xff\xd8\xff|\x89PNG|II[*+]\0|MM\0[*+]|BM|RIFF....WEBP|" + _PHOTO_IN_MP4
_NO_PICTURE = "a sound file, with no picture"
_MOST_ERRORS_IN_A_ROW = 100


def is_video(path: Path) -> bool:
    """Whether the content claims to be a video, or FFmpeg finds one of the `FORMATS` in it.

    Playlists and sound files count, so as to be refused for what they are.
    """
    try:
        head = _head(path)
    except RefusedFile:
        return False
    if not head or _starts(head, _PHOTO):
        return False
    if any(_starts(head, kind) for kind in (*_SIGNATURES, _SOUND, _PLAYLIST)):
        return True
    with suppress(RefusedFile), _open(path, head) as container:
        return bool(container.streams.video)
    return False


def open_video(path: Path) -> tuple[InputContainer, av.VideoStream]:
    """The open file, for the caller to close, and its largest video stream. Raises `RefusedFile`."""
    head = _head(path)
    if not head:
        raise RefusedFile("the file is empty")
    if _starts(head, _PLAYLIST):
        raise RefusedFile("a playlist, not a video: add the video files themselves")
    if _starts(head, _SOUND):
        raise RefusedFile(_NO_PICTURE)
    container = _open(path, head)
    try:
        return container, _picture_stream(container)
    except RefusedFile:
        container.close()
        raise


def _open(path: Path, head: bytes) -> InputContainer:
    options = {"format_whitelist": ",".join(FORMATS), "protocol_whitelist": "file", "enable_drefs": "0"}
    if _starts(head, rb"RIFF"):
        # Read an AVI by its index, or frames lost to damage would shift all later times.
        options["fflags"] = "+sortdts"
    if not any(_starts(head, kind) for kind in _SIGNATURES):
        options |= _LATE_START
    # Left to itself, FFmpeg may take its records for a bare stream, and lose their times.
    forced = "hxvs" if _starts(head, _HX) else None
    if forced and forced not in av.formats_available:
        raise RefusedFile("an HXVS camera recording, which needs a newer PyAV: pip install --upgrade av")
    try:
        return av.open(f"file:{path}", "r", forced, container_options=options, metadata_errors="replace")
    except av.FFmpegError as error:
        if _starts(head, _MP4):
            raise RefusedFile("the video has no index: its recording or its copying was cut short") from error
        raise RefusedFile("the video is damaged, or of a kind that is not supported") from error


def demuxer(container: InputContainer) -> str:
    """A key of FORMATS."""
    return container.format.name.partition(",")[0]


def packets(container: InputContainer, *streams: av.stream.Stream) -> Iterator[av.Packet]:
    """The packets from here on, of these streams or of all, passing over stretches that cannot be parsed."""
    errors = 0
    while errors < _MOST_ERRORS_IN_A_ROW:
        try:
            for packet in container.demux(*streams):
                if packet.size:
                    errors = 0
                    yield packet
            return
        except (av.FFmpegError, IndexError):  # Damage can look like a new stream, for which PyAV has no entry.
            errors += 1


def check_size(width: int, height: int) -> None:
    if width * height > MAX_VIDEO_PIXELS:
        limit = MAX_VIDEO_PIXELS // 10**6
        raise RefusedFile(f"too many pixels: {width} x {height} is over the limit of {limit} megapixels for video")
    if max(width, height) > MAX_SIDE:
        raise RefusedFile(f"too long: {width} x {height} is over the limit of {MAX_SIDE:,} pixels a side")


def _picture_stream(container: InputContainer) -> av.VideoStream:
    moving = [stream for stream in container.streams.video if not stream.disposition & Disposition.attached_pic]
    if not moving:
        raise RefusedFile(_NO_PICTURE if container.streams.audio else "the video holds no frames")
    known = [stream for stream in moving if stream.codec_context is not None]
    if not known:
        raise RefusedFile("the video's codec is not supported: convert it to H.264 or HEVC")
    stream = max(known, key=lambda stream: stream.width * stream.height)
    check_size(stream.width, stream.height)
    return stream


def _head(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            return file.read(1024)
    except OSError as error:
        raise RefusedFile(f"the file cannot be opened: {error.strerror}") from error


def _starts(head: bytes, signature: bytes) -> bool:
    return re.match(signature, head, re.DOTALL) is not None
