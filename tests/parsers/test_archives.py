import bz2
import gzip
import io
import json
import lzma
import tarfile
from email.message import EmailMessage
from types import SimpleNamespace

import pytest

from leadline.core.errors import ReadError, UnsupportedError
from tests.parsers.samples import document, lines, marked, outline, reading, zipped


def taped(files, mode):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode=mode) as tape:
        for name, text in files.items():
            entry = tarfile.TarInfo(name)
            entry.size = len(text)
            tape.addfile(entry, io.BytesIO(text.encode()))
    return buffer.getvalue()


FILES = {"port/Tide_notes.txt": "They turn.", "port/fares.md": "# Fares\n\nThey rise.", "port/.git/config": "[core]"}


@pytest.mark.parametrize(
    ("name", "data"),
    [("a.zip", zipped(FILES)), ("a.tar", taped(FILES, "w")), ("a.tar.gz", taped(FILES, "w:gz"))],
    ids=["zip", "tar", "tgz"],
)
def test_each_file_of_an_archive_is_a_document(name, data):
    assert [(doc.id, doc.source, doc.title, doc.metadata) for doc in reading(name, data).documents] == [
        (f"{name}#port/Tide_notes.txt", name, "Tide notes", {"member": "port/Tide_notes.txt"}),
        (f"{name}#port/fares.md", name, "Fares", {"member": "port/fares.md"}),
    ]


@pytest.mark.parametrize(("suffix", "packer"), [("gz", gzip), ("bz2", bz2), ("xz", lzma)])
def test_a_compressed_file_is_read_as_what_it_holds(suffix, packer):
    doc = document(f"guide.md.{suffix}", packer.compress(b"They *turn*."))
    assert (doc.id, doc.title, doc.text) == (f"guide.md.{suffix}", "guide", "They turn.")


def test_records_of_two_files_keep_apart_and_an_inner_archive_is_opened():
    record = '{"id": 1, "text": "They turn."}'
    found = reading("a.zip", zipped({"a.jsonl": record, "b.zip": zipped({"a.jsonl": record})})).documents
    assert [(doc.id, doc.metadata["member"]) for doc in found] == [
        ("a.zip#a.jsonl#1", "a.jsonl"),
        ("a.zip#b.zip#a.jsonl#1", "b.zip/a.jsonl"),
    ]


def test_names_in_the_code_page_of_chinese_windows_are_read():
    data = zipped({"NNNNNNNNNNNN.txt": "They turn."}).replace(b"NNNNNNNNNNNN", "年度工作总结".encode("gbk"))
    assert document("a.zip", data).title == "年度工作总结"


def test_a_file_that_cannot_be_read_is_named_and_costs_only_itself():
    found = reading(
        "a.zip", zipped({"cut.docx": "PK\x03\x04", "film.mp4": "x", "big.txt": "a " * 2**20, "a.txt": "Hi."}), file_mb=1
    )
    assert [doc.text for doc in found.documents] == ["Hi."]
    assert [
        name in warning
        for name, warning in zip(("cut.docx", "limits.file_mb", "film.mp4"), found.warnings, strict=True)
    ] == [True] * 3


def test_what_was_read_is_kept_when_time_runs_out(monkeypatch):
    monkeypatch.setattr("leadline.parsers.archives.time", SimpleNamespace(monotonic=iter([0, 1, 1000]).__next__))
    found = reading("a.zip", zipped(FILES))
    assert (len(found.documents), ["before port/fares.md" in warning for warning in found.warnings]) == (1, [True])


def test_the_limit_on_unpacking_holds_for_all_levels_together():
    inner = zipped({"a.log": "a" * 400_000})
    with pytest.raises(ReadError, match="unpacked_mb"):
        reading("a.zip", zipped({f"{n}.zip": inner for n in range(3)}), unpacked_mb=1)


def test_endless_nesting_is_refused():
    data = b"Hi."
    for level in range(12):
        data = zipped({"a.zip" if level else "a.txt": data})
    with pytest.raises(UnsupportedError, match="10 times over"):
        reading("a.zip", data)


@pytest.mark.parametrize(
    ("name", "data"), [("a.zip", zipped(FILES)), ("a.txt.gz", gzip.compress(b"They turn."))], ids=["zip", "gz"]
)
def test_an_archive_that_was_cut_short_says_so(name, data):
    with pytest.raises(ReadError, match="damaged or incomplete"):
        reading(name, data[:-12])


def test_an_attached_archives_files_are_sections():
    mail = EmailMessage()
    mail.set_content("See these.")
    mail.add_attachment(zipped(FILES), "application", "zip", filename="port.zip")
    assert outline(document("a.eml", bytes(mail)))[1:] == [
        (2, "port/Tide_notes.txt"),
        (2, "port/fares.md"),
        (3, "Fares"),
    ]


def test_a_notebook_has_its_prose_its_code_and_what_that_printed():
    table = "<table><tr><th>to<th>fare<tr><td>Oban<td>4</table>"
    outputs = [
        {"text": ["10%\r100%\n", "done\n"]},
        {"data": {"text/plain": "to fare", "text/html": [table]}},
        {"data": {"text/plain": "<Figure size 640x480>", "image/png": "iVBOR"}},
    ]
    cells = [
        {"cell_type": "markdown", "source": ["# Fares\n", "Load `fares.csv`."]},
        {"cell_type": "code", "source": "show(fares)", "outputs": outputs},
    ]
    doc = document("a.ipynb", json.dumps({"cells": cells}))
    assert (doc.title, lines(doc)[1]) == ("Fares", "Load `fares.csv`.")
    assert (marked(doc, "code"), lines(doc)[-2:]) == (["show(fares)", "100%", "done"], ["to | fare", "Oban | 4"])
    with pytest.raises(ReadError, match="not a valid notebook"):
        document("a.ipynb", "{}")
