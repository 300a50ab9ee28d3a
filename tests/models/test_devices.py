"""The choice of a GPU, and its errors. No GPU is needed: ONNX Runtime's other providers stand in for one."""

import numpy as np
import onnx
import onnxruntime
import pytest

from leadline.core.errors import ModelError, SettingsError
from leadline.core.settings import Settings
from leadline.models import devices
from leadline.models.base import ENGLISH_EMBEDDER
from leadline.models.pool import ModelPool

TEXT = "The ferry to Hesk leaves at noon."
ON_EVERY_GPU = {"Add", "Gather", "Gelu", "LayerNormalization", "MatMul", "MultiHeadAttention"}
"""By ONNX Runtime's docs/OperatorKernels.md. CUDA has no DynamicQuantizeMatMul."""


def embedder(device):
    return ModelPool(Settings(device=device)).embedder(ENGLISH_EMBEDDER)


@pytest.fixture
def stand_in(monkeypatch):
    return lambda provider: monkeypatch.setitem(devices.GPUS, "directml", devices.Gpu(provider, "none"))


@pytest.mark.parametrize("device", ["gpu", "cuda:", "cuda:first", "cpu:1"])
def test_an_unknown_device_is_refused_with_the_known_ones(device, monkeypatch):
    monkeypatch.setenv("LEADLINE_DEVICE", device)
    with pytest.raises(SettingsError, match="cpu, cuda or directml"):
        Settings.load()


def test_a_gpu_gets_a_graph_that_it_can_run_and_gives_the_cpu_s_vectors(stand_in, monkeypatch):
    stand_in(devices.CPU)
    monkeypatch.setattr(devices, "CPU", "another")
    asked, start = [], onnxruntime.InferenceSession.__init__

    def started(session, graph, options, providers, **others):
        asked.append((graph, providers, others))
        start(session, graph, options, providers, **others)

    with monkeypatch.context() as patch:
        patch.setattr(onnxruntime.InferenceSession, "__init__", started)
        vector = embedder("directml:1").embed_query(TEXT)
    monkeypatch.undo()
    [(graph, providers, others)] = asked
    assert (providers, others) == ([(devices.CPU, {"device_id": "1"})], {"enable_fallback": False})
    assert {node.op_type for node in onnx.load(graph).graph.node} == ON_EVERY_GPU
    assert np.dot(vector, embedder("cpu").embed_query(TEXT)) > 0.98


def test_a_build_without_the_provider_names_the_one_to_install(monkeypatch):
    monkeypatch.setattr(onnxruntime, "get_available_providers", lambda: [devices.CPU])
    with pytest.raises(ModelError, match=r"^Cannot run models on cuda\..*Uninstall onnxruntime.*onnxruntime-gpu"):
        embedder("cuda").embed_query(TEXT)


@pytest.mark.filterwarnings("ignore:Specified provider")
def test_a_provider_that_does_not_start_is_not_replaced_by_the_cpu(monkeypatch):
    if "DmlExecutionProvider" in onnxruntime.get_available_providers():
        pytest.skip("It would start.")
    monkeypatch.setattr(onnxruntime, "get_available_providers", lambda: ["DmlExecutionProvider"])
    with pytest.raises(ModelError, match=r"^Cannot run models on directml\..*DmlExecutionProvider"):
        embedder("directml").embed_query(TEXT)


def test_arithmetic_that_a_provider_leaves_to_the_cpu_is_refused(stand_in):
    stand_in(devices.CPU)
    with pytest.raises(ModelError, match="does not run this model's MatMul, MultiHeadAttention"):
        embedder("directml").embed_query(TEXT)
