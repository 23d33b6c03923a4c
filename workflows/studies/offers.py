"""The factors that the Studies page offers. A study's file can have any others."""

from pathlib import Path
from typing import Any

from storage.store import Store
from training.studies.design import LONGEST_TITLE, Design, FactorLevel, checked_study, label
from workflows.studies import studies

OFFERED: dict[str, tuple[str, list[FactorLevel]]] = {
    "pretrained": ("Pretrained weights", [False, True]),
    "augmentation": ("Augmentation", [False, True]),
    "accumulation": ("Accumulation", [1, 4]),
    "batch": ("Batch size", [16, 32]),
    "image_size": ("Image size", [640, 1280]),
    "data_share": ("Share of the data", [0.25, 1]),
    "shrink": ("Shrinking first", [None, 640]),
    "p2": ("The P2 level", [False, True]),
    "attention": ("Attention", ["none", "cbam"]),
}


def title(name: str) -> str:
    words, levels = OFFERED[name]
    return f"{words}: {' or '.join(map(label, levels))}"


def design(store: Store, source: str | Path, names: list[str], rest: dict[str, Any]) -> Design:
    """Of these factors, on the collection or the data set that `source` names."""
    data = {"dataset": str(source)} if isinstance(source, Path) else {"collections": [source]}
    called = f"{', '.join(names)} on {source.name if isinstance(source, Path) else source}"[:LONGEST_TITLE]
    study = checked_study(data | rest | {"title": called, "factors": {name: OFFERED[name][1] for name in names}})
    return studies.design(store, study, Path())
