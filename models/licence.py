"""Deci's licence for the YOLO-NAS weights. It is accepted once on a machine, before they are fetched or used."""

from pathlib import Path

from models.catalogue import YOLO_NAS, YOLO_NAS_SCRATCH
from models.environment import cache_folder
from models.kinds import kind_of
from models.notes import TUNING, read_note

SUMMARY = (
    "The YOLO-NAS weights are Deci's, and are not open source. Their licence forbids commercial use and use in "
    "production, and, without Deci's written consent, passing them on, giving others remote access to them, or "
    "modifying them. A model that is trained from them is bound by it too."
)
ADDRESS = "https://github.com/Deci-AI/super-gradients/blob/master/LICENSE.YOLONAS.md"
TERMS = f"{SUMMARY} The whole text: {ADDRESS}"


def covers(file: Path) -> bool:
    """Every YOLO-NAS, but for one that was trained here from nothing."""
    return kind_of(file) == YOLO_NAS and YOLO_NAS_SCRATCH.encode() not in (read_note(file, TUNING) or b"")


def is_accepted() -> bool:
    return _record().is_file()


def accept() -> None:
    _record().parent.mkdir(parents=True, exist_ok=True)
    _record().write_text(TERMS, encoding="utf-8")


def _record() -> Path:
    return cache_folder() / "accepted" / f"{YOLO_NAS}.txt"
