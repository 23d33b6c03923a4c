"""Find a model's weights on this machine, or download them from the publisher."""

import hashlib
import os
import shlex
import shutil
import zipfile
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from importlib.util import find_spec
from pathlib import Path

from filelock import FileLock

from base.errors import UserError
from base.files import atomic_write
from models import licence
from models.catalogue import (
    CATALOGUE,
    DETECTORS,
    DETR_CONFIG,
    DETR_TENSORS,
    OPTIMIZED,
    UNTRAINED,
    YOLO_NAS,
    Pin,
    PublishedModel,
)
from models.environment import cache_folder
from models.kinds import KINDS, kind_of
from models.notes import OPTIMIZE, add_note

DownloadProgress = Callable[[int, int], None]


class ModelError(UserError):
    """A model cannot be used. The message is for users."""


class WeightsUnavailable(ModelError):
    """A published model is not on this machine and cannot be downloaded. The message lists each place tried."""


class LicenceNeeded(ModelError):
    """The weights' licence has not been accepted on this machine. The message gives it."""


@dataclass(frozen=True)
class Weights:
    """`path` is a checkpoint or DETR's folder; `sha256` is that of the file with the tensors.

    `is_base` picks the network that a tuned model started from: see `tuning.base_of`.
    With `is_untrained`, `path` is a backbone at most: see `fetch_start`.
    """

    name: str
    path: Path
    sha256: str
    is_base: bool = False
    is_untrained: bool = False


def find(name_or_file: str) -> Weights | None:
    """Look at the named file, then in TINYSPOT_WEIGHTS, then in the cache. Never uses the network."""
    entry = _entry(name_or_file)
    places = [Path(os.path.expanduser(name_or_file))]  # noqa: PTH111  (Path's raises on a name like ~x.pt)
    if (own := _own_folder()) and Path(name_or_file).name == name_or_file:
        places.append(own / (entry.path if entry else name_or_file))
    try:
        for place in places:
            if weights := _describe(place):
                return weights
        if entry and all(_is_cached(pin) for pin in entry.pins):
            return _describe(_downloads() / entry.path)
        if name_or_file in OPTIMIZED and (stock := find(OPTIMIZED[name_or_file])):
            return _describe(_marked_to_optimize(stock, name_or_file))
    except OSError as error:
        raise ModelError(f"{error.filename or name_or_file} cannot be read: {error.strerror}.") from error
    return None


def fetch(name_or_file: str, progress: DownloadProgress | None = None) -> Weights:
    """The weights of a catalogue name such as "yolo11n", or of a file, downloaded if need be. Nothing is loaded.

    1. Check that the model's extra is installed, and that its licence, if it has one, is accepted.
    2. Look at the named file, then in TINYSPOT_WEIGHTS, then in the cache. If it is there, the network is not used.
    3. Download each of its files into the cache, from the first of its addresses that gives the pinned SHA-256.
       `progress` gets the bytes done and the total. Processes that fetch at once download it once.

    No other model is ever given in its place, and a failed download leaves nothing. Raises `WeightsUnavailable`, which
    lists each place tried, `LicenceNeeded`, or `ModelError` for an unknown name or a missing extra.
    """
    entry = _entry(name_or_file)
    check_usable(name_or_file)
    if weights := find(name_or_file):
        return weights
    if name_or_file in OPTIMIZED:
        fetch(OPTIMIZED[name_or_file], progress)
        return fetch(name_or_file)
    if name_or_file in UNTRAINED:
        raise ModelError(f"{name_or_file} finds nobody until it is trained: tinyspot train --model {name_or_file}")
    if not entry:
        raise ModelError(f"{name_or_file} is neither a weights file nor one of {', '.join(DETECTORS)}.")
    try:
        _downloads().mkdir(parents=True, exist_ok=True)
        with FileLock(_downloads() / f"{entry.path}.lock"):
            _download_entry(entry, progress or (lambda done, total: None))
    except OSError as error:
        raise WeightsUnavailable(f"{entry.path} cannot be saved in {_downloads()}: {error.strerror}.") from error
    return fetch(str(_downloads() / entry.path))


def fetch_start(name_or_file: str, notify: Callable[[str], None] = lambda line: None) -> Weights:
    """As `fetch`, and also the detectors that have not learned COCO. Those stand in where COCO's cannot be had."""
    if name_or_file in UNTRAINED:
        return _untrained(name_or_file)
    try:
        return fetch(name_or_file)
    except WeightsUnavailable:
        if (instead := f"{name_or_file}-imagenet") not in UNTRAINED:
            raise
    weights = _untrained(instead)
    notify(f"The COCO weights of {name_or_file} could not be fetched, so training starts from an ImageNet backbone.")
    return weights


def _untrained(name: str) -> Weights:
    kind, backbone = UNTRAINED[name]
    require_extra(kind)
    given = fetch(backbone) if backbone else Weights("", Path(), "")
    return Weights(name, given.path, hashlib.sha256(f"{name} {given.sha256}".encode()).hexdigest(), is_untrained=True)


def check_usable(name_or_file: str) -> None:
    """Raises ModelError if the model needs an extra, or LicenceNeeded. Nothing is downloaded."""
    name = name_or_file.removesuffix(".pt")
    found = None if name in KINDS else find(name_or_file)
    require_extra(kind_of(found.path) if found else UNTRAINED.get(name, (name,))[0])
    if (licence.covers(found.path) if found else name == YOLO_NAS) and not licence.is_accepted():
        raise LicenceNeeded(f"{licence.TERMS}\nIf you accept it, add --accept-licence, or tick its box in the app.")


def require_extra(kind_name: str) -> None:
    if (kind := KINDS.get(kind_name)) and not all(find_spec(one.partition(">")[0]) for one in kind.packages):
        raise ModelError(
            f"{kind_name} needs tinyspot's {kind.extra} extra. Install it with: pip install {shlex.join(kind.packages)}"
        )


def _marked_to_optimize(stock: Weights, name: str) -> Path:
    """A file of its own, so that the untrained optimized network has its own name, hash and engine."""
    path = _downloads() / stock.sha256[:16] / f"{name}.pt"
    path.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(path.with_suffix(".lock")):
        if not path.exists():
            with atomic_write(path) as partial:
                shutil.copyfile(stock.path, partial)
                with suppress(zipfile.BadZipFile, IndexError):  # Loading it names the damage.
                    add_note(partial, OPTIMIZE, "")
    return path


def _entry(name: str) -> PublishedModel | None:
    return CATALOGUE.get(name.removesuffix(".pt"))


def _own_folder() -> Path | None:
    folder = os.environ.get("TINYSPOT_WEIGHTS")
    return Path(folder).expanduser() if folder else None


def _downloads() -> Path:
    return cache_folder() / "weights"


def _describe(path: Path) -> Weights | None:
    path = path.absolute()  # Not resolved: a link's target often has a hash for a name.
    if path.is_file():
        name = next((name for name, entry in CATALOGUE.items() if entry.path == path.name), path.stem)
        return Weights(name, path, _sha256(path))
    if (path / DETR_CONFIG).is_file() and (path / DETR_TENSORS).is_file():
        return Weights(path.name, path, _sha256(path / DETR_TENSORS))
    return None


def _sha256(path: Path) -> str:
    status = path.stat()
    return _hash_version(path, (status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns))


@lru_cache(maxsize=64)
def _hash_version(path: Path, version: tuple[int, ...]) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _is_cached(pin: Pin) -> bool:
    path = _downloads() / pin.path
    return path.is_file() and _sha256(path) == pin.sha256


def _download_entry(entry: PublishedModel, progress: DownloadProgress) -> None:
    from base.downloads import DownloadError, download  # Its HTTP client is slow to import, and seldom needed.

    before, own = 0, _own_folder()
    places = [f"TINYSPOT_WEIGHTS: {f'not in {own}' if own else 'not set'}", f"the cache: not in {_downloads()}"]

    def download_pin(pin: Pin) -> None:
        (target := _downloads() / pin.path).parent.mkdir(exist_ok=True)
        causes = []
        for url in pin.urls:
            try:
                return download(url, target, pin.size, lambda done, _: progress(before + done, entry.size), pin.sha256)
            except DownloadError as error:
                causes.append(f"{url}: {error}")
        raise WeightsUnavailable("\n- ".join([f"{pin.path} could not be fetched.", *places, *causes]))

    for pin in entry.pins:
        if not _is_cached(pin):  # Another process may have held the lock.
            download_pin(pin)
        before += pin.size
