"""Writing raised numbers as such before the parser of flowing text sees them, since it would turn 10³ into 103."""

import re

from leadline.parsers.characters import FIGURES, raised
from leadline.parsers.office.repacking import repacked, unpacked
from leadline.parsers.office.rich_text import escaped

_NUMBER = f"(?P<number>{FIGURES})".encode()
# Text is raised by a switch, or by a distance in half-points. Less than three points only aligns two fonts.
_HIGH = rb"(?:[6-9]|[1-9]\d)"

_WORD_PARTS = re.compile(r"word/(document|footnotes|endnotes)\d*\.xml")
_WORD = re.compile(
    rb'<w:(?:vertAlign w:val="superscript"|position w:val="%s") ?/>(?:<w:\w+[^<>]*/>)*+</w:rPr>'
    rb"<w:t(?: [^<>]*)?>%s(?= *<)" % (_HIGH, _NUMBER)
)
_RTF_LOWERED = rb"\\(?:nosupersub|up0|plain)"
_RTF = re.compile(
    rb"\\(?:super|up%s)(?:\s*(?!%s|\\(?:sub|par)\b)\\[a-z]++-?\d*+)*+\s+%s(?=\s*(?:\}|%s))"
    % (_HIGH, _RTF_LOWERED, _NUMBER, _RTF_LOWERED)
)

_OPEN_PARTS = re.compile(r"(content|styles)\.xml")
_OPEN_STYLE = re.compile(rb'<style:style [^<>]*?style:name="([^"<>]+)"[^<>]*>\s*(<style:text-properties[^<>]*>)')
_OPEN_RAISES = re.compile(rb'style:text-position="(?:super|[2-9]\d)')
_OPEN = re.compile(rb'<text:span text:style-name="(?P<styles>[^"<>]+)">%s(?= *<)' % _NUMBER)

_BOOK_PARTS = re.compile(r".*\.(x?html?|xml)", re.IGNORECASE)
_BOOK_SHEETS = re.compile(r".*\.css", re.IGNORECASE)
_BOOK_STYLE = re.compile(rb"\.([\w-]++)\s*\{([^{}]*+)\}")
_BOOK_RAISES = re.compile(rb"vertical-align\s*:\s*super|(?<![\w-])top\s*:\s*-")
_BOOK = re.compile(
    rb'<(?:sup\b[^<>]*|span [^<>]*?class="(?P<styles>[^"<>]+)"[^<>]*)>(?:<(?:a|span|small|i|b)\b[^<>]*>)*+%s(?= *</)'
    % _NUMBER
)


def with_raised_numbers(data: bytes, form: str) -> bytes:
    """A file of any form. DOC and slides are read in part by another library, which tells what is raised."""
    if form == "docx":
        return _in_package(data, _WORD_PARTS, _WORD, set())
    if form in ("odt", "odp", "ods"):
        styles = _OPEN_STYLE.findall(unpacked(data, _OPEN_PARTS))
        return _in_package(data, _OPEN_PARTS, _OPEN, {name for name, rule in styles if _OPEN_RAISES.search(rule)})
    if form == "epub":
        styles = _BOOK_STYLE.findall(unpacked(data, _BOOK_SHEETS))
        return _in_package(data, _BOOK_PARTS, _BOOK, {name for name, rule in styles if _BOOK_RAISES.search(rule)})
    return _RTF.sub(_in_rtf, data) if form == "rtf" else data


def _in_package(data: bytes, parts: re.Pattern[str], numbers: re.Pattern[bytes], raising: set[bytes]) -> bytes:
    """A number that is matched together with its styles is raised only if one of them is `raising`."""

    def written(found: re.Match[bytes]) -> bytes:
        if (styles := found.groupdict().get("styles")) and raising.isdisjoint(styles.split()):
            return found[0]
        return found[0].removesuffix(found["number"]) + raised(found["number"].decode()).encode()

    return repacked(data, parts, lambda content: numbers.sub(written, content))


def _in_rtf(found: re.Match[bytes]) -> bytes:
    return found[0].removesuffix(found["number"]) + escaped(raised(found["number"].decode()))
