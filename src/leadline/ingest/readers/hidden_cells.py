"""A workbook is often saved with a filter on or a group folded, and its parser would leave those cells out."""

import io
import re
import zipfile
from html import unescape

from leadline.ingest.readers.draft import File

_SHEET = re.compile(r"xl/worksheets/[^/]+\.xml", re.IGNORECASE)
_HIDDEN_CELLS = re.compile(rb"""(<(?:\w+:)?(?:row|col)\b[^<>]*?)\shidden=["'](?:1|true)["']""")
_HIDDEN_SHEET = re.compile(rb"""<(?:\w+:)?sheet\b(?=[^<>]*\sstate=["'](?:hidden|veryHidden))[^<>]*\sname="([^"<]*)""")


def unfolded(file: File) -> bytes:
    """An XLSX file with every row and column shown. Hidden sheets stay hidden, and are named in a warning."""
    with zipfile.ZipFile(io.BytesIO(file.data)) as package:
        names = package.namelist()
        if "xl/workbook.xml" in names and (hidden := _HIDDEN_SHEET.findall(package.read("xl/workbook.xml"))):
            listed = ", ".join(repr(unescape(name.decode(errors="replace"))) for name in hidden)
            file.warnings.append(f"Its hidden sheets were left out: {listed}. Unhide them to have them read.")
        folded = {
            name
            for name in filter(_SHEET.fullmatch, names)
            if b"hidden=" in (content := package.read(name)) and _HIDDEN_CELLS.search(content)
        }
        if not folded:
            return file.data
        buffer = io.BytesIO()
        with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as copy:
            for name in dict.fromkeys(names):
                content = package.read(name)
                copy.writestr(name, _HIDDEN_CELLS.sub(rb"\1", content) if name in folded else content)
    return buffer.getvalue()
