"""YAML, read with positions and with JSON's types: `no` and `2024-01-01` stay strings."""

import re
from typing import Any

import yaml

from leadline.flow.source import Address, Source

_WORDS = {"true": True, "false": False, "null": None, "~": None, "": None}
_NUMBER = re.compile(r"[-+]?((0|[1-9][0-9]{,99})(\.[0-9]+)?|\.[0-9]+)([eE][-+]?[0-9]{1,2})?")


def parse_yaml(source: Source) -> None:
    """Fill in a source's data and positions from its text."""
    try:
        _check_depth(source)
        root = yaml.compose(source.text or "", yaml.CBaseLoader)
    except yaml.MarkedYAMLError as error:
        mark = error.problem_mark
        if "nesting depth" in (error.problem or ""):  # libyaml reads ahead, and some versions have a limit too.
            source.check_limits(depth=source.limits.json_depth + 1)
        cure = "Indent with spaces, and put quotes round a value that holds ': ' or ' #'."
        source.give_up(f"This is not YAML: {error.problem}. {cure}", mark.index if mark else None)
    except yaml.reader.ReaderError as error:
        before = (source.text or "").encode()[: error.position]
        source.give_up("This is a control code. Delete it.", len(before.decode(errors="ignore")))
    source.data = _Reader(source).value(root, ()) if root else None


def _check_depth(source: Source) -> None:
    """libyaml composes by recursion in C, where too deep a file would crash the process."""
    depth = 0
    for event in yaml.parse(source.text or "", yaml.CBaseLoader):
        if isinstance(event, yaml.CollectionStartEvent):
            depth += 1
            source.check_limits(depth=depth, offset=event.start_mark.index if event.start_mark else None)
        elif isinstance(event, yaml.CollectionEndEvent):
            depth -= 1


class _Reader:
    def __init__(self, source: Source) -> None:
        self.source = source
        self.size = 0

    def value(self, node: yaml.Node, address: Address) -> Any:
        start, end = node.start_mark.index, node.end_mark.index
        scalar = isinstance(node, yaml.ScalarNode)
        # Aliases are counted each time that they are used, since a small file can unfold into a huge flow.
        self.size += 2 + len(node.value) if scalar else 8
        self.source.check_limits(self.size, len(address) + (not scalar), start)
        self.source.values[address] = start, end
        if node.tag.startswith("!") or not node.tag.endswith((":str", ":seq", ":map")):
            self.source.give_up("YAML reads '!' as the start of a tag. Put the value in quotes.", start, len(node.tag))
        if isinstance(node, yaml.ScalarNode):
            return node.value if node.style else _plain(node.value)
        if isinstance(node, yaml.SequenceNode):
            return [self.value(child, (*address, index)) for index, child in enumerate(node.value)]
        merged: dict[str, Any] = {}
        members: dict[str, Any] = {}
        for key, child in node.value:
            start, end = key.start_mark.index, key.end_mark.index
            if not isinstance(key, yaml.ScalarNode):
                self.source.give_up("A key must be a string.", start)
            if key.value in members:
                self.source.fault_at(
                    start, end - start, f"The key {key.value!r} is repeated. Keep one.", code="repeated"
                )
            self.source.keys[(*address, key.value)] = start, end
            value = self.value(child, (*address, key.value))
            if key.value == "<<" and isinstance(value, dict):
                merged |= value
            else:
                members[key.value] = value
        return merged | members


def _plain(text: str) -> Any:
    if _NUMBER.fullmatch(text):
        return int(text) if text.lstrip("+-").isdigit() else float(text)
    return _WORDS.get(text.lower(), text)
