"""Processors by name. Built-in ones and plug-ins alike come from an entry point, and load when a flow names them."""

from collections.abc import Iterator, Mapping
from functools import cached_property
from importlib.metadata import EntryPoint, entry_points
from inspect import isabstract

from leadline.core.errors import FlowError, did_you_mean
from leadline.flow.processor import Processor, Recall, Transform

GROUP = "leadline.processors"
OWN = f"To add your own, install a package with a {GROUP!r} entry point."


class Registry:
    """The installed processors, under those that the caller gives."""

    def __init__(self, given: Mapping[str, type[Processor]] | None = None) -> None:
        self._given = given or {}
        self._loaded: dict[str, type[Processor]] = {}

    def __iter__(self) -> Iterator[str]:
        return iter(sorted({*self._given, *self._installed}))

    def load(self, name: str) -> type[Processor]:
        """Raises `FlowError` if the name is unknown, contested, or stands for something that is no processor."""
        if name in self._loaded:
            return self._loaded[name]
        found = self._given[name] if name in self._given else self._import(name)
        if not (isinstance(found, type) and issubclass(found, (Recall, Transform))) or isabstract(found):
            raise FlowError(
                f"The processor {name!r} must be a subclass of Recall or Transform with a `process` method."
            )
        return self._loaded.setdefault(name, found)

    def package(self, name: str) -> str:
        """The distribution that registers a name."""
        return " and ".join(point.dist.name for point in self._installed.get(name, ()) if point.dist)

    def _import(self, name: str) -> object:
        if name not in self._installed:
            cure = did_you_mean(name, self) or f" The processors are {', '.join(self)}. {OWN}"
            raise FlowError(f"Unknown processor {name!r}.{cure}")
        point, *rivals = self._installed[name]
        if rivals:
            raise FlowError(f"The processor {name!r} is registered by both {self.package(name)}. Uninstall one.")
        try:
            return point.load()
        except Exception as error:  # A plug-in's import can raise anything.
            cause = f"{type(error).__name__}: {error}"
            raise FlowError(f"The processor {name!r} of {self.package(name)} cannot be imported. {cause}") from error

    @cached_property
    def _installed(self) -> dict[str, list[EntryPoint]]:
        installed: dict[str, list[EntryPoint]] = {}
        for point in entry_points(group=GROUP):
            installed.setdefault(point.name, []).append(point)
        return installed
