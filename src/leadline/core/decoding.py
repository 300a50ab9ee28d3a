"""Bytes to text, in whatever ordinary encoding they were saved.

UTF-8, UTF-16, UTF-32, GB18030, Big5, Shift-JIS, EUC and the Windows code pages are detected. A file that declares no
charset can be misread if it has only a few words in a legacy encoding, is in Windows-1256 or KOI8, or is UTF-8 with
invalid bytes in it. Save such a file as UTF-8.
"""

import re

_UNICODE = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-le", "utf-32-be")
# Files that declare the first of these are, as browsers know, written in the second.
_SUPERSETS = {"ascii": "cp1252", "iso8859-1": "cp1252", "shift_jis_2004": "cp932", "euc_kr": "cp949"}
_CHECKED = ("gb18030", "big5hkscs", "cp932", "cp949")
"""Other text does not pass for these by chance, so they are believed over a declaration of Unicode."""
_FIT_ANY_BYTES = ("cp1256", "koi8-r", "koi8-u", "tis-620")
"""One bad byte rules UTF-8 out. These would then take the file, where with no match it is read as UTF-8 after all."""
_LONG_ASCII = re.compile(rb"(?<![\s!-~])([\s!-~]{32})[\s!-~]+([\s!-~]{32})")
"""chardet scores only its first 16 KB, so it is shown just the two ends of each of these."""


def decode(data: bytes, charset: str | None = None) -> str:
    """The text of a file, without a byte-order mark and with `\\n` for every line end.

    `charset` is what a header or a tag declares. A legacy one is the only legacy encoding that chardet may choose.
    """
    import chardet
    from chardet.registry import lookup_encoding

    known = lookup_encoding(charset or "")
    declared = _SUPERSETS.get(known, known) if known else None
    found = chardet.detect(
        _LONG_ASCII.sub(rb"\1\2", data),
        max_bytes=len(data) or 1,
        encoding_era=chardet.EncodingEra.ALL if declared else chardet.EncodingEra.MODERN_WEB,
        include_encodings=(*_UNICODE, *(_CHECKED if declared in _UNICODE else [declared])) if declared else None,
        exclude_encodings=None if declared else _FIT_ANY_BYTES,
        no_match_encoding=declared if declared and declared not in _UNICODE else "utf-8",
        compat_names=False,
    )
    return decode_as(data, found["encoding"] or "utf-8")


def decode_as(data: bytes, encoding: str) -> str:
    """`decode`, with no detection."""
    return data.decode(encoding, errors="replace").lstrip("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
