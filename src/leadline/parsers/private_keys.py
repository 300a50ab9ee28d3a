"""Keeping private keys out of documents.

A key file is skipped. A key within another document is overwritten in place with "(private key left out)", so that all
offsets hold, and there is a warning. A manual that only shows the lines around a key loses nothing.

The forms that are recognised are PEM, OpenSSH, PGP, OpenVPN, PuTTY, age, JSON Web Keys, .NET's XML, a Google service
account, and keys in base64 alone. So are the API tokens of OpenAI, Anthropic, GitHub, GitLab, Slack, Stripe, Hugging
Face and Google, and a named AWS secret key. Passwords and other tokens are not recognised.
"""

import re

from leadline.core.records import Document
from leadline.core.rewriting import rewritten

NOTE = "(private key left out)"
KEY_FILE = "It is a private key."
KEY_LEFT_OUT = "It holds a private key, which was left out."

_BASE64 = "[A-Za-z0-9+/]"
_LINE = rf"(?<!{_BASE64}){_BASE64}{{32,}}+=*+"
_BREAK = r"(?:\\+[rn]|[\s\"'+,>#|\\]){1,24}+"
"""What lies between a key's lines in prose, in a string of a program, and in a quoted mail."""
_LINES = rf"{_LINE}(?:{_BREAK}{_LINE})*+(?:{_BREAK}{_BASE64}++=++)?"
_BEGIN = r"(?:BEGIN [A-Z0-9 ]{0,20}(?:PRIVATE|SECRET) KEY|BEGIN OpenVPN Static key|Private-Lines: )"
_END = r"(?:END [\w ]{0,30}(?:KEY|key)|Private-(?:MAC|Hash))"
_GAP = rf"(?:(?!BEGIN |{_END}).){{0,300}}?"
"""Room for a key's own headers, a log's timestamp, or the foot of a page."""
_TOKEN_PREFIXES = ("sk-", "ghp_", "gho_", "github_pat_", "glpat-", "xoxb-", "xoxp-", "sk_live_", "hf_", "AIza")
_RANDOM = r"(?=[\w-]*?[a-z][A-Z0-9]{2})(?=[\w-]*?[A-Z0-9][a-z][A-Z0-9])[\w-]{20,}"
"""A placeholder or a name does not change between small letters, capitals and digits as a token does."""

_KEYS: dict[tuple[str, ...], str] = {
    # Each pattern's group is the secret. It is tried only on text that has one of its hints, which is much faster.
    ("BEGIN ", "Private-Lines"): (
        rf"{_BEGIN}(?>{_GAP}(?={_LINE}))("
        rf"(?:{_GAP}{_LINE})++{_GAP}(?=[-–— ]*{_END})"  # whole
        rf"|(?={_LINE}{_BREAK}{_LINE}){_LINES})"  # cut short
    ),
    # With no armour: how RSA, elliptic-curve and OpenSSH private keys begin in base64.
    ("IBAAK", "IBADAN", "MHcCAQEEI", "MIGHAgEA", "MC4CAQAw", "b3BlbnNzaC1r"): (
        rf"(?=MII...IBA(?:AK|DAN)|MHcCAQEEI|MIGHAgEA|MC4CAQAw|b3BlbnNzaC1r)({_LINES})"
    ),
    # A whole key file in base64, as Kubernetes keeps one: "PRIVATE KEY" at each of the three alignments.
    (_ENCODED := ("UFJJVkFURSBLRV", "BSSVZBVEUgS0VZ", "QUklWQVRFIEtFW")): (
        rf"(?<!{_BASE64})(?={_BASE64}*?(?:{'|'.join(_ENCODED)}))({_LINES})"
    ),
    ("rivate", "RIVATE"): rf"(?i:private[ _-]?key)[\"']? ?[:=] ?[\"']?(?![/.~])({_BASE64}{{40,}}+=*+)(?![._-]\w)",
    ("AGE-SECRET-KEY-",): r"AGE-SECRET-KEY-(1[A-Z0-9]{50,})",
    ("kty",): r"\b(?:[dpqk]|d[pq]|qi)\\?[\"']?: ?\\?[\"']?([\w-]{40,})",  # JSON Web Key
    ("RSAKeyValue",): rf"<(?:[DPQ]|D[PQ]|InverseQ)>({_BASE64}{{40,}}=*)",
    ("secret_access_key", "SECRET_ACCESS_KEY"): rf"(?i:secret_access_key)\W{{1,5}}({_BASE64}{{40}})(?<!EXAMPLEKEY)",
    **{(prefix,): rf"(?a)({prefix}(?<![\w-]{prefix}){_RANDOM})" for prefix in _TOKEN_PREFIXES},
}
_ONLY_A_KEY = re.compile(
    r"\W*(?:PuTTY-User-Key-File-\d|type\W+service_account\b|(?:(?>BEGIN .*?END [A-Z0-9 ]+)\W*)++\Z)", re.DOTALL
)


def without_private_keys(document: Document) -> Document | None:
    """The document itself if it holds no key, None if it is a key file, and else a copy with `NOTE` for each key."""
    text = _blanked(document.text)
    if text != document.text and _ONLY_A_KEY.match(text):
        return None
    # A line of a key may have been taken for a title, a heading or a table's header.
    lines = set(re.findall(_LINE, document.text)) - set(re.findall(_LINE, text)) if text != document.text else set()

    def clean(field: str, value: str) -> str:
        if field in ("id", "source"):
            return value
        value = _blanked(f"{field}: {value}")[len(field) + 2 :]
        return re.sub(_LINE, lambda line: " " * len(line[0]) if line[0] in lines else line[0], value)

    labels = document.title, document.metadata
    if text == document.text and rewritten(labels, clean) == labels:
        return document
    cleaned: Document = rewritten(document.replace(text=""), clean)
    return cleaned.replace(text=text)


def _blanked(text: str) -> str:
    for hints, pattern in _KEYS.items():
        if any(hint in text for hint in hints):
            text = re.sub(pattern, _blank, text, flags=re.DOTALL)
    return text


def _blank(found: re.Match[str]) -> str:
    """Every pattern ends with its secret."""
    secret = found[1]
    return found[0].removesuffix(secret) + NOTE + re.sub(".", " ", secret[len(NOTE) :])
