import textwrap

import pytest

from tests.parsers.samples import PARAGRAPH, document, lines, marked, outline

CHINESE = "灯塔每晚八点点亮，守塔人会记录每一艘进港的船只，并在每周五把记录念给港务长听。" * 3


def text(*rows):
    return document("notes.txt", "\n".join(rows))


@pytest.mark.parametrize("columns", [45, 60, 72, 90])
def test_wrapped_paragraphs_are_rejoined(columns):
    wrapped = textwrap.fill(PARAGRAPH, columns)
    assert lines(text(wrapped, "", wrapped)) == [PARAGRAPH, PARAGRAPH]


def test_wrapped_chinese_is_rejoined_without_spaces():
    assert text(textwrap.fill(CHINESE, 30)).text == CHINESE


def test_a_wrapped_list_item_is_one_line():
    assert lines(text("- rope for the", "  second mast", "- tar")) == ["- rope for the second mast", "- tar"]


def test_a_number_at_the_start_of_a_wrapped_line_opens_no_list():
    rows = ["The keeper must light the lamp at the hour that is given in section", "7. Nobody else may light it."]
    assert lines(text(*rows)) == [" ".join(rows)]


@pytest.mark.parametrize(
    "rows",
    [
        ["milk", "eggs", "flour", "call the dentist", "book the ferry for the weekend of the regatta", "rope"],
        [f"2024-03-0{n} 08:00 INFO the pump was started by the timer and ran well" for n in range(1, 9)],
        ["Ann Lee", "12 Quay Road", "Oban", "Scotland"],
        ["Alice: shall we move the meeting to the room on the second floor", "Bob: yes, that suits me."],
        ["买菜", "交电费", "给妈妈打电话", "1、修灯", "2、换锁"],
        ["Notes", "Rang the yard in 2021", "Paid in 2022", "References", "Ann Lee, 555 0100", "Bo Chan, 555 0101"],
        ["Soup ........ 9", "Fish ........ 21", "Bread ........ 3", "Tea ........ 2", "Cake ........ 5"],
    ],
    ids=["shopping", "log", "address", "chat", "chinese", "notes", "prices"],
)
def test_short_lines_that_a_person_wrote_stay_as_they_are(rows):
    doc = text(*rows)
    assert (lines(doc), doc.blocks, doc.headings) == (rows, (), ())


def test_a_diary_with_lists_and_wide_gaps_has_no_debris():
    day = [PARAGRAPH, "", "rope", "tar", "nails", "paint", "", "", ""]
    assert text(*day * 10).blocks == ()


def test_underlines_give_levels_and_the_title():
    doc = text("Port guide", "==========", "", "1. Tides", "--------", "They turn.", "", "Fees", "----", "None.")
    assert outline(doc) == [(1, "Port guide"), (2, "1. Tides"), (2, "Fees")]
    assert doc.title == "Port guide"


def test_the_title_is_otherwise_the_files_name():
    assert document("Port_guide.txt", f"Monday\n\n{PARAGRAPH}").title == "Port guide"


def test_numbers_give_levels_and_a_list_is_no_heading():
    doc = text("1 Scope", PARAGRAPH, "", "1.1 Vessels", PARAGRAPH, "", "1. Rope", "2. Tar", "", "2 Fees", PARAGRAPH)
    assert outline(doc) == [(1, "1 Scope"), (2, "1.1 Vessels"), (1, "2 Fees")]


def test_chinese_numbers_give_levels():
    doc = text("第一章 总则", "一、范围", CHINESE, "（一）船只", CHINESE, "二、费用", CHINESE, "第二章 附则", CHINESE)
    assert outline(doc) == [(1, "第一章 总则"), (2, "一、范围"), (3, "（一）船只"), (2, "二、费用"), (1, "第二章 附则")]


def test_a_short_line_over_a_paragraph_is_a_heading():
    doc = text(PARAGRAPH, "History", "Early years", PARAGRAPH, "Later years", PARAGRAPH)
    assert outline(doc) == [(1, "History"), (2, "Early years"), (2, "Later years")]


def test_a_table_drawn_with_bars_has_a_header():
    doc = text("| Day | Tide |", "|-----|------|", "| Mon | 4.1  |", "| Tue | 3.9  |")
    assert (marked(doc, "table"), doc.blocks[0].header) == (["Day | Tide", "Mon | 4.1", "Tue | 3.9"], "Day | Tide")


def test_a_reference_list_ends_where_the_citations_do():
    cited = ["Lee, A. (2001). Tides. Quay Press.", "Chan, B. (1999). Ropes. Mast Press."]
    assert marked(text(PARAGRAPH, "", "References", "", *cited, "", PARAGRAPH), "references") == cited


def test_a_chinese_reference_list_is_marked():
    cited = ["[1] 李安. 潮汐研究[J]. 海洋学报, 2001.", "[2] 陈波. 绳索[M]. 北京: 海洋出版社, 1999."]
    assert marked(text(CHINESE, "参考文献", *cited), "references") == cited


def gap(count):
    return [""] * count


SCRAPED = [
    *["For the ship, see Oban (ship).", *gap(2), "Country", "Scotland", *gap(5), "Founded", "1794", *gap(2)],
    *[PARAGRAPH, *gap(3), "Contents", *gap(2), "1 History", "1.1 Early years", "2 Trade", "3 References", *gap(4)],
    *["History[change]", "Early years[change]", "Full story: History of Oban", PARAGRAPH],
    *[*gap(4), "The pier in 1900.", *gap(2), PARAGRAPH, "Trade[change]", PARAGRAPH, *gap(2), "Year", "Ships", "Crew"],
    *[row for year in range(1990, 1994) for row in [*gap(2), str(year), "12", "40"]],
    *[*gap(6), "References[change]", *gap(2), "^ Lee, Ann (2001). Tides. Quay Press.", "^ Port report, 2004."],
    *[*gap(7), "Towns", *gap(3), "Mull", "Iona", *gap(9), "Privacy"],
]


def test_a_saved_page_gets_its_headings_from_its_contents():
    assert outline(text(*SCRAPED)) == [(1, "History"), (2, "Early years"), (1, "Trade"), (1, "References")]


def test_only_the_article_of_a_saved_page_is_left_unmarked():
    doc = text(*SCRAPED)
    other = {line for kind in ("debris", "references", "table") for line in marked(doc, kind)}
    assert {line for line in lines(doc) if line not in other} == {PARAGRAPH} | {title for _, title in outline(doc)}
    assert PARAGRAPH not in other
    assert marked(doc, "table")[:2] == ["Year | Ships | Crew", "1990 | 12 | 40"]
    assert len(marked(doc, "references")) == 2


def test_nested_items_are_indented_by_two_spaces_a_level():
    doc = text(" * ships", "\t* Iona", "\t\t* hull", " * crew")
    assert lines(doc) == ["* ships", "  * Iona", "    * hull", "* crew"]


def test_a_long_quotation_does_not_end_a_reference_list():
    cited = ["Lee, A. (2001). Tides.", PARAGRAPH * 3, "Chan, B. (1999). Ropes."]
    assert marked(text(PARAGRAPH, "", "References", "", *cited), "references") == cited


def test_links_and_menus_that_take_turns_are_one_block():
    menus = [row for name in ("Mull", "Iona", "Skye") for row in [*gap(3), name, *gap(2), "North", "South"]]
    page = [row.replace("References", "External links") for row in SCRAPED]
    doc = text(*page, *menus)
    assert sum(block.start > doc.headings[-1].end for block in doc.blocks) == 1
