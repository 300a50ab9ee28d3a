"""Other names for what a query asks about, which a small embedder does not know to be the same."""

import re
from functools import cache
from importlib.resources import files

from leadline.core.text.words import terms


def synonyms(text: str) -> list[str]:
    """The other members of each group in `synonyms.txt` that the text has a member of."""
    held = _key(text)
    found = (group for group in _groups() if any(key in held for key in group))
    return [phrase for group in found for key, phrase in group.items() if key not in held]


def with_synonyms(query: str) -> str:
    return f"{query} ({', '.join(others)})" if (others := synonyms(query)) else query


@cache
def _groups() -> list[dict[str, str]]:
    lines = files(__package__).joinpath("synonyms.txt").read_text("utf-8").splitlines()
    return [{_key(each): each for each in re.split(", ", line)} for line in lines if not line.startswith("#")]


def _key(text: str) -> str:
    return f" {' '.join(terms(text.replace('&', 'n')))} "
