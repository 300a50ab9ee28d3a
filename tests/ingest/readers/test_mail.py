import textwrap
from email.message import EmailMessage

from tests.ingest.readers.samples import PARAGRAPH, at, document, lines, outline, pdf, reading


def message(body="See you there."):
    mail = EmailMessage()
    mail["From"], mail["Subject"], mail["Date"] = (
        "Ann <ann@example.org>",
        "渡轮 times",
        "Fri, 01 Mar 2024 09:00:00 +0000",
    )
    mail.set_content(body)
    return mail


def test_headers_give_the_title_and_metadata():
    doc = document("a.eml", bytes(message()))
    assert (doc.title, doc.metadata) == ("渡轮 times", {"from": "Ann <ann@example.org>", "date": "2024-03-01"})


def test_wrapped_and_quoted_lines_are_rejoined():
    wrapped = textwrap.fill(PARAGRAPH, 70)
    doc = document("a.eml", bytes(message(f"{wrapped}\n\n{textwrap.indent(wrapped, '> ')}")))
    assert lines(doc)[-2:] == [PARAGRAPH, f"> {PARAGRAPH}"]


def test_only_one_form_of_the_body_is_read():
    mail = message("View this in a browser.")
    mail.add_alternative("<p>Sailing at <b>noon</b>.</p>", subtype="html")
    assert lines(document("a.eml", bytes(mail)))[3:] == ["Sailing at noon."]


def test_attachments_are_sections_and_a_broken_one_is_named():
    mail = message()
    mail.add_attachment(pdf([at(50, 50, "Fares rise.")]), "application", "pdf", filename="fares.pdf")
    mail.add_attachment(b"%PDF-1.4", "application", "pdf", filename="cut.pdf")
    mail.add_attachment(b"\xff\xd8", "image", "jpeg", filename="logo.jpg")
    mail.add_attachment(message("Forwarded words."))
    found = reading("a.eml", bytes(mail))
    (doc,) = found.documents
    assert outline(doc) == [(1, "Attachment: fares.pdf"), (1, "Attachment")]
    assert {"Fares rise.", "Forwarded words."} <= set(lines(doc))
    assert ["cut.pdf" in warning for warning in found.warnings] == [True]


def test_unencoded_chinese_and_odd_addresses_are_read():
    raw = "From: <@>\nSubject: 会议纪要\nContent-Type: text/plain; charset=gb2312\n\n朱镕基出席。".encode("gbk")
    doc = document("a.eml", raw)
    assert (doc.title, lines(doc)[-1]) == ("会议纪要", "朱镕基出席。")
