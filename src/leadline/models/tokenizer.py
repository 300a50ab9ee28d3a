"""Text as a local model's token ids. It keeps to what `tokenizers` offers both before 1.0 and since."""

import json
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import tokenizers

from leadline.core.text.language import HAN
from leadline.core.text.words import normalize

_CHARACTERS_PER_TOKEN = 32
"""More than any real text has, so cutting a text by this measure saves work and loses no token that would be read."""
_WORD = re.compile(rf"(\s*)('s\b|[^\W\d_{HAN}]+|\d+|[^\w\s]+|\S)")


class Tokens(NamedTuple):
    ids: list[int]
    type_ids: list[int]


class Word(NamedTuple):
    """A word, a number or a run of punctuation: where it lies in the text as that was given, and its tokens."""

    start: int
    end: int
    ids: list[int]


def rewrite(published: Path, ready: Path, max_tokens: int) -> None:
    """Copy a tokenizer so that it pads nothing, cuts at the model's limit, and reads "[SEP]" in a text as text."""
    spec = json.loads(published.read_bytes())
    spec["added_tokens"] = [token for token in spec.get("added_tokens", ()) if not token.get("special")]
    spec["padding"] = None
    spec["truncation"] = {"direction": "Right", "max_length": max_tokens, "strategy": "LongestFirst", "stride": 0}
    ready.write_text(json.dumps(spec), encoding="utf-8")


class Tokenizer:
    def __init__(self, file: Path, max_tokens: int) -> None:
        loaded: Any = tokenizers.Tokenizer.from_file(str(file))
        self._encoder = loaded.compile() if hasattr(loaded, "compile") else loaded
        self._max_tokens = max_tokens

    def encode(self, *texts: str) -> Tokens:
        """A text or a pair, with the special tokens, and cut to the model's limit."""
        cut = tuple(normalize(text[: self._max_tokens * _CHARACTERS_PER_TOKEN]) for text in texts)
        [encoding] = self._encoder.encode_batch([cut if len(cut) > 1 else cut[0]])
        return Tokens(encoding.ids, encoding.type_ids)

    def count(self, text: str) -> int:
        """How many tokens a text has, however long it is."""
        whole = normalize(text)
        if len(ids := self._bare([whole])[0]) < self._max_tokens:
            return len(ids)
        return sum(map(len, self._bare(re.findall(r"\S{1,100}", whole))))

    def words(self, text: str) -> list[Word]:
        """Each word is normalised by itself, so its offsets are those of the original."""
        found = list(_WORD.finditer(text))
        encoded = self._bare([" " * bool(word[1]) + normalize(word[2]) for word in found])
        return [Word(*word.span(2), ids) for word, ids in zip(found, encoded, strict=True) if ids]

    def _bare(self, texts: Sequence[str]) -> list[list[int]]:
        return [encoding.ids for encoding in self._encoder.encode_batch(texts, add_special_tokens=False)]
