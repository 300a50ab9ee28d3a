"""An ONNX graph, ready to run on the CPU or on the GPU that the `device` setting names.

ONNX Runtime takes to the CPU by itself when a GPU fails to start, fails in a run or lacks an operator. Here each of
those is an error.
"""

import os
import re
import threading
from collections.abc import Mapping
from contextlib import nullcontext
from pathlib import Path
from typing import Any, NamedTuple

from leadline.core.errors import ModelError
from leadline.core.extras import install

CPU = "CPUExecutionProvider"
_ARITHMETIC = re.compile("MatMul|Gemm|Attention|Conv")
"""The operators that take a model's time. Those that only work out a shape belong on the CPU."""


class Gpu(NamedTuple):
    provider: str
    package: str


GPUS = {
    "cuda": Gpu("CUDAExecutionProvider", "onnxruntime-gpu[cuda,cudnn]>=1.24"),
    "directml": Gpu("DmlExecutionProvider", "onnxruntime-directml>=1.24"),
}
_directml_turn = threading.Lock()
"""DirectML allows one run at a time."""


class Session:
    """A graph that is `tuned` was built with just the fusions that help, and is run as it is."""

    def __init__(self, graph: Path, device: str, tuned: bool) -> None:
        os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")  # read on import
        import onnxruntime

        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.log_severity_level = 4
        options.enable_mem_pattern = False  # it would keep a plan for each length of sequence
        if tuned:
            options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
        if device == "cpu":
            self._session = onnxruntime.InferenceSession(graph, options, [CPU])
        else:
            self._session = _on_gpu(graph, options, device)
        self._turn = _directml_turn if device.startswith("directml") else nullcontext()
        self._inputs = [given.name for given in self._session.get_inputs()]

    def run(self, offered: Mapping[str, Any]) -> list[Any]:
        """The graph takes those of the inputs that it has."""
        with self._turn:
            return list(self._session.run(None, {name: offered[name] for name in self._inputs}))


def _on_gpu(graph: Path, options: Any, device: str) -> Any:
    import onnxruntime

    def refusal(cause: str) -> ModelError:
        return ModelError(f"Cannot run models on {device}. {cause} To use the CPU, set `device` to cpu.")

    kind, _, number = device.partition(":")
    provider, package = GPUS[kind]
    tells_where = hasattr(onnxruntime.InferenceSession, "get_provider_graph_assignment_info")
    if provider not in onnxruntime.get_available_providers() or not tells_where:
        raise refusal(f"It needs another build of ONNX Runtime. Uninstall onnxruntime, then run: {install(package)}.")
    if kind == "cuda":
        onnxruntime.preload_dlls()  # NVIDIA's libraries, if pip installed them
    options.add_session_config_entry("session.record_ep_graph_assignment_info", "1")
    providers = [(provider, {"device_id": number or "0"})]
    try:
        session = onnxruntime.InferenceSession(graph, options, providers, enable_fallback=False)
    except Exception as error:  # ONNX Runtime's errors share no narrower base
        raise refusal(f"{str(error).strip().rstrip('.')}.") from error
    if provider not in session.get_providers():
        raise refusal(f"ONNX Runtime could not start {provider}. Check the GPU's driver and libraries.")
    parts = session.get_provider_graph_assignment_info()
    on_cpu = {node.op_type for part in parts if part.ep_name == CPU for node in part.get_nodes()}
    if lacking := sorted(filter(_ARITHMETIC.search, on_cpu)):
        raise refusal(f"{provider} does not run this model's {', '.join(lacking)}.")
    return session
