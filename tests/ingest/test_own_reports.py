import pytest

from leadline import Leadline
from leadline.cli.reports import FORMATS
from leadline.parsers.reports import is_report
from leadline.research.runs.conversation import exported
from tests.ingest.test_crawl import page
from tests.ingest.test_sync import FERRY, counts
from tests.parsers.samples import PARAGRAPH, column, document, pdf

QUESTION = "How much is the ferry fare?"
UNSIGNED = f"# {QUESTION}\n\nThe fare is 12 euros [1].\n\n## Sources\n\n1. fares.pdf, p. 2\n"
SIGNATURE = "Leadline · 20260101-120000-0a1b2c"
SIGNED = f"# Fares\n\nThe fare is 12 euros [1].\n\n*{SIGNATURE}*\n"


def test_a_report_in_the_folder_is_never_cited_for_what_the_folder_no_longer_says(folder):
    docs = folder({"fares.md": "The ferry fare is 12 euros."})
    with Leadline() as client:
        first = client.ask(QUESTION, sources=docs, flow="keyword")
        exports = {f"report{suffix}": exported(first, form) for suffix, form in FORMATS.items() if form != "docx"}
        exports["run.json"] = client.get_run(first.run_id).to_json()
        edited = {f"edited {name}": text.replace(QUESTION, "Fares") for name, text in exports.items()}
        edited["noted"] = f"For Odile.\n\n{first.to_markdown()}\nChecked on Monday."
        edited["unsigned.md"] = first.to_markdown().rpartition("*Leadline")[0]
        folder({"fares.md": "The ferry fare is 15 euros.", **exports, **edited})
        second = client.ask(QUESTION, sources=docs, flow="keyword")
        assert len(client.documents(second.evidence[0].collection)) == 1
    assert "15 euros" in second.markdown and "12" not in second.markdown


def test_a_report_that_is_added_by_name_is_evidence_and_stays(library, folder):
    docs = folder({"ferry.md": FERRY, "report.md": SIGNED})
    assert "add it by name" in library.add(docs).skipped[0].reason
    assert library.add(docs / "report.md").added == 1
    folder({"report.md": SIGNED.replace("12", "13")})
    assert counts(library.add(docs)) == (0, 1, 1, 0)


def test_a_document_that_is_overwritten_by_a_report_leaves(library, folder):
    library.add(folder({"ferry.md": FERRY, "notes.md": "Gulls."}))
    assert library.add(folder({"notes.md": SIGNED})).removed == 1


def test_a_crawl_passes_over_a_report_unless_it_is_named(library, site):
    site.pages = {"/": page("Home.", "/report"), "/report": page(f"It is 12 euros [1]. {SIGNATURE}")}
    assert len(library.add(site.url, depth=1).skipped) == 1
    assert library.add(f"{site.url}/report").added == 1
    assert counts(library.add(site.url, depth=1)) == (0, 0, 2, 0)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("unsigned.md", UNSIGNED),
        ("unsigned.txt", UNSIGNED + "\nChecked on Monday.\n"),
        ("keywords.md", "# ferry fare\n\nThe ferry fare is 12 euros. [1]\n\n## Sources\n\n1. fares.md\n"),
        ("command.md", UNSIGNED.replace(QUESTION, "Find the fare.")),
        ("topic.md", "# 渡轮票价\n\n## 概述\n\n票价是十二元。[1]\n\n## 来源\n\n1. 票价.docx\n"),
        ("chinese.md", "# 渡轮票价是多少？\n\n票价是十二元[1]。\n\n## 来源\n\n1. 票价.docx\n"),
        ("nothing.md", f"# {QUESTION}\n\nNo evidence: the documents do not answer this question.\n"),
        ("printed.pdf", pdf(column(50, 60, [QUESTION, "It is 12 euros 1.", SIGNATURE.replace("·", r"\264")]))),
    ],
    ids=lambda value: value if len(value) < 20 else "",
)
def test_a_report_is_known_without_its_signature_or_in_print(name, content):
    assert is_report(document(name, content))


@pytest.mark.parametrize(
    "text",
    [
        UNSIGNED.replace(QUESTION, "Fare review\n\nI think that we charge too little."),
        UNSIGNED.replace(QUESTION, "Fare review") + "2. costs.xlsx\n",
        UNSIGNED.replace("fares.pdf, p. 2", "Marsh, O. (1987). Ferries."),
        UNSIGNED.replace("fares.pdf, p. 2", "https://harbour.test/fares.pdf"),
        UNSIGNED.replace(" [1]", ""),
        "Leadline found the fare in the run 20260101-120000-0a1b2c.",
        'The page begins with `<p class="brand">Leadline</p>`.',
        f"{PARAGRAPH}\n\n" * 10 + SIGNED,
    ],
    ids=["a memo", "more to read", "a paper", "links", "no marks", "a mention", "a manual", "an appendix"],
)
def test_someones_own_writing_is_no_report(text):
    assert not is_report(document("mine.md", text))
