"""The patterns in `cues.toml`."""

from leadline.core.text.cues import Cues

_CUES = Cues(__package__)
cue, shows, LISTS = _CUES.pattern, _CUES.shows, _CUES.lists
