"""Scans, screenshots and photos of pages, which are read as the scanned pages of a PDF are.

OCR runs on this machine, reads English and Chinese, and takes seconds a page. A page may be crooked, on its side or
upside down. In a PDF, OCR reads only the pages that are pictures or whose font maps to no characters. A picture with
hardly any text is skipped. In a scan, struck-through text is not told from the rest.
"""

import io
from collections.abc import Iterator

from msgspec.structs import replace
from PIL import Image, ImageOps, ImageSequence

from leadline.core.errors import ReadError, UnsupportedError
from leadline.parsers.draft import Draft, File
from leadline.parsers.pdf import document
from leadline.parsers.pdf.scans import LONG_SIDE_PIXELS
from leadline.parsers.wrapping import width

_FORMATS = ("JPEG", "PNG", "TIFF", "WEBP", "BMP")
_SMALLEST = 300
"""In pixels. A smaller picture is an icon or a logo."""
_LEAST_TEXT = 20
"""In columns. Less is a sign in a photo, or OCR's guess at a pattern."""
_DOTS_PER_INCH = 180
"""This makes a page about the size of a sheet of paper, for which lengths in points are meant."""


def read(file: File) -> Iterator[Draft]:
    [draft] = document.read(replace(file, data=_as_pdf(file.data)))
    if sum(width(part.text) for part in draft.parts) < _LEAST_TEXT:
        raise UnsupportedError("It is a picture with no text to read.")
    yield Draft(draft.parts, draft.title)


def _as_pdf(data: bytes) -> bytes:
    pdf = io.BytesIO()
    try:
        with Image.open(io.BytesIO(data), formats=_FORMATS) as image:
            if max(image.size) < _SMALLEST:
                raise UnsupportedError("It is a picture that is too small to be a page.")
            # The frames of other formats are an animation or a preview.
            for n, frame in enumerate(ImageSequence.Iterator(image) if image.format == "TIFF" else [image]):
                _on_paper(frame).save(pdf, "PDF", append=n > 0, resolution=_DOTS_PER_INCH, quality=95)
    except Image.DecompressionBombError as error:
        raise ReadError("It is a picture with too many pixels. Save it smaller.", code="too_large") from error
    except (OSError, ValueError, SyntaxError) as error:
        raise UnsupportedError("It is a damaged image, or is wrongly named.") from error
    return pdf.getvalue()


def _on_paper(frame: Image.Image) -> Image.Image:
    """A frame the way up that the camera was held, on white, and no larger than OCR reads."""
    page = ImageOps.exif_transpose(frame)
    if page.mode.startswith("I;16"):
        page = page.convert("I").point(lambda grey: grey / 256)
    page = page.convert("RGBA")
    page.thumbnail((LONG_SIDE_PIXELS, LONG_SIDE_PIXELS))
    return Image.alpha_composite(Image.new("RGBA", page.size, "white"), page).convert("RGB")
