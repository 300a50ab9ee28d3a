"""Extractive question answering: a model points at the words of a passage that answer a question."""

from collections.abc import Sequence

import numpy as np

from leadline.core.errors import ModelError
from leadline.core.events import Listener, ignore
from leadline.models.base import Extract
from leadline.models.local import Encoder, on_all_cores
from leadline.models.tokenizer import Tokens

WINDOW = 384
OVERLAP = 96
"""In tokens. Readers are trained on windows of this size. An answer no longer than the overlap is whole in one."""
LONGEST_ANSWER = 64
_QUESTION_TOKENS = 96
_PER_PASSAGE = 3


class LocalReader(Encoder):
    """A model that was trained on SQuAD 2.0 or the like, by hub name or folder."""

    def __init__(self, name: str, listener: Listener = ignore, *, int8: bool = True, device: str = "cpu") -> None:
        super().__init__(name, listener, int8=int8, device=device)
        if self._card.task != "answer":
            raise ModelError(f"{name} is not a question-answering model: it has no head that points at a span.")

    def read(self, question: str, texts: Sequence[str]) -> list[list[Extract]]:
        # The pair's second text is empty, so a window of the passage goes just before its last token.
        frame = self._tokenizer.encode(self._ending(question), "")
        return on_all_cores(lambda text: self._read(frame, text), texts)

    def _ending(self, question: str) -> str:
        """A long question's last words, since its instructions come first."""
        start, tokens = len(question), 0
        for word in reversed(self._tokenizer.words(question)):
            if (tokens := tokens + len(word.ids)) <= _QUESTION_TOKENS:
                start = word.start
        return question[start:]

    def _read(self, frame: Tokens, text: str) -> list[Extract]:
        tokens = [(id_, word.start, word.end) for word in self._tokenizer.words(text) for id_ in word.ids]
        head = len(frame.ids) - 1
        room = min(WINDOW, self._card.max_tokens) - len(frame.ids)
        found: list[Extract] = []
        for at in range(0, max(len(tokens) - OVERLAP, 1), max(room - OVERLAP, 1)) if tokens else ():
            ids, starts, ends = zip(*tokens[at : at + room], strict=True)
            types = frame.type_ids + frame.type_ids[-1:] * len(ids)
            first, last = self._logits(Tokens([*frame.ids[:head], *ids, frame.ids[head]], types))
            # Row i and column j hold the span from token i to token j. The first token stands for "no answer".
            margins = first[head:-1, None] + last[None, head:-1] - first[0] - last[0]
            allowed = np.tri(len(ids), k=LONGEST_ANSWER - 1, dtype=bool) & ~np.tri(len(ids), k=-1, dtype=bool)
            margins = np.where(allowed, margins, -np.inf)
            total = np.logaddexp.reduce(margins[allowed])
            for _ in range(_PER_PASSAGE):
                i, j = np.unravel_index(margins.argmax(), margins.shape)
                if np.isfinite(margin := float(margins[i, j])):
                    found.append(Extract(starts[i], ends[j], margin, float(np.exp(margin - total))))
                    margins[: j + 1, i:] = -np.inf  # Whatever overlaps it is the same answer.
        kept: list[Extract] = []
        for extract in sorted(found, key=lambda each: -each.margin):
            if all(extract.end <= other.start or other.end <= extract.start for other in kept):
                kept.append(extract)
        return kept[:_PER_PASSAGE]

    def _logits(self, tokens: Tokens) -> Sequence[np.typing.NDArray[np.float32]]:
        """Each token's logit of starting the answer, and of ending it."""
        return [output.ravel() for output in self._outputs(tokens)[:2]]
