"""An editor's say over particular queries, as rules that need no release of code."""

import hashlib
import os
import re
from collections.abc import Callable, Collection, Sequence
from fnmatch import translate
from pathlib import Path
from typing import Annotated, Any, ClassVar, Self

from pydantic import Field, PrivateAttr, RootModel, ValidationInfo, field_validator, model_validator

from leadline.core.errors import LeadlineError, RuleError
from leadline.core.records import Hit, Scope
from leadline.core.text.words import content_terms
from leadline.core.threads import run_blocking
from leadline.flow.fields import Condition, Loading, LocalPath
from leadline.flow.processor import Conf, Context, Recall
from leadline.flow.rules.values import pattern

Text = Annotated[str, Field(min_length=1)]

_PATH = re.compile(r"(~|\.\.|[A-Za-z]:)?[/\\][^\0]*\Z")


class Pin(Conf):
    """A passage to put first: one from the library, by `id` or `source`, or a `text` of your own."""

    id: Text | None = None
    """A hit's id, as `search --json` shows it."""
    source: Text | None = None
    """A file or URL in the library, whose passage nearest to the query is pinned. With `text`, only its label."""
    document_id: Text | None = None
    """Which record of `source`, if it holds many."""
    contains: Text | None = None
    """Words that the passage of `source` must contain, in any letter case."""
    text: Text | None = None
    """A fixed answer, which need not be in the library."""
    title: str = ""
    """The title of `text`."""

    _folder: Path | None = PrivateAttr(None)

    @model_validator(mode="after")
    def _names_one_passage(self, info: ValidationInfo) -> Self:
        if bool(self.id) == bool(self.source or self.text):
            raise ValueError("A pin needs either an 'id', or a 'source' or 'text'.")
        loading = Loading.of(info)
        self._folder = loading.folder.absolute() if loading.trusted else None
        return self

    def find(self, ctx: Context, scope: Scope) -> Hit | None:
        if self.text:
            name = "pin:" + hashlib.sha256(self.text.encode()).hexdigest()[:12]
            source = self.source or ""
            return Hit(id=name, text=self.text, score=1, title=self.title, source=source, document_id=source or name)
        if not self.source:
            return next(iter(ctx.services.store.passages([self.id or ""], scope)), None)
        source = self.source
        if self._folder and "://" not in source:
            source = str((self._folder / Path(source).expanduser()).resolve())
        wanted, asked = _squeezed(self.contains or ""), set(content_terms(ctx.query))
        chunks = ctx.services.store.chunks(source, scope, self.document_id)
        fitting = (hit for hit in chunks if wanted in _squeezed(hit.text))
        return max(fitting, key=lambda hit: len(asked.intersection(content_terms(hit.text))), default=None)


class Replacement(Conf):
    """Changes part of the query."""

    pattern: Text
    """An RE2 pattern. Start it with `(?i)` to ignore letter case."""
    replacement: str
    """The text that takes the place of each match."""

    @field_validator("pattern")
    @classmethod
    def _compiles(cls, source: str, info: ValidationInfo) -> str:
        try:
            Loading.of(info).check_pattern(source)
        except RuleError as error:
            raise ValueError(str(error)) from None
        return source


class QueryRule(Conf):
    """What to do for the queries that meet a condition."""

    when: Condition | None = None
    """A rule, such as `lower(Query) contains 'refund'`. Without one, every query meets it."""
    pin: list[Pin] = Field(default_factory=list)
    """Passages to put first, in this order."""
    block: list[Text] = Field(default_factory=list)
    """Sources to keep out: a path or URL, any whole parts of one (`drafts`, `old/*.pdf`), or a hit's or record's id."""
    rewrite: Text | Replacement | None = None
    """The query that later nodes see, in which `{query}` stands for the query so far; or a replacement."""
    set: dict[str, Any] = Field(default_factory=dict)
    """Variables to set."""
    stop: bool = False
    """Whether to ignore the rules after this one, if it applies."""

    @field_validator("block")
    @classmethod
    def _as_stored(cls, names: list[str], info: ValidationInfo) -> list[str]:
        """Sources are stored as real paths, which `~/a`, `../a` or a path through a link would never match."""
        loading = Loading.of(info)
        paths = [name for name in names if loading.trusted and _PATH.match(name)]
        return [*names, *(os.path.realpath(loading.folder / Path(name).expanduser()) for name in paths)]


class Intervene(Recall):
    """Pins passages, blocks sources, rewrites the query or sets variables, for the queries that meet its rules.

    Every `when` sees the query and variables as they reached the node. The rules that hold then apply in order. If a
    `when` cannot be evaluated, the result is degraded and only that rule's blocks apply, so that nothing slips through.
    """

    instant: ClassVar[bool] = True

    defaults: dict[str, Any] = Field(default_factory=dict)
    """Variables to set when no rule sets them."""
    rules: list[QueryRule] = Field(default_factory=list)
    """The rules."""
    file: LocalPath | None = None
    """A JSON or YAML file that holds a list of more rules. It is read and checked with the flow."""

    _rules: list[QueryRule] = PrivateAttr()
    _longest_query: int = PrivateAttr()

    @model_validator(mode="after")
    def _read_file(self, info: ValidationInfo) -> Self:
        loading = Loading.of(info)
        more = loading.include(self.file, RootModel[list[QueryRule]]).root if self.file else []
        self._rules = [*self.rules, *more]
        self._longest_query = loading.limits.question_chars
        return self

    def declared(self) -> Collection[str]:
        return {*self.defaults, *(name for rule in self._rules for name in rule.set)}

    async def process(self, ctx: Context, hits: Sequence[Hit]) -> list[Hit]:
        rules = self._applicable(ctx, hits)
        for values in self.defaults, *(rule.set for rule in rules):
            for name, value in values.items():
                ctx.set(name, value)
        query = ctx.query
        for rule in rules:
            if rule.block:
                ctx.block(_blocker(rule.block))
            if rule.rewrite:
                ctx.rewrite(query := self._rewritten(query, rule.rewrite, ctx))
        pins = [pin for rule in rules for pin in rule.pin]
        pinned = await run_blocking(_find_all, pins, ctx) if pins else []
        ctx.pin(pinned)
        return pinned

    def why_not(self, ctx: Context, hits: Sequence[Hit], sought: Sequence[Hit]) -> str:
        for rule in self._applicable(ctx, hits):
            if name := next((name for name in rule.block if _blocker([name])(sought[0])), None):
                return f"A rule blocks {name!r} " + (f"when `{rule.when.text}`." if rule.when else "for every query.")
        return ""

    def _applicable(self, ctx: Context, hits: Sequence[Hit]) -> list[QueryRule]:
        rules = []
        for rule in self._rules:
            try:
                if rule.when is None or ctx.holds(rule.when, hits):
                    rules.append(rule)
                    if rule.stop:
                        break
            except RuleError as error:
                ctx.warn(f"The rule `{rule.when and rule.when.text}` failed. {error}", degraded=True)
                rules.append(rule.model_copy(update={"pin": [], "rewrite": None, "set": {}}))
        return rules

    def _rewritten(self, query: str, rewrite: str | Replacement, ctx: Context) -> str:
        if isinstance(rewrite, str):
            parts, joint = rewrite.split("{query}"), query
        else:
            ends = [0, *(end for match in pattern(rewrite.pattern).finditer(query) for end in match.span()), len(query)]
            parts = [query[start:end] for start, end in zip(ends[::2], ends[1::2], strict=True)]
            joint = rewrite.replacement
        # Measured before it is built, since each rewrite can multiply the length.
        if sum(map(len, parts)) + len(joint) * (len(parts) - 1) > self._longest_query:
            ctx.warn("A rewrite was left out: the query would pass limits.question_chars.", degraded=True)
            return query
        return joint.join(parts)


def _find_all(pins: Sequence[Pin], ctx: Context) -> list[Hit]:
    found = []
    for pin in pins:
        # A pin that cannot be fetched must not fail the node, for that would lift its blocks.
        try:
            if hit := pin.find(ctx, ctx.scope):
                found.append(hit)
            elif ctx.services.restricted:
                continue  # The warning could name a document that this user may not know of.
            elif not pin.find(ctx, Scope(tuple(each.name for each in ctx.services.store.collections()))):
                ctx.warn(f"The pin {pin.id or pin.source!r} matches no passage in the library.")
        except (LeadlineError, OSError) as error:
            ctx.warn(f"The pin {pin.id or pin.source!r} could not be fetched. {error}", degraded=True)
    return found


def _blocker(names: Sequence[str]) -> Callable[[Hit], bool]:
    exact = set(names)
    globs = (translate(f"*/{_slashed(name).strip('/').removeprefix('./')}/*") for name in names)
    matches = re.compile("|".join(globs), re.IGNORECASE).match

    def blocked(hit: Hit) -> bool:
        return not exact.isdisjoint((hit.id, hit.document_id, hit.source)) or bool(matches(f"/{_slashed(hit.source)}/"))

    return blocked


def _slashed(path: str) -> str:
    """A path with forward slashes, and with brackets that a glob takes as they are."""
    return path.replace("\\", "/").replace("[", "(").replace("]", ")")


def _squeezed(text: str) -> str:
    return " ".join(text.casefold().split())
