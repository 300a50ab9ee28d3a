"""The patterns in `cues.toml`."""

from leadline.core.text.cues import Cues

CUES = Cues(__package__)
cue, shows = CUES.pattern, CUES.shows
