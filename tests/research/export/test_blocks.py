from leadline.core.records import Span
from leadline.research.citations.records import Citation, Claim
from leadline.research.export.blocks import blocks
from leadline.research.report import Report, Usage
from tests.research.export.outcomes import SENTENCE, answered, refusal


def parsed(markdown, *claims, question="What is it?"):
    spans = [(markdown.index(claim), markdown.index(claim) + len(claim)) for claim in claims]
    return blocks(
        Report(
            run_id="1",
            question=question,
            status="complete",
            reasoner="llm",
            markdown=markdown,
            warnings=(),
            citations=(Citation(n=1, quote="", id="a", text=""),),
            claims=tuple(Claim(*span, (1,), 1.0, False) for span in spans),
            evidence=(),
            rounds=(),
            usage=Usage(0, 0, 0, 0),
        )
    )


def test_each_mark_knows_its_claim_and_an_escaped_or_unknown_number_is_text():
    [paragraph] = parsed(r"😀 One \[1\] [1]. Two [9][1].", r"😀 One \[1\] [1].", "Two [9][1].")
    assert [each for each in paragraph["children"] if isinstance(each, dict)] == [
        {"mark": 1, "claim": 0},
        {"mark": 1, "claim": 1},
    ]
    assert "".join(each for each in paragraph["children"] if isinstance(each, str)) == "😀 One [1]. Two [9]."


def test_tags_links_and_images_stay_text():
    text = "<img src=x> [a](http://a.example) ![b](http://b.example) <http://c.example>"
    assert parsed(text) == [{"tag": "p", "children": [text]}]


def test_lists_tables_code_and_flags_keep_their_shape():
    listed, table, code = parsed(
        "3. **甲** *(证据不足)*\n\n| a |\n|---|\n| b |\n\n```\n[1]\n```", question="这是什么？"
    )
    item = {"tag": "li", "children": [{"tag": "strong", "children": ["甲"]}, " ", {"flag": "weak"}]}
    assert listed == {"tag": "ol", "start": 3, "children": [item]}
    assert [part["tag"] for part in table["children"]] == ["thead", "tbody"]
    assert code == {"tag": "pre", "children": ["[1]\n"]}


def test_the_answer_takes_the_place_of_its_paragraph_and_a_refusal_ends_with_the_nearest():
    lead, paragraph = blocks(answered(0.4))
    assert (lead, paragraph["children"][-1]) == ({"sure": False}, {"mark": 1, "claim": 0})
    assert blocks(refusal())[-1] == {"nearest": [SENTENCE] * 3}


def test_a_mark_has_only_its_own_claims_sentence_of_a_passage_that_two_claims_cite():
    report = answered(with_headline=False)
    first, markdown = report.claims[0], f"{report.markdown} Dogs go free. [1]"
    [cited] = report.citations
    dogs = Span(cited.spans[0].end + 1, cited.start + len(cited.text))
    claims = first, first.replace(start=first.end + 1, end=len(markdown))
    citations = (cited.replace(spans=(*cited.spans, dogs)),)
    _, paragraph = blocks(report.replace(markdown=markdown, claims=claims, citations=citations))
    marks = [each["spans"] for each in paragraph["children"] if isinstance(each, dict)]
    assert marks == [[{"start": span.start, "end": span.end}] for span in (*cited.spans, dogs)]
