"""YAML, read with JSON's types: `no` and `2024-01-01` stay strings."""

import re
from collections.abc import Iterator
from typing import Any

import yaml

from leadline.flow.source import Address, Source

_WORDS = {"true": True, "false": False, "null": None, "~": None, "": None}
_STARTS = (yaml.MappingStartEvent, yaml.SequenceStartEvent)
_ENDS = (yaml.MappingEndEvent, yaml.SequenceEndEvent)
_NUMBER = re.compile(r"[-+]?((0|[1-9][0-9]{,99})(\.[0-9]+)?|\.[0-9]+)([eE][-+]?[0-9]{1,2})?")


def read_yaml(text: str, max_depth: int) -> Any:
    """It is fast, but gives no positions. Raises `ValueError` for whatever may be a slip, and for an alias or a tag."""
    # The items so far of the stream and of each list or mapping that is open. A mapping's are keys and values in turn.
    stack: list[list[Any]] = [[]]
    is_mapping = [False]
    events: Iterator[Any] = iter(yaml.CBaseLoader(text).get_event, None)
    try:
        for event in events:
            kind = type(event)
            if kind is yaml.ScalarEvent and not (event.tag or event.anchor):
                is_key = is_mapping[-1] and not len(stack[-1]) % 2
                stack[-1].append(event.value if is_key or event.style else _plain(event.value))
            elif kind in _STARTS and not (event.tag or event.anchor) and len(stack) <= max_depth:
                stack.append([])
                is_mapping.append(kind is yaml.MappingStartEvent)
            elif kind in _ENDS:
                items = stack.pop()
                stack[-1].append(_mapping(items) if is_mapping.pop() else items)
            elif isinstance(event, yaml.NodeEvent):
                raise ValueError("It needs a closer reading.")
    except (yaml.YAMLError, TypeError) as error:  # A list or a mapping cannot be a key.
        raise ValueError(str(error)) from None
    [data] = stack[0]
    return data


def _mapping(items: list[Any]) -> dict[str, Any]:
    members = dict(zip(items[::2], items[1::2], strict=True))
    if 2 * len(members) < len(items) or "<<" in members:
        raise ValueError("A key is repeated, or merges another mapping in.")
    return members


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
