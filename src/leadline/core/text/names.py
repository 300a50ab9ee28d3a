"""Proper names and codes: those that a text mentions, and those that a passage is about."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cache

from leadline.core.text.language import HAN
from leadline.core.text.wordlists import word_list
from leadline.core.text.words import UNIT, content_terms, normalize, spelling

Span = tuple[int, int]

LONGEST_NAME = 12
"""In words, or in Chinese characters."""

_LETTER = rf"[^\W_{HAN}]"
_TOKEN = re.compile(rf"{_LETTER}+(?:(?:[-_/]|['’](?!s\b)){_LETTER}+)*|&")
_CODE = re.compile(r"(?=.*\d)(?=.*[A-Za-z])(?!\d+(?:st|nd|rd|th|s|[a-z]{1,2})?(?:-[a-z]+)*$).{4,}|\d{6,}")
_HAN_PHRASE = re.compile(f"[{HAN}]+(?:[·•・][{HAN}]+)*")
_QUOTED_TITLE = re.compile(r"《([^《》\n]{2,30})》|[「“]([^「」“”\n,。!?]{2,12})[」”]")
_HAN = re.compile(f"[{HAN}]")
_QUALIFIER = re.compile(r"\s*\([^()]*\)\s*$")
_OPENING_END = re.compile(r"\s*[(,;]|\s(?:is|was|are|were)\s|是|位于|\n")
_PROPER_TAGS = frozenset({"nr", "nrt", "nrfg", "ns", "nt", "nz"})


def names(text: str) -> list[str]:
    """The proper names and codes in a text, each once, in order. Full-width forms come out as ordinary ones."""
    text = normalize(text)
    return list(dict.fromkeys(text[start:end] for start, end in name_spans(text)))


def searchable_names(text: str) -> list[str]:
    """`names`, without those that are all stop words."""
    return [name for name in names(text) if content_terms(name)]


def name_spans(text: str) -> list[Span]:
    """Where each name and code lies in a text that has been through `normalize`."""
    return sorted([*_capitalised(text), *_chinese(text)])


def is_inside(span: Span, others: Iterable[Span]) -> bool:
    """Whether a span is part of a longer one."""
    return any(start <= span[0] and span[1] <= end and (start, end) != span for start, end in others)


def is_code(name: str) -> bool:
    """Whether a name is an identifier such as a contract or ticket number."""
    return " " not in name and not _HAN.search(name) and bool(_CODE.fullmatch(name))


def name_key(name: str) -> str:
    """The form in which names are compared: case, accents and punctuation do not count."""
    return " ".join(spelling(name))


def mentions(text: str, name: str) -> bool:
    """Whether a text has a name as whole words."""
    key = name_key(name)
    return bool(key) and f" {key} " in f" {name_key(text)} "


def title_key(title: str) -> str:
    """The key of the name in a title, without a qualifier such as "(1998 film)"."""
    return name_key(_QUALIFIER.sub("", normalize(title)))


def opening_name(text: str) -> str:
    """The name that a text opens with, as in "Ada Marie Quill (born 1950) is…"."""
    text = normalize(text[:200]).lstrip()
    end = _OPENING_END.search(text)
    opening = text[: end.start()] if end else ""
    return opening if len(spelling(opening)) <= LONGEST_NAME else ""


def opening_keys(text: str) -> list[str]:
    """The keys of the name that a text opens with, and of its short form."""
    if not (found := names(opening := opening_name(text))):
        return []
    keys = [name_key(opening)]
    if opening.find(found[0]) <= len("The "):
        keys.append(name_key(found[0]))
    words = opening.replace('"', "").split()
    if 3 <= len(words) <= 5 and all(word[0].isupper() for word in words):
        keys += [name_key(f"{given} {words[-1]}") for given in words[:-1]]
    return list(dict.fromkeys(keys))


def subject_keys(title: str, headings: Sequence[str], text: str) -> set[str]:
    """The keys of what a passage is about, as far as its title, headings and opening say."""
    keys = set(opening_keys(text))
    for label in (title, *headings):
        keys |= {name_key(label), title_key(label), *(name_key(name) for name in names(label) if is_code(name))}
    if ", " in title:
        keys.add(name_key(title.partition(", ")[0]))
    return {key for key in keys if len(key) > 1}


def candidate_keys(text: str, *, any_case: bool = False) -> dict[str, list[Span]]:
    """The key of every stretch of words that could be a name, with where it lies. The text must be normalized.

    Looking these up among subjects finds names that no rule could delimit, such as "The Man Who Knew Too Much".
    """
    units = [(match.start(), match.end(), name_key(match[0])) for match in UNIT.finditer(text)]
    not_names = _not_names()
    places: dict[str, list[Span]] = {}
    for at, (start, _, _) in enumerate(units):
        if text[start].islower() and not any_case:
            continue
        key = ""
        for _, end, unit in units[at : at + LONGEST_NAME]:
            key = f"{key} {unit}" if key else unit
            if len(key) > 1 and key not in not_names:
                places.setdefault(key, []).append((start, end))
    return places


@cache
def _not_names() -> frozenset[str]:
    return word_list("not-names") | word_list("stop-words")


def _capitalised(text: str) -> Iterator[Span]:
    """Codes, and runs of capitalised words with the small words that join them."""
    joiners = word_list("name-joiners")
    run: list[re.Match[str]] = []
    for token in _TOKEN.finditer(text):
        word = token[0]
        code = not word.isalpha() and is_code(word)
        continues = bool(run) and not code and _adjacent(text, run[-1], token)
        if continues and (word[0].isupper() or word in joiners):
            run.append(token)
            continue
        yield from _trimmed(text, run)
        run = [token] if word[0].isupper() and not code else []
        if code:
            yield token.span()
    yield from _trimmed(text, run)


def _adjacent(text: str, left: re.Match[str], right: re.Match[str]) -> bool:
    gap = text[left.end() : right.start()]
    abbreviated = len(left[0]) == 1 or left[0] in ("St", "Mt")
    return gap == " " or (abbreviated and gap in (".", ". ") and right[0].lower() not in _not_names())


def _trimmed(text: str, run: list[re.Match[str]]) -> Iterator[Span]:
    while run and not run[-1][0][0].isupper():
        run = run[:-1]
    while run and _is_plain(text, run):
        run = run[1:]
    if run and len(run) <= LONGEST_NAME and run[-1].end() - run[0].start() > 1:
        yield run[0].start(), run[-1].end()


def _is_plain(text: str, run: list[re.Match[str]]) -> bool:
    """Whether a run's first word is no part of a name."""
    word = run[0][0]
    if not word[0].isupper():
        return True
    initial = len(word) == 1 and len(run) > 1 and text[run[0].end()] == "."
    given_name = len(run) > 1 and word in ("April", "May", "June", "August", "Will", "Don", "First")
    return word.lower() in _not_names() and not (initial or given_name or (word.isupper() and len(word) > 1))


def _chinese(text: str) -> Iterator[Span]:
    """Quoted titles, and runs of words that the segmenter tags as proper, with a noun such as 公司 that closes them."""
    if not _HAN.search(text):
        return
    import rjieba  # loads its dictionary

    for quoted in _QUOTED_TITLE.finditer(text):
        if quoted[1] or _HAN.search(quoted[2]):
            yield quoted.span(quoted.lastindex or 0)
    for phrase in _HAN_PHRASE.finditer(text):
        tagged = rjieba.tag(phrase[0])
        starts = [phrase.start()]
        for word, _ in tagged:
            starts.append(starts[-1] + len(word))
        at = 0
        while at < len(tagged):
            end = _chinese_name_end(tagged, at)
            if 2 <= starts[end] - starts[at] <= LONGEST_NAME * 2:
                yield starts[at], starts[end]
            at = max(end, at + 1)


def _chinese_name_end(tagged: list[tuple[str, str]], start: int) -> int:
    """The word after the name that begins at `start`, or `start` if none begins there."""
    endings = word_list("chinese-name-endings")
    end = start
    while end < len(tagged) and (tagged[end][1] in _PROPER_TAGS or (end > start and tagged[end][0] in "·•・")):
        end += 2 if tagged[end][0] in "·•・" else 1
    end = min(end, len(tagged))
    if end == start:
        word, tag = tagged[start]
        closed = start + 1 < len(tagged) and tagged[start + 1][0] in endings
        return start + 2 if closed and tag in ("n", "x") and len(word) > 1 and word not in _not_names() else start
    for at in range(end, min(end + 3, len(tagged))):
        word, tag = tagged[at]
        if word in endings:
            return at + 1
        if not tag.startswith(("n", "vn")):
            break
    return end
