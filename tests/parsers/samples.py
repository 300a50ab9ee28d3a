"""Makes small files, reads them, and shows what came out."""

import io
import zipfile
from types import SimpleNamespace

import msgspec

from leadline.core.records import Hit
from leadline.core.settings import Settings
from leadline.ingest.chunking import split
from leadline.parsers import read_bytes

SENTENCES = "The harbour master keeps a log of every vessel that enters the bay, and reads it aloud on Fridays. "
PARAGRAPH = (SENTENCES * 3).strip()


def reading(name, content, media_type=None, **limits):
    data = content.encode() if isinstance(content, str) else content
    return read_bytes(data, name, Settings(limits=limits), media_type)


def document(name, content, **options):
    (only,) = reading(name, content, **options).documents
    return only


def hits(name, content):
    """A file's chunks as hits, cut for an embedder whose tokens are words."""
    by_words = SimpleNamespace(max_tokens=256, count_tokens=lambda text: len(text.split()))
    return [Hit(id=name, **msgspec.structs.asdict(chunk)) for chunk, _ in split(document(name, content), by_words)]


def lines(doc):
    return [line for line in doc.text.split("\n") if line]


def outline(doc):
    assert all(doc.text[heading.start : heading.end] == heading.title for heading in doc.headings)
    return [(heading.level, heading.title) for heading in doc.headings]


def marked(doc, kind):
    texts = [doc.text[block.start : block.end] for block in doc.blocks if block.kind == kind]
    return [line for text in texts for line in text.split("\n") if line]


def pages(doc):
    return {page.page: doc.text[page.start : page.end] for page in doc.pages}


def zipped(files, onto=None):
    """An archive of these files, with those of the archive `onto` that they do not replace."""
    if onto:
        with zipfile.ZipFile(io.BytesIO(onto)) as package:
            files = {name: package.read(name) for name in package.namelist()} | files
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as package:
        for name, content in files.items():
            package.writestr(name, content)
    return buffer.getvalue()


FONTS = (
    "/H<</Type/Font/Subtype/Type1/BaseFont/Courier/Encoding<</Differences[97/uni05D0/uni05D1/uni05D2/uni05D3]>>"
    f"/FirstChar 32/LastChar 126/Widths[{' 600' * 95}]>>"
    "/S<</Type/Font/Subtype/Type3/BaseFont/ABCDEF+SymbolMT/Encoding<</Differences[45/uniF02D 109/uniF06D]>>"
    "/FontBBox[0 0 600 700]/FontMatrix[.001 0 0 .001 0 0]/CharProcs<</uniF02D {glyph} 0 R/uniF06D {glyph} 0 R>>"
    f"/FirstChar 32/LastChar 126/Widths[{' 600' * 95}]>>"
)
"""H draws a to d as the first letters of Hebrew. S is Symbol with private codes, as Word embeds it. It brings its own
glyph, since PDFium drops a character that no font on the machine draws."""
GLYPH = "600 0 0 0 600 700 d1 0 0 600 700 re f"


def at(x, y, text, size=10, font="R"):
    """Text at a place measured from the top left of the page. The fonts are Courier (R) and its bold (B)."""
    escaped = text.replace("(", r"\(").replace(")", r"\)")
    return f"BT /{font} {size} Tf {x} {800 - y} Td ({escaped}) Tj ET"


def column(x, y, texts):
    return [at(x, y + 12 * n, text) for n, text in enumerate(texts)]


def pdf(*contents, title="", bookmarks=(), annotations=()):
    """A PDF with a page for each list of drawing operators. A bookmark is a title and a page's index.

    `annotations` are the entries of those on the first page.
    """
    notes = " ".join(f"{7 + len(bookmarks) + 2 * len(contents) + n} 0 R" for n in range(len(annotations)))
    first = 7 + len(bookmarks)
    fonts = FONTS.format(glyph=first + 2 * len(contents) + len(annotations))
    kids = " ".join(f"{first + 2 * n} 0 R" for n in range(len(contents)))
    objects = [
        f"<</Type/Catalog/Pages 2 0 R/Outlines 6 0 R{f'/AcroForm<</Fields[{notes}]>>' if notes else ''}>>",
        f"<</Type/Pages/Kids[{kids}]/Count {len(contents)}>>",
        "<</Type/Font/Subtype/Type1/BaseFont/Courier>>",
        "<</Type/Font/Subtype/Type1/BaseFont/Courier-Bold>>",
        f"<</Title({title})>>",
        f"<</First 7 0 R/Last {first - 1} 0 R>>" if bookmarks else "<<>>",
    ]
    for n, (name, page) in enumerate(bookmarks):
        following = f"/Next {8 + n} 0 R" if n + 1 < len(bookmarks) else ""
        objects.append(f"<</Title({name})/Parent 6 0 R/Dest[{first + 2 * page} 0 R/Fit]{following}>>")
    for n, operators in enumerate(contents):
        stream = "\n".join(operators)
        resources = f"/Resources<</Font<</R 3 0 R/B 4 0 R{fonts}>>>>" + ("" if n else f"/Annots[{notes}]")
        objects.append(f"<</Type/Page/Parent 2 0 R/MediaBox[0 0 600 800]{resources}/Contents {first + 2 * n + 1} 0 R>>")
        objects.append(f"<</Length {len(stream)}>>stream\n{stream}\nendstream")
    objects += [f"<</Type/Annot{entries}>>" for entries in annotations]
    objects.append(f"<</Length {len(GLYPH)}>>stream\n{GLYPH}\nendstream")
    body, offsets = "%PDF-1.4\n", []
    for number, content in enumerate(objects, 1):
        offsets.append(len(body))
        body += f"{number} 0 obj\n{content}\nendobj\n"
    index = "".join(f"{offset:010} 00000 n \n" for offset in offsets)
    count = len(objects) + 1
    trailer = f"trailer<</Size {count}/Root 1 0 R/Info 5 0 R>>\nstartxref\n{len(body)}\n%%EOF"
    return f"{body}xref\n0 {count}\n0000000000 65535 f \n{index}{trailer}".encode("latin-1")
