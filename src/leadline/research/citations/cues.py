"""The patterns in `cues.toml`."""

from leadline.core.text.cues import Cues

shows = Cues(__package__).shows
