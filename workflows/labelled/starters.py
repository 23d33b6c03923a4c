"""Public sets of tiny people, for a user who has no labels yet."""

import os
import shutil
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock

from base import files
from base.downloads import DownloadError, download
from base.errors import BadRequest
from models.environment import cache_folder
from storage.media import SPARE_BYTES
from training.datasets.archive import unpack
from training.datasets.model import DatasetError
from workflows.tasks import Report

MAX_ZIP_BYTES = 3 * 10**9
_VISDRONE = "https://github.com/ultralytics/assets/releases/download/v0.0.0/VisDrone2019-DET-{}.zip"
_HIT_UAV = "https://github.com/suojiashun/HIT-UAV-Infrared-Thermal-Dataset"


@dataclass(frozen=True)
class Starter:
    """With no `urls`, the user brings a folder. `inside` is the folder to read, where a set has several versions."""

    title: str
    about: str
    terms: str
    home: str
    download: str
    urls: tuple[str, ...] = ()
    inside: str | None = None


STARTERS = {
    "visdrone": Starter(
        "VisDrone",
        "Streets and squares from a drone, in colour.",
        "VisDrone2019-DET is by the AISKYEYE team of Tianjin University, for research only. Do not use it, or a model"
        " trained on it, commercially.",
        "https://github.com/VisDrone/VisDrone-Dataset",
        "About 2 GB, from Ultralytics' copy on GitHub: the publisher offers only Google Drive and Baidu.",
        tuple(map(_VISDRONE.format, ("train", "val", "test-dev"))),
    ),
    "hit-uav": Starter(
        "HIT-UAV",
        "Thermal pictures from 60 to 130 m up.",
        "HIT-UAV is by Suo et al. (2023), under CC BY 4.0. Any use is allowed if you credit its authors.",
        _HIT_UAV,
        "About 0.8 GB, from the publisher's release on GitHub.",
        (f"{_HIT_UAV}/releases/download/v1.2.1/HIT-UAV.zip",),
        inside="normal_xml",
    ),
    "tinyperson": Starter(
        "TinyPerson",
        "Beaches and swimmers, from far away.",
        "TinyPerson is by Yu et al. (2020). Treat it, and a model trained on it, as for research only.",
        "https://github.com/ucas-vg/PointTinyBenchmark",
        "It has no direct download. Fetch it from the publisher, unpack it, and give its folder.",
    ),
}


def folder_of(name: str, own: Path | None, report: Report) -> Path:
    """The folder to read: in the user's `own` copy, or else in the cache, where it is downloaded once."""
    starter = STARTERS[name]
    folder = own or cache_folder() / "datasets" / name
    if not own:
        folder.mkdir(parents=True, exist_ok=True)
        with FileLock(folder / ".lock"):
            for url in starter.urls:
                _fetch(url, folder, report)
    return min(folder.glob(f"**/{starter.inside}"), default=folder) if starter.inside else folder


def _fetch(url: str, folder: Path, report: Report) -> None:
    name = url.rpartition("/")[2]
    target, stage, archive = folder / Path(name).stem, folder / ".unpacking", folder / ".download"
    if target.is_dir():
        return
    if mirror := os.environ.get("TINYSPOT_DATASET_MIRROR"):
        url = f"{mirror.rstrip('/')}/{name}"
    # The publishers give no checksums. The zip's own catch damage, and unpacking has its limits.
    limit = min(MAX_ZIP_BYTES, shutil.disk_usage(folder).free - SPARE_BYTES)
    try:
        download(
            url, archive, limit, lambda done, total: report(done / total, f"Downloading {name}: {done / 1e6:,.0f} MB")
        )
        report(1, f"Unpacking {name}")
        files.delete(stage)
        stage.mkdir()
        unpack(archive, stage)
        files.move(stage, target)
    except (DownloadError, DatasetError) as error:
        space = f" {folder} has room for only {max(limit, 0) / 1e6:,.0f} MB." if limit < MAX_ZIP_BYTES else ""
        raise BadRequest(
            f"{url} could not be fetched: {str(error).rstrip('.')}.{space}"
            " Try again, or download the set yourself and give its folder."
        ) from error
    finally:
        files.delete(archive)
        files.delete(stage)
