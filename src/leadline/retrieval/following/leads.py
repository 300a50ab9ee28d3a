"""The names in a text that lead somewhere, and the passages that they lead to."""

from collections.abc import Sequence
from dataclasses import dataclass

from leadline.core.records import Hit, Kind, Scope
from leadline.core.text.names import Span, candidate_keys, is_code, is_inside, name_key, name_spans
from leadline.index.base import Searchable

_SUBJECT_PASSAGES = 4
_MENTIONS = 3
_MOST_NAMES = 40
_MOST_SUBJECT_PASSAGES = 24
_MOST_MENTIONS = 16
_COMMON_SHARE = 0.03


@dataclass(frozen=True, slots=True)
class Lead:
    """A name in a text, and what the library has on it."""

    name: str
    key: str
    spans: Sequence[Span]
    """Where the text has it."""
    words: frozenset[str]
    """Its words, without initials."""
    subjects: int
    """How many passages are about it."""
    mentions: int
    """How many hold its words, or more if that is a large part of a small library."""
    proper: bool
    """Whether it is written as a name of its own: not in lower case, and not as a piece of a longer one."""

    @property
    def distinctive(self) -> bool:
        """Whether it is more than one ordinary word."""
        return is_code(self.name) or len(self.words) > (2 if all(len(word) == 1 for word in self.words) else 1)


def find_leads(
    text: str, query: str, store: Searchable, scope: Scope, without: Sequence[Kind], *, any_case: bool = False
) -> tuple[list[Lead], list[Hit]]:
    """A normalized text's leads, in order, and the passages that are about them or mention them along with `query`."""
    written = name_spans(text)
    stretches = candidate_keys(text, any_case=any_case)
    for start, end in written:
        stretches.setdefault(name_key(text[start:end]), [(start, end)])
    subject_keys = store.about(stretches, scope, 0, without).keys()
    known = [span for key in subject_keys for span in stretches[key]]
    keys = {*subject_keys, *(name_key(text[start:end]) for start, end in written)}
    places = {key: spans for key in keys if (spans := [span for span in stretches[key] if not is_inside(span, known)])}
    first = sorted(places, key=lambda key: (places[key][0], key))[:_MOST_NAMES]
    names = {key: text[slice(*places[key][0])] for key in first}
    mentions = store.mentioning(names.values(), query, scope, _MENTIONS, without)
    # A store on a server gets these passages in one request with the mentions, if it is asked in this order.
    about = store.about([key for key in names if key in subject_keys], scope, _SUBJECT_PASSAGES, without)
    _, chunks = store.frequencies((), scope)
    leads = [
        Lead(
            name=name,
            key=key,
            spans=places[key],
            words=frozenset(word for word in key.split() if len(word) > 1 or not word.isascii()),
            subjects=about[key].total if key in about else 0,
            mentions=_weighed(mentions[name].total, chunks) if name in mentions else 0,
            proper=not name[0].islower() and not all(is_inside(span, written) for span in places[key]),
        )
        for key, name in names.items()
    ]
    rarest_first = sorted((lead for lead in leads if lead.subjects), key=lambda lead: lead.mentions)
    subjects = [hit for lead in rarest_first for hit in about[lead.key].hits]
    best = sorted((hit for found in mentions.values() for hit in found.hits), key=lambda hit: -hit.score)
    others = {hit.id: hit for hit in best}
    return leads, [*subjects[:_MOST_SUBJECT_PASSAGES], *list(others.values())[:_MOST_MENTIONS]]


def _weighed(mentions: int, chunks: int) -> int:
    """Fifteen mentions single a name out among thousands of chunks. Among forty, it is just what they are all about."""
    return round(mentions * max(1, (mentions - 2) / max(chunks, 1) / _COMMON_SHARE))
