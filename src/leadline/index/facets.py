"""Metadata as digests, which every store filters by."""

import hashlib
import json
from collections.abc import Mapping
from typing import Any


def facets(metadata: Mapping[str, Any]) -> set[bytes]:
    """A digest of each key with its value. Values that are equal as JSON, such as 2 and 2.0, get the same one."""
    digests = set()
    for pair in metadata.items():
        plain = json.loads(json.dumps(pair, default=str), parse_float=_number)
        digests.add(hashlib.blake2b(json.dumps(plain, sort_keys=True).encode(), digest_size=16).digest())
    return digests


def _number(text: str) -> float:
    return int(value) if (value := float(text)).is_integer() else value
