"""What a file says of itself: its title, its authors and its date.

The title is the heading that opens the document, or else the title in the file's properties, or else the file's name.
The metadata `author` and `date` come from the file's properties, a page's `<meta>` tags or a message's headers. The
date is written as `2024-03-09`. It is the day on which the file was saved or published, which may be later than what
the text describes.
"""

import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import date
from typing import NamedTuple

from leadline.parsers.characters import clean, one_line

# What programs and fresh accounts write when nobody gave a name.
_NOBODY = re.compile(
    r"admin(istrator)?|(microsoft office |windows |wps )?(user|用户)\d*|owner|author|unknown|\(?anonymous\)?|none"
    r"|作者|微软用户|python-\w+|openpyxl|apache poi|pptxgenjs|un-named|name,.*|https?://.*|[\W\d_]*",
    re.IGNORECASE,
)
_DATE = re.compile(r"(?:D:)?(\d{4})[-/.年]?(\d\d?)[-/.月]?(\d\d?)")
_YEAR = re.compile(r"\d{4}(-\d\d)?")
_TEMPLATE_DATES = {"2013-12-23", "2013-01-27", "2006-09-16"}
"""Those of the blank files from which python-docx, python-pptx and Excel start."""


class Properties(NamedTuple):
    """`dates` are as the file writes them, with the one that best dates its text first."""

    title: str | None = None
    authors: Iterable[str | None] = ()
    dates: Iterable[str | None] = ()

    @property
    def metadata(self) -> dict[str, str]:
        """`author` and `date`, where they are known. Names are parted by semicolons, and the date is as in ISO 8601."""
        names = dict.fromkeys(one_line(clean(name or "")) for name in self.authors)
        author = "; ".join(name for name in names if not _NOBODY.fullmatch(name))
        day = next(filter(None, (_iso((written or "").strip()) for written in self.dates)), "")
        return {key: value for key, value in (("author", author), ("date", day)) if value}


def _iso(written: str) -> str | None:
    if _YEAR.fullmatch(written):
        return written
    with suppress(ValueError):
        # Earlier years are the zero of one clock or another.
        if (found := _DATE.match(written)) and (day := date(*map(int, found.groups()))).year > 1601:
            return None if day.isoformat() in _TEMPLATE_DATES else day.isoformat()
    return None
