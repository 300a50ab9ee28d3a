import lxml.html
import pytest

from leadline import Leadline
from leadline.research.export.outcome import likeliest_sentence
from tests.research.export.outcomes import PASSAGE, SENTENCE, answered, refusal


@pytest.mark.parametrize("with_headline", [True, False])
@pytest.mark.parametrize(
    ("confidence", "question", "lead"),
    [
        (0.87, "What is the fare?", "**12** [1] · 87% confidence"),
        (0.999, "What is the fare?", "**12** [1] · 99% confidence"),
        (0.4, "What is the fare?", "Possibly **12** [1] · 40% confidence"),
        (0.4, "票价是多少？", "可能是 **12** [1] · 置信度 40%"),
    ],
)
def test_markdown_leads_with_the_answer_once(confidence, question, lead, with_headline):
    paragraphs = answered(confidence, question, with_headline=with_headline).to_markdown().split("\n\n")
    assert paragraphs[1:3] == [lead, "Since 2012 the fare is 12 euros. [1]"]


def test_html_leads_with_the_answer_and_marks_it_in_its_passage():
    page = lxml.html.fromstring(answered().to_html())
    assert page.xpath("//main/*[1][@class='answer']//*[self::strong or self::small]/text()") == ["12", "87% confidence"]
    assert page.xpath("string(//blockquote)") == PASSAGE
    [word] = page.xpath("//blockquote/mark/strong")
    assert (word.text, word.tail) == ("12", " euros.")
    assert lxml.html.fromstring(answered(0.4).to_html()).xpath("//*[@class='answer unsure']")


@pytest.mark.parametrize(("question", "label"), [("What is the toll?", "do not answer it"), ("多少钱？", "并未回答")])
def test_a_refusal_lists_its_three_nearest_passages_as_such(question, label):
    report = refusal(question)
    page = lxml.html.fromstring(report.to_html())
    assert page.xpath("//*[@class='nearest']//blockquote/text()") == [SENTENCE] * 3
    assert report.to_markdown().endswith(f"12 euros.\n\n*Leadline · {report.run_id}*\n")
    for export in report.to_markdown(), report.to_html():
        assert label in export and "2022/fares.md" in export
        assert "2023" not in export and "odile" not in export
    assert label not in refusal(question, passages=0).to_markdown()


def test_a_passage_that_was_not_read_gives_its_opening():
    hit = refusal().evidence[0].replace(spans=(), text="Boats\nsail. " * 99)
    assert likeliest_sentence(hit) == f"{('Boats sail. ' * 99)[:300]}…"


def test_answers_and_refusals_are_known_for_reports_and_not_taken_as_evidence(tmp_path):
    for n, report in enumerate([answered(), refusal(), refusal("多少钱？")]):
        (tmp_path / f"{n}.md").write_text(report.to_markdown(), "utf-8")
        (tmp_path / f"{n}.html").write_text(report.to_html(), "utf-8")
    (tmp_path / "fares.md").write_text(PASSAGE)
    with Leadline() as client:
        client.add(tmp_path)
        assert [collection.documents for collection in client.collections()] == [1]
