"""Naming the topic in a question that is whole as grammar, and still leans on it: "Can I have the fees waived?"

The library tells whether it does. If none of the passages that match the question is on the topic, the subject has
changed. If all of them are, the question finds them by itself.
"""

from collections.abc import Sequence

from leadline.core.records import Hit
from leadline.core.text.names import mentions, name_key, subject_keys
from leadline.core.text.words import content_terms, normalize
from leadline.research.resolving.cues import cue, shows
from leadline.research.resolving.subjects import (
    Exchange,
    Subject,
    is_chinese,
    is_whole,
    keywords,
    names_in,
    unpunctuated,
    words_in,
)
from leadline.retrieval.corpus import Corpus
from leadline.retrieval.relevance import coverage, setting

_MOST_WORDS = 7
"""A question with more words that say something has a topic of its own."""
_MATCHES = 20
_COMPARABLE = 0.6
"""A passage matches if its score is at least this share of the best one's."""
_HELD, _RELATED = 0.6, 0.45
"""A passage is on a subject if it has the first share of its terms' weight, and the second of its whole exchange's."""
_EXCHANGES = 2
_TELLING = 3.0
"""The least IDF of a phrase that tells one topic from another."""


def with_topic(question: str, earlier: Sequence[Exchange], corpus: Corpus) -> str | None:
    """The question with its topic, or None if it needs none."""
    if names_in(normalize(question), corpus):
        return None
    topic = _topic(question, earlier, corpus) if len(words_in(question)) <= _MOST_WORDS else None
    if not topic and shows("pointing", question) and not is_whole(question, corpus):
        topic = next((each for each in earlier[0].subjects if not mentions(question, each.text)), None)
    if not topic:
        return None
    bare = unpunctuated(question)
    mark = question[question.index(bare) + len(bare) :]
    if is_chinese(bare):
        return topic.text + bare + mark
    if topic.is_name and cue("attribute").fullmatch(bare):
        return f"{bare} of {topic.phrase}{mark}"
    return f"{bare} ({topic.text}){mark}"


def _topic(question: str, earlier: Sequence[Exchange], corpus: Corpus) -> Subject | None:
    hits = corpus.matching(keywords(question), _MATCHES)
    hits = [hit for hit in hits if hit.score >= _COMPARABLE * hits[0].score]
    texts, known = [set(content_terms(f"{setting(hit)} {hit.text}")) for hit in hits], set(content_terms(question))
    for exchange in earlier[:_EXCHANGES]:
        whole, _ = corpus.weights(content_terms(" ".join(each.text for each in exchange.subjects)))
        related = [terms for terms in texts if coverage(whole, terms) >= _RELATED]
        for subject in exchange.subjects:
            new = {term: whole[term] for term in content_terms(subject.text) if term not in known}
            if not new or not (subject.is_name or sum(new.values()) >= _TELLING):
                continue
            on_it = sum(coverage(new, terms) >= _HELD for terms in related)
            if 0 < on_it < len(hits) or (on_it and subject.is_name and _is_about(hits[0], subject)):
                return subject
    return None


def _is_about(hit: Hit, subject: Subject) -> bool:
    return name_key(subject.text) in subject_keys(hit.title, hit.headings, hit.text)
