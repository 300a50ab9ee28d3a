"""Text as search terms: folded, segmented and stemmed in the same way for documents and for queries."""

import re
import threading
import unicodedata
from collections.abc import Callable, Iterable
from functools import cache, lru_cache
from importlib import metadata

import Stemmer

from leadline.core.text.language import HAN
from leadline.core.text.wordlists import word_list

_RULES_VERSION = 1
"""Raise it with a change that makes the terms in an existing index useless. For a lesser one, see `lexical.VERSION`."""

_UNSPACED = "\u0e00-\u0eff\u3041-\u3096\u30a1-\u30fa\u30fc"  # Thai, Lao and kana, for which there is no segmenter here
_INDIC = "\u0900-\u0963\u0966-\u0dff"  # whose vowel signs `\w` would split at
_NUMBER = r"\d{1,3}(?:,\d{3})+(?!\d)(?:\.\d+)?|\d+(?:\.\d+)+"
_SPACED = rf"{_NUMBER}|(?:[^\W_{HAN}{_UNSPACED}]+|[{_INDIC}])+"
_WORD = re.compile(rf"([{HAN}]+)|([{_UNSPACED}]+)|({_SPACED})")
UNIT = re.compile(rf"[{HAN}{_UNSPACED}]|{_SPACED}")
"""A word, a number, or one character of a script that has no spaces."""
_ASCII_WORD = re.compile(rf"[a-z][a-z0-9]*|{_NUMBER}|[a-z0-9]+")
_HAN = re.compile(f"[{HAN}]")
_HAN_RUN = re.compile(f"[{HAN}]{{2,}}")
_JOINED = re.compile(r"(?<![a-z0-9])[a-z0-9]++(?:[-_/][a-z0-9]++)+")
# These look behind only after their first character, which lets `re` skip to where that is.
_OPTION = re.compile(r"--(?<![\w-]--)([a-z][a-z0-9]*+(?:[-_][a-z0-9]++)*)")
_PREFIXED = re.compile(r"v(?<!\wv)(?=\d)|f(?<!\wf)y(?: ?'?(\d\d)\b|(?=\d))")
_VERSION = re.compile(r"(\d(?<![\d.]\d)\d*\.\d+)\.\d")
_ACCENT = re.compile("[\u0300-\u036f]")
_RADICAL = re.compile("[\u2e80-\u2eff]")
_INVISIBLE = re.compile("[\x00\u00ad\u200b\u2060\ufeff\ud800-\udfff]")
_PLAIN_LETTERS = {"ø": "o", "ł": "l", "đ": "d", "ı": "i", "æ": "ae", "œ": "oe"} | dict.fromkeys("‐‑‒–−", "-")
_ODD_LETTER = re.compile(f"[{''.join(_PLAIN_LETTERS)}]")
_NEGATION = re.compile(r"\b(?:not|no|never|none|neither|nor|without|cannot)\b|n['’]t\b|[不没无非勿]|未(?!来)|禁止")
_stemmer = Stemmer.Stemmer("english", 0)
_stemming = threading.Lock()


def normalize(text: str) -> str:
    """Full-width forms, ligatures and look-alike radicals as the ordinary characters. Case and accents are kept."""
    if text.isascii():
        return text
    text = unicodedata.normalize("NFKC", _INVISIBLE.sub("", text))
    return _RADICAL.sub(lambda radical: _ideographs().get(radical[0], radical[0]), text)


def fold(text: str) -> str:
    """`normalize`, without case or accents, and with traditional Chinese characters as simplified ones."""
    if text.isascii():
        return text.lower()
    bare = _ACCENT.sub("", unicodedata.normalize("NFD", normalize(text).casefold()))
    bare = _ODD_LETTER.sub(lambda letter: _PLAIN_LETTERS[letter[0]], unicodedata.normalize("NFC", bare))
    return _simplifier()(bare) if _HAN.search(bare) else bare


def terms(text: str) -> list[str]:
    """Every word's term, in order. A long Chinese word also gives the shorter words inside it."""
    return list(map(stem, _words(text)))


def content_terms(text: str) -> list[str]:
    """`terms`, without the stop words."""
    return list(map(stem, content_words(text)))


def family(term: str) -> str:
    """Equal for terms that begin alike, such as "inventor" and "invented", which the stemmer keeps apart."""
    return term[:5]


def content_words(text: str) -> list[str]:
    """The folded words of `content_terms`, before they are stemmed."""
    stop_words = word_list("stop-words")
    return [word for word in _words(text) if word not in stop_words]


def fragments(text: str) -> list[str]:
    """Terms that do not depend on where words are split: pairs of Chinese characters, codes without separators, a
    program's --option whole, and the series that a version belongs to, as 2.4 for 2.4.1.

    A segmenter cuts a name that it does not know differently in each sentence. The pairs are always the same.
    """
    folded = fold(text)
    runs = () if folded.isascii() else _HAN_RUN.findall(folded)
    pairs = [f"_{run[at : at + 2]}" for run in runs for at in range(len(run) - 1)]
    joined = " ".join(word for word in folded.split() if "-" in word or "_" in word or "/" in word)
    codes = [re.sub("[-_/]", "", code) for code in _JOINED.findall(joined) if re.search(r"\d", code)]
    return (
        pairs
        + codes
        + options(folded)
        + [series for version in _VERSION.finditer(folded) for series in version.groups()]
    )


def options(text: str) -> list[str]:
    """A term for each --option of a program, which no longer option shares."""
    return [f"__{option.replace('-', '_')}" for option in _OPTION.findall(text.lower())]


def spelling(text: str) -> list[str]:
    """Folded words, neither stemmed nor segmented: each Chinese character stands alone."""
    folded = fold(text)
    return (_ASCII_WORD if folded.isascii() else UNIT).findall(folded)


def mended(word: str, known: Iterable[str]) -> str:
    """The known word of which this is a slip: one letter is missing, extra or swapped with the next. Else the word.

    A changed letter or a changed opening is no slip, since "employer" and "employee" differ by no more.
    """
    slips = (each for each in known if each[:2] == word[:2] and _is_one_slip(*sorted((word, each), key=len)))
    return min(slips, default=word)


def _is_one_slip(shorter: str, longer: str) -> bool:
    at = next((at for at, letter in enumerate(shorter) if letter != longer[at]), len(shorter))
    if len(shorter) < len(longer):
        return shorter[at:] == longer[at + 1 :]
    return shorter != longer and shorter == longer[:at] + longer[at : at + 2][::-1] + longer[at + 2 :]


def negations(text: str) -> int:
    """How many words in a text deny."""
    return len(_NEGATION.findall(fold(text)))


@lru_cache(maxsize=1 << 16)
def stem(word: str) -> str:
    """The term of one folded word."""
    with _stemming:
        return str(_stemmer.stemWord(word))


@cache
def terms_version() -> str:
    """Everything that terms depend on. An index built under another version would miss matches."""
    return f"{_RULES_VERSION} rjieba {metadata.version('rjieba')} stemmer {Stemmer.version()}"


def _words(text: str) -> list[str]:
    # "v2.4" and "FY22" are found by their numbers, as 2.4 and 2022.
    folded = _PREFIXED.sub(lambda prefixed: f"20{prefixed[1]}" if prefixed[1] else "", fold(text))
    if folded.isascii():
        return " ".join(_ASCII_WORD.findall(folded)).replace(",", "").split()
    words: list[str] = []
    for han, unspaced, word in _WORD.findall(folded):
        if han:
            import rjieba  # loads its dictionary

            words.extend(rjieba.cut_for_search(han))
        elif unspaced:
            words.extend(unspaced[at : at + 2] for at in range(max(1, len(unspaced) - 1)))
        else:
            words.append(word.replace(",", ""))
    return words


@cache
def _simplifier() -> Callable[[str], str]:
    import opencc

    convert: Callable[[str], str] = opencc.OpenCC("t2s").convert
    return convert


@cache
def _ideographs() -> dict[str, str]:
    return {pair[0]: pair[1] for pair in word_list("radicals")}
