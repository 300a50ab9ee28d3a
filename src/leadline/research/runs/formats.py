"""How a run's parts are saved: each is one JSON object that states its own format.

An old part is upgraded as it is read, and is never rewritten. So an upgrade cannot be cut short, needs no
right to write, and a resumed run may add new parts to old ones.
"""

from collections.abc import Callable
from typing import Any, Literal

import msgspec

from leadline.core.errors import RunError

Part = Literal["run", "event", "memo", "report"]
Plain = dict[str, Any]

UPGRADES: list[Callable[[Part, Plain], Plain]] = []
"""Step N, from 1, takes any part from format N to N + 1. To change the format, append a step; never edit one.

A new field that has a default needs no step.
"""


def encode(value: object) -> bytes:
    """One line of JSON. A processor's numbers may be numpy's, and a document's metadata anything."""
    return msgspec.json.encode(value, enc_hook=lambda odd: odd.tolist() if hasattr(odd, "tolist") else str(odd))


def dump(value: object) -> bytes:
    """A record or a dict, with the format as its first key."""
    return b'{"format":%d,%s' % (len(UPGRADES) + 1, encode(value)[1:])


def load(part: Part, data: bytes, kind: Any) -> Any:
    """What `dump` was given, as a `kind`. Raises `ValueError` if it is damaged, and `RunError` if it is too new."""
    plain = msgspec.json.decode(data, type=Plain)
    if not isinstance(version := plain.pop("format", None), int) or version < 1:
        raise ValueError("It states no format.")
    if version > len(UPGRADES) + 1:
        raise RunError(
            f"The run was saved by a newer Leadline (format {version}; this one reads up to {len(UPGRADES) + 1}). "
            "Upgrade Leadline."
        )
    for step in UPGRADES[version - 1 :]:
        plain = step(part, plain)
    return msgspec.convert(plain, kind)
