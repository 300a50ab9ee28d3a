"""Builds an ONNX graph from the safetensors of a BERT, RoBERTa or DeBERTa, with ONNX Runtime's fused operators.

The graph takes one unpadded sequence of word vectors. Their table, which is most of a checkpoint, stays outside it in
a file that is mapped into memory: loading does not read it, and only the rows in use become resident.
"""

import shutil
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
    """Write the graph, with its weights beside it, and the table of word vectors.

    A ranker's graph gives logits, a reader's those of a start and of an end, and an embedder's a row for each token.
    """
    prefix = {"bert": "bert.", "deberta-v2": "deberta."}.get(config["model_type"], "roberta.")
    weights = {
        name.removeprefix(prefix).replace(".gamma", ".weight").replace(".beta", ".bias"): tensor
        for name, tensor in load_file(checkpoint).items()
    }
    if prefix == "roberta.":  # Its positions are counted from after the padding token's id.
        positions = "embeddings.position_embeddings.weight"
        weights[positions] = weights[positions][config["pad_token_id"] + 1 :]
    np.save(table, weights.pop("embeddings.word_embeddings.weight").astype(np.float16 if int8 else np.float32))
    builder = (_DebertaBuilder if prefix == "deberta." else _Builder)(weights, config, int8)
    hidden = builder.embeddings()
    layers = config["num_hidden_layers"]
    for layer in range(layers):
        hidden = builder.layer(f"encoder.layer.{layer}", hidden, task == "rank" and layer == layers - 1)
    # Weights in a file of their own are mapped. Those in the graph's would be held twice while it is loaded.
    apart = graph.with_suffix(".mapped-weights")  # onnx refuses a name that the working folder has.
    onnx.save(builder.model(builder.head(task, hidden)), graph, save_as_external_data=True, location=apart.name)
    shutil.copymode(graph, apart)  # onnx closes it to other accounts, which may share the cache.


class _Builder:
    """Each method adds nodes, and returns the name of their output."""

    def __init__(self, weights: dict[str, NDArray[Any]], config: dict[str, Any], int8: bool) -> None:
        self._weights, self._config, self._int8 = weights, config, int8
        self._epsilon, self._heads = config.get("layer_norm_eps", 1e-12), config["num_attention_heads"]
        self._nodes: list[onnx.NodeProto] = []
        self._constants: list[TensorProto] = []

    def embeddings(self) -> str:
        positions = self._node("Gather", self._weight("embeddings.position_embeddings.weight"), "position_ids")
        types = self._node("Gather", self._weight("embeddings.token_type_embeddings.weight"), "token_type_ids")
        return self._add_and_norm("embeddings", self._node("Add", self._words(), types), positions)

    def layer(self, name: str, hidden: str, first_token_only: bool) -> str:
        # A classifier reads only the first token of the last layer, so the other tokens need no more than keys there.
        asking = hidden
        if first_token_only:
            asking = self._node("Gather", hidden, self._integers([0]), axis=1)
        attended = self._attention(f"{name}.attention.self", asking, hidden)
        mixed = self._linear(f"{name}.attention.output.dense", attended)
        hidden = self._add_and_norm(f"{name}.attention.output", mixed, asking)
        wide = self._node("Gelu", self._linear(f"{name}.intermediate.dense", hidden), domain=_FUSED)
        return self._add_and_norm(f"{name}.output", self._linear(f"{name}.output.dense", wide), hidden)

    def head(self, task: Task, hidden: str) -> list[str]:
        if task == "answer":
            logits = self._exact_linear("qa_outputs", hidden)
            return [self._node("Gather", logits, self._integers(at), axis=2) for at in (0, 1)]
        return [self._classifier(hidden) if task == "rank" else hidden]

    def model(self, names: list[str]) -> onnx.ModelProto:
        stored = TensorProto.FLOAT16 if self._int8 else TensorProto.FLOAT
        inputs = [
            helper.make_tensor_value_info("word_vectors", stored, [1, "n", self._config["hidden_size"]]),
            helper.make_tensor_value_info("position_ids", TensorProto.INT64, [1, "n"]),
            helper.make_tensor_value_info("token_type_ids", TensorProto.INT64, [1, "n"]),
        ]
        outputs = [helper.make_tensor_value_info(name, TensorProto.FLOAT, None) for name in names]
        graph = helper.make_graph(self._nodes, "bert", inputs, outputs, self._constants)
        opsets = [helper.make_opsetid("", 17), helper.make_opsetid(_FUSED, 1)]
        return helper.make_model(graph, opset_imports=opsets, ir_version=8)

    def _words(self) -> str:
        """Widened here, since numpy takes many times as long over it."""
        return self._node("Cast", "word_vectors", to=TensorProto.FLOAT) if self._int8 else "word_vectors"

    def _attention(self, name: str, asking: str, hidden: str) -> str:
        # QAttention is 2% faster, but rounds long texts otherwise than the fitted weights have seen.
        query = self._linear(f"{name}.query", asking)
        key, value = self._linear(f"{name}.key", hidden), self._linear(f"{name}.value", hidden)
        return self._node("MultiHeadAttention", query, key, value, domain=_FUSED, num_heads=self._heads)

    def _classifier(self, hidden: str) -> str:
        roberta = "classifier.dense.weight" in self._weights
        inner, outer = ("classifier.dense", "classifier.out_proj") if roberta else ("pooler.dense", "classifier")
        return self._exact_linear(outer, self._node("Tanh", self._exact_linear(inner, hidden)))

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
        # The fused SkipLayerNormalization is five times slower than these two on x86.
        return self._norm(name, self._node("Add", hidden, skip))

    def _norm(self, name: str, hidden: str) -> str:
        scale, shift = self._weight(f"{name}.LayerNorm.weight"), self._weight(f"{name}.LayerNorm.bias")
        return self._node("LayerNormalization", hidden, scale, shift, epsilon=self._epsilon)

    def _weight(self, name: str) -> str:
        return self._constant(self._weights[name].astype(np.float32))

    def _integers(self, values: Any) -> str:
        return self._constant(np.array(values, np.int64))

    def _constant(self, array: NDArray[Any]) -> str:
        name = f"constant{len(self._constants)}"
        self._constants.append(numpy_helper.from_array(np.ascontiguousarray(array), name))
        return name

    def _node(self, operator: str, *inputs: str, **attributes: Any) -> str:
        name = f"value{len(self._nodes)}"
        self._nodes.append(helper.make_node(operator, inputs, [name], **attributes))
        return name


class _DebertaBuilder(_Builder):
    """DeBERTa V3 (He et al., 2021) gives tokens no positions. Its attention weighs the distance between two instead."""

    def embeddings(self) -> str:
        """It also finds the bucket of each pair's distance. A short text uses few, and is scored against no others."""
        distances = self._node("Sub", self._node("Transpose", "position_ids"), "position_ids")
        buckets = self._node("Gather", self._integers(self._buckets()), distances)
        first, last = (self._node(end, buckets, keepdims=0) for end in ("ReduceMin", "ReduceMax"))
        one = self._node("Squeeze", self._integers([1]))
        self._used = self._node("Range", first, self._node("Add", last, one), one)
        self._pairs = self._node("Expand", self._node("Sub", buckets, first), self._integers([1, self._heads, 1, 1]))
        return self._norm("embeddings", self._words())

    def _attention(self, name: str, asking: str, hidden: str) -> str:
        query = self._linear(f"{name}.query_proj", asking)
        key, value = self._linear(f"{name}.key_proj", hidden), self._linear(f"{name}.value_proj", hidden)
        pairs = self._pairs if asking == hidden else self._node("Gather", self._pairs, self._integers([0]), axis=2)
        scale = (3 * self._config["hidden_size"] / self._heads) ** -0.5
        content_to_position = self._by_distance(query, f"{name}.key_proj", scale)
        position_to_content = self._node(
            "Transpose", self._by_distance(key, f"{name}.query_proj", scale), perm=[0, 1, 3, 2]
        )
        bias = self._node(
            "Add",
            self._node("GatherElements", content_to_position, pairs, axis=3),
            self._node("GatherElements", position_to_content, pairs, axis=2),
        )
        inputs = (query, key, value, "", "", bias)
        return self._node("MultiHeadAttention", *inputs, domain=_FUSED, num_heads=self._heads, scale=scale)

    def _linear(self, name: str, hidden: str) -> str:
        """Never in 8 bits: a few of its activations are so large that the rest are lost, and its verdicts with them."""
        return self._exact_linear(name, hidden)

    def _by_distance(self, tokens: str, projection: str, scale: float) -> str:
        """For each head, the product of each token with each bucket in use."""
        vectors = self._weights["encoder.rel_embeddings.weight"].astype(np.float32)
        vectors = (vectors - vectors.mean(1, keepdims=True)) / np.sqrt(vectors.var(1, keepdims=True) + self._epsilon)
        vectors = vectors * self._weights["encoder.LayerNorm.weight"] + self._weights["encoder.LayerNorm.bias"]
        vectors = vectors @ self._weights[f"{projection}.weight"].T + self._weights[f"{projection}.bias"]
        table = self._constant((vectors * scale).reshape(len(vectors), self._heads, -1))
        buckets = self._node("Transpose", self._node("Gather", table, self._used), perm=[1, 2, 0])
        split = self._node("Reshape", tokens, self._integers([0, 0, self._heads, -1]))
        return self._node("MatMul", self._node("Transpose", split, perm=[0, 2, 1, 3]), buckets)

    def _buckets(self) -> NDArray[np.int64]:
        """The bucket of each distance, negative ones counted from the end. Far ones share buckets, on a log scale."""
        longest, count = self._config["max_position_embeddings"], self._config["position_buckets"]
        distances, near = np.r_[0:longest, 1 - longest : 0], count // 2
        far = near + np.ceil(np.log(np.maximum(abs(distances) / near, 1)) / np.log((longest - 1) / near) * (near - 1))
        return np.array(count + np.where(abs(distances) <= near, distances, np.sign(distances) * far), np.int64)

    def _classifier(self, hidden: str) -> str:
        pooled = self._node("Gelu", self._exact_linear("pooler.dense", hidden), domain=_FUSED)
        return self._exact_linear("classifier", pooled)
