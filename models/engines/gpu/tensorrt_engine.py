"""TensorRT 10 or later, where it is installed. It is built for one shape of batch, which takes minutes."""

import hashlib
import io
import warnings
from contextlib import suppress
from importlib import import_module
from typing import Any

import torch
from torch import Tensor

from base.files import atomic_write
from models.engines.engine import Notify
from models.engines.gpu.table import Tabled
from models.environment import cache_folder

INPUT, OUTPUT = "tiles", "table"


def as_onnx(network: Tabled, tiles: Tensor) -> bytes:
    file = io.BytesIO()
    with warnings.catch_warnings(action="ignore"), torch.no_grad():
        names: dict[str, Any] = {"input_names": [INPUT], "output_names": [OUTPUT]}
        torch.onnx.export(network, (tiles,), file, dynamo=False, opset_version=17, **names)  # type: ignore[arg-type]
    return file.getvalue()


class TensorRt:
    """Call it as `network`, on tiles of `shape`. Its result holds until the next call."""

    def __init__(self, network: Tabled, shape: tuple[int, ...], notify: Notify) -> None:
        trt = import_module("tensorrt")
        self._tiles = next(network.parameters()).new_zeros(shape)  # TensorRT can do next to nothing with uint8.
        onnx = as_onnx(network, self._tiles)
        key = hashlib.sha256(onnx + f"{trt.__version__} {torch.cuda.get_device_name()}".encode()).hexdigest()
        path = cache_folder() / "engines" / f"{key[:32]}.tensorrt"
        self._logger = trt.Logger(trt.Logger.ERROR)
        self._runtime = trt.Runtime(self._logger)  # These must outlive the context.
        self._engine = self._runtime.deserialize_cuda_engine(path.read_bytes()) if path.is_file() else None
        if self._engine is None:
            notify("Building a TensorRT engine for this card. It takes some minutes, once.")
            plan = _build(trt, self._logger, onnx)
            with suppress(OSError):
                path.parent.mkdir(parents=True, exist_ok=True)
                with atomic_write(path, concurrent=True) as partial:
                    partial.write_bytes(plan)
            self._engine = self._runtime.deserialize_cuda_engine(plan)
        self._context = self._engine.create_execution_context()
        self._table = self._tiles.new_zeros(tuple(self._engine.get_tensor_shape(OUTPUT)), dtype=torch.float32)
        for name, tensor in ((INPUT, self._tiles), (OUTPUT, self._table)):
            self._context.set_tensor_address(name, tensor.data_ptr())

    def __call__(self, tiles: Tensor) -> Tensor:
        self._tiles.copy_(tiles)
        if not self._context.execute_async_v3(torch.cuda.current_stream().cuda_stream):
            raise RuntimeError("TensorRT did not run the network")
        return self._table


def _build(trt: Any, logger: Any, onnx: bytes) -> bytes:
    builder = trt.Builder(logger)
    # The network's own types hold, so positions stay in FP32. From version 11 they always do.
    typed = getattr(trt.NetworkDefinitionCreationFlag, "STRONGLY_TYPED", None)
    network = builder.create_network(0 if typed is None else 1 << int(typed))
    parser = trt.OnnxParser(network, logger)
    if not parser.parse(onnx):
        raise RuntimeError(f"TensorRT cannot read the network: {parser.get_error(0)}")
    if (plan := builder.build_serialized_network(network, builder.create_builder_config())) is None:
        raise RuntimeError("TensorRT cannot build the network")
    return bytes(plan)
