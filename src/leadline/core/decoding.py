"""Bytes to text, in whatever ordinary encoding they were saved."""

import codecs
import re
from contextlib import suppress
from itertools import islice

# UTF-32's little-endian mark starts with UTF-16's, so it comes first.
_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
    codecs.BOM_UTF8: "utf-8",
}
# Files that claim the first of these are, as browsers know, written in the second.
_SUPERSETS = {
    "ascii": "cp1252",
    "iso8859-1": "cp1252",
    "gb2312": "gb18030",
    "gbk": "gb18030",
    "big5": "cp950",
    "shift_jis": "cp932",
    "euc_kr": "cp949",
}
_NOT_ASCII = re.compile(rb"(?:[\x80-\xff][\x00-\x7f]{0,16})++")
_SAMPLE_BYTES = 100_000
# The accented letters of French, German, Spanish, Portuguese, Italian, Swedish, and Danish and Norwegian.
_WESTERN = ("àâçèéêëîïôùûüœ", "äöüßé", "áéíñóúü", "àáâãçéêíóôõú", "àèéìòù", "åäöé", "åæøé")
_ODD_WORD = re.compile(r"[A-Za-z]*+(?:[^\x00-\x7f\u2010-\u2026]++[A-Za-z]*+)++")
_NOT_WESTERN = re.compile(r"^[^a-z]{2,}$|ç[b-df-np-tv-z]")
_FEW_WORDS = 4


def decode(data: bytes, charset: str | None = None) -> str:
    """The text of a file, without a byte-order mark and with `\\n` for every line end.

    `charset` is what a header or a tag declares. Those are often wrong, so it counts only if the bytes agree.
    """
    return _text(data, charset).lstrip("\ufeff").replace("\r\n", "\n").replace("\r", "\n")


def _text(data: bytes, charset: str | None) -> str:
    for mark, encoding in _MARKS.items():
        if data.startswith(mark):
            return data.decode(encoding, errors="replace")
    # UTF-16 without a mark and ISO-2022 are valid UTF-8 too; their NULs and escapes give them away.
    if b"\0" not in data[:_SAMPLE_BYTES] and b"\x1b$" not in data:
        with suppress(UnicodeDecodeError):
            return data.decode("utf-8")
        # A cut or a stray byte does not make a file any less UTF-8, and other encodings seldom pass by chance.
        text = data.decode("utf-8", errors="replace")
        if text.count("\ufffd") * 5 < len(text) - len(text.encode("ascii", errors="ignore")):
            return text
    if charset and b"\0" not in data[:_SAMPLE_BYTES]:
        with suppress(LookupError, ValueError):
            name = codecs.lookup(charset).name
            if not name.startswith("utf"):
                return data.decode(_SUPERSETS.get(name, name))
    return data.decode(_detect(data), errors="replace")


def _detect(data: bytes) -> str:
    import chardet

    sample = data[:_SAMPLE_BYTES]
    if b"\0" not in sample and data.isascii():
        sample = data[max(0, data.find(b"\x1b$")) :][:_SAMPLE_BYTES]
    elif b"\0" not in sample:
        # A few Chinese lines among many English ones would pass for a Western encoding, so ASCII is mostly left out.
        spans = (found.span() for found in islice(_NOT_ASCII.finditer(data), 500))
        sample = b" ".join(data[max(0, start - 8) : min(end, start + _SAMPLE_BYTES)] for start, end in spans)[
            :_SAMPLE_BYTES
        ]
    guesses = chardet.detect_all(sample, True, encoding_era=chardet.EncodingEra.MODERN_WEB, prefer_superset=True)
    # A handful of accents fits several code pages about equally, and the Western one is by far the commonest.
    close = [guess["encoding"] or "utf-8" for guess in guesses if guess["confidence"] >= guesses[0]["confidence"] * 0.9]
    if "Windows-1252" in close:
        return "cp1252"
    one_byte = len(sample.decode(close[0], errors="replace")) == len(sample)
    return "cp1252" if one_byte and _few_western_words(sample) else close[0]


def _few_western_words(sample: bytes) -> bool:
    """Whether cp1252 gives too few words outside ASCII for statistics, and one Western language could spell them."""
    runs = set(re.split(r"[^A-Za-z\x80-\uffff]+", sample.decode("cp1252", errors="replace").lower()))
    words = {word for run in runs if not run.isascii() for word in _ODD_WORD.findall(run[:100])}
    # A sign that stands alone, such as ½ or ©, belongs to every language.
    spelled = [word for word in words if len(word) > 1 or word.isalpha() or word == "\ufffd"]
    if len(words) > _FEW_WORDS or any(map(_NOT_WESTERN.search, spelled)):
        return False
    accents = {letter for word in spelled for letter in word if not letter.isascii()}
    return any(accents <= set(alphabet) for alphabet in _WESTERN)
