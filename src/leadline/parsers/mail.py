"""E-mail, alone or in a mailbox, with its attachments; and web pages saved in the same form (MHTML).

Each message is a document, and Outlook's `.msg` files are read alike. The subject is its title, and `from`, `to`, `cc`
and `date` are its metadata. Attachments become sections, without page numbers. An attachment that cannot be read gets a
warning.
"""

import re
from codecs import BOM_UTF8
from collections.abc import Iterator
from contextlib import suppress
from email import message_from_bytes, policy
from email.message import EmailMessage, Message, MIMEPart
from email.utils import parsedate_to_datetime
from itertools import groupby

from leadline.core.decoding import decode
from leadline.core.errors import EmptyError, ReadError
from leadline.parsers import formats, html
from leadline.parsers.characters import clean, one_line
from leadline.parsers.draft import Draft, File, Part
from leadline.parsers.plain import layout
from leadline.parsers.properties import Properties

_SHOWN = ("From", "To", "Cc", "Date", "Subject")
_QUOTE = re.compile(r"(> ?)*")
_NEXT_MESSAGE = re.compile(rb"\n(?=From \S+ .*\d\d:\d\d.*\n[\w-]+:)")
_ESCAPED_FROM = re.compile(rb"^>(?=>*From )", re.MULTILINE)


def read(file: File) -> Iterator[Draft]:
    # The parser works on bytes, of which it takes those in ASCII for what they seem.
    wide = b"\0" in file.data[:100]
    data = (file.text().encode() if wide else file.data).removeprefix(BOM_UTF8).lstrip()
    if data.startswith(b"From ") and len(mailbox := _NEXT_MESSAGE.split(data)) > 1:
        for number, each in enumerate(mailbox, 1):
            draft = draft_of(message_from_bytes(_ESCAPED_FROM.sub(b"", each), policy=policy.default), file)
            draft.id = f"{file.source}#{number}"
            yield draft
        return
    message = message_from_bytes(data, policy=policy.default)
    # Word and Confluence save such pages as `.doc`.
    is_page = file.name.suffix.lower() in (".mht", ".mhtml") or (
        formats.is_named_as_office(file) and "From" not in message
    )
    if is_page and (body := message.get_body(("html",))):
        yield html.page(_text(body))
    else:
        yield draft_of(message, file)


def draft_of(message: MIMEPart, file: File) -> Draft:
    """One message, with its attachments as sections."""
    headers = _headers(message)
    metadata = {name.lower(): value for name, value in headers.items() if name != "Subject"}
    metadata |= Properties(authors=[headers.get("From", "").partition(" <")[0].strip('"<>')]).metadata
    with suppress(ValueError, OverflowError):
        metadata["date"] = parsedate_to_datetime(headers.get("Date", "")).date().isoformat()
    return Draft(_message(message, file), headers.get("Subject"), metadata=metadata)


def _headers(message: MIMEPart) -> dict[str, str]:
    raw = _raw(message)
    return {name: value for name in _SHOWN if (value := _decoded(raw.get(name, "")))}


def _file_name(part: MIMEPart) -> str:
    plain, raw = Message(), _raw(part)
    for name in ("Content-Disposition", "Content-Type"):
        plain[name] = raw.get(name, "")
    return _decoded(plain.get_filename(""))


def _raw(part: MIMEPart) -> dict[str, str]:
    """Headers as they were sent, since the parser fails on odd addresses and garbles bytes that were not encoded."""
    return {
        name: one_line(decode(str(value).encode(errors="surrogateescape")))
        for spelled, value in part.raw_items()
        if (name := spelled.title()) in _SHOWN or name.startswith("Content-")
    }


def _decoded(header: str) -> str:
    # Programs write "gb2312" over text that needs its superset.
    header = re.sub(r"(?i)=\?(gb2312|gbk)\?", "=?gb18030?", header)
    return clean(policy.default.header_factory("Subject", header))


def _message(message: MIMEPart, file: File) -> list[Part]:
    parts = [Part(f"{name}: {value}", glue="\n") for name, value in _headers(message).items()]
    for leaf in _leaves(message):
        name = _file_name(leaf)
        attached = bool(name) or leaf.is_attachment()
        if leaf.get_content_type() == "text/html" and not attached:
            parts += html.fragment(_text(leaf))
        elif leaf.get_content_type() == "text/plain" and not attached:
            parts += _plain(leaf)
        elif leaf.get_content_type() == "text/rtf" and not attached:
            parts += _attachment(leaf, "body.rtf", file)
        elif inner := _attachment(leaf, name or "attachment", file):
            for part in inner:
                part.level, part.page = part.level and min(6, part.level + 1), None
            inner[0].glue = "\n\n"
            parts += [Part(f"Attachment: {name}" if name else "Attachment", level=1), *inner]
    return parts


def _leaves(part: MIMEPart) -> Iterator[MIMEPart]:
    if part.get_content_maintype() != "multipart":
        yield part
        return
    if not part.is_multipart():  # Its boundary never comes, so its body is all that there is.
        part.set_type("text/plain")
        yield part
        return
    inner = list(part.iter_parts())
    if part.get_content_subtype() == "alternative" and inner:
        # The last form is the richest, and the plain one is sometimes only a request to view that.
        forms = [form for form in inner if form.get_content_type() != "text/calendar"] or inner
        inner = [next(filter(_says_something, reversed(forms)), forms[-1])]
    for each in inner:
        yield from _leaves(each)


def _says_something(form: MIMEPart) -> bool:
    """False for an HTML body that is blank, or all pictures."""
    body = form.get_body(("html",))
    return body is None or any(part.text.strip() for part in html.fragment(_text(body)))


def _bytes(part: MIMEPart) -> bytes:
    payload = part.get_payload(decode=True)
    return payload if isinstance(payload, bytes) else b""


def _text(part: MIMEPart) -> str:
    data = _bytes(part)
    tagged = html.declared_charset(data) if part.get_content_subtype() == "html" else None
    return decode(data, part.get_content_charset() or tagged)


def _plain(part: MIMEPart) -> list[Part]:
    """A plain body. What it quotes is rejoined by itself, and keeps one `>` for each paragraph."""
    flowed = str(part.get_param("format")).lower() == "flowed"
    soft_break = "" if str(part.get_param("delsp")).lower() == "yes" else " "
    parts = []
    marks = [
        (quote[0].count(">"), line[quote.end() :]) for line in _text(part).split("\n") if (quote := _QUOTE.match(line))
    ]
    for depth, group in groupby(marks, lambda mark: mark[0]):
        text = "\n".join(line for _, line in group)
        for found in layout(re.sub(r"(?<!^--) \n(?!\n)", soft_break, text, flags=re.MULTILINE) if flowed else text):
            if depth and found.kind == "prose":
                found.text, found.level = f"> {found.text}", 0
            parts.append(found)
    return parts


def _attachment(part: MIMEPart, name: str, file: File) -> list[Part]:
    kind = part.get_content_maintype()
    decorates = kind == "image" and not part.is_attachment()
    if decorates or kind in ("audio", "video") or part.get_content_subtype().endswith("-signature"):
        return []
    parts: list[Part] = []
    warnings: list[str] = []
    try:
        inner = file.inner(_bytes(part), name, str(part.get("Content-Type", "")))
        warnings = inner.warnings
        if part.is_multipart():
            messages = [each for each in part.iter_parts() if isinstance(each, EmailMessage)]
            parts = [found for each in messages for found in _message(each, inner)]
        else:
            parts = [found for draft in formats.drafts(inner) for found in _named(draft)]
    except EmptyError:
        pass
    except ReadError as error:
        warnings = [] if kind == "image" else [*warnings, str(error)]  # Most pictures are not pages.
    file.warnings += (f"Attachment {name!r}: {warning}" for warning in warnings)
    return parts


def _named(draft: Draft) -> list[Part]:
    """The parts of a document, under its name if it is one of an archive's."""
    if "member" not in draft.metadata:
        return draft.parts
    for part in draft.parts:
        part.level += bool(part.level)
    return [Part(str(draft.metadata["member"]), level=1), *draft.parts]
