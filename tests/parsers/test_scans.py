"""Scans and photos, with the real OCR engine on small pictures."""

import io
from contextvars import copy_context
from pathlib import Path

import pytest
from PIL import Image, ImageDraw, ImageFont

from leadline.core.errors import UnsupportedError
from leadline.parsers.ocr import on_scan
from tests.parsers.samples import at, document, pdf

TEXT = "The bridge was repainted in May."


@pytest.fixture(autouse=True)
def small_pictures(monkeypatch):
    monkeypatch.setattr("leadline.parsers.pdf.scans.LONG_SIDE_PIXELS", 736)


def picture(form, text=TEXT, turn=0, size=(600, 600)):
    image, saved = Image.new("RGB", size, "white"), io.BytesIO()
    ImageDraw.Draw(image).text((40, 100), text, "black", ImageFont.load_default(26))
    image.rotate(turn).save(saved, form)
    return saved.getvalue()


def read_with(listener, name, data):
    return copy_context().run(lambda: (on_scan.set(listener), document(name, data))[1])


def test_a_stamp_does_not_hide_that_a_page_is_a_scan_and_progress_is_told():
    told = []
    scan = (Path(__file__).parent / "cases" / "scan-with-stamp.pdf").read_bytes()
    assert TEXT in read_with(lambda *pages: told.append(pages), "a.pdf", scan).text
    assert told == [(0, 1), (1, 1)]


def test_a_page_that_has_its_text_is_not_read_again():
    told = []
    read_with(lambda *pages: told.append(pages), "a.pdf", pdf([at(50, 50, TEXT)]))
    assert told == []


def test_a_photo_of_a_page_on_its_side_is_read():
    assert document("a.JPG", picture("JPEG", turn=90)).text == TEXT


@pytest.mark.parametrize(
    ("data", "reason"),
    [(picture("PNG", text=""), "no text"), (picture("PNG", size=(64, 64)), "too small"), (b"\x89PNG", "damaged")],
    ids=["blank", "icon", "broken"],
)
def test_other_pictures_are_skipped(data, reason):
    with pytest.raises(UnsupportedError, match=reason):
        document("a.png", data)
