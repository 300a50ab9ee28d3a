"""Builds an ONNX graph for a BERT or RoBERTa checkpoint from its safetensors, with ONNX Runtime's fused operators.

The graph takes one unpadded sequence of word vectors. Their table, which is most of a checkpoint, stays outside it in
a file that is mapped into memory: loading does not read it, and only the rows in use become resident.
"""

from pathlib import Path
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper
from safetensors.numpy import load_file

from leadline.models.card import Task

_FUSED = "com.microsoft"
_WEIGHT_RANGE = 64
"""Without VNNI, x86 adds two u8 × s8 products in 16 bits, which overflows unless weights stay within ±64."""


def build(checkpoint: Path, config: dict[str, Any], graph: Path, table: Path, *, task: Task, int8: bool) -> None:
    """Write the graph and the table of word vectors.

    A ranker's graph gives logits, a reader's those of a start and of an end, and an embedder's a row for each token.
    """
    prefix = "bert." if config["model_type"] == "bert" else "roberta."
    weights = {
        name.removeprefix(prefix).replace(".gamma", ".weight").replace(".beta", ".bias"): tensor
        for name, tensor in load_file(checkpoint).items()
    }
    if prefix == "roberta.":  # Its positions are counted from after the padding token's id.
        positions = "embeddings.position_embeddings.weight"
        weights[positions] = weights[positions][config["pad_token_id"] + 1 :]
    np.save(table, weights.pop("embeddings.word_embeddings.weight").astype(np.float16 if int8 else np.float32))
    builder = _Builder(weights, config, int8)
    hidden = builder.embeddings()
    layers = config["num_hidden_layers"]
    for layer in range(layers):
        hidden = builder.layer(f"encoder.layer.{layer}", hidden, task == "rank" and layer == layers - 1)
    onnx.save(builder.model(builder.head(task, hidden)), graph)


class _Builder:
    """Each method adds nodes, and returns the name of their output."""

    def __init__(self, weights: dict[str, NDArray[Any]], config: dict[str, Any], int8: bool) -> None:
        self._weights, self._config, self._int8 = weights, config, int8
        self._epsilon = config.get("layer_norm_eps", 1e-12)
        self._nodes: list[onnx.NodeProto] = []
        self._constants: list[TensorProto] = []

    def embeddings(self) -> str:
        positions = self._node("Gather", self._weight("embeddings.position_embeddings.weight"), "position_ids")
        types = self._node("Gather", self._weight("embeddings.token_type_embeddings.weight"), "token_type_ids")
        return self._add_and_norm("embeddings", self._node("Add", "word_vectors", types), positions)

    def layer(self, name: str, hidden: str, first_token_only: bool) -> str:
        # A classifier reads only the first token of the last layer, so the other tokens need no more than keys there.
        asking = hidden
        if first_token_only:
            asking = self._node("Gather", hidden, self._constant(np.array([0], np.int64)), axis=1)
        attended = self._node(
            "MultiHeadAttention",
            self._linear(f"{name}.attention.self.query", asking),
            self._linear(f"{name}.attention.self.key", hidden),
            self._linear(f"{name}.attention.self.value", hidden),
            domain=_FUSED,
            num_heads=self._config["num_attention_heads"],
        )
        mixed = self._linear(f"{name}.attention.output.dense", attended)
        hidden = self._add_and_norm(f"{name}.attention.output", mixed, asking)
        wide = self._node("Gelu", self._linear(f"{name}.intermediate.dense", hidden), domain=_FUSED)
        return self._add_and_norm(f"{name}.output", self._linear(f"{name}.output.dense", wide), hidden)

    def head(self, task: Task, hidden: str) -> list[str]:
        if task == "answer":
            logits = self._exact_linear("qa_outputs", hidden)
            return [self._node("Gather", logits, self._constant(np.array(at, np.int64)), axis=2) for at in (0, 1)]
        if task == "rank":
            roberta = "classifier.dense.weight" in self._weights
            inner, outer = ("classifier.dense", "classifier.out_proj") if roberta else ("pooler.dense", "classifier")
            return [self._exact_linear(outer, self._node("Tanh", self._exact_linear(inner, hidden)))]
        return [hidden]

    def model(self, names: list[str]) -> onnx.ModelProto:
        inputs = [
            helper.make_tensor_value_info("word_vectors", TensorProto.FLOAT, [1, "n", self._config["hidden_size"]]),
            helper.make_tensor_value_info("position_ids", TensorProto.INT64, [1, "n"]),
            helper.make_tensor_value_info("token_type_ids", TensorProto.INT64, [1, "n"]),
        ]
        outputs = [helper.make_tensor_value_info(name, TensorProto.FLOAT, None) for name in names]
        graph = helper.make_graph(self._nodes, "bert", inputs, outputs, self._constants)
        opsets = [helper.make_opsetid("", 17), helper.make_opsetid(_FUSED, 1)]
        return helper.make_model(graph, opset_imports=opsets, ir_version=8)

    def _linear(self, name: str, hidden: str) -> str:
        if not self._int8:
            return self._exact_linear(name, hidden)
        matrix = self._weights[f"{name}.weight"].astype(np.float32).T
        scales = np.maximum(np.abs(matrix).max(axis=0), 1e-12) / _WEIGHT_RANGE
        quantized = self._constant(np.rint(matrix / scales).astype(np.int8))
        bias = self._weight(f"{name}.bias")
        return self._node("DynamicQuantizeMatMul", hidden, quantized, self._constant(scales), "", bias, domain=_FUSED)

    def _exact_linear(self, name: str, hidden: str) -> str:
        matrix = self._constant(self._weights[f"{name}.weight"].astype(np.float32).T)
        return self._node("Add", self._node("MatMul", hidden, matrix), self._weight(f"{name}.bias"))

    def _add_and_norm(self, name: str, hidden: str, skip: str) -> str:
        scale, shift = self._weight(f"{name}.LayerNorm.weight"), self._weight(f"{name}.LayerNorm.bias")
        # The fused SkipLayerNormalization is five times slower than these two on x86.
        return self._node("LayerNormalization", self._node("Add", hidden, skip), scale, shift, epsilon=self._epsilon)

    def _weight(self, name: str) -> str:
        return self._constant(self._weights[name].astype(np.float32))

    def _constant(self, array: NDArray[Any]) -> str:
        name = f"constant{len(self._constants)}"
        self._constants.append(numpy_helper.from_array(np.ascontiguousarray(array), name))
        return name

    def _node(self, operator: str, *inputs: str, **attributes: Any) -> str:
        name = f"value{len(self._nodes)}"
        self._nodes.append(helper.make_node(operator, inputs, [name], **attributes))
        return name
