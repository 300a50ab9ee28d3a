"""What a node of a flow is made of: a processor, and the context that it runs in."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Awaitable, Callable, Collection, Iterable, Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass, field
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, ClassVar, Literal

from pydantic import BaseModel, ConfigDict

from leadline.core.answers import Candidate
from leadline.core.errors import FlowError, did_you_mean
from leadline.core.records import Hit, Kind, Scope
from leadline.core.text.language import language
from leadline.flow.rules.rule import Rule
from leadline.flow.rules.values import Budget

if TYPE_CHECKING:
    from leadline.flow.searching import Vector
    from leadline.flow.services import Services

QUERY = "Query"
"""The query travels as a variable of this name, so that a rewrite reaches a node as any other write does."""


class Conf(BaseModel):
    """Part of a flow's file. Unknown keys are refused, and the docstring under a field is its documentation."""

    model_config = ConfigDict(extra="forbid", frozen=True, use_attribute_docstrings=True)


class Processor(Conf):
    """The work of a node. Its fields are its `processor_conf`. Subclass `Recall` or `Transform`.

    One instance serves every run of its flow, concurrently, so it keeps no state of a run.
    """

    sets: ClassVar[Collection[str]] = ()
    """The variables that it may set."""
    instant: ClassVar[bool] = False
    """Whether it waits on no service or model. If so it still runs past the flow's deadline, and never on a thread."""
    reads_node: ClassVar[bool] = True
    """Whether it reads `hit.node`. If not, the hits that it is given are not copied to name their parent there."""

    def declared(self) -> Collection[str]:
        """The variables that this instance may set. Override it when they depend on the fields."""
        return self.sets

    @abstractmethod
    def process(self, ctx: Context, hits: Sequence[Hit]) -> Sequence[Hit] | Awaitable[Sequence[Hit]]:
        """The node's hits, best first. Write it as `async def`, or as a plain `def`, which runs on a thread."""

    def allowed(self, ctx: Context, hits: Sequence[Hit]) -> Sequence[Hit]:
        """Of passages that a later node has fetched for itself, those that this one lets it use. By default, all."""
        return hits

    def why_not(self, ctx: Context, hits: Sequence[Hit], sought: Sequence[Hit]) -> str:
        """For `search --explain`: why these passages of one document were missed, dropped, blocked or moved down.

        It is called on a thread after the run, with the context and the hits that `process` had.
        """
        return ""


class Recall(Processor):
    """Finds hits for the query, and emits only its own. If it fails, it gives none."""

    supplementary: ClassVar[bool] = False
    """Whether it searches only for some queries. If so, its finding nothing does not make up for others that failed."""


class Transform(Processor):
    """Reorders, drops, changes or adds to the hits that it is given. If it fails, they pass on as they came."""


@dataclass(slots=True)
class Request:
    """What is the same for every node of one run."""

    k: int = 10
    scope: Scope = field(default_factory=Scope)
    services: Services | None = None
    budget: Budget = field(default_factory=Budget)

    def holds(self, rule: Rule, values: Mapping[str, Any], hits: Sequence[Hit], hit: Hit | None = None) -> bool:
        if "Lang" in rule.names:
            values = {**values, "Lang": language(values[QUERY])}
        return rule.holds(values, hits, hit, self.budget)


@dataclass(slots=True)
class Effects:
    """What a node did besides giving hits. If it fails, the runner keeps only the warnings."""

    writes: dict[str, Any] = field(default_factory=dict)
    pins: list[Hit] = field(default_factory=list)
    blocks: list[Callable[[Hit], bool]] = field(default_factory=list)
    answers: list[Candidate] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    degraded: bool = False


class Context:
    """One node's view of one run."""

    __slots__ = ("_declared", "_request", "_sieve", "_values", "effects")

    def __init__(
        self,
        request: Request,
        values: Mapping[str, Any],
        declared: Collection[str] = (),
        sieve: Callable[[Sequence[Hit]], Sequence[Hit]] = list,
    ) -> None:
        self._sieve = sieve
        self._request = request
        self._values = values
        self._declared = declared
        self.effects: Effects | None = None

    @property
    def query(self) -> str:
        """The query, as the node's ancestors left it."""
        query: str = self._values[QUERY]
        return query

    @property
    def variables(self) -> Mapping[str, Any]:
        """The flow's variables and what the node's ancestors set."""
        return MappingProxyType({name: value for name, value in self._values.items() if name != QUERY})

    @property
    def k(self) -> int:
        """How many hits the caller wants. The runner cuts the output to this, so a node need not."""
        return self._request.k

    @property
    def scope(self) -> Scope:
        """What the caller allows the search to see. Changing it has no effect."""
        scope = self._request.scope
        return scope.replace(where=deepcopy(scope.where) if scope.where else {})

    @property
    def services(self) -> Services:
        """The library's store, models and settings."""
        if self._request.services is None:
            raise FlowError("This processor needs a library. Run the flow with `client.search(query, flow=flow)`.")
        return self._request.services

    def search(
        self,
        query: str | Vector,
        *,
        by: Literal["keyword", "dense"] = "dense",
        k: int | None = None,
        collections: Iterable[str] | None = None,
        without: Sequence[Kind] = (),
    ) -> list[Hit]:
        """The best `k` passages in the scope for a text or a vector, leaving out the kinds in `without`. It blocks.

        `collections` narrows the scope, and a name outside it is ignored.
        """
        from leadline.flow import searching

        if by != "dense" and not (by == "keyword" and isinstance(query, str)):
            raise FlowError("A text is searched by 'keyword' or by 'dense', and a vector by 'dense' only.")
        scope, k = self._within(collections), self.k if k is None else k
        if k < 1:
            raise FlowError(f"k must be 1 or more, not {k}.")
        if not isinstance(query, str):
            return searching.by_vector(self, query, scope, k, without)
        return (searching.by_words if by == "keyword" else searching.by_meaning)(self, query, scope, k, without)

    def fetch(self, ids: Iterable[str] = (), *, source: str | None = None, document_id: str | None = None) -> list[Hit]:
        """The passages in the scope that have these ids, or those of a `source` in reading order. It blocks."""
        if source is not None:
            return self.services.store.chunks(source, self.scope, document_id)
        return self.services.store.passages([ids] if isinstance(ids, str) else ids, self.scope)

    def allowed(self, hits: Sequence[Hit]) -> list[Hit]:
        """Of passages that the node has fetched for itself, those that its ancestors' blocks and filters let pass."""
        return list(self._sieve(hits))

    def embed(self, text: str, *, as_passage: bool = False, collections: Iterable[str] | None = None) -> Vector:
        """A text's unit vector, from the embedder that the scope's collections, or these of them, share. It blocks."""
        from leadline.flow.searching import shared_embedder

        embedder = shared_embedder(self, self._within(collections))
        vector: Vector = embedder.embed_passages([text])[0] if as_passage else embedder.embed_query(text)
        return vector

    def holds(self, rule: Rule, hits: Sequence[Hit], hit: Hit | None = None) -> bool:
        """Evaluate a rule from the processor's settings, with `hits` as its `Hits`. Raises `RuleError`."""
        return self._request.holds(rule, self._values, hits, hit)

    def set(self, name: str, value: Any) -> None:
        """Set a variable for the node's own edges and for its descendants."""
        if name not in self._declared:
            cure = did_you_mean(name, self._declared) or f" Add `sets = ({name!r},)` to its class."
            raise FlowError(f"The processor does not declare the variable {name!r}.{cure}")
        self._effects().writes[name] = value

    def rewrite(self, query: str) -> None:
        """Change the query for the node's own edges and for its descendants."""
        self._effects().writes[QUERY] = query

    def pin(self, hits: Iterable[Hit]) -> None:
        """Put these hits first in the flow's output, whatever later nodes do."""
        self._effects().pins.extend(hits)

    def block(self, blocked: Callable[[Hit], bool]) -> None:
        """Keep every hit for which `blocked` is true from the node's descendants and from the flow's output."""
        self._effects().blocks.append(blocked)

    def answer(self, candidates: Iterable[Candidate]) -> None:
        """Propose short answers. The result has those whose hits are in the flow's output."""
        self._effects().answers.extend(candidates)

    def warn(self, message: str, *, degraded: bool = False) -> None:
        """Tell the caller something. Say `degraded` if part of the node's work could not be done."""
        effects = self._effects()
        effects.warnings.append(message)
        effects.degraded |= degraded

    def _within(self, collections: Iterable[str] | None) -> Scope:
        scope = self.scope
        if collections is None:
            return scope
        wanted = {collections} if isinstance(collections, str) else set(collections)
        return scope.replace(collections=tuple(name for name in scope.collections if name in wanted))

    def _effects(self) -> Effects:
        if self.effects is None:
            self.effects = Effects()
        return self.effects
