"""The patterns in `cues.toml`."""

from leadline.core.text.cues import Cues

_CUES = Cues(__package__)
cue, shows = _CUES.pattern, _CUES.shows
PERIODS: dict[str, list[str]] = _CUES.lists["periods"]
CALLED: str = _CUES.lists["called"]
EVENTS: dict[str, str] = _CUES.lists["events"]
AMOUNTS: dict[str, str] = _CUES.lists["amounts"]
KIN: dict[str, str] = _CUES.lists["kin"]
