"""Which documents mention something: every one in scope that does, each with a quote.

It goes by words, so it cannot tell a document that allows a thing from one that forbids it. A document that says it
differently is listed only if it is among the best hits.
"""

from collections import defaultdict
from collections.abc import Sequence

from leadline.core.records import Hit
from leadline.core.text.names import mentions
from leadline.core.text.words import content_terms
from leadline.research.reasoners.extractive.contents import DocumentKey, document_of, names_of, one_of_each
from leadline.research.reasoners.extractive.findings import findings
from leadline.research.reasoners.extractive.page import Page
from leadline.research.reasoners.extractive.request import Request
from leadline.research.state import ResearchState
from leadline.retrieval.answering.quotations import Quotation
from leadline.retrieval.corpus import Corpus

_MOST_HITS = 2000
_QUOTED = 25
_NAMED = 12
"""The documents that lack the words are named only in a library of up to this many."""
_READ_HITS = 4


def write(page: Page, state: ResearchState, asked: Request) -> None:
    corpus, subject = state.corpus, _subject(asked)
    terms, hits = set(content_terms(subject)), corpus.matching(subject, _MOST_HITS)
    by_document: defaultdict[DocumentKey, list[Hit]] = defaultdict(list)
    for hit in hits:
        held = content_terms(" ".join((*hit.headings, hit.context, hit.text)))
        if terms and hit.kind not in ("references", "debris") and terms.issubset(held):
            by_document[document_of(hit)].append(hit)
    quotes = {key: best for key, some in by_document.items() if (best := _best(corpus, some, subject))}
    if not quotes:
        return
    # The flow finds some that say it in other words.
    alike = {document_of(each.best.hit): each.best for each in findings(state, state.steps[0])[::-1]}
    alike = {key: each for key, each in alike.items() if key not in quotes}
    everything = corpus.first_passages(most=_NAMED + 1)
    names = names_of([*(each.hit for each in (quotes | alike).values()), *everything])

    page.remark("mentioned", count=len(quotes), text=subject)
    page.bullets([(names[key], each.with_lead_in() or [each]) for key, each in quotes.items()][:_QUOTED], echo=True)
    if len(quotes) > _QUOTED:
        page.remark("also_in", names=page.listed([names[key] for key in quotes][_QUOTED:], most=200))
    if alike:
        page.remark("other_words")
        page.bullets([(names[key], [each]) for key, each in alike.items()], echo=True)
    others = [names[document_of(hit)] for hit in one_of_each(everything) if document_of(hit) not in quotes | alike]
    if len(hits) == _MOST_HITS:
        page.remark("too_many")
    elif len(everything) > _NAMED:
        page.remark("by_words")
    elif others:
        page.remark("unmentioned", names=page.listed(others))


def _subject(asked: Request) -> str:
    """In "Which suppliers mention tin?", the first words that are not of the frame only say what the documents are."""
    slots = asked.slots
    if len(slots) > 1 and slots[0][0] == asked.words[1]:
        between = asked.question[slots[0][-1].end : slots[1][0].start]
        if content_terms(between):
            return asked.question[slots[1][0].start : slots[-1][-1].end]
    return asked.subject


def _best(corpus: Corpus, hits: Sequence[Hit], subject: str) -> Quotation | None:
    """The sentence that shows best that a document has the subject. Words that lie far apart do not."""
    terms = set(content_terms(subject))
    titled = sorted(
        (hit for hit in hits if terms <= set(content_terms(" ".join(hit.headings[-1:])))),
        key=lambda hit: hit.start or 0,
    )
    exact = sorted(hits, key=lambda hit: not mentions(hit.text, subject))
    found = [
        each
        for hit in (*titled[:1], *exact[:_READ_HITS])
        for each in corpus.quotations(hit)
        if terms <= each.terms.union(content_terms(" ".join(hit.headings[-1:])))
    ]

    def worth(each: Quotation) -> tuple[bool, ...]:
        headed = each.hit in titled[:1]
        return (
            terms <= each.terms,
            each.form != "fragment",
            headed,
            not each.leans,
            mentions(each.text, subject),
        )

    return max(found, key=worth, default=None)
