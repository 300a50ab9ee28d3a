"""The patterns in `cues.toml`."""

import re
import tomllib
from functools import cache
from importlib.resources import files

_CUES = tomllib.loads(files(__package__).joinpath("cues.toml").read_text("utf-8"))
PERIODS: dict[str, list[str]] = _CUES["periods"]


@cache
def cue(name: str) -> re.Pattern[str]:
    return re.compile("|".join(f"(?:{pattern})" for pattern in _CUES[name]), re.IGNORECASE)


def shows(name: str, text: str) -> bool:
    return cue(name).search(text) is not None
