"""`attach`: an index that someone else built becomes a read-only collection, once it has answered a trial search.

To find the embedder, `attach` embeds a few rows again and compares them with their stored vectors. It tries the
`embedder` setting and the two defaults, and warns if a model that you name gives other vectors or cannot be checked. A
Milvus collection must already be loaded. Attach again to change the options or to refresh the count of rows.
"""

from collections.abc import Mapping, Sequence
from contextlib import closing
from typing import Any

from leadline.core.errors import UsageError
from leadline.core.records import Collection, Hit, Record, Scope
from leadline.core.sources import WEB
from leadline.core.text.language import language
from leadline.index.outside.attachments import Attachment, Attachments
from leadline.index.outside.backend import likeness
from leadline.index.outside.index import SAME_MODEL, SPECIMENS, Index
from leadline.index.outside.layout import Fields, Schema, dig, unindexed_vector
from leadline.index.outside.sources import INDEXES
from leadline.ingest.services import Services
from leadline.ingest.upkeep import check_text
from leadline.models.base import ENGLISH_EMBEDDER, MULTILINGUAL_EMBEDDER

_DEFAULT_DIMENSIONS = 384

Specimens = Sequence[tuple[Hit, Any]]


class Attached(Record, frozen=True):
    """The new collection, and the field that has each role."""

    collection: Collection
    fields: Fields
    warnings: list[str]


def attach(
    services: Services,
    connection: str,
    index: str,
    collection: str | None = None,
    *,
    description: str | None = None,
    embedder: str | None = None,
    fields: Mapping[str, str | None] | None = None,
    exact: bool = False,
) -> Attached:
    """Attach an index, or attach it again with other options. The index itself is only read."""
    name = index if collection is None else collection
    for text, what in ((index, "The index's name"), (name, "The collection's name")):
        if not text.strip():
            raise UsageError(f"{what} cannot be empty.")
        check_text(text, what)
    check_text(description or "", "The description")
    warnings: list[str] = []
    with services.store.syncing(name):
        before = next((each for each in services.store.collections() if each.name == name), None)
        if name == WEB or (before and before.attached != f"{connection}/{index}"):
            raise UsageError(f"There is already a collection {name!r}. Give this one another name with -c NAME.")
        with closing(Index(*services.settings.connection(connection, *INDEXES), index, fields or {})) as opened:
            schema, laid = opened.layout()
            rows, specimens = opened.count(), opened.specimens(SPECIMENS)
            warnings += _unfilled(opened, laid, rows, specimens, fields or {})
            if not laid.vector and (fields or {}).get("vector") is None and (plain := unindexed_vector(schema)):
                warnings.append(f"{plain!r} has no vector index. To search it row by row, pass --vector {plain}.")
            embedder = _embedder(services, opened, schema, laid, specimens, embedder, warnings)
            query = specimens[0][0].text[:200] if specimens else "trial"
            opened.keyword(query, Scope(), 1)
            if laid.vector:
                opened.dense(services.models.embedder(embedder).embed_query(query), Scope(), 1, exact=exact)
        if description is None:
            description = before.description if before else schema.description
        attachment = Attachment(
            name=name,
            description=description,
            connection=connection,
            index=index,
            fields=laid,
            embedder=embedder,
            exact=exact,
            rows=rows,
        )
        with Attachments(services.settings.home).changing() as attached:
            attached[name] = attachment
    return Attached(attachment.collection, laid, warnings)


def _unfilled(index: Index, laid: Fields, rows: int, specimens: Specimens, given: Mapping[str, Any]) -> list[str]:
    """Warnings for fields that the schema has or allows, and the rows do not."""
    if not rows:
        return [f"{index.label} is empty."]
    if not specimens:
        raise UsageError(f"The first rows of {index.label} have no text in {laid.text!r}. Name the field with --text.")
    inside = f"{laid.metadata}."
    return [
        f"The first rows of {index.label} have nothing in {path!r}, which was named as the {role}."
        for role in ("title", "source", "page")
        if (path := given.get(role))
        and all(dig(hit.metadata, path.removeprefix(inside)) is None for hit, _ in specimens)
    ]


def _embedder(
    services: Services,
    index: Index,
    schema: Schema,
    laid: Fields,
    specimens: Specimens,
    named: str | None,
    warnings: list[str],
) -> str:
    """The model for queries. Many models give vectors of one length, so it is tried on rows whose vectors are known."""
    english = all(language(hit.text) == "en" for hit, _ in specimens)
    defaults = [ENGLISH_EMBEDDER, MULTILINGUAL_EMBEDDER][:: 1 if english else -1]
    if not laid.vector:  # Research still needs one, to route questions and to choose sentences.
        return named or services.settings.embedder or defaults[0]
    known = [(hit.text, vector) for hit, vector in specimens if isinstance(vector, list) and vector]
    size = schema.columns[laid.vector].dimensions or (len(known[0][1]) if known else 0)
    field = f"The field {laid.vector!r} of {index.label}"
    if specimens and not size:
        raise UsageError(f"{field} holds no vectors. Name another with --vector, or pass --no-vector.")
    usual = [*filter(None, [services.settings.embedder]), *(defaults if size == _DEFAULT_DIMENSIONS else ())]
    for name in [named] if named else usual if known else ():
        fresh = services.models.embedder(name).embed_passages([text for text, _ in known] or ["trial"])
        if named and size and fresh.shape[1] != size:
            raise UsageError(
                f"{field} holds vectors of {size} numbers, and {name} gives {fresh.shape[1]}. "
                "Name the model that made them with --embedder, or search by words alone with --no-vector."
            )
        alike = likeness((vector for _, vector in known), fresh)
        if specimens and not known:
            warnings.append(f"{field} does not show its vectors, so Leadline cannot check that {name} made them.")
        if named and alike < SAME_MODEL:
            warnings.append(
                f"{field} does not seem to come from {name}: its vectors of the same texts are at best {alike:.2f} "
                "alike. If another model made them, searches by meaning will find the wrong rows."
            )
        if named or alike >= SAME_MODEL:
            return name
    raise UsageError(
        f"{field} holds vectors{f' of {size} numbers' if size else ''} from a model that Leadline cannot tell. "
        "Name it with --embedder, or search by words alone with --no-vector."
    )
