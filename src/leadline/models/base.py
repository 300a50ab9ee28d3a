"""What embedders and rankers offer. Methods block, and may be called from any thread."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

ENGLISH_EMBEDDER = "sentence-transformers/all-MiniLM-L6-v2"
MULTILINGUAL_EMBEDDER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"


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
