"""Transforms that only drop hits. None waits on anything, so all still run past a flow's deadline."""

import math
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import pairwise, takewhile
from typing import ClassVar

from pydantic import Field, PositiveInt

from leadline.core.errors import RuleError
from leadline.core.records import Hit
from leadline.core.text.language import HAN
from leadline.core.text.words import negations
from leadline.flow.fields import HitCondition
from leadline.flow.processor import Context, Transform

_FIGURE = re.compile(r"\d")
_WORD = re.compile(rf"[{HAN}]|[^\W{HAN}]+")


class Limit(Transform):
    """Keeps the first hits, in the order in which they came."""

    reads_node = False
    instant: ClassVar[bool] = True

    k: PositiveInt | None = None
    """How many to keep. By default, as many as the caller asked for."""

    def process(self, ctx: Context, hits: Sequence[Hit]) -> Sequence[Hit]:
        return hits[: self.k or ctx.k]

    def why_not(self, ctx: Context, hits: Sequence[Hit], sought: Sequence[Hit]) -> str:
        return f"Only the first {self.k or ctx.k} are kept."


class Filter(Transform):
    """Keeps the hits for which a rule holds.

    A hit on which the rule fails is dropped, and the result is degraded.
    """

    reads_node = False
    instant: ClassVar[bool] = True

    rule: HitCondition
    """A rule over one hit's fields, such as `Kind == 'prose' && (Meta.year ?? 0) >= 2020`. `Hits` is all the input."""

    def process(self, ctx: Context, hits: Sequence[Hit]) -> Sequence[Hit]:
        return self.allowed(ctx, hits)

    def allowed(self, ctx: Context, hits: Sequence[Hit]) -> Sequence[Hit]:
        kept, errors = [], []
        for hit in hits:
            try:
                if ctx.holds(self.rule, hits, hit):
                    kept.append(hit)
            except RuleError as error:
                errors.append(error)
        if errors:
            dropped = f"{len(errors)} of {len(hits)} hits, which were dropped"
            ctx.warn(f"The rule `{self.rule.text}` failed on {dropped}. {errors[0]}", degraded=True)
        return kept

    def why_not(self, ctx: Context, hits: Sequence[Hit], sought: Sequence[Hit]) -> str:
        try:
            ctx.holds(self.rule, hits, sought[0])
        except RuleError as error:
            return f"The rule `{self.rule.text}` failed on it. {error}"
        return f"The rule `{self.rule.text}` does not hold for it."


class Diversify(Transform):
    """Drops near-duplicates of better hits, and caps the hits from one source.

    Texts that differ in a figure or a negation are never duplicates.
    """

    reads_node = False
    instant: ClassVar[bool] = True

    similarity: float | None = Field(0.9, gt=0, le=1)
    """The share of word pairs in common (Jaccard) from which two hits are duplicates. `null` keeps duplicates."""
    per_source: PositiveInt | None = None
    """The most hits from one file or URL."""
    per_document: PositiveInt | None = None
    """The most hits from one document. It differs from `per_source` for a file of many records."""

    def process(self, ctx: Context, hits: Sequence[Hit]) -> Sequence[Hit]:
        kept = []
        taken = Counter[tuple[str, ...]]()
        texts = _DistinctTexts(self.similarity) if self.similarity else None
        for hit in hits:
            source = hit.source or hit.id
            caps = {(source,): self.per_source, (source, hit.document_id): self.per_document}
            if any(cap and taken[group] >= cap for group, cap in caps.items()) or (texts and not texts.add(hit.text)):
                continue
            taken.update(caps.keys())
            kept.append(hit)
        return kept

    def why_not(self, ctx: Context, hits: Sequence[Hit], sought: Sequence[Hit]) -> str:
        lost = sought[0]
        better = self.process(ctx, list(takewhile(lambda hit: hit.id != lost.id, hits)))
        for rank, hit in enumerate(better, 1):
            if self.similarity and (texts := _DistinctTexts(self.similarity)).add(hit.text) != texts.add(lost.text):
                return f"It is a near-duplicate of #{rank}, from {hit.source or hit.id}."
        is_full = sum((hit.source or hit.id) == (lost.source or lost.id) for hit in better) == self.per_source
        cap = f"`per_source`, {self.per_source}" if is_full else f"`per_document`, {self.per_document}"
        return f"Better hits have used up {cap}."


class _DistinctTexts:
    """Finds every near-duplicate without comparing all pairs.

    Two sets that are alike enough must share one of the first few members of each, in any fixed order.
    """

    def __init__(self, similarity: float) -> None:
        self._similarity = similarity
        self._by_member: defaultdict[tuple[int, int], list[frozenset[int]]] = defaultdict(list)

    def add(self, text: str) -> bool:
        """Whether the text is new."""
        words = _WORD.findall(unicodedata.normalize("NFKC", text).casefold()) or [text]
        pairs = frozenset(map(hash, pairwise(["", *words])))
        # Only texts with the same figures and negations are compared: "30 days" is no copy of "90 days".
        stance = hash((negations(text), *sorted(filter(_FIGURE.search, words))))
        first = [(stance, pair) for pair in sorted(pairs)[: len(pairs) - math.floor(self._similarity * len(pairs)) + 1]]
        for other in {other for member in first for other in self._by_member.get(member, ())}:
            shared = len(pairs & other)
            if shared / (len(pairs) + len(other) - shared) >= self._similarity:
                return False
        for member in first:
            self._by_member[member].append(pairs)
        return True
