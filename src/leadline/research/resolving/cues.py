"""The patterns in `cues.toml`."""

from leadline.core.text.cues import Cues

_CUES = Cues(__package__)
cue, shows = _CUES.pattern, _CUES.shows
FILLERS = frozenset(_CUES.lists["fillers"].split())
PARTICIPLES: dict[str, str] = _CUES.lists["participles"]
