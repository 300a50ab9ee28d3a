"""The patterns in `cues.toml`."""

from leadline.text.cues import Cues

shows = Cues(__package__).shows
