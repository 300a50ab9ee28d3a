"""The patterns in `cues.toml`."""

import re
import tomllib
from importlib.resources import files

_CUES = {
    name: re.compile("|".join(patterns), re.IGNORECASE)
    for name, patterns in tomllib.loads(files(__package__).joinpath("cues.toml").read_text("utf-8")).items()
}


def shows(cue: str, text: str) -> bool:
    return bool(_CUES[cue].search(text))
