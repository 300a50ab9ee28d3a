"""Types for a processor's settings: rules, and what reaches outside the flow and so is refused to an untrusted one."""

from collections.abc import Collection
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator, BaseModel, GetPydanticSchema, ValidationInfo
from pydantic_core import PydanticCustomError, core_schema

from leadline.core.errors import RuleError
from leadline.core.settings import Limits
from leadline.flow.faults import InvalidFlowError
from leadline.flow.parsing import read_source
from leadline.flow.rules.compiled import Compiled
from leadline.flow.rules.rule import Rule
from leadline.flow.source import Source
from leadline.flow.validation import M, validate


@dataclass(frozen=True)
class Loading:
    """How a flow is being loaded: pydantic's validation context."""

    limits: Limits = field(default_factory=Limits)
    folder: Path = field(default_factory=Path)
    trusted: bool = True
    models: Collection[str] = ()
    """The models that an untrusted flow may name."""
    named_models: set[str] = field(default_factory=set)
    named_parents: list[str] = field(default_factory=list)
    included: list[tuple[Source, BaseModel | None]] = field(default_factory=list)
    """The files that settings name, each with its contents if they are valid."""
    compiled: Compiled = field(default_factory=Compiled)

    @classmethod
    def of(cls, info: ValidationInfo) -> "Loading":
        return info.context if isinstance(info.context, cls) else cls()

    @property
    def has_too_many_rules(self) -> bool:
        """If so the loader refuses the flow, and no more is compiled meanwhile."""
        return self.compiled.chars > self.limits.compiled_chars

    def compile(self, text: str, *, each_hit: bool = False) -> Rule:
        text, chars, depth = "true" if self.has_too_many_rules else text, self.limits.rule_chars, self.limits.rule_depth
        return Rule(text, each_hit=each_hit, max_chars=chars, max_depth=depth, shared=self.compiled)

    def check_pattern(self, source: str) -> None:
        if not self.has_too_many_rules:
            self.compiled.check_pattern(source)

    def include(self, path: Path, model: type[M]) -> M:
        """Load a JSON or YAML file that a setting names. Its faults join the flow's, with their own lines."""
        source = read_source(path, self.limits)
        loaded = validate(model, source, (), self)
        self.included.append((source, loaded))
        if loaded is None or source.faults:
            raise InvalidFlowError(source.faults)
        return loaded


def _rule(*, each_hit: bool) -> GetPydanticSchema:
    def compile_rule(text: str, info: ValidationInfo) -> Rule:
        try:
            return Loading.of(info).compile(text, each_hit=each_hit)
        except RuleError as error:
            raise PydanticCustomError("rule", "{reason}", {"column": error.column, "reason": str(error)}) from None

    as_text = core_schema.plain_serializer_function_ser_schema(lambda rule: rule.text)
    schema = core_schema.with_info_after_validator_function(
        compile_rule, core_schema.str_schema(), serialization=as_text
    )
    return GetPydanticSchema(lambda *_: schema.copy(), lambda *_: {"type": "string", "format": "rule"})


def _path(path: Path, info: ValidationInfo) -> Path:
    loading = Loading.of(info)
    if not loading.trusted:
        raise ValueError("A flow that comes with a request may not name a file.")
    return (loading.folder / path.expanduser()).absolute()


def _url(url: str, info: ValidationInfo) -> str:
    if not Loading.of(info).trusted:
        raise ValueError("A flow that comes with a request may not name a URL.")
    return url


def _model(name: str, info: ValidationInfo) -> str:
    loading = Loading.of(info)
    if not loading.trusted and name not in loading.models:
        cure = f" Leave it out, or use one of: {', '.join(sorted(loading.models))}." if loading.models else ""
        raise ValueError(f"A flow that comes with a request may not name a new model.{cure}")
    loading.named_models.add(name)
    return name


def _parent(name: str, info: ValidationInfo) -> str:
    Loading.of(info).named_parents.append(name)
    return name


ParentName = Annotated[str, AfterValidator(_parent)]
"""The name of a node that has an edge to this one, as in `hit.node`."""
Condition = Annotated[Rule, _rule(each_hit=False)]
"""A rule, for `ctx.holds(rule, hits)`. Its names are checked when the flow is loaded."""
HitCondition = Annotated[Rule, _rule(each_hit=True)]
"""A rule that also sees the fields of one hit, for `ctx.holds(rule, hits, hit)`."""
LocalPath = Annotated[Path, AfterValidator(_path)]
"""A file or folder. A relative one starts from the folder of the flow's file."""
Url = Annotated[str, AfterValidator(_url)]
"""An address that the processor sends requests to."""
ModelName = Annotated[str, AfterValidator(_model)]
"""A model to load or call."""
