"""What stands beside a document's text and must not pass for part of it: comments, and page headers and footers."""

import re
from collections.abc import Iterable

from leadline.parsers.characters import one_line
from leadline.parsers.draft import File, Part

_PAGE_NUMBER = re.compile(
    r"\b(page|p\.|slide) *(\d+|$)( *(of|/) *\d*)?|[第共] *\d* *页[，,/]?"
    r"|^[-–— ]*(\d{1,3}( *(of|/) *\d+)?|[ivx]+)[-–— ]*$",
    re.IGNORECASE,
)
_WORD = re.compile(r"\w\w")


def comment(text: str, author: str | None, on: str = "") -> str:
    """A comment, with whose it is and what it is `on`. It is empty if it says nothing."""
    author = one_line(author or "")
    said = one_line(text).removeprefix(f"{author}:").strip()  # Excel types the name into the note.
    return said and f"Comment{author and f' by {author}'}{on and f' on {on}'}: {said}"


def running(lines: Iterable[tuple[str, str]], parts: list[Part]) -> list[Part]:
    """Each line of a `header` or a `footer` that says more than a page's number, once, unless the text says it too."""
    seen = {part.text for part in parts}
    found = []
    for place, line in lines:
        fields = (_PAGE_NUMBER.sub("", one_line(field)).strip(" |·-–—") for field in line.split("\t"))
        if _WORD.search(text := " | ".join(filter(None, fields))) and text not in seen:
            seen.add(text)
            found.append(Part(f"Page {place}: {text}", page=parts[0].page if parts else None, glue="\n"))
    return found


def warn_of_struck_text(file: File) -> None:
    if (warning := "Its struck-through text is left out.") not in file.warnings:
        file.warnings.append(warning)
