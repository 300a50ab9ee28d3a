"""Metadata as digests, by which every store finds the documents that have a value without reading the others."""

import hashlib
import json
from collections.abc import Mapping
from typing import Any

from leadline.core.where import Condition


def facets(metadata: Mapping[str, Any]) -> list[bytes]:
    """A digest of each key with its value, and then with each member of a value that is a list.

    The last keys come first: those are the caller's own, and must stay in a store that has no room for all.
    """
    pairs = list(reversed(list(metadata.items())))
    pairs += [(key, member) for key, value in pairs if isinstance(value, list) for member in value]
    return list(dict.fromkeys(_facet(key, value) for key, value in pairs))


def wanted_facets(condition: Condition) -> list[bytes]:
    """The digests of which a document must have one. It is for `$in` alone."""
    return [_facet(condition.key, value) for value in condition.value]


def _facet(key: str, value: Any) -> bytes:
    """Values that are equal as JSON, such as 2 and 2.0, get the same one."""
    plain = json.loads(json.dumps((key, value), default=str), parse_float=_number)
    return hashlib.blake2b(json.dumps(plain, sort_keys=True).encode(), digest_size=16).digest()


def _number(text: str) -> float:
    return int(value) if (value := float(text)).is_integer() else value
