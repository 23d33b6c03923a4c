"""The weights that a training starts from."""

import hashlib
from collections.abc import Callable
from pathlib import Path

from models.catalogue import UNTRAINED
from models.weights import Weights, WeightsUnavailable, fetch, require_extra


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
