"""What has been compiled for one flow, so that nothing is compiled twice and the work has a limit."""

from dataclasses import dataclass, field
from typing import Any

from leadline.flow.rules.values import pattern

_INSTRUCTIONS_A_CHAR = 50
"""RE2 compiles about this many in the time that one character of a rule takes."""


@dataclass
class Compiled:
    templates: dict[object, Any] = field(default_factory=dict)
    patterns: set[str] = field(default_factory=set)
    chars: int = 0

    def check_pattern(self, source: str) -> None:
        """Raises `RuleError`. A short pattern can be slow to compile, so its program's size counts too."""
        if source not in self.patterns:
            self.chars += len(source)
            self.chars += pattern(source).programsize // _INSTRUCTIONS_A_CHAR
            self.patterns.add(source)
