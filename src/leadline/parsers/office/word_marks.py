"""The inserted symbols, ticks and choices of a DOC file, which it keeps in the properties of a character.

Neither parser reads them. So each is written into the text as a character that the file does not use, since the text
may have only a byte for it, and that stand-in is replaced after parsing. The layouts are those of [MS-DOC].
"""

import io
import re
import struct
from collections.abc import Iterator

import olefile

from leadline.parsers.symbols import in_font, in_unknown_font

_SYMBOL, _DATA_LOCATION = 0x6A09, 0x6A03
_OPERAND_SIZES = (1, 1, 2, 4, 2, 2, 0, 3)
"""By a property's top three bits. One of size 0 has its own before it."""
_CHOOSING = re.compile(rb"\x13 *FORM(CHECKBOX|DROPDOWN)[ \1]*$")
_CHECK_BOX, _AS_DEFAULT = 1, 25
_FIELD_START, _FIELD_DATA = 0x13, 0x01
_FONT_NAMES, _RUN_INDEX = 0x112, 0xFA
"""Where the file's header tells of these sections."""
_PAGE = 512


def with_stand_ins(data: bytes, text: str) -> tuple[bytes, dict[int, str]]:
    """The file with stand-ins that its `text` lacks, and the table that translates them. Damage raises any error."""
    buffer = io.BytesIO(data)
    spare = [code for code in range(0xA1, 0x100) if chr(code).isprintable() and chr(code) not in text]
    codes: dict[str, int] = {}
    with olefile.OleFileIO(buffer, write_mode=True) as container:
        main = bytearray(container.openstream("WordDocument").read())
        table = container.openstream("1Table" if main[0x0B] & 0x02 else "0Table").read()
        fields = container.openstream("Data").read() if container.exists("Data") else b""
        fonts = list(_fonts(_section(main, table, _FONT_NAMES)))

        def stand_in(shown: str) -> int:
            return codes.get(shown) or codes.setdefault(shown, spare.pop())

        for start, end, properties in _runs(main, _section(main, table, _RUN_INDEX)):
            step = 2 if end - start > 1 and not main[start + 1] else 1
            if _SYMBOL in properties:
                font, code = struct.unpack("<HH", properties[_SYMBOL])
                for at in range(start, end, step):
                    if main[at] == ord("("):
                        main[at] = stand_in(in_unknown_font(in_font(chr(code), fonts[font])))
            elif _DATA_LOCATION in properties and main[start] == _FIELD_DATA:
                at = main.rfind(_FIELD_START, 0, start)
                if _CHOOSING.match(main[at:start:step]):
                    # The field starts a character later, in place of the space that opens its code.
                    main[at], main[at + step] = stand_in(_value(fields, properties[_DATA_LOCATION])), _FIELD_START
        container.write_stream("WordDocument", bytes(main))
        return buffer.getvalue(), {code: shown for shown, code in codes.items()}


def _section(main: bytearray, table: bytes, at: int) -> bytes:
    start, size = struct.unpack_from("<II", main, at)
    return table[start : start + size]


def _fonts(names: bytes) -> Iterator[str]:
    at = 4
    while at < len(names):
        yield names[at + 40 : at + 1 + names[at]].decode("utf-16-le", "ignore").partition("\0")[0]
        at += 1 + names[at]


def _runs(main: bytearray, index: bytes) -> Iterator[tuple[int, int, dict[int, bytes]]]:
    """Where in the stream each run of characters starts and ends, and its properties."""
    for (number,) in struct.iter_unpack("<I", index[len(index) // 2 + 2 :]):
        page = bytes(main[number * _PAGE : (number + 1) * _PAGE])
        edges = struct.unpack_from(f"<{page[-1] + 1}I", page)
        for n in range(page[-1]):
            if at := page[len(edges) * 4 + n] * 2:
                yield edges[n], edges[n + 1], dict(_properties(page[at + 1 : at + 1 + page[at]]))


def _properties(listed: bytes) -> Iterator[tuple[int, bytes]]:
    at = 0
    while at + 2 < len(listed):
        (kind,) = struct.unpack_from("<H", listed, at)
        size = _OPERAND_SIZES[kind >> 13] or listed[at + 2] + 1
        yield kind, listed[at + 2 : at + 2 + size]
        at += 2 + size


def _value(fields: bytes, location: bytes) -> str:
    """The tick or the choice of a form field."""
    stream = io.BytesIO(fields)

    def number() -> int:
        return int(struct.unpack("<H", stream.read(2))[0])

    def string() -> str:
        return stream.read(number() * 2).decode("utf-16-le", "replace")

    # It is stored like a picture, whose header comes first.
    stream.seek(int.from_bytes(location, "little") + 68)
    if stream.read(4) != b"\xff" * 4:
        raise ValueError("A form field is in an older layout.")
    bits, _longest, _size = number(), number(), number()
    _name, _end, default = string(), number(), number()
    chosen = default if (result := bits >> 2 & 0x1F) == _AS_DEFAULT else result
    if bits & 0x03 == _CHECK_BOX:
        return "☑" if chosen else "☐"
    for _ in ("format", "help", "status", "entry macro", "exit macro"):
        string(), number()
    _wide, count, _extra = number(), number(), number()
    choices = [string() for _ in range(count)]
    return choices[chosen] if chosen < count else ""
