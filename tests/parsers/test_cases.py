"""Files with traits that have broken other tools."""

import io
from pathlib import Path

import compressed_rtf
import olefile
import pytest

from leadline.core.settings import Settings
from leadline.parsers import read
from tests.parsers.samples import document, lines, marked, pages

CASES = Path(__file__).with_name("cases")


def case(name):
    return read(CASES / name, Settings()).documents[0]


@pytest.mark.parametrize(
    ("name", "phrases"),
    [
        ("short-gbk.csv", ["仓库", "成都"]),
        ("text-box.docx", ["Close the amber valve first", "Boiler service notes"]),
        ("null-relationship.docx", ["orchard lease runs nine years", "Rent is due in October"]),
        ("really-rtf.docx", ["Kiln firing takes eleven hours", "窑炉温度"]),
        ("lone-surrogate.pdf", ["stays constant in the tunnel", "Drag rises with the square"]),
        ("kangxi-radicals.pdf", ["文件方案", "长江大桥"]),
    ],
)
def test_the_text_is_whole_and_can_be_stored(name, phrases):
    text = case(name).text.encode().decode()
    assert [phrase for phrase in phrases if phrase not in text] == []


def test_a_table_stays_between_its_heading_and_the_next():
    assert lines(case("table-order.docx"))[:4] == [
        "Spring prices",
        "Crop | March | April",
        "Leek | 40 | 40",
        "Autumn outlook",
    ]


def test_a_title_row_is_no_header_and_na_is_a_value():
    doc = case("title-row-na.xlsx")
    assert lines(doc)[0] == "Depot list"
    assert marked(doc, "table") == ["Zone | | State", "NA | Tacoma | None"]


def test_grouped_and_odd_shapes_are_read_on_their_slide():
    assert pages(case("odd-shape.pptx"))[2] == "Grouped lighthouse label\n\nShape with no geometry"


def test_a_chinese_name_with_a_capital_extension_gives_the_title():
    assert case("年度 总结.PDF").title == "年度 总结"


def test_confluences_code_is_read_without_its_settings():
    doc = case("confluence-code.html")
    assert marked(doc, "code") == ["labelctl drain --queue packing", "labelctl restart --wait 45"]
    assert "Midnight" not in doc.text


def test_an_outlook_message_whose_body_is_only_rich_text_is_read():
    data = (CASES / "ferry.msg").read_bytes()
    buffer = io.BytesIO(data.replace("1000001F".encode("utf-16-le"), "10090102".encode("utf-16-le")))
    with olefile.OleFileIO(buffer, write_mode=True) as container:
        body = compressed_rtf.compress(rb"{\rtf1 Sails at ten.}", compressed=True)
        container.write_stream(name := "__substg1.0_10090102", body.ljust(container.get_size(name)))
        assert lines(document("a.msg", buffer.getvalue()))[4] == "Sails at ten."


def test_an_outlook_message_is_read_with_its_attachments():
    doc = case("ferry.msg")
    assert (doc.title, doc.metadata["author"], doc.metadata["date"]) == ("渡轮时刻", "Lee, Zoë", "2024-03-09")
    assert lines(doc)[0] == "From: Lee, Zoë <zoe@example.org>"
    assert lines(doc)[4:] == [
        *["The ferry sails at ten.", "Attachment: fares.csv", "to | fare", "Oban | 4"],
        *["Attachment", "Subject: Fog", "No sailing in 雾."],
    ]
