"""A labelled data set, analysed by the product with its default settings."""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from review_stats.audit.pairing import BoxesAndLabels
from storage.queries import sources
from storage.queries.boxes import proposals
from storage.store import Store
from workflows.audit.running import xyxy_of


class Photo(NamedTuple):
    frame: int
    size_wh: tuple[int, int]
    capture: str
    box_ids: list[int]
    known: BoxesAndLabels


def arguments(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("dataset", type=Path, help="a folder with images/ and a COCO annotations.json")
    parser.add_argument("--keep", type=Path, help="a data folder for this set alone, so that a second run is quick")
    return parser


@contextmanager
def analysed(description: str | None, options: argparse.Namespace | None = None) -> Iterator[tuple[Store, list[Photo]]]:
    """Without `options`, it reads the command line. The store must be left as it is."""
    options = options or arguments(description).parse_args()
    # Windows cannot delete a database that is still open.
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        folder = (options.keep or Path(scratch)).resolve()
        command = [sys.executable, "-m", "tinyspot", "detect", str((options.dataset / "images").resolve())]
        subprocess.run(command, env=os.environ | {"TINYSPOT_DATA": str(folder)}, check=True)
        store = Store(folder)
        yield store, photos_of(store, options.dataset)


def photos_of(store: Store, dataset: Path) -> list[Photo]:
    coco = json.loads((dataset / "annotations.json").read_text(encoding="utf-8"))
    images = {Path(image["file_name"]).name: image for image in coco["images"]}
    labelled = defaultdict(list)
    for annotation in coco["annotations"]:
        x, y, width, height = annotation["bbox"]
        labelled[annotation["image_id"], bool(annotation.get("iscrowd"))].append((x, y, x + width, y + height))

    def labels(name: str, crowd: bool) -> NDArray[np.float64]:
        return np.array(labelled[images[name]["id"], crowd], float).reshape(-1, 4)

    photos = []
    with store.db.read() as db:
        for source in sources.list_sources(db, None):
            frame = sources.frame_of(db, source.id)
            found = proposals.of_run(db, frame.id, frame.run_id)
            score = np.array([box.score for box in found])
            known = BoxesAndLabels(xyxy_of(found), score, labels(source.name, False), labels(source.name, True))
            capture = str(images[source.name].get("source", ""))
            photos.append(Photo(frame.id, (frame.width, frame.height), capture, [box.id for box in found], known))
    return photos
