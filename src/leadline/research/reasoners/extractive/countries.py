"""The countries that a text names, by name or by adjective."""

import re
from collections import defaultdict
from functools import cache
from importlib.resources import files


def country_words(text: str) -> list[re.Match[str]]:
    return list(_pattern().finditer(text))


def countries(text: str) -> set[str]:
    """Each by one name, so that "Dutch" and "the Netherlands" come out the same."""
    return {country for word in country_words(text) for country in _meanings()[word[0]]}


@cache
def _meanings() -> dict[str, set[str]]:
    _, *lines = files(__package__).joinpath("countries.txt").read_text("utf-8").splitlines()
    meanings = defaultdict(set)
    for words in (entry.split(", ") for line in lines for entry in line.split("; ")):
        for word in words:
            meanings[word].add(words[0])
    return meanings


@cache
def _pattern() -> re.Pattern[str]:
    words = "|".join(map(re.escape, sorted(_meanings(), key=len, reverse=True)))
    # New Mexico and Latin American are no countries, and "French-language" is of none.
    return re.compile(rf"(?<!New )(?<!Latin )(?<!South )(?<!North )\b(?:{words})(?!\w|[- ]+(?:language|speaking))")
