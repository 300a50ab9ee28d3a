"""Other names for what a query asks about, which a small embedder does not know to be the same."""

import re
from functools import cache, lru_cache
from importlib.resources import files

from leadline.core.text.words import terms


def synonyms(text: str) -> list[str]:
    """What `synonyms.txt` gives for the phrases in a text, and then for those."""
    known, found = _key(text), list[str]()
    for names, others in _lines():
        if any(_key(name) in known for name in names):
            found += [each for each in others if _key(each) not in known]
            known += "".join(map(_key, others))
    return found


def with_synonyms(query: str) -> str:
    return f"{query} ({', '.join(others)})" if (others := synonyms(query)) else query


def in_the_words_of(text: str, query: str) -> str:
    """The query, with each name that the text lacks exchanged for the one that the text has for the same thing."""
    for names, others in _lines():
        for name in names if names == others else ():
            if _written(name).search(query) and _key(name) not in (held := _key(text)):
                if own := next((each for each in names if _key(each) in held), None):
                    query = _written(name).sub(own, query)
                break
    return query


def rewordings(query: str) -> list[str]:
    """The query with each other name for a thing that it names."""
    return [
        _written(name).sub(other, query)
        for names, others in _lines()
        if names == others
        for name in [each for each in names if _written(each).search(query)][:1]
        for other in names
        if other != name
    ]


@cache
def _written(name: str) -> re.Pattern[str]:
    return re.compile(rf"\b{re.escape(name)}s?\b", re.NOFLAG if name.isupper() else re.IGNORECASE)


@cache
def _lines() -> list[tuple[list[str], list[str]]]:
    lines = files(__package__).joinpath("synonyms.txt").read_text("utf-8").splitlines()
    sides = (line.split(" => ") for line in lines if line and not line.startswith("#"))
    return [(each[0].split(", "), each[-1].split(", ")) for each in sides]


@lru_cache(maxsize=1024)
def _key(text: str) -> str:
    return f" {' '.join(terms(text.replace('&', 'n')))} "
