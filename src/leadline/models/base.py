"""What embedders, rankers, readers and entailment models offer. Methods block, and may be called from any thread."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from leadline.core.records import Record

ENGLISH_EMBEDDER = "sentence-transformers/all-MiniLM-L6-v2"
"""Embeds a collection that is all in English."""
MULTILINGUAL_EMBEDDER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
"""Embeds any other collection, so that a question finds text in another language."""
ENGLISH_RANKER = "cross-encoder/ms-marco-MiniLM-L6-v2"
"""Reranks English passages."""
MULTILINGUAL_RANKER = "cross-encoder/mmarco-mMiniLMv2-L12-H384-v1"
"""Reranks passages, and judges answers, in other languages."""
ENGLISH_ENTAILER = "cross-encoder/nli-deberta-v3-xsmall"
"""Checks English claims against their sources."""
MULTILINGUAL_ENTAILER = "MoritzLaurer/mDeBERTa-v3-base-mnli-xnli"
"""Checks claims in other languages, and those in another language than their sources."""
REVISIONS = {
    ENGLISH_EMBEDDER: "1110a243fdf4706b3f48f1d95db1a4f5529b4d41",
    MULTILINGUAL_EMBEDDER: "e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
    MULTILINGUAL_RANKER: "1427fd652930e4ba29e8149678df786c240d8825",
    ENGLISH_RANKER: "233902d25c440f23af6f7d6e94d2946bac0bee0a",
    "deepset/tinyroberta-squad2": "12b287c9df677e28b07f0a023850dba68c997dbf",
    ENGLISH_ENTAILER: "a150876415327c80daeff35ca6f68f5ed8cf5c24",
    MULTILINGUAL_ENTAILER: "8adb042d524ecd5c26d3e3ba0e3fbcf7e2d0864c",
}
"""The commit of each default model. Stored vectors and fitted weights depend on its exact output."""


class Embedder(Protocol):
    name: str
    max_tokens: int
    """The most tokens of a passage that it reads, not counting special ones."""

    def reads(self, language: str) -> bool:
        """Whether it understands text in this language (from `text.language.language`)."""

    def count_tokens(self, text: str) -> int: ...

    def embed_passages(self, texts: Sequence[str]) -> NDArray[np.float32]:
        """A unit row for each text."""

    def embed_query(self, text: str) -> NDArray[np.float32]:
        """A unit vector."""


class Ranker(Protocol):
    name: str

    def reads(self, language: str) -> bool:
        """Whether it understands text in this language."""

    def score(self, query: str, texts: Sequence[str]) -> list[float]:
        """How relevant each text is to the query, from 0 to 1."""


class Extract(Record, frozen=True):
    """A span that may answer. `margin` is its log-odds against "no answer", and `share` its chance among all spans."""

    start: int
    end: int
    margin: float
    share: float


class Reader(Protocol):
    name: str

    def reads(self, language: str) -> bool:
        """Whether it understands text in this language."""

    def read(self, question: str, texts: Sequence[str]) -> list[list[Extract]]:
        """The few best spans of each text, best first, none of which overlap. A text may be of any length."""


class Inference(NamedTuple):
    """The chances that a premise makes a hypothesis true, leaves it open, and makes it false."""

    entailment: float
    neutral: float
    contradiction: float


class Entailer(Protocol):
    name: str

    def reads(self, language: str) -> bool:
        """Whether it understands text in this language."""

    def infer(self, premise: str, hypothesis: str) -> Inference: ...
