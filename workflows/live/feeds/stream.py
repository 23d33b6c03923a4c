"""An RTSP or HTTP camera as a feed. No message here ever holds more of the address than its host and port."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from queue import Empty, Full, Queue
from urllib.parse import urlsplit

import av

from base.errors import BadRequest
from detector.video.containers import FORMATS, MAX_VIDEO_PIXELS
from workflows.live.feeds.certificates import Certificates
from workflows.live.feeds.feed import LatestFrameFeed
from workflows.live.feeds.tunnel import Tunnel, endpoint

SCHEMES = ("rtsp", "rtsps", "http", "https")
TIMEOUTS_S = (10, 5)  # To connect, and then to wait for each packet.
RETRY_S = 1
# Cameras lock an account after a few wrong passwords.
RETRY_LOGIN_S = 60
REFUSED = "the camera refuses the user name or password"
BACKLOG_PACKETS = 50
_OPTIONS = {
    "protocol_whitelist": "rtsp,rtp,tcp,http",  # No TLS: FFmpeg would check nothing.
    "format_whitelist": ",".join([*FORMATS, "rtsp", "mpjpeg", "mjpeg", "jpeg_pipe"]),
    "rtsp_transport": "tcp",  # UDP loses packets, and a tiny person with them.
    "allowed_media_types": "video",
    "http_proxy": "none",
    "analyzeduration": "500000",
}


def host_of(address: str) -> str:
    """The part of an address that is safe to show: some cameras take their password in the path or the query."""
    try:
        parts = urlsplit(address)
        port = f":{parts.port}" if parts.port else ""
    except ValueError:
        parts = None
    if parts is None or ("@" not in parts.netloc and "@" in address) or "@" in parts.path:
        raise BadRequest("The address is malformed. In a password, write @ / ? # as %40 %2F %3F %23.")
    if not address.startswith(tuple(f"{scheme}://" for scheme in SCHEMES)) or not parts.hostname:
        raise BadRequest("A camera's address starts with rtsp://, rtsps://, http:// or https://, and then its host.")
    return f"{parts.hostname}{port}"


@contextmanager
def following(address: str, certificates: Certificates) -> Iterator[LatestFrameFeed]:
    """Connects, and connects again after every failure, for as long as the caller is inside."""
    feed, stop = LatestFrameFeed(), threading.Event()

    def follow() -> None:
        camera = endpoint(address)
        with Tunnel(address, camera, certificates) if camera else nullcontext() as tunnel:
            while not stop.is_set():
                if tunnel:
                    tunnel.trouble = None
                    cause = _try_reading(tunnel.address, tunnel.options, feed, stop)
                    feed.trouble = tunnel.trouble or cause
                else:
                    feed.trouble = cause = _try_reading(address, {}, feed, stop)
                stop.wait(RETRY_LOGIN_S if cause == REFUSED else RETRY_S)

    threading.Thread(target=follow, name="camera", daemon=True).start()
    try:
        yield feed
    finally:
        stop.set()


def _try_reading(address: str, options: dict[str, str], feed: LatestFrameFeed, stop: threading.Event) -> str:
    """One connection. Returns why it ended."""
    try:
        return _read(address, _OPTIONS | options, feed, stop)
    except (av.HTTPUnauthorizedError, av.HTTPForbiddenError):
        return REFUSED
    except av.ExitError:
        return "the camera does not answer"
    except (av.InvalidDataError, av.EOFError):
        return "the camera hangs up, or sends something other than video"
    except av.ArgumentError:  # As FFmpeg calls a protocol that is not on its list.
        return "the camera's answer cannot be followed. If it redirects to https or rtsps, give that address"
    except av.FFmpegError as error:
        return str(error.strerror)  # The error's own text has the address in it.


def _read(address: str, options: dict[str, str], feed: LatestFrameFeed, stop: threading.Event) -> str:
    with av.open(address, container_options=options, timeout=TIMEOUTS_S, metadata_errors="replace") as container:
        stream = container.streams.best("video")
        if not isinstance(stream, av.VideoStream) or stream.codec_context is None:
            return "the stream has no video that can be decoded"
        stream.codec_context.options = {"max_pixels": str(MAX_VIDEO_PIXELS)}
        backlog: Queue[tuple[float, av.Packet] | None] = Queue(BACKLOG_PACKETS)
        decoder = threading.Thread(target=_decode, args=(stream, backlog, feed), name="camera decoder", daemon=True)
        decoder.start()
        try:
            skipping = False
            for packet in container.demux(stream):
                if stop.is_set():
                    break
                if packet.size and (packet.is_keyframe or not skipping):
                    skipping = not _offer(backlog, packet)
        except IndexError:  # PyAV has no entry for a stream that appears later.
            return "the stream changed"
        finally:
            backlog.put(None)
            decoder.join()
    return "the stream ended"


def _offer(backlog: Queue[tuple[float, av.Packet] | None], packet: av.Packet) -> bool:
    """False if even decoding cannot keep up. What was waiting is then dropped, so that lag never grows."""
    try:
        backlog.put_nowait((time.time(), packet))
    except Full:
        with suppress(Empty):
            while True:
                backlog.get_nowait()
        return False
    return True


def _decode(stream: av.VideoStream, backlog: Queue[tuple[float, av.Packet] | None], feed: LatestFrameFeed) -> None:
    keyframe_at = None
    for at, packet in iter(backlog.get, None):
        with suppress(av.FFmpegError):
            for frame in stream.codec_context.decode(packet):
                keyframe_at = at if frame.key_frame else keyframe_at or at
                feed.put(frame, at, keyframe_at)
