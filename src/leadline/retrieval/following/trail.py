"""One run of `follow`: choose the likeliest passage, look up the names in it, weigh everything again, and repeat."""

import math
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from leadline.core.records import Hit, Kind, Via
from leadline.core.text.names import name_key
from leadline.core.text.words import normalize
from leadline.flow.processor import Context
from leadline.retrieval.following import features
from leadline.retrieval.following.features import FEATURES, Link, Novel, Parent
from leadline.retrieval.following.leads import find_leads
from leadline.retrieval.following.passages import READ_CHARS, Pooled, Question
from leadline.retrieval.following.pool import Pool
from leadline.retrieval.network import Network

_POOL = 30
_FEW = 3
_PER_NAME = 4
"""The most passages that one name leads to. A long document would otherwise fill the list on its title alone."""
_LINK_GAIN = 1.5
"""A link gets the credit for a passage if it makes the passage this many times likelier."""
_READ_ON = 0.15
"""The least chance of a fully relevant passage from a chosen document, so that a weak link does not displace it."""
_WORTH_TELLING = 0.1
"""The chance from which a link is recorded on a passage that was found anyway. A rare name or code needs less."""


class Way(NamedTuple):
    """A way to reach the passage at `place` in the pool: directly, or from a parent through a name."""

    place: int
    parent: int | None = None
    name: str = ""
    key: str = ""
    link: Link = Link()


class Choice(NamedTuple):
    way: Way
    chance: float


class Trail:
    """The passages chosen so far, and every way to another."""

    def __init__(self, ctx: Context, hits: Sequence[Hit], without: Sequence[Kind], hops: int) -> None:
        self._ctx, self._without, self._hops = ctx, without, hops
        store, scope = ctx.services.store, ctx.scope
        self._question = Question(ctx.query, store, scope)
        self._named, found = find_leads(self._question.text, ctx.query, store, scope, without, any_case=True)
        self.pool = Pool(ctx, self._question, self._named, hits, _POOL)
        self.pool.add(found)
        self.chosen: dict[int, Choice] = {}
        self._links: list[Way] = []
        self._likeness: dict[tuple[int, int], float] = {}

    def options(self) -> tuple[list[Way], NDArray[np.float32]]:
        """Every way to a passage that is not yet chosen, the direct ones first, and a row of `FEATURES` for each."""
        left = [place for place in range(len(self.pool.passages)) if place not in self.chosen]
        own = {place: (*self.pool.rows[place], *novel) for place, novel in zip(left, self._novelty(left), strict=True)}
        children = Counter(way.parent for way, _ in self.chosen.values())
        parents = {place: self._parent(place, children[place]) for place in self.chosen}
        used = {subject for place in self.chosen for subject in self.pool.passages[place].subjects}
        used |= {way.key for way, _ in self.chosen.values()}
        ways = [*map(Way, left), *(way for way in self._links if way.place in own)]
        rows = [
            own[way.place] + way.link + (Parent() if way.parent is None else (*parents[way.parent], way.key in used))
            for way in ways
        ]
        return ways, np.array(rows, np.float32).reshape(len(ways), len(FEATURES))

    def ranking(self, network: Network) -> list[Choice]:
        """Each passage that is not yet chosen, by its best way, the likeliest first."""
        ways, rows = self.options()
        choices = list(map(Choice, ways, network.chances(rows).tolist()))
        direct = {choice.way.place: choice for choice in choices if choice.way.parent is None}
        best: dict[int, Choice] = {}
        led_to = Counter(way.key for way, _ in self.chosen.values())
        for way, chance in sorted(choices, key=lambda choice: -choice.chance):
            if way.place in best or (way.parent is not None and led_to[way.key] >= _PER_NAME):
                continue
            credited = _odds(chance) > _LINK_GAIN * _odds(direct[way.place].chance)
            best[way.place] = Choice(way if credited else Way(way.place), chance)
            led_to[way.key] += 1
        return self._within_documents(best) if best else []

    def _within_documents(self, best: dict[int, Choice]) -> list[Choice]:
        """The weights were fitted to labels on whole documents. Within one, the incoming order knows better."""
        documents = [passage.document for passage in self.pool.passages]
        if not self.chosen:
            top = max(best.values(), key=lambda choice: choice.chance)
            first = documents.index(documents[top.way.place])
            best = {first: Choice(Way(first), top.chance)} | {at: each for at, each in best.items() if at != first}
        opened = {documents[place] for place in self.chosen}
        for place, choice in best.items():
            if documents[place] in opened and (floor := _READ_ON * self.pool.relevance(place)) > choice.chance:
                best[place] = Choice(Way(place), floor)
        return sorted(best.values(), key=lambda choice: -choice.chance)

    def choose(self, choice: Choice) -> None:
        """Take a passage, and open the ways that lead on from it."""
        place = choice.way.place
        self.chosen[place] = choice
        if self._depth(place) >= self._hops:
            return
        parent, ctx = self.pool.passages[place], self._ctx
        text = normalize(parent.hit.text[:READ_CHARS])
        rest = self._question.without(parent.held)
        leads, found = find_leads(text, rest, ctx.services.store, ctx.scope, self._without)
        self.pool.add(found)
        others = [(other, passage) for other, passage in enumerate(self.pool.passages) if other not in self.chosen]
        for order, lead in enumerate(leads):
            if not lead.distinctive and self._is_ordinary(lead.key):
                continue
            outset = features.outset(self._question, parent, text, lead, order)
            for other, passage in others:
                link = features.arrival(outset, lead, passage)
                # A document repeats its own cast of names throughout, and that joins no two of its passages.
                if link and (passage.document != parent.document or link.is_subject or lead.mentions <= _FEW):
                    self._open(Way(other, place, lead.name, lead.key, link))
        self._open_backward(place, [each for each in others if each[1].document != parent.document])

    def hit(self, choice: Choice) -> Hit:
        way = choice.way
        hit = self.pool.passages[way.place].hit
        hit = hit.replace(score=choice.chance, signals=hit.signals | {"follow": choice.chance})
        unmistakable = way.link.distinctive and way.link.is_subject and way.link.idf >= features.name_idf(_FEW)
        telling = choice.chance >= (_WORTH_TELLING / 5 if unmistakable else _WORTH_TELLING) and not way.link.in_question
        if way.parent is None or (self.pool.came_in(hit) and not telling):
            return hit
        return hit.replace(via=Via(self.pool.passages[way.parent].hit.id, way.name))

    def _open_backward(self, place: int, others: Sequence[tuple[int, Pooled]]) -> None:
        """To the passages that mention what the one at `place` is about."""
        parent = self.pool.passages[place]
        if not (key := parent.own_name) or self._is_ordinary(key):
            return
        holders = [other for other, passage in others if f" {key} " in passage.spelled and key not in passage.subjects]
        link = Link(
            linked=1.0,
            backward=1.0,
            in_text=1.0,
            idf=features.name_idf(len(holders) + 1),
            distinctive=" " in key,
            in_question=f" {key} " in self._question.spelled,
        )
        name = next((label for label in (*parent.hit.headings, parent.hit.title) if key in name_key(label)), key)
        for other in holders:
            self._open(Way(other, place, name, key, link))

    def _is_ordinary(self, key: str) -> bool:
        """Whether a word is in lower case as often as not, among the passages at hand that have it."""
        holders = [passage for passage in self.pool.passages if f" {key} " in passage.spelled]
        return 2 * sum(features.in_lower_case(key, passage) for passage in holders) >= max(len(holders), 1)

    def _open(self, way: Way) -> None:
        assert way.parent is not None
        added = self.pool.passages[way.place].held - self.pool.passages[way.parent].held
        link = way.link._replace(
            adds_to_parent=self._question.share(added), parent_likeness=self._alike(way.place, way.parent)
        )
        self._links.append(way._replace(link=link))

    def _novelty(self, places: Sequence[int]) -> list[Novel]:
        chosen = {place: self.pool.passages[place] for place in self.chosen}
        held = frozenset().union(*(passage.held for passage in chosen.values()))
        subjects = frozenset().union(*(passage.subjects for passage in chosen.values()))
        unmet = [lead for lead in self._named if lead.proper and lead.key not in subjects]
        unmet = [lead for lead in unmet if not any(features.head_share(lead, passage) for passage in chosen.values())]
        still_open = 1 - self._question.share(held)
        found = sum(choice.chance for choice in self.chosen.values())
        rows = []
        for place in places:
            passage = self.pool.passages[place]
            adds = self._question.share(passage.held - held)
            # How much of its closeness to the question is no more than closeness to a chosen passage.
            explained = (self._alike(place, other) * chosen[other].hit.signals.get("dense", 0.0) for other in chosen)
            rows.append(
                Novel(
                    first=not chosen,
                    chosen=math.log1p(len(chosen)) / 2,
                    found=math.log1p(found),
                    still_open=still_open,
                    adds=adds,
                    adds_of_open=adds / (still_open + 0.05),
                    adds_dense=passage.hit.signals.get("dense", 0.0) - max(explained, default=0.0),
                    likeness=max((self._alike(place, other) for other in chosen), default=0.0),
                    same_subject=passage.own_name in subjects,
                    new_name=max(
                        (features.head_share(lead, passage) * features.name_idf(lead.mentions) for lead in unmet),
                        default=0.0,
                    ),
                )
            )
        return rows

    def _parent(self, place: int, children: int) -> tuple[float, ...]:
        """All of `Parent` but its last field, which depends on the name."""
        named = self.pool.named[place]
        return Parent(
            parent_chance=self.chosen[place].chance,
            parent_named=max(named.named_idf, named.named_in_head),
            parent_coverage=self._question.share(self.pool.passages[place].held),
            parent_rank=self.pool.passages[place].hit.signals.get("rank", 0.0),
            parent_followed=self._depth(place) > 0,
            parent_children=math.log1p(children),
        )[:-1]

    def _depth(self, place: int) -> int:
        parent = self.chosen[place].way.parent
        return 0 if parent is None else 1 + self._depth(parent)

    def _alike(self, place: int, chosen: int) -> float:
        if (place, chosen) not in self._likeness:
            self._likeness[place, chosen] = self.pool.likeness(place, chosen)
        return self._likeness[place, chosen]


def _odds(chance: float) -> float:
    return chance / (1 - chance + 1e-9)
