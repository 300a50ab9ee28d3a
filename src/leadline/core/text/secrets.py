"""Keeping keys out of text that came from a service, which may echo what it was sent."""

import os
import re

HIDDEN = "(hidden)"

_SECRET_NAME = re.compile(r"API_?KEY$|_TOKEN$|ACCESS_KEY|BEARER_TOKEN|_SECRET$", re.IGNORECASE)
# A header's value, or a key that the service has itself masked in part.
_KEY_LIKE = re.compile(r"(?<=Bearer )[\w.~+/=-]{6,}|\bsk-[\w*.-]{4,}|\b[\w-]+\*{4,}[\w-]*")


def without_keys(text: str) -> str:
    """The text without any key that the environment holds."""
    keys = [value.strip() for name, value in os.environ.items() if _SECRET_NAME.search(name)]
    for key in sorted(keys, key=len, reverse=True):
        # Keyless servers are given placeholders such as "ollama" or "none", which are also words.
        if len(key) >= 9 or (len(key) >= 5 and not key.isalpha()):
            text = text.replace(key, HIDDEN)
    return text


def safe_message(text: str, most: int = 300) -> str:
    """A service's error as one short line, without the keys or anything that looks like one."""
    line = " ".join(_KEY_LIKE.sub(HIDDEN, without_keys(text)[: most * 20]).split())
    return line if len(line) <= most else f"{line[: most - 1]}…"
