"""Raised and struck-through text. The files are one page and one slide, as LibreOffice saves them in each format."""

import lzma
from pathlib import Path

import pytest

from tests.parsers.samples import document, lines, reading, zipped

CASES = Path(__file__).parent / "cases"


@pytest.mark.parametrize("form", ["doc", "docx", "rtf", "odt", "epub"])
def test_raised_numbers_stay_raised_and_struck_text_is_left_out_with_a_warning(form):
    found = reading(f"a.{form}", (CASES / f"marked.{form}").read_bytes())
    assert lines(found.documents[0])[-5:] == [
        "The quay bears 10³ tonnes, and 103 cranes err by 10⁻⁶ on the 1st try.",
        "The fare is 12 euros.",
        "Area 25¹²",
        "Unit | Size",
        "码头 2⁸ | 5",
    ]
    assert ["struck-through" in warning for warning in found.warnings] == [True]


@pytest.mark.parametrize("form", ["pptx", "odp"])
def test_the_same_holds_on_a_slide(form):
    assert document(f"a.{form}", (CASES / f"marked.{form}").read_bytes()).text == "It bears 10³ tonnes for 12 euros."


def test_an_old_slide_keeps_its_raised_numbers():
    assert "10³ tonnes" in document("a.ppt", lzma.decompress((CASES / "marked.ppt.xz").read_bytes())).text


@pytest.mark.parametrize(("strike", "warnings"), [("noStrike", 0), ("sngStrike", 1)])
def test_an_old_slide_warns_of_the_text_that_powerpoint_struck(strike, warnings):
    shape = zipped({"drs/shapexml.xml": f'<a:r><a:rPr lang="en-GB" strike="{strike}"/><a:t>__</a:t></a:r>'})
    deck = lzma.decompress((CASES / "marked.ppt.xz").read_bytes()) + shape.ljust(512)
    assert ["struck-through" in warning for warning in reading("a.ppt", deck).warnings] == [True] * warnings


@pytest.mark.parametrize(
    ("rtf", "text"),
    [
        (r"10{\rtlch\fcs1 \af0 \ltrch\fcs0 \super\insrsid77 3} t", "10³ t"),
        (r"10\super 12\nosupersub  t", "10¹² t"),
        (r"10{\super\nosupersub 3} t", "103 t"),
        (r"in {\up2 2020} t", "in 2020 t"),
    ],
)
def test_an_rtf_number_is_raised_only_while_the_switch_is_on(rtf, text):
    assert document("a.rtf", r"{\rtf1 " + rtf + r"\par}").text == text


@pytest.mark.parametrize(
    ("name", "struck"), [("a.html", "<del>4</del>"), ("a.md", "<del>4</del>"), ("a.md", "~~*four*~~ ")]
)
def test_a_struck_figure_is_left_out(name, struck):
    assert document(name, f"It costs {struck}5.").text.split() == ["It", "costs", "5."]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.md", "Call `fs.open()` or `` a`b `` first."),
        ("a.html", "<p>Call <a href=x><code>fs.<b>open</b>()</code></a> or <tt>a`b </tt>first."),
    ],
)
def test_inline_code_keeps_its_backticks(name, content):
    assert document(name, content).text == "Call `fs.open()` or `` a`b `` first."
