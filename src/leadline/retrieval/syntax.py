"""The syntax of a search: a "quoted phrase" must be there, and a -word or a -"phrase" must not."""

import re
from typing import NamedTuple

from leadline.core.records import Phrase
from leadline.core.text.words import content_words, spelling
from leadline.retrieval.answering.cues import shows

# A quotation mark that follows a digit means inches. One letter after a hyphen is a program's option.
_OPERATOR = re.compile(
    r'(?P<minus>(?<!\S)-)?(?<![A-Za-z0-9])["“「](?P<phrase>[^"“”「」]+)["”」]'
    r"|(?<!\S)-(?P<word>(?![A-Za-z](?!\S))[^\W\d_]\S*)"
)
_MOST_KEYWORDS = 8
"""With more words than this outside its phrases, a query is somebody's sentence, whose marks are punctuation."""
_MOST_PHRASES = 32


class Query(NamedTuple):
    """`text` is what is searched for, and `phrases` limit what may be found."""

    text: str
    phrases: tuple[Phrase, ...] = ()


def parse(query: str) -> Query:
    """A question or a long sentence is taken as it is: what it quotes is often not in the passage that answers it."""
    found = [each for each in _OPERATOR.finditer(query) if spelling(each[0])]
    rest = _OPERATOR.sub(" ", query).strip()
    is_prose = rest.endswith(("?", "？")) or shows("asking", rest) or len(content_words(rest)) > _MOST_KEYWORDS
    if not found or is_prose or len(found) > _MOST_PHRASES:
        return Query(query)
    text = " ".join(_OPERATOR.sub(lambda each: "" if _excludes(each) else f" {each['phrase']} ", query).split())
    if not spelling(text):  # Nothing is left to search for, so it was an option such as -Werror.
        return Query(query)
    phrases = (
        Phrase(each["phrase"], excluded=_excludes(each)) if each["phrase"] else _word(each["word"], excluded=True)
        for each in found
    )
    return Query(text, tuple(dict.fromkeys(phrases)))


def with_every_word(query: Query) -> Query:
    """The query as one that only a passage with each of its words can match. Stop words count only by themselves."""
    quoted = {word for each in query.phrases if not each.excluded for word in each.text.split()}
    words = [word for word in dict.fromkeys(query.text.split()) if word not in quoted and spelling(word)]
    telling = [word for word in words if content_words(word) or not word.isalpha()]
    return Query(query.text, (*query.phrases, *map(_word, telling if telling or quoted else words)))


def _excludes(found: re.Match[str]) -> bool:
    return bool(found["minus"] or found["word"])


def _word(word: str, excluded: bool = False) -> Phrase:
    """A plain word is matched in any of its forms. A code, an option or Chinese is matched as it is written."""
    bare = word.strip(".,;:!?()\"'")
    return Phrase(bare, excluded=excluded, stemmed=bare.isalpha() and len(spelling(bare)) == 1 < len(bare))
