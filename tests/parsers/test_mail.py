import textwrap
from email.message import EmailMessage

import pytest

from tests.parsers.samples import PARAGRAPH, at, document, lines, outline, pdf, reading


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
    assert (doc.title, doc.metadata) == (
        "渡轮 times",
        {"from": "Ann <ann@example.org>", "author": "Ann", "date": "2024-03-01"},
    )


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


@pytest.mark.parametrize(
    ("name", "headers"),
    [("a.mhtml", "From: <Saved by Blink>\r\n"), ("a.MHT", ""), ("a.doc", "Subject: Exported From Confluence\r\n")],
)
def test_a_saved_web_page_is_read_as_the_page(name, headers):
    saved = (
        f'{headers}MIME-Version: 1.0\r\nContent-Type: multipart/related; boundary="b"\r\n\r\n'
        "--b\r\nContent-Type: text/html; charset=utf-8\r\nContent-Transfer-Encoding: quoted-printable\r\n\r\n"
        "<title>Tides</title><p>The caf=C3=A9 op=\r\nens.</p>\r\n"
        "--b\r\nContent-Type: text/css\r\n\r\np {color: red}\r\n--b--\r\n"
    )
    doc = document(name, saved)
    assert (doc.title, doc.text) == ("Tides", "The café opens.")


def test_the_plain_body_is_read_if_the_rich_one_is_only_a_picture():
    mail = message()
    mail.add_alternative('<img src="cid:poster">', subtype="html")
    assert lines(document("a.eml", bytes(mail)))[-1] == "See you there."


def test_a_body_whose_boundary_is_missing_is_kept():
    raw = "From: a@example.org\nContent-Type: multipart/mixed; boundary=b\n\nSee you there.\n"
    assert lines(document("a.eml", raw))[-1] == "See you there."


def test_an_attachment_that_is_not_read_is_named_unless_it_is_a_signature():
    mail = message()
    mail.add_attachment(b"PK", "application", "zip", filename="minutes.zip")
    mail.add_attachment(bytes(99), "application", "pkcs7-signature", filename="smime.p7s")
    assert ["minutes.zip" in warning for warning in reading("a.eml", bytes(mail)).warnings] == [True]


@pytest.mark.parametrize("name", ["Inbox.mbox", "Inbox"])
def test_each_message_of_a_mailbox_is_a_document(name):
    bodies = ("From here on we sail at 10:30.", "Fares rise.")
    mailbox = b"".join(b"From ann@example.org Fri Mar  1 09:00:00 2024\n" + bytes(message(body)) for body in bodies)
    documents = reading(name, mailbox).documents
    assert [(doc.id.rpartition("#")[2], lines(doc)[-1]) for doc in documents] == list(zip("12", bodies, strict=True))


def test_a_message_saved_as_utf_16_is_the_same():
    data = bytes(message())
    assert document("a.eml", data.decode().encode("utf-16")).text == document("a.eml", data).text


def test_an_attachments_name_may_be_unencoded_chinese():
    mail = message()
    mail.add_attachment("Fares rise.", filename="NAME.txt")
    data = bytes(mail).replace(b"NAME", "渡轮票价表".encode("gbk"))
    assert outline(document("a.eml", data)) == [(1, "Attachment: 渡轮票价表.txt")]


def test_a_line_that_a_mailbox_escaped_is_no_quotation():
    mailbox = (b"From - Fri Mar  1 09:00:00 2024\n" + bytes(message(">From Oban we sail."))) * 2
    assert lines(reading("a.mbox", mailbox).documents[0])[-1] == "From Oban we sail."
