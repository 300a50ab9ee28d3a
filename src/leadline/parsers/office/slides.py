"""PowerPoint: a page for each slide, with its notes."""

from leadline.parsers.asides import running
from leadline.parsers.draft import Part
from leadline.parsers.office.elements import parts_of, sections, text_of


def read(data: bytes, form: str) -> list[Part]:
    """The parts of a `ppt` or `pptx` deck."""
    parts = []
    footers: list[tuple[str, str]] = []
    for number, slide in enumerate(sections(data, form), 1):
        found = list(parts_of(slide.get("elements") or []))
        # A slide's title heads it, wherever it stands among the shapes.
        found.sort(key=lambda part: not part.level)
        footers += (
            ("footer", text_of(each)) for each in slide.get("elements") or [] if each.get("placeholder_role") == "ftr"
        )
        notes = slide.get("speaker_notes") or []
        for part in [*found, *([Part(notes)] if isinstance(notes, str) else parts_of(notes))]:
            part.page = number
            parts.append(part)
    return parts + running(footers, parts[-1:])
