"""Recognising Leadline's own reports, which repeat what other documents once said and so are not evidence.

A report that is found in a folder or by a crawl is skipped, since it only repeats what other documents once said. It is
known by its content, whatever its file is called. To index one, name it to `add` or upload it. It then has the metadata
`generator=Leadline`.
"""

import re

from leadline.core.records import Document

_RUN = r"\d{8}-\d{6}-[0-9a-f]{6}"
_SIGNATURE = re.compile(rf"Leadline · {_RUN}")
"""The last line of a report. Being visible, it outlasts printing, pasting and conversion."""
_OWN_WORDS = 1500
"""With more characters than this around a report, and more than in it, a document is someone's own work."""

_HTML = re.compile(rb"""<p\s+class=["']?brand["']?>\s*Leadline\s*</p>""")
_JSON = re.compile(rf"^(report\.)?run_id: {_RUN}$", re.MULTILINE)
_JSON_BODY = re.compile(r"^(report\.)?markdown: ", re.MULTILINE)

# Markdown without the signature has marked claims and a numbered list of files, most often under a question.
_QUESTION = re.compile(
    r".*[?？]\n|(?i:who|what|when|where|which|why|how|summari[sz]e|tell me|compare|explain|describe)\b|介绍|总结|比较"
)
_SOURCES = re.compile(r"\n(?:Sources|来源)\n+(?:\d+\. .+\n?)++")
_FILE = re.compile(r"^\d+\. (?!.*://)(?:.+, )?[^,\n]+\.[A-Za-z]\w{0,7}(?:, | \(|$)", re.MULTILINE)
_NO_EVIDENCE = re.compile(r".+\n+(?:No evidence: the documents do not answer|没有找到证据：文档未能回答)")
_UNMARKED = re.compile(r"^(?!.*\[\d+\]).*[.。]$", re.MULTILINE)
_MARK = re.compile(r"\[(\d+)\]")

_GENERATOR = {"generator": "Leadline"}


def marked_if_report(document: Document, data: bytes) -> Document:
    """The document, with metadata that says so if it is a report. `data` is its whole file."""
    text = document.text
    # Markup that shows in the text is quoted, as in a manual. A record's file may hold other records too.
    is_html = document.id == document.source and _HTML.search(data) and not _HTML.search(text.encode())
    is_json = "run_id: " in text and _JSON.search(text) and _JSON_BODY.search(text)
    if is_html or is_json or _is_signed(text) or _is_shaped_like_one(text):
        return document.replace(metadata=document.metadata | _GENERATOR)
    return document


def is_report(document: Document) -> bool:
    return _GENERATOR.items() <= document.metadata.items()


def _is_signed(text: str) -> bool:
    if not (signature := _SIGNATURE.search(text)):
        return False
    first_claim = _MARK.search(text, 0, signature.start())
    around = (first_claim.start() if first_claim else 0) + len(text) - signature.end()
    return around < max(_OWN_WORDS, len(text) // 2)


def _is_shaped_like_one(text: str) -> bool:
    if not (sources := _SOURCES.search(text)):
        return bool(_NO_EVIDENCE.match(text))
    body, listed = text[: sources.start()], re.findall(r"^(\d+)\. ", sources[0], re.MULTILINE)
    marks = _MARK.findall(body)
    if not (marks and set(marks) <= set(listed) and _FILE.search(sources[0])) or len(text) - sources.end() > _OWN_WORDS:
        return False
    # A report numbers its sources as it first cites them, and says little that it does not cite.
    only_cites = list(dict.fromkeys(marks)) == listed and len(marks) > len(_UNMARKED.findall(body.partition("\n")[2]))
    return only_cites or bool(_QUESTION.match(text))
