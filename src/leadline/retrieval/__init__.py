"""The built-in nodes of a flow, and the preset flows made of them."""

from pathlib import Path

PRESETS = Path(__file__).parent / "presets"
