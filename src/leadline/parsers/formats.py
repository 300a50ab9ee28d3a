"""Which parser a file goes to: by its first bytes where they tell, else by its media type or extension.

A file's first bytes count before its extension, so an RTF file named `.docx` and a web page named `.xls` are both read.
Text with an unknown extension, or none, is read as plain text. Source code and logs are kept line by line, and have no
headings.
"""

import re
from collections.abc import Iterator
from functools import lru_cache
from importlib import import_module

from leadline.core.decoding import decode, decode_as
from leadline.core.errors import EmptyError, ReadError, UnsupportedError
from leadline.parsers.draft import Draft, File

HEAD_BYTES = 4096
"""How much of a file `choose` looks at."""
_decoded = lru_cache(maxsize=1)(decode)  # A file's format is chosen before it is loaded, and again when it is parsed.


def _each(names: str, value: str) -> dict[str, str]:
    return dict.fromkeys(names.split(), value)


_OFFICE = _each(
    "doc docx docm dot dotx rtf wps odt epub xls xlsx xlsm xlsb et ods ppt pptx pptm pps ppsx dps odp", "office"
)
_EXTENSIONS = {
    **_OFFICE,
    "pdf": "pdf",
    **_each("png jpg jpeg bmp tif tiff webp", "images"),
    **_each("txt text rst adoc org", "plain"),
    **_each("md markdown mdx mdown qmd rmd", "markdown"),
    **_each("html htm xhtml", "html"),
    **_each("csv tsv tab", "delimited"),
    **_each("json jsonl ndjson", "structured"),
    "ipynb": "notebooks",
    **_each("eml mbox mht mhtml", "mail"),
    **_each("log xml yaml yml toml ini cfg conf sql sh ps1 bat py r js jsx ts tsx c h cc cpp hpp cs go rs", "code"),
    **_each("java kt scala swift rb php pl lua", "code"),
}
_MEDIA_TYPES = {
    **_each("text/html application/xhtml+xml", "html"),
    **_each("text/markdown text/x-markdown", "markdown"),
    **_each("text/csv text/tab-separated-values", "delimited"),
    **_each("application/json application/jsonl application/x-ndjson", "structured"),
    "message/rfc822": "mail",
}
_REFUSED = {
    **_each("gif heic svg ico", "It is an image of a kind that is not read. Save it as JPEG or PNG."),
    **_each("mp3 wav m4a flac ogg mp4 mov mkv avi webm", "It is sound or video."),
    **_each("zst 7z rar jar whl", "It is an archive of a kind that is not read. Unpack it to have its files read."),
    **_each("pages numbers key", "Files of this kind are not read. If it is a document, export it as a PDF."),
    **_each("css map lock pem env bak tmp swp ps eps ai", "Files of this kind are not read."),
}
_ZIP, _OLE, _RTF = b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"{\\rtf"
_ARCHIVES = {"zip", "tar", "tgz", "gz", "bz2", "xz"}
_PACKED = (b"PK", b"\x1f\x8b", b"BZh", b"\xfd7zXZ")
_CONFLUENCE = re.compile(r"\s*(?=<).*<ac:(structured-macro|layout|link|image)\b", re.DOTALL)
_PDF = re.compile(rb"\s*(\xef\xbb\xbf)?%PDF-")
_HTML = re.compile(
    r"\s*(<\?xml[^>]*>\s*)?(<!--.*?-->\s*)*+<(!doctype html|html|head|body)\b", re.IGNORECASE | re.DOTALL
)
_MAIL = re.compile(
    r"(From [^\n]*\n)?(?=[\w-]+: )(?=.*^(From|Received): )(?=.*^(MIME-Version|Message-ID): )", re.I | re.M | re.S
)
_WEB_ARCHIVE = re.compile(
    r"(?=[\w-]+: )(?=.*^MIME-Version: )(?=.*^Content-Type:\s*multipart/related)", re.I | re.M | re.S
)
_OFFICE_2003 = re.compile(r"<(\w+:)?Workbook\b|<w:wordDocument\b")
_CONTROL = re.compile("[\x00-\x08\x0e-\x19\x1c\x1d\x1f\ufffd]")


def choose(file: File) -> str:
    """The name of the parser for a file, of which only the start is needed."""
    head = file.data[:HEAD_BYTES]
    extension = file.name.suffix.lower().removeprefix(".")
    declared = _MEDIA_TYPES.get(file.media_type.partition(";")[0].strip().lower())
    named = declared or _EXTENSIONS.get(extension)
    if not head:
        raise EmptyError("It is empty.")
    if extension in _REFUSED and not declared:
        raise UnsupportedError(_REFUSED[extension])
    if _PDF.match(head) or (named == "pdf" and b"%PDF-" in head):
        return "pdf"
    if named == "images":
        return named
    if _is_archive(head, extension, file.media_type):
        return "archives"
    if head.startswith(_OLE) and (extension == "msg" or "ms-outlook" in file.media_type):
        return "outlook"
    if head.startswith((_ZIP, _OLE)) or head.lstrip().startswith(_RTF):
        return "office.document"

    text = decode_as(head, "utf-8")
    text = _decoded(head) if _CONTROL.search(text[:-1]) else text  # The head may end within a character.
    if len(_CONTROL.findall(text)) > len(text) * 0.02 + 2:
        if named:
            raise ReadError(
                f"Its content does not match its type ({extension or declared}): it is damaged or encrypted.",
                code="wrong_type",
            )
        raise UnsupportedError("It is a binary file of a kind that is not read.")
    if named == "pdf":
        found = "a web page, perhaps from a failed download" if _HTML.match(text) else "something else"
        raise ReadError(f"It is named as a PDF, but holds {found}.", code="wrong_type")
    # Programs export web pages and separated values under Office's extensions, since Office opens them.
    if named in (None, "office", "plain") and _HTML.match(text):
        return "html"
    if (named in (None, "plain") or extension == "xml") and _CONFLUENCE.match(text):
        return "html"
    if named in (None, "office") and (_MAIL.match(text) or _WEB_ARCHIVE.match(text)):
        return "mail"
    if (named == "office" or extension == "xml") and _OFFICE_2003.search(text):
        return "office.xml_2003"
    if named == "office":
        if "<table" in text.lower():
            return "html"
        if extension == "xls" and re.search("[\t,;]", text) and not text.startswith("<"):
            return "delimited"
        if extension not in ("doc", "rtf", "dot"):
            raise ReadError(
                f"Its content does not match its type ({extension}): it is damaged, or wrongly named.",
                code="wrong_type",
            )
    return "plain" if named in (None, "office") else named


def _is_archive(head: bytes, extension: str, media_type: str) -> bool:
    """Many programs keep their own files in ZIP or gzip, under names of their own."""
    is_named = extension in _ARCHIVES or (not extension and "zip" in media_type)
    return is_named and (head.startswith(_PACKED) or head[257:262] == b"ustar")


def drafts(file: File) -> Iterator[Draft]:
    """What the file's parser makes of it. Parsers are imported on first use, as their libraries are slow to load."""
    name = choose(file)
    module, function = {"code": ("plain", "read_code"), "pdf": ("pdf.document", "read")}.get(name, (name, "read"))
    try:
        yield from getattr(import_module(f"{__package__}.{module}"), function)(file)
    except RecursionError as error:
        raise ReadError("It nests too deeply to be read.") from error


def is_named_as_office(file: File) -> bool:
    """Whether the extension promises an office document."""
    return file.name.suffix.lower().removeprefix(".") in _OFFICE
