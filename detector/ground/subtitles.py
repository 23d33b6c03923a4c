"""The telemetry that DJI aircraft record inside a video, as a subtitle track."""

from contextlib import suppress
from itertools import islice
from pathlib import Path

import av

from detector.ground.telemetry import MAX_CUE_TEXT, MAX_CUES, has_fix
from detector.video.containers import open_video


def embedded_telemetry(path: Path) -> bytes | None:
    """As the text of an SRT file. None where there are no subtitles, or they are not telemetry."""
    container, video = open_video(path)
    cues: list[str] = []
    with container, suppress(av.FFmpegError):
        if not (track := next(iter(container.streams.subtitles), None)):
            return None
        for other in container.streams:
            if other is not track:
                other.discard = av.stream.Discard.all
        first_s = (video.start_time or 0) * (video.time_base or 0)
        for packet in islice(container.demux(track), MAX_CUES):
            if packet.pts is None or not packet.time_base:
                continue
            text = bytes(packet)
            if track.codec_context.name == "mov_text":  # Its length comes first, and styles after.
                text = text[2 : 2 + int.from_bytes(text[:2])]
            start_s = float(packet.pts * packet.time_base - first_s)
            span = f"{_stamp(start_s)} --> {_stamp(start_s + float((packet.duration or 0) * packet.time_base))}"
            cues.append(f"{len(cues) + 1}\n{span}\n{text[:MAX_CUE_TEXT].decode('utf-8', 'replace')}\n\n")
    return "".join(cues).encode() if any(map(has_fix, cues)) else None


def _stamp(time_s: float) -> str:
    seconds, milliseconds = divmod(max(round(time_s * 1000), 0), 1000)
    return f"{seconds // 3600:02}:{seconds // 60 % 60:02}:{seconds % 60:02},{milliseconds:03}"
