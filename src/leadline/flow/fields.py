"""Types for the settings of a processor that reach outside the flow, and which an untrusted flow may not use."""

from collections.abc import Collection
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator, ValidationInfo

from leadline.settings import Limits


@dataclass(frozen=True)
class Loading:
    """How a flow is being loaded: pydantic's validation context."""

    limits: Limits = field(default_factory=Limits)
    folder: Path = field(default_factory=Path)
    trusted: bool = True
    models: Collection[str] = ()

    @classmethod
    def of(cls, info: ValidationInfo) -> "Loading":
        return info.context if isinstance(info.context, cls) else cls()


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
    return name


LocalPath = Annotated[Path, AfterValidator(_path)]
"""A file or folder. A relative one starts from the folder of the flow's file."""
Url = Annotated[str, AfterValidator(_url)]
"""An address that the processor sends requests to."""
ModelName = Annotated[str, AfterValidator(_model)]
"""A model to load or call."""
