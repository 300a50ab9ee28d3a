"""Reports of each outcome, made by hand so that they do not depend on what a model makes of a passage."""

from leadline.core.answers import Answer
from leadline.core.records import Hit, Span
from leadline.research.citations.records import Citation, Claim
from leadline.research.phrases import headline, phrase
from leadline.research.report import Report, Usage

SENTENCE = "Since 2012 the <b>fare</b> is 12 euros."
PASSAGE = f"Boats sail daily. {SENTENCE} Dogs go free."
_START = 100 + PASSAGE.index(SENTENCE)
_SPANS = Span(100, 117, 0.1), Span(_START, _START + len(SENTENCE), 0.4)


def refusal(question="What is the toll?", passages=4):
    sources = (f"/home/odile/{year}/fares.md" for year in range(2020, 2020 + passages))
    hits = (Hit(id=each, source=each, document_id=each, text=PASSAGE, start=100, spans=_SPANS) for each in sources)
    return Report(
        run_id="20260101-120000-abcdef",
        question=question,
        status="no_evidence",
        reasoner="extractive",
        markdown=phrase("no_evidence", question),
        warnings=(),
        citations=(),
        claims=(),
        evidence=tuple(hits),
        rounds=(),
        usage=Usage(0, 0, 0, 0),
    )


def answered(confidence=0.87, question="What is the fare?", *, with_headline=True):
    start = 100 + PASSAGE.index("12 euros")
    answer = Answer(text="12", kind="span", confidence=confidence, citations=(1,), start=start, end=start + 2)
    lead = f"{headline(answer, question)}\n\n" * with_headline
    markdown = f"{lead}Since 2012 the fare is 12 euros. [1]"
    cited = Citation(n=1, quote=SENTENCE, id="a", source="fares.md", text=PASSAGE, start=100, spans=_SPANS[1:])
    claim = Claim(len(lead), len(markdown), (1,), 1.0, False)
    return refusal(question).replace(
        status="complete", answer=answer, markdown=markdown, citations=(cited,), claims=(claim,)
    )
