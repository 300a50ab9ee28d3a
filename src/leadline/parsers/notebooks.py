"""Jupyter notebooks: their prose, their code, and what it printed.

Prose and code are kept, with the text and tables that the code gave. Plots are passed over.
"""

from collections.abc import Iterator
from typing import Any

import msgspec

from leadline.core.errors import ReadError
from leadline.parsers import html, markdown
from leadline.parsers.draft import Draft, File, Part
from leadline.parsers.properties import Properties
from leadline.parsers.titles import choose_title

_Lines = str | list[str]


class _Output(msgspec.Struct):
    text: _Lines = ""
    data: dict[str, Any] = {}
    ename: str = ""
    evalue: str = ""


class _Cell(msgspec.Struct):
    cell_type: str
    source: _Lines = ""
    outputs: list[_Output] = []


class _Author(msgspec.Struct):
    name: str = ""


class _About(msgspec.Struct):
    title: str | None = None
    authors: list[_Author | str] = []


class _Notebook(msgspec.Struct):
    cells: list[_Cell]
    metadata: _About = msgspec.field(default_factory=_About)


def read(file: File) -> Iterator[Draft]:
    try:
        notebook = msgspec.json.decode(file.text(), type=_Notebook)
    except msgspec.DecodeError as error:
        raise ReadError(
            f"It is not a valid notebook of format 4 ({error}). Save it again in Jupyter.", code="damaged"
        ) from error
    parts: list[Part] = []
    for cell in notebook.cells:
        source = "".join(cell.source)
        parts += markdown.fragment(source, file) if cell.cell_type == "markdown" else [Part(source, "code")]
        parts += (part for output in cell.outputs for part in _shown(output, file))
    about = notebook.metadata
    authors = [author if isinstance(author, str) else author.name for author in about.authors]
    yield Draft(parts, choose_title(parts, about.title), metadata=Properties(authors=authors).metadata)


def _shown(output: _Output, file: File) -> list[Part]:
    """The richest form that is text. The plain form of a picture only says that it is one."""
    forms = {name: "".join(map(str, lines)) for name, lines in output.data.items() if isinstance(lines, str | list)}
    if "text/markdown" in forms:
        return markdown.fragment(forms["text/markdown"], file)
    if "<table" in forms.get("text/html", ""):
        return html.fragment(forms["text/html"])
    if any(name.startswith("image/") for name in forms):
        return []
    text = "".join(output.text) or forms.get("text/plain") or (output.ename and f"{output.ename}: {output.evalue}")
    # A progress bar writes over its line again and again.
    return [Part("\n".join(line.rstrip("\r").rpartition("\r")[2] for line in text.split("\n")), "code")]
