"""Recall from indexes that others built."""

from collections.abc import Sequence
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, Field, PositiveInt, ValidationInfo, model_validator

from leadline.core.errors import FlowError, SourceError
from leadline.core.records import Hit
from leadline.core.where import conditions
from leadline.flow.fields import Loading, ModelName
from leadline.flow.processor import Conf, Context, Recall
from leadline.flow.searching import gathered
from leadline.index.base import Warn
from leadline.index.outside.sources import ELASTIC
from leadline.models.base import ENGLISH_EMBEDDER


def _index(name: str, info: ValidationInfo) -> str:
    if not Loading.of(info).trusted:
        raise ValueError("A flow that comes with a request may not name an index. Attach it as a collection.")
    return name


def _in_scope(ctx: Context, index: str) -> bool:
    """Grants are on collections, so a user reaches an index only if it is attached as one."""
    return any(
        each.attached == index and each.name in ctx.scope.collections for each in ctx.services.store.collections()
    )


class FieldNames(Conf):
    text: str | None = None
    """The passage."""
    vector: str | None = None
    """Its vector. An array of numbers can be one too, and is searched exactly."""
    title: str | None = None
    """Its document's title."""
    source: str | None = None
    """The path or URL to cite."""
    page: str | None = None
    """Its page, counted from 1."""
    metadata: str | None = None
    """An object whose keys join the hit's metadata, beside the row's other fields."""


class AnnEs(Recall):
    """Searches one Elasticsearch or OpenSearch index, by vector or by BM25.

    The caller's filters are sent with the search. Sets the signal `dense`, the cosine, or `keyword` and `match`. For
    both kinds of search, give two nodes to `fuse`.

    A few rows are embedded again to check the embedder. If their vectors differ, the node fails, or is degraded if it
    names that embedder itself.
    """

    index: Annotated[str, Field(min_length=1), AfterValidator(_index)]
    """An index, an alias or a pattern."""
    connection: str | None = None
    """Its server, by the name in the settings. Unset, the only Elasticsearch or OpenSearch connection."""
    mode: Literal["knn", "exact", "bm25"] | None = None
    """`knn` uses any ANN index, and `exact` scores every row. Unset, `knn`; or `bm25` if there are no vectors."""
    fields: FieldNames = FieldNames()
    """The field that holds each of these. One that is left out is guessed, and `""` means that there is none."""
    embedder: ModelName | None = None
    """The model that made the vectors. Unset, the `embedder` setting, or else the default for English."""
    where: dict[str, Any] = Field(default={})
    """A filter on the fields, written as a search's `where` is."""
    depth: PositiveInt = 50
    """How many hits to fetch. If the caller asks for more, it fetches that many."""

    @model_validator(mode="after")
    def _has_what_its_mode_needs(self) -> Self:
        if self.mode in ("knn", "exact") and self.fields.vector == "":
            raise ValueError(f"The mode {self.mode!r} needs a vector field.")
        return self

    def process(self, ctx: Context, hits: Sequence[Hit]) -> list[Hit]:
        return gathered(ctx, ctx.query, lambda warn: self._search(ctx, max(self.depth, ctx.k), warn))

    def _search(self, ctx: Context, depth: int, warn: Warn) -> list[Hit]:
        services = ctx.services
        if services.outside is None:
            raise FlowError("This processor needs a client. Run the flow with `client.search(query, flow=flow)`.")
        connection, _ = services.settings.connection(self.connection, *ELASTIC)
        if services.restricted and not _in_scope(ctx, f"{connection}/{self.index}"):
            return []
        given = self.fields.model_dump() | ({"vector": self.fields.vector or ""} if self.mode == "bm25" else {})
        index = services.outside.index(connection, self.index, given)
        _, fields = index.layout()
        own = conditions(self.where)
        if self.mode == "bm25" or not (self.mode or fields.vector):
            found = index.keyword(ctx.query, ctx.scope, depth, warn, also=own)
            return [
                hit.replace(score=hit.signals["keyword"], signals={**hit.signals, "match": hit.score}) for hit in found
            ]
        if not fields.vector:
            raise SourceError(f"{index.label} has no vector field. Name an array of numbers as fields.vector.")
        model = self.embedder or services.settings.embedder or ENGLISH_EMBEDDER
        embedder = services.models.embedder(model)
        vector = embedder.embed_query(ctx.query)
        found = index.dense(vector, ctx.scope, depth, warn, exact=self.mode == "exact", also=own)
        if not index.may_be_from(model, embedder.embed_passages):
            mismatch = f"The vectors in {fields.vector!r} of {index.label} do not seem to come from {model}."
            if not self.embedder:  # One that is named may be right, for vectors that were made of another field.
                raise SourceError(f"{mismatch} Name the model that made them as the node's embedder.")
            warn(f"{mismatch} If another model made them, these are the wrong rows.")
        return found
