"""From a file or its text to a `Source`, in whichever syntax it is written."""

import re
from pathlib import Path

from leadline.core.decoding import decode
from leadline.core.settings import Limits
from leadline.flow.quick_json import read_json
from leadline.flow.source import Source

SUFFIXES = (".json", ".jsonc", ".yaml", ".yml")


def read_source(path: Path, limits: Limits) -> Source:
    source = Source(limits, str(path))
    try:
        with path.open("rb") as file:
            data = file.read(int(limits.flow_mb * 2**20) + 1)
    except (OSError, ValueError) as error:
        source.give_up(f"Cannot read the file: {getattr(error, 'strerror', error)}.", code="unreadable")
    source.check_limits(len(data))
    return parse_source(decode(data), str(path), limits)


def parse_source(text: str, file: str, limits: Limits) -> Source:
    source = Source(limits, file, text)
    source.check_limits(len(text))
    if not text.strip():
        source.give_up("The file is empty.", code="empty_flow")
    try:
        if is_json(text, file):
            _read_json(source, text)
        else:
            _read_yaml(source, text)
    except RecursionError:
        source.give_up("The flow nests too deeply (limits.json_depth).", code="flow_too_large")
    return source


def is_json(text: str, file: str = "") -> bool:
    """The name's suffix chooses the syntax. Without a known one, text that opens as JSON does is JSON."""
    suffix = Path(file).suffix.lower()
    return suffix.startswith(".json") if suffix in SUFFIXES else bool(re.match(r"\s*[{\[/]", text))


def _read_json(source: Source, text: str) -> None:
    try:
        source.data, source.locate = read_json(text), _parse_json
    except (ValueError, RecursionError):
        _parse_json(source)
    source.check_nesting(source.data)


def _read_yaml(source: Source, text: str) -> None:
    from leadline.flow.yaml_syntax import parse_yaml, read_yaml

    try:
        source.data, source.locate = read_yaml(text, source.limits.json_depth), parse_yaml
    except ValueError:
        parse_yaml(source)


def _parse_json(source: Source) -> None:
    from leadline.flow.json_syntax import parse_json

    parse_json(source)
