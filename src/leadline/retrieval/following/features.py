"""What `follow` weighs. Each field is a number of about 0 to 1, and knows nothing of any subject or wording."""

import math
import re
from collections.abc import Sequence
from typing import NamedTuple

from leadline.core.bm25 import idf
from leadline.core.text.names import is_code
from leadline.core.text.words import content_terms, family
from leadline.retrieval.following.leads import Lead
from leadline.retrieval.following.passages import Pooled, Question

_CUE_CHARS = 50
_SENTENCE_REACH = 120
_RELATION = re.compile(r"(?<=\w)['’]s\b| (?:of|that|who|whose|which|where|the(?= [a-z])|and|or) |的")
"""Small words with which a question speaks of one thing by way of another, or of two things."""


class Direct(NamedTuple):
    """How well a passage answers the question by itself. A gap is the distance behind the best incoming hit."""

    incoming: float
    incoming_place: float
    match: float
    match_gap: float
    dense: float
    dense_gap: float
    ranker_read_any: float
    ranker_read_it: float
    rank: float
    rank_gap: float
    coverage: float


class Asked(NamedTuple):
    """How much room the question has for more than one hop. It is the same for every passage."""

    terms: float
    terms_beside_names: float
    relations: float


class Named(NamedTuple):
    """Whether the question names what a passage is about."""

    named: float = 0.0
    named_share: float = 0.0
    named_properly: float = 0.0
    named_idf: float = 0.0
    named_alone: float = 0.0
    named_in_head: float = 0.0
    named_in_text: float = 0.0


class Novel(NamedTuple):
    """What a passage adds to those already chosen."""

    first: float
    chosen: float
    found: float
    still_open: float
    adds: float
    adds_of_open: float
    adds_dense: float
    likeness: float
    same_subject: float
    new_name: float


class Link(NamedTuple):
    """A name that a passage shares with a chosen one, its parent."""

    linked: float = 0.0
    backward: float = 0.0
    is_label: float = 0.0
    is_subject: float = 0.0
    in_head: float = 0.0
    in_text: float = 0.0
    idf: float = 0.0
    alone: float = 0.0
    has_subjects: float = 0.0
    distinctive: float = 0.0
    proper: float = 0.0
    in_question: float = 0.0
    is_parent: float = 0.0
    early: float = 0.0
    cue: float = 0.0
    context: float = 0.0
    adds_to_parent: float = 0.0
    parent_likeness: float = 0.0


class Parent(NamedTuple):
    """How much a link's parent is worth following."""

    parent_chance: float = 0.0
    parent_named: float = 0.0
    parent_coverage: float = 0.0
    parent_rank: float = 0.0
    parent_followed: float = 0.0
    parent_children: float = 0.0
    name_used: float = 0.0


FEATURES = (*Direct._fields, *Asked._fields, *Named._fields, *Novel._fields, *Link._fields, *Parent._fields)


def name_idf(mentions: int) -> float:
    """The IDF of a name, scaled: 1 if two passages hold it, falling to 0 if a thousand do, in a library of any size."""
    return idf(max(mentions, 2), 1000) / idf(2, 1000)


def head_share(lead: Lead, passage: Pooled) -> float:
    """The share of a name's words that stand at the head of a passage, if that is most of them."""
    share = len(lead.words & passage.head) / len(lead.words) if lead.words else 0.0
    return share if share > 0.6 else 0.0


def in_lower_case(key: str, passage: Pooled) -> bool:
    """Whether a passage writes a name in lower case. Then it is a mere word that a heading or a sentence began."""
    text = passage.hit.text
    return key.isascii() and key.replace(" ", "").isalpha() and any(f" {key}{end}" in text for end in " .,")


def asked(question: Question, leads: Sequence[Lead]) -> Asked:
    """`leads` are the question's."""
    in_names = question.held_by(" ".join(lead.name for lead in leads if lead.proper))
    return Asked(
        terms=math.log1p(len(question.shares)) / 3,
        terms_beside_names=math.log1p(len(question.shares) - len(in_names)) / 3,
        relations=min(len(_RELATION.findall(question.text)), 3) / 3,
    )


def named(question: Question, leads: Sequence[Lead], passage: Pooled) -> Named:
    """`leads` are the question's."""
    proper = [lead for lead in leads if lead.proper]
    features = Named(
        named_in_head=max((head_share(lead, passage) * name_idf(lead.mentions) for lead in proper), default=0.0),
        named_in_text=max(
            (name_idf(lead.mentions) for lead in proper if f" {lead.key} " in passage.spelled), default=0.0
        ),
    )
    if not (subjects := [lead for lead in leads if lead.key in passage.subjects]):
        return features
    lead = min(subjects, key=lambda lead: lead.mentions)
    return features._replace(
        named=1.0,
        named_share=question.share(question.held_by(lead.name)),
        named_properly=lead.proper,
        named_idf=name_idf(lead.mentions),
        named_alone=1 / max(lead.subjects, 1),
    )


def outset(question: Question, parent: Pooled, text: str, lead: Lead, place: int) -> Link:
    """The part of a link that is the same wherever it leads. `text` is the parent's, and has the name at `place`."""
    own = question.held_by(f"{parent.own_name} {lead.name}")
    cues = {family(term) for term in question.shares if term not in own}
    cue = context = 0.0
    for start, end in lead.spans[:3]:
        before = content_terms(text[max(0, start - _CUE_CHARS) : start])[::-1]
        after = content_terms(text[end : end + _CUE_CHARS])
        for side, weight in ((before, 1.0), (after, 0.5)):
            cue = max([cue, *(weight / step for step, term in enumerate(side, 1) if family(term) in cues)])
        around = question.held_by(text[max(0, start - _SENTENCE_REACH) : end + _SENTENCE_REACH])
        context = max(context, question.share(around - own))
    return Link(
        linked=1.0,
        idf=name_idf(lead.mentions),
        has_subjects=lead.subjects > 0,
        distinctive=lead.distinctive,
        proper=lead.proper,
        in_question=f" {lead.key} " in question.spelled,
        is_parent=lead.key in parent.subjects or lead.words <= set(parent.own_name.split()),
        early=1 / math.sqrt(1 + place),
        cue=cue,
        context=context,
    )


def arrival(link: Link, lead: Lead, passage: Pooled) -> Link | None:
    """A link completed with where it arrives, or None if the passage does not have the name."""
    is_subject, in_text = lead.key in passage.subjects, f" {lead.key} " in passage.spelled
    in_head = head_share(lead, passage)
    if in_text and is_code(lead.name):  # nobody drops a ticket's number in passing, as they do a famous name
        is_subject, in_head = True, 1.0
    if not (is_subject or in_text or in_head):
        return None
    if not (is_subject and lead.distinctive) and in_lower_case(lead.key, passage):
        return None
    return link._replace(
        is_label=lead.key in passage.labels,
        is_subject=is_subject,
        in_head=in_head,
        in_text=in_text,
        alone=1 / max(lead.subjects, 1) if is_subject else 0.0,
    )
