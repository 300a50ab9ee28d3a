"""Outlook's `.msg`: a compound file with a stream for each property, which is read as the e-mail that it stands for."""

import io
import struct
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from email.message import EmailMessage
from email.utils import format_datetime
from typing import Any

import compressed_rtf
import olefile

from leadline.core.decoding import decode
from leadline.core.errors import ReadError
from leadline.parsers import mail
from leadline.parsers.characters import one_line
from leadline.parsers.draft import Draft, File

# The properties' numbers are those of [MS-OXPROPS].
_SUBJECT, _SENDER, _SENDER_SMTP, _SENDER_ADDRESS, _TO, _CC = 0x0037, 0x0C1A, 0x5D01, 0x0C1F, 0x0E04, 0x0E03
_PLAIN, _RICH, _HTML = 0x1000, 0x1009, 0x1013
_SENT, _RECEIVED, _CODE_PAGE, _HTML_CODE_PAGE = 0x0039, 0x0E06, 0x3FFD, 0x3FDE
_DATA, _SHORT_NAME, _NAME, _MEDIA_TYPE, _CONTENT_ID = 0x3701, 0x3704, 0x3707, 0x370E, 0x3712
_EPOCH = datetime(1601, 1, 1, tzinfo=UTC)


def read(file: File) -> Iterator[Draft]:
    try:
        with olefile.OleFileIO(io.BytesIO(file.data)) as container:
            message = _message(_Storage(container, []))
    except Exception as error:  # Damage shows as any error at all.
        raise ReadError("It is a damaged or incomplete message. Save it again from Outlook.", code="damaged") from error
    yield mail.draft_of(message, file)


class _Storage:
    """The properties of a message, or of an attachment."""

    def __init__(self, container: Any, path: list[str]) -> None:
        self._container, self.path = container, path
        fixed = self._stream("__properties_version1.0")
        # Entries of 16 bytes end the stream, after a header whose size depends on what it belongs to.
        entries = struct.iter_unpack("<HH4xQ", fixed[len(fixed) % 16 :])
        self.numbers = {number: value for kind, number, value in entries if kind}

    def within(self, *names: str) -> "_Storage":
        return _Storage(self._container, [*self.path, *names])

    def attachments(self) -> list["_Storage"]:
        found = self._container.listdir(streams=False, storages=True)
        return [self.within(name) for *above, name in found if above == self.path and name.startswith("__attach")]

    def binary(self, number: int) -> bytes:
        return self._stream(f"__substg1.0_{number:04X}0102")

    def text(self, number: int) -> str:
        wide, narrow = (self._stream(f"__substg1.0_{number:04X}{kind}") for kind in ("001F", "001E"))
        return (wide.decode("utf-16-le", "replace") or decode(narrow.rstrip(b"\0"), self.charset(_CODE_PAGE))).rstrip(
            "\0"
        )

    def charset(self, number: int) -> str:
        return f"cp{self.numbers.get(number, 0) & 0xFFFF}"

    def _stream(self, name: str) -> bytes:
        path = [*self.path, name]
        return bytes(self._container.openstream(path).read()) if self._container.exists(path) else b""


def _message(stored: _Storage) -> EmailMessage:
    message = EmailMessage()
    address = next((each for each in map(stored.text, (_SENDER_SMTP, _SENDER_ADDRESS)) if "@" in each), "")
    ticks = stored.numbers.get(_SENT) or stored.numbers.get(_RECEIVED)
    headers = {
        "From": f"{stored.text(_SENDER)} {address and f'<{address}>'}",
        "To": stored.text(_TO),
        "Cc": stored.text(_CC),
        "Date": format_datetime(_EPOCH + timedelta(microseconds=ticks // 10)) if ticks else "",
        "Subject": stored.text(_SUBJECT),
    }
    for name, value in headers.items():
        # As they are, since Outlook lists names where the parser would want addresses.
        message.set_raw(name, one_line(value))
    if page := stored.text(_HTML) or decode(stored.binary(_HTML), stored.charset(_HTML_CODE_PAGE)):
        message.set_content(page, "html")
    elif (body := stored.text(_PLAIN)) or not (rich := stored.binary(_RICH)):
        message.set_content(body)
    else:
        message.set_content(compressed_rtf.decompress(rich), "text", "rtf")
    message.make_mixed()
    for attachment in stored.attachments():
        message.attach(_attachment(attachment))
    return message


def _attachment(stored: _Storage) -> EmailMessage:
    part, forwarded = EmailMessage(), stored.within(f"__substg1.0_{_DATA:04X}000D")
    if forwarded.numbers:
        part.set_content(_message(forwarded))
    else:
        name = one_line(stored.text(_NAME) or stored.text(_SHORT_NAME)) or "attachment"
        kind = "image" if stored.text(_MEDIA_TYPE).startswith("image/") else "application"
        disposition = "inline" if stored.text(_CONTENT_ID) else "attachment"
        part.set_content(stored.binary(_DATA), kind, "octet-stream", disposition=disposition, filename=name)
    return part
