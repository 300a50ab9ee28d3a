import base64
import json
import random
import re
import textwrap
from email.message import EmailMessage

import pytest

from leadline.core.errors import EmptyError
from leadline.parsers.private_keys import NOTE
from tests.parsers.samples import PARAGRAPH, column, document, outline, pdf, reading
from tests.parsers.test_office import docx

# Random bytes in the shapes of keys, so that no real key lies in the repository.
SECRET = base64.b64encode(random.Random(0).randbytes(302)).decode()
LINES = textwrap.wrap(SECRET, 64)
BEFORE, AFTER = "Restart the gateway first.", "Then call the pilot."


def armoured(kind="PRIVATE KEY", lines=LINES):
    return "\n".join([f"-----BEGIN {kind}-----", *lines, f"-----END {kind}-----"])


PEM = armoured()
PGP = armoured("PGP PRIVATE KEY BLOCK", ["Comment: Odile's own key", "", *LINES, "=Ab3d"])
PUTTY = "\n".join(["PuTTY-User-Key-File-3: ssh-rsa", "Encryption: none", "Private-Lines: 7", *LINES, "Private-MAC: 0a"])
ACCOUNT = {"type": "service_account", "project_id": "harbour-" * 20, "private_key": PEM, "client_email": "a@b.test"}


def shows(result, secret=SECRET):
    """Whether any twelve characters of the secret are anywhere in a reading."""
    said = result.to_json()
    return any(secret[at : at + 12] in said for at in range(len(secret) - 12))


def around(key):
    return f"{BEFORE}\n\n{key}\n\n{AFTER}"


def mail(attachment):
    message = EmailMessage()
    message["From"], message["Subject"] = "a@b.test", "Access"
    message.set_content(f"{BEFORE} {AFTER}")
    message.add_attachment(attachment.encode(), "application", "octet-stream", filename="id_rsa")
    return bytes(message)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("id_rsa", armoured("OPENSSH PRIVATE KEY")),
        ("wide.txt", armoured("RSA PRIVATE KEY", ["Proc-Type: 4,ENCRYPTED", "", *LINES]).encode("utf-16")),
        ("both.crt", f"{armoured('CERTIFICATE', ['Ab1/' * 16])}\n{PEM}"),
        ("secret.asc", PGP),
        ("server.ppk", PUTTY),
        ("account.json", json.dumps(ACCOUNT, indent=2)),
    ],
    ids=lambda value: value if len(value) < 20 else "",
)
def test_a_key_file_is_no_document(name, content):
    with pytest.raises(EmptyError, match="It is a private key"):
        reading(name, content)


HOLDERS = {
    "late.txt": f"{PARAGRAPH}\n\n" * 30 + around(PEM),
    "first.txt": f"{PEM}\n\n{BEFORE} {AFTER}",
    "between.txt": f"{PEM}\n\n{BEFORE} {AFTER}\n\n{PGP}",
    "cut.txt": around(PEM.rpartition("\n")[0]),
    "short.txt": around(armoured(lines=LINES[:1])),
    "putty.md": around(PUTTY),
    "fenced.md": around(f"```\n{PGP}\n```"),
    "heading.md": around(armoured(lines=[*LINES[:1], "", f"# {LINES[1]}", *LINES[2:]])),
    "front.md": f"---\nkey: {json.dumps(PEM)}\n---\n{BEFORE} {AFTER}",
    "page.html": f"<p>{BEFORE}</p>" + "".join(f"<p>{line}</p>" for line in PEM.split("\n")) + f"<p>{AFTER}</p>",
    "table.csv": f'Step,Key\n{BEFORE},"{PEM}"\n{AFTER},none\n',
    "record.jsonl": json.dumps({"text": f"{BEFORE} {AFTER}", "title": PEM, "keys": [{"private_key": SECRET}]}),
    "config.json": json.dumps({"first": BEFORE, "google": ACCOUNT, "last": AFTER}),
    "program.java": around(" +\n".join(f'  "{line}\\n"' for line in PEM.split("\n"))),
    "server.log": around("\n".join(f"2026-01-01 10:00:00 DEBUG tls.loader {line}" for line in PEM.split("\n"))),
    "quoted.eml": "From: a@b.test\n\n" + around(textwrap.indent(PEM, "> ")),
    "attached.eml": mail(PEM),
    "pages.pdf": pdf(column(50, 60, [BEFORE, *PEM.split("\n")[:4]]), column(50, 60, [*PEM.split("\n")[4:], AFTER])),
    "dashes.txt": around(PEM.replace("-----", "—–")),
    "bare.ini": around(f"signing=MIIEvQIBADANBgkq{SECRET}"),
    "wireguard.conf": around(f"PrivateKey = {SECRET[:43]}="),
    "jwk.json": json.dumps({"a": BEFORE, "kty": "EC", "d": re.sub("[+/=]", "_", SECRET), "z": AFTER}),
    "dotnet.xml": around(f"<RSAKeyValue><Exponent>AQAB</Exponent><D>{SECRET}</D></RSAKeyValue>"),
}


@pytest.mark.parametrize("name", HOLDERS)
def test_a_key_is_left_out_of_a_document_and_the_rest_stays(name):
    result = reading(name, HOLDERS[name])
    [kept] = result.documents
    assert not shows(result)
    assert BEFORE in kept.text and AFTER in kept.text and NOTE in kept.to_json()
    assert result.warnings == ("It holds a private key, which was left out.",)
    outline(kept)


def test_a_key_is_left_out_of_a_word_file(tmp_path):
    kept = docx(tmp_path, around(PEM.replace("\n", "\n\n")))
    assert not shows(kept) and AFTER in kept.text


@pytest.mark.parametrize("indent", range(3))
def test_a_key_file_in_base64_is_left_out(indent):
    encoded = base64.b64encode((" " * indent + PEM).encode()).decode()
    assert not shows(reading("kube.yaml", around(f"client-key-data: {encoded}")), encoded)


def test_an_age_key_is_left_out():
    secret = "1" + base64.b32encode(random.Random(0).randbytes(40)).decode()
    assert not shows(reading("keys.txt", around(f"AGE-SECRET-KEY-{secret}")), secret)


@pytest.mark.parametrize(
    "text",
    [
        "-----BEGIN PRIVATE KEY----- opens such a file, and it closes with -----END PRIVATE KEY-----",
        around(armoured("RSA PRIVATE KEY", ["MIIEpAIBAAKCAQEA...", "(your key here)"])),
        f"Never share a BEGIN OPENSSH PRIVATE KEY file. Share this: ssh-ed25519 {LINES[0]} {AFTER}",
        f"{armoured(lines=['...'])}\n\n{armoured('CERTIFICATE')}",
        around(armoured("PGP PUBLIC KEY BLOCK")),
        around("private_key = /etc/ssl/private/harbour/gateway/production/server"),
        around("PuTTY-User-Key-File-3 has Private-Lines: 14 and then Private-MAC."),
    ],
    ids=["named", "a placeholder", "a public key", "a certificate", "PGP public", "a path", "PuTTY"],
)
def test_a_manual_that_talks_of_keys_loses_nothing(text):
    assert document("manual.log", text).text == text


@pytest.mark.parametrize("before", ["sk-proj-", "ghp_", "xoxb-12-", "hf_", "AWS_SECRET_ACCESS_KEY = "])
def test_the_token_of_a_well_known_service_is_left_out(before):
    found = reading("notes.txt", f"Log in with {before}{'q7RtB2xk' * 5} and wait.")
    assert "q7Rt" not in found.documents[0].text and found.documents[0].text.endswith("and wait.")
    assert found.warnings == ("It holds a private key, which was left out.",)


@pytest.mark.parametrize(
    "word",
    ["ghp_" + "x" * 36, "sk-YOUR_API_KEY_GOES_RIGHT_HERE", "hf_hub_download_with_retries2", "risk-" + "q7RtB2xk" * 5],
)
def test_a_placeholder_or_a_name_is_no_token(word):
    assert reading("notes.txt", f"Use {word} here.").documents[0].text == f"Use {word} here."
