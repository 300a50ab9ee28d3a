import os

import pytest
from hypothesis import given
from hypothesis import strategies as st

from leadline import parsers
from leadline.core.errors import EmptyError, ReadError, UnsupportedError
from leadline.core.settings import Settings
from tests.parsers.samples import at, document, lines, pdf, reading, zipped

BINARY = bytes(range(256)) * 8


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("download", pdf([at(50, 50, "Low tide")])),
        ("really.txt", pdf([at(50, 50, "Low tide")])),
        ("PAGE.HTM", "<p>Low tide</p>"),
        ("marked-twice.txt", "\ufeff\ufeff<html><p>Low tide</p></html>"),
        ("export.xls", "<table><tr><td>Low tide</td></tr></table>"),
        ("export.doc", "<html><body>Low tide</body></html>"),
        ("letter.doc", r"{\rtf1 Low tide}"),
        ("README", "Low tide"),
        ("wide.txt", "Low tide".encode("utf-16")),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_content_counts_before_the_extension(name, content):
    assert document(name, content).text == "Low tide"


def test_a_download_is_read_by_its_media_type_and_named_after_its_address():
    doc = document(
        "https://example.org/a/tide%20table.php?x=1",
        "<p>東京</p>".encode("euc_jp"),
        media_type="text/html; charset=EUC-JP",
    )
    assert (doc.title, doc.text) == ("tide table", "東京")


@pytest.mark.parametrize(
    ("name", "content", "reason"),
    [
        ("photo.JPG", BINARY, "image"),
        ("program", BINARY, "binary"),
        ("bundle.xyz", zipped({"a.txt": "a"}), "archive"),
        (
            "id_ed25519",
            "-----BEGIN OPENSSH PRIVATE KEY-----\n" + "aB3/" * 16 + "\n-----END OPENSSH PRIVATE KEY-----",
            "private key",
        ),
    ],
    ids=["image", "binary", "archive", "key"],
)
def test_what_is_no_document_is_unsupported(name, content, reason):
    with pytest.raises(UnsupportedError, match=reason):
        reading(name, content)


@pytest.mark.parametrize(
    ("name", "content", "reason"),
    [
        ("cut.pdf", b"%PDF-1.7 and no more", "damaged or incomplete"),
        ("login.pdf", "<!DOCTYPE html><p>Sign in", "web page"),
        ("cut.docx", zipped({"word/document.xml": "<a/>"})[:40], "damaged"),
        ("noise.txt", BINARY, "does not match"),
        ("locked.xlsx", b"\xd0\xcf\x11\xe0" + "EncryptedPackage".encode("utf-16-le"), "password"),
    ],
    ids=["pdf", "page", "docx", "noise", "locked"],
)
def test_a_broken_document_fails_with_its_reason(name, content, reason):
    with pytest.raises(ReadError, match=reason) as caught:
        reading(name, content)
    assert not isinstance(caught.value, UnsupportedError)


@pytest.mark.parametrize("content", ["", " \n\n"])
def test_a_file_with_no_text_is_empty(content):
    with pytest.raises(EmptyError):
        reading("note.md", content)


def test_a_large_document_is_refused_by_name_and_a_large_film_is_passed_over(tmp_path):
    settings = Settings(limits={"file_mb": 0.001})
    for name in ("a.txt", "a.mp4"):
        (tmp_path / name).write_text("word " * 1000)
    with pytest.raises(ReadError, match=r"limits\.file_mb"):
        parsers.read(tmp_path / "a.txt", settings)
    with pytest.raises(UnsupportedError):
        parsers.read(tmp_path / "a.mp4", settings)


def test_a_file_that_unpacks_past_the_limit_is_refused():
    with pytest.raises(ReadError, match=r"limits\.unpacked_mb"):
        reading("a.docx", zipped({"word/document.xml": " " * 2**21}), unpacked_mb=1)


def test_a_missing_file_says_so(tmp_path):
    with pytest.raises(ReadError, match="cannot be opened"):
        parsers.read(tmp_path / "gone.txt", Settings())


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_a_pipe_is_not_waited_for(tmp_path):
    os.mkfifo(tmp_path / "pipe.txt")
    with pytest.raises(UnsupportedError, match="regular"):
        parsers.read(tmp_path / "pipe.txt", Settings())


def test_source_code_keeps_its_lines():
    doc = document("tide.py", "def tide():\n    return 1\n")
    assert (doc.title, lines(doc), doc.blocks[0].kind) == ("tide.py", ["def tide():", "    return 1"], "code")


def test_ligatures_control_codes_and_loose_accents_are_repaired():
    assert document("a.txt", "o\ufb03ce \x1b[31mcafe\u0301\x1b[0m co\xadop\xa0⻓").text == "office café coop 长"


PIECES = [
    "# ",
    "Contents",
    "References",
    "1. ",
    "第一章",
    "- ",
    "|",
    ",",
    '"',
    "---",
    "\n",
    "\n\n\n",
    "<p>",
    "<td>",
    "<li>",
]
PIECES += [
    "<table><tr>",
    "<h1>",
    "<nav>",
    "{",
    "}",
    '"text":',
    "[",
    "]",
    "Tide turns.",
    "word ",
    "\t",
    "From: a\n",
    "\xa0",
]


@pytest.mark.parametrize("extension", ["txt", "md", "html", "csv", "jsonl", "eml"])
@given(pieces=st.lists(st.sampled_from(PIECES), max_size=40))
def test_any_text_gives_a_reason_or_ordered_ranges_within_the_text(extension, pieces):
    try:
        documents = reading(f"a.{extension}", "".join(pieces)).documents
    except ReadError:
        return
    for doc in documents:
        edges = [edge for span in sorted((s.start, s.end) for s in doc.blocks + doc.headings) for edge in span]
        assert edges == sorted(edges)
        assert all(0 <= edge <= len(doc.text) for edge in edges)
