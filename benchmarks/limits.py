"""That a 200 MP photo and a 20 GB video go through `tinyspot detect`, and what they cost.

    python -m benchmarks.limits PICTURE [--detail LEVEL]

PICTURE needs people who are plain to see. It is enlarged to make the photo, and is what the video's frames show. The
video is an MP4 of an hour, one frame a minute, with its frames spread through a sparse file: all of it is hashed, and
it takes little disk. Both are checked against the people found in PICTURE itself.
"""

import argparse
import json
import resource
import struct
import tempfile
from collections import defaultdict
from fractions import Fraction
from pathlib import Path

import av
import numpy as np
from numpy.typing import NDArray
from PIL import Image

from benchmarks.support.watched import watch_detect
from detector.boxes import iou

PHOTO_WH, FRAME_WH = (16_384, 12_288), (640, 480)
VIDEO_BYTES, FRAMES = 20 * 10**9, 60
SURE, LIKELY = 0.6, 0.25


def box(kind: bytes, content: bytes) -> bytes:
    return (len(content) + 8).to_bytes(4) + kind + content


def replaced(boxes: bytes, tables: dict[bytes, bytes]) -> bytes:
    """These boxes, with `tables` in place of those of the same kind at any depth."""
    if not boxes:
        return b""
    end, kind = int.from_bytes(boxes[:4]), boxes[4:8]
    is_group = kind in (b"moov", b"trak", b"mdia", b"minf", b"stbl")
    first = box(kind, replaced(boxes[8:end], tables)) if is_group else tables.get(kind, boxes[:end])
    return first + replaced(boxes[end:], tables)


def write_video(path: Path, picture: Image.Image) -> None:
    """Odd frames are mirrored, so a frame that is read from the wrong place shows."""
    with av.open(str(path), "w", "mp4") as container:
        stream = container.add_stream("libx264", Fraction(1, 60), options={"g": "6", "preset": "veryfast"})
        stream.width, stream.height = FRAME_WH
        for index in range(FRAMES):
            rgb = np.ascontiguousarray(np.asarray(picture)[:, :: -1 if index % 2 else 1])
            container.mux(stream.encode(av.VideoFrame.from_ndarray(rgb, "rgb24")))
        container.mux(stream.encode())
    with av.open(str(path)) as container:
        packets = [bytes(packet) for packet in container.demux() if packet.size]
    small = path.read_bytes()
    start = int.from_bytes(small[:4])
    places = np.linspace(start + 16, VIDEO_BYTES, FRAMES, dtype=np.int64).tolist()
    end = places[-1] + len(packets[-1])
    tables = {
        b"stsc": box(b"stsc", struct.pack(">4x4I", 1, 1, 1, 1)),
        b"stco": box(b"co64", struct.pack(f">4xI{FRAMES}Q", FRAMES, *places)),
    }
    with path.open("wb") as file:
        file.write(small[:start] + struct.pack(">I4sQ", 1, b"mdat", end - start))
        for place, packet in zip(places, packets, strict=True):
            file.seek(place)
            file.write(packet)
        file.write(replaced(small[small.rindex(b"moov") - 4 :], tables))


def detect(path: Path, *options: str) -> tuple[dict[int, NDArray[np.float64]], dict[str, float]]:
    """For each frame, rows of a box in fractions of the picture and its score; and the cost."""
    found = path.with_name(f"{path.name}.json")
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    peak = watch_detect(path.parent / "data", path, "--coco", found, *options).peak_mb
    cpu_s = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before
    coco, rows = json.loads(found.read_text()), defaultdict(list)
    for each in coco["annotations"]:
        x, y, width, height = each["bbox"]
        rows[each["image_id"]].append((x, y, x + width, y + height, each["score"]))
    frames = {
        image.get("frame_index", 0): np.reshape(rows[image["id"]], (-1, 5))
        / [*[image["width"], image["height"]] * 2, 1]
        for image in coco["images"]
    }
    return frames, {"bytes": path.stat().st_size, "peak_mb": peak, "cpu_s": round(cpu_s)}


def matched(people: NDArray[np.float64], rows: NDArray[np.float64], mirrored: bool = False) -> int:
    xyxy = rows[rows[:, 4] >= LIKELY, :4]
    if mirrored:
        xyxy = (xyxy * (-1, 1, -1, 1) + (1, 0, 1, 0))[:, [2, 1, 0, 3]]
    return int((iou(people * 1000, xyxy * 1000) > 0.5).any(axis=1).sum())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("picture", type=Path)
    parser.add_argument("--detail", default="640")
    options = parser.parse_args()
    picture, detail = Image.open(options.picture).convert("RGB").resize(FRAME_WH), ("--detail", options.detail)
    with tempfile.TemporaryDirectory() as scratch:
        picture.save(small := Path(scratch, "small.png"))
        rows = detect(small, *detail)[0][0]
        people = rows[rows[:, 4] >= SURE, :4]

        picture.resize(PHOTO_WH, Image.Resampling.BILINEAR).save(photo := Path(scratch, "large.jpg"), quality=92)
        frames, cost = detect(photo, *detail)
        print(json.dumps({"photo": cost, "people": len(people), "found": matched(people, frames[0])}), flush=True)

        write_video(video := Path(scratch, "large.mp4"), picture)
        frames, cost = detect(video, "--every-frame", *detail)
        fewest = min(matched(people, rows, index % 2 == 1) for index, rows in frames.items())
        print(json.dumps({"video": cost, "frames": len(frames), "people": len(people), "fewest_found": fewest}))


if __name__ == "__main__":
    main()
