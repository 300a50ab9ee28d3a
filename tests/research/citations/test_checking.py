from types import SimpleNamespace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from leadline.core.records import Hit
from leadline.core.settings import Settings
from leadline.models.pool import ModelPool
from leadline.research.citations.checking import check_citations
from leadline.research.citations.cleaning import clean
from leadline.research.evidence import Evidence
from leadline.research.reasoners.base import Draft

SERVICES = SimpleNamespace(settings=Settings(), models=ModelPool(Settings()))
PASSAGES = [
    Hit(id="a", start=100, text="Tickets are sold on board. The ferry fare is 12 euros. See https://ferry.test/fares."),
    Hit(id="b", text="The tide turns at noon. Spring tides reach 4.5 metres."),
    Hit(id="c", text="渡轮码头建于1987年。码头每天早上六点开放。"),
]
FARE, TIDE = "The ferry fare is 12 euros", "The tide turns at noon"


def state(question="What is known?"):
    return SimpleNamespace(question=question, services=SERVICES, evidence=Evidence(), warn=lambda *_: None, corpus=None)


def check(text, question="What is known?", quoted=False, mended=""):
    return check_citations(Draft(text, PASSAGES, quoted, mended=mended), state(question))


def claimed(checked):
    return [checked.markdown[claim.start : claim.end] for claim in checked.claims]


@pytest.mark.parametrize(
    "marks",
    [
        "[2, 1]",
        "[2][1]",
        "[2], [1]",
        "[2] [1]",
        "【2】【1】",
        "［２，１］",
        "[^2][^1]",
        "【2†source】【1†source】",
        "[Passage 2; Passage 1]",
        "[2][99][1][2]",
        "[2](http://x.test)[1]",
    ],
)
def test_marks_are_read_in_any_form_and_numbered_by_first_appearance(marks):
    checked = check(f"{FARE} {marks}.")
    assert checked.markdown == f"{FARE} [1][2]."
    assert [(citation.n, citation.id) for citation in checked.citations] == [(1, "b"), (2, "a")]


def test_a_range_cites_each_passage_in_it():
    assert check(f"{FARE} [1-3].").claims[0].citations == (1, 2, 3)


def test_claims_index_the_markdown_and_quotes_are_the_sentences_that_back_them():
    checked = check(
        f"# Title\n\n## Fares [1]\n\n**Cost:** {FARE}. [1] *{TIDE}* [2].\n\n1. Spring tides reach 4.5 metres [2]"
    )
    assert checked.markdown.startswith("## Fares\n\n**Cost:**")
    assert claimed(checked) == [f"**Cost:** {FARE}. [1]", f"*{TIDE}* [2].", "Spring tides reach 4.5 metres [2]"]
    assert [citation.quote for citation in checked.citations] == [f"{FARE}.", PASSAGES[1].text]
    assert not any(claim.weak for claim in checked.claims)


def test_weak_and_uncited_claims_are_marked_where_they_stand():
    checked = check(f"{FARE} [1]. {FARE} and includes lunch [1]. Dragons guard the pier [77]. Bananas are yellow [2].")
    assert checked.markdown == (
        f"{FARE} [1]. {FARE} and includes lunch [1]. *(weak support)* "
        "Dragons guard the pier. *(uncited)* Bananas are yellow [2]. *(weak support)*"
    )
    assert [claim.weak for claim in checked.claims] == [False, True, True, True]


@pytest.mark.parametrize("mended", ["", "The tide never turns at noon.", f"{FARE}."])
def test_a_contradicted_claim_that_is_not_mended_gives_way_to_its_sources_words(mended):
    checked = check(f"No. The tide does not turn at noon [2]. {FARE} [1].", mended=mended)
    assert checked.markdown == f"“{TIDE}.” [1] {FARE} [2]."
    assert claimed(checked) == [f"“{TIDE}.” [1]", f"{FARE} [2]."]
    assert (checked.citations[0].quote, checked.claims[0].verdict) == (f"{TIDE}.", "supported")


def test_a_mended_claim_keeps_its_place_and_its_own_marks():
    checked = check(f"{FARE} [1]. The tide turns at dawn [2].", mended="Sorry. At noon the tide turns [1].")
    assert checked.markdown == f"{FARE} [1]. At noon the tide turns [2]."


def test_a_contradicted_row_is_marked_so_that_its_table_keeps_its_shape():
    checked = check("| What | Fact |\n| --- | --- |\n| Ferry fare | 15 euros [1] |")
    assert checked.markdown.endswith("| Ferry fare | 15 euros [1] *(contradicted by its source)* |")
    assert (checked.claims[0].verdict, checked.answer) == ("contradicted", None)


@pytest.mark.parametrize(
    ("text", "answer"),
    [
        ("**Cost:** A crossing by ferry costs **12 euros** [1].", "12 euros"),
        (f"Yes. {TIDE} [2].", "Yes"),
        (f"{TIDE} [2].", TIDE),
        (f"## Tides\n\n{TIDE} [2].", None),
        (f"The tide turns at **noon** [2].\n\n## Fares\n\n{FARE} [1].", None),
        ("The **tide** turns at **noon** [2].", "noon"),
        ("Bananas are **yellow** [2].", None),
    ],
)
def test_the_short_answer_is_in_the_first_claim_if_that_is_supported(text, answer):
    found = check(text, "What of the tide?").answer
    assert (found and (found.text, found.kind, found.confidence > 0.6)) == (answer and (answer, "written", True))


def test_without_an_entailment_model_no_claim_passes_for_checked(tmp_path):
    settings, warnings, unchecked = Settings(entailment_model=str(tmp_path / "gone")), [], state()
    unchecked.services = SimpleNamespace(settings=settings, models=ModelPool(settings))
    unchecked.warn = lambda message, code="": warnings.append(code)
    checked = check_citations(Draft("The tide does not turn at **noon** [2].", PASSAGES), unchecked)
    assert checked.markdown.endswith("*(not checked)*")
    assert (checked.claims[0].verdict, checked.answer.confidence, warnings) == ("unchecked", 0.5, ["unchecked_claims"])


def test_a_chinese_report_is_checked_and_marked_in_chinese():
    checked = check("**历史：**渡轮码头建于1987年【3】。码头由市政府管理【3】。票价是12欧元[1]。", "码头怎么样？")
    assert checked.markdown == "**历史**：渡轮码头建于1987年[1]。码头由市政府管理[1]。 *(证据不足)* 票价是12欧元[2]。"
    assert [claim.verdict for claim in checked.claims] == ["supported", "unsupported", "supported"]


def test_code_cites_an_unmarked_sentence_only_if_a_passage_says_the_same():
    checked = check(f"{TIDE}. The ferry fare is not 12 euros. The ferry fare is 13 euros.")
    assert checked.markdown.startswith(f"{TIDE} [1].")
    assert [(claim.citations, claim.inferred) for claim in checked.claims] == [((1,), True), ((), False), ((), False)]


def test_remarks_need_no_citation():
    text = f"Yes. Here is why:\n\n**Pricing**\n\n{FARE} [1]. The passages do not say what dogs pay."
    assert (check(text).markdown, len(check(text).claims)) == (text, 1)


@pytest.mark.parametrize(
    "text",
    ["The firm lost 90 million, for three reasons:", "**The firm is insolvent**", "这种材料未来将取代钢铁。"],
)
def test_a_claim_cannot_pass_for_a_remark(text):
    assert check(f"{FARE} [1].\n\n{text}").markdown.endswith("*(uncited)*")


def test_a_year_or_an_interval_in_brackets_is_no_mark():
    assert check("Scores lie in [0, 1] since Smith [2019] [2].").markdown.startswith(
        r"Scores lie in \[0, 1\] since Smith \[2019\] [1]."
    )


def test_a_code_block_keeps_no_marks():
    assert check(f"{TIDE} [2].\n\n```\nThe fee is 99 [7]. Other [1].\n```").markdown.endswith("99. Other.\n```")


def test_the_same_words_from_another_passage_are_no_repeat():
    assert len(check(f"## Basic\n\n{FARE} [1].\n\n## Plus\n\n{FARE} [2].").claims) == 2


def test_tables_nested_lists_and_code_keep_their_shape():
    text = (
        "| What | Fact |\n| --- | --- |\n| Ferry fare | 12 euros [1] |\n\n"
        f"- {TIDE} [2].\n  - Spring tides reach `4.5` metres [2].\n\n```\nfares[1] = <b>\n```"
    )
    assert (check(text).markdown, len(check(text).claims)) == (text, 3)


def test_a_models_own_sources_wrapper_repeats_and_invented_urls_go():
    body = f"{FARE} (https://made.up/x) [1]. {FARE} [1]. See https://ferry.test/fares [1]."
    text = f"```markdown\n{body}\n\n## References\n[2] Tides\n```"
    assert check(text).markdown == f"{FARE} [1]. See https://ferry.test/fares [1]."


def test_a_quoted_claim_leaves_out_its_bullet_and_label():
    checked = check(f"## Facts\n\n- **Tide:** {TIDE}. [2] Own note \\[12\\] here. [1]\n\n*A remark.*", quoted=True)
    assert claimed(checked) == [f"{TIDE}. [1]", "Own note \\[12\\] here. [2]"]


PIECES = [
    *(
        "![a](http://x.test/a.png)",
        "![1]",
        "[1]",
        "[99]",
        "(//x.test)",
        ": //x.test",
        "<img src=//x.test>",
        "<script>",
        "<",
        "img src=x>",
    ),
    *(
        "&lt;img src=x&gt;",
        "<http://x.test>",
        "!",
        "[",
        "]",
        "(",
        ")",
        "`",
        "``",
        "```",
        "~~~",
        "\\",
        "|",
        "-|-",
        "*",
        "**",
    ),
    *("\n", "\n\n", "    ", " ", "- ", "> ", "## ", "1. ", f"{FARE} [1]. ", "Word. ", "\x1b[2J", "&#27;"),
]


@settings(max_examples=1500)
@given(st.lists(st.sampled_from(PIECES), max_size=14).map("".join))
def test_no_markdown_can_make_a_cleaned_report_link_or_load_anything(text):
    cleaned = "".join(line.before + line.text + line.after for line in clean(text, lambda url: False))
    assert_inert(cleaned)


@given(st.lists(st.sampled_from(PIECES), max_size=10).map("".join))
def test_nor_can_it_once_marks_are_dropped_and_added(text):
    assert_inert(check(f"{TIDE} [2]. {text}").markdown)


def assert_inert(markdown):
    tokens = MarkdownIt("commonmark").enable("table").parse(markdown)
    kinds = {each.type for token in tokens for each in (token, *(token.children or ()))}
    assert not kinds & {"image", "link_open", "html_inline", "html_block"}
    assert "\x1b" not in markdown


def test_a_passage_copied_under_its_number_and_label_becomes_a_cited_paragraph():
    passages = [PASSAGES[0], PASSAGES[1].replace(title="Tide tables")]
    assert check_citations(Draft(f"[2] Tide tables\n{TIDE}.", passages), state()).markdown == f"{TIDE}. [1]"


def test_a_mark_in_front_of_its_sentence_moves_behind_it():
    assert check(f"[2] {TIDE}.").markdown == f"{TIDE}. [1]"


@pytest.mark.parametrize(
    "pointer",
    [
        " Source: [2]",
        "\n\nPassage [2]",
        " The relevant passages are [2] and [9].",
        " This is supported by passage [2].",
    ],
)
def test_a_sentence_that_only_points_at_passages_gives_its_marks_to_the_one_before(pointer):
    assert check(f"High water comes around midday.{pointer}").markdown.startswith("High water comes around midday [1].")
    assert check(f"{TIDE} [2].{pointer}").markdown == f"{TIDE} [1]."
