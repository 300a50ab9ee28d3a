"""The name of a hosted model: `PROVIDER:MODEL`, or `PROVIDER:MODEL@URL` for one on a server of the user's choice."""

import re
from urllib.parse import urlsplit

from leadline.core.errors import SettingsError
from leadline.core.records import Record

# A provider has two letters or more, which tells it from a Windows drive.
_NAME = re.compile(r"(?P<provider>[A-Za-z][\w/-]+):(?P<model>[^/\\\s].*?)(?:@(?P<url>\w+://.*))?")
_URL_WITHOUT_SCHEME = re.compile(r"@(?:localhost|[\w.-]+:\d+|[\w-]+(?:\.[\w-]+)+)(?:/|$)")


def is_hosted(name: str) -> bool:
    """Whether a name is a service's, and not a hub name or a folder."""
    return bool(_NAME.fullmatch(name.strip()))


class Address(Record, frozen=True):
    provider: str
    model: str
    url: str | None = None

    @classmethod
    def parse(cls, name: str) -> "Address":
        if not (match := _NAME.fullmatch(name.strip())):
            raise SettingsError(
                f"{name.partition('@')[0]!r} does not name a provider. Write PROVIDER:MODEL, such as ollama:qwen3, "
                "or openai:NAME with --llm-url for any server that speaks Chat Completions."
            )
        url = match["url"]
        if (url and not _is_web(url)) or _URL_WITHOUT_SCHEME.search(match["model"]):
            raise SettingsError("A model's URL must look like http://HOST:PORT/v1 or https://HOST/v1.")
        if url and re.search("[@?]", url):
            raise SettingsError("A model's URL may hold no password and no query. Put the key in the environment.")
        return cls(match["provider"].lower(), match["model"], url and url.rstrip("/"))

    def __str__(self) -> str:
        return f"{self.provider}:{self.model}"


def _is_web(url: str) -> bool:
    try:
        parts = urlsplit(url)
        return parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        return False
