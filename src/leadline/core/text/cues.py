"""Patterns of grammar, kept in TOML files as named lists of alternatives."""

import re
import tomllib
from importlib.resources import files
from typing import Any


class Cues:
    """The `cues.toml` of a package. A list is compiled when it is first used, and ignores case."""

    def __init__(self, package: str) -> None:
        self.lists: dict[str, Any] = tomllib.loads(files(package).joinpath("cues.toml").read_text("utf-8"))
        self._compiled: dict[str, re.Pattern[str]] = {}

    def pattern(self, name: str) -> re.Pattern[str]:
        if name not in self._compiled:
            self._compiled[name] = re.compile("|".join(f"(?:{each})" for each in self.lists[name]), re.IGNORECASE)
        return self._compiled[name]

    def shows(self, name: str, text: str) -> bool:
        return self.pattern(name).search(text) is not None
