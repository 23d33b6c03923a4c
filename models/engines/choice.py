"""Which engine a machine gets."""

import threading
from collections.abc import Callable
from typing import TYPE_CHECKING
from weakref import WeakValueDictionary

from models.engines import devices
from models.engines.engine import Engine, Notify
from models.engines.gpu.finding import wanted_gpu
from models.tuning import base_of, read_tuning
from models.weights import Weights

if TYPE_CHECKING:
    from models.networks.person_network import PersonNetwork

# Whoever opens the same weights shares an engine, and so its batches.
_shared: WeakValueDictionary[object, Engine] = WeakValueDictionary()
_opening = threading.Lock()


def open_engine(weights: Weights, notify: Notify) -> Engine:
    """The fastest engine here that works, or the one that TINYSPOT_ENGINE names. Raises ModelError."""
    if engine := on_gpu(weights, _load, notify):
        return engine
    # Imported late: a cached OpenVINO engine starts without torch.
    if (forced := devices.forced_engine()) in ("", "openvino-int8", "openvino-fp32"):
        from models.engines.openvino_cache import open_openvino
        from models.engines.openvino_engine import NotConvertible

        try:
            return open_openvino(weights, notify, precision=forced.partition("-")[2])
        except NotConvertible as error:
            if forced:
                raise
            notify(f"{error} Using PyTorch.")
    from models.engines.torch_engine import TorchEngine

    return TorchEngine(_load(weights), "cpu")


def build_ahead(tuned: Weights, same_as_base: Weights) -> None:
    """So that whoever opens a new tuned model does not wait. Its base network has the engine of `same_as_base`."""
    if not wanted_gpu() and devices.forced_engine() != "pytorch":
        from models.engines.openvino_cache import copy_engine

        copy_engine(same_as_base, base_of(tuned))
        open_engine(tuned, lambda line: None)


def on_gpu(weights: Weights, load: Callable[[Weights], "PersonNetwork"], notify: Notify | None) -> Engine | None:
    """None where the CPU is to be used. With `notify`, a fall back is told, and posted for the pages."""
    if not (device := wanted_gpu()):
        return None
    from models.engines.gpu.faults import responds
    from models.engines.gpu.opening import Unusable, open_gpu

    with _opening:
        if (engine := _shared.get((weights, load))) and responds(device):
            return engine
        if not list((network := load(weights)).parameters()):
            return None
        is_learning = (tuning := read_tuning(weights)) and tuning.blend_scores  # It is soon replaced.
        try:
            engine, notice = open_gpu(network, device, notify or (lambda line: None), lasts=not is_learning)
            _shared[weights, load] = engine
        except Unusable as error:
            if devices.forced_engine():
                raise
            engine, notice = None, str(error)
    if notify and notice:
        notify(notice := f"{engine.name if engine else 'The CPU'} is used. {notice}")
    if notify and (notice or not weights.is_base):  # A tuned model's base must not withdraw the notice about it.
        devices.post_notice(notice)
    return engine


def _load(weights: Weights) -> "PersonNetwork":
    from models.networks.loading import load_network

    return load_network(weights)
