"""What a site's robots.txt allows (RFC 9309) and how fast, and whether a page lets its links be followed."""

import asyncio
import re
from collections import defaultdict

from protego import Protego

from leadline.core.decoding import decode
from leadline.core.errors import FetchError, ReadError, UnsupportedError
from leadline.web.fetch import AGENT, Fetcher, StatusError
from leadline.web.urls import canonical

MAX_BYTES = 512 * 1024
"""As much of the file as the standard asks a crawler to read."""

_AGENT_LINE = re.compile(r"\s*user[- ]?agent[\s:]+([\w*-]+)", re.IGNORECASE)
_WORD = re.compile(r"(?<![\w-])([a-z][\w-]*)\s*(:?)")
_WITH_A_VALUE = re.compile(r"max-[\w-]+\s*:\s*[\w-]+|unavailable_after\s*:")


class Robots:
    """Fetches each site's rules once, when they are first needed."""

    def __init__(self, fetcher: Fetcher, longest_delay: float) -> None:
        self._longest_delay = longest_delay
        self._fetcher = fetcher
        self._rules: dict[str, Protego | str] = {}
        self._locks: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)

    async def allow(self, url: str) -> Protego:
        """The site's rules. Raises UnsupportedError if they forbid the URL, and FetchError if they cannot be had."""
        rules = await self._of(url)
        if isinstance(rules, str):
            raise FetchError(rules)
        if not rules.can_fetch(url, AGENT):
            raise UnsupportedError("The site's robots.txt forbids it.")
        return rules

    async def wait_turn(self, url: str) -> None:
        """`allow`, and then wait out any Crawl-delay."""
        if delay := (await self.allow(url)).crawl_delay(AGENT):
            if delay > self._longest_delay:
                raise FetchError(
                    f"The site asks for {delay:g} seconds between pages. Raise web.timeout to wait that long."
                )
            async with self._locks["turn " + canonical("/", url)]:
                await asyncio.sleep(delay)

    async def _of(self, url: str) -> Protego | str:
        address = canonical("/robots.txt", url)
        async with self._locks[address]:
            if address not in self._rules:
                self._rules[address] = await self._fetch(address)
        return self._rules[address]

    async def _fetch(self, address: str) -> Protego | str:
        try:
            return _parse(decode((await self._fetcher.get(address)).data[:MAX_BYTES]))
        except ReadError as error:
            if isinstance(error, StatusError) and 400 <= error.status < 500 and error.status != 429:
                return Protego.parse("")
            return f"The site's robots.txt cannot be read, so it is not crawled. {error}"


def nofollow(directives: str) -> bool:
    """Whether a robots `<meta>` tag or an X-Robots-Tag header tells us not to follow the page's links.

    `none` says so too, but not as a value, as in `max-image-preview:none`. What follows `otherbot:` is not for us.
    """
    for_us = True
    for word, names_a_crawler in _WORD.findall(_WITH_A_VALUE.sub("", directives.lower())):
        if names_a_crawler:
            for_us = word == AGENT.lower()
        elif for_us and word in ("nofollow", "none"):
            return True
    return False


def _parse(text: str) -> Protego:
    """Protego applies a group to any crawler whose name begins with the group's. The standard wants the whole name."""

    def exact(line: str) -> str:
        if not (agent := _AGENT_LINE.match(line)):
            return line
        return f"User-agent: {agent[1] if agent[1].lower() in ('*', AGENT.lower()) else 'other'}"

    return Protego.parse("\n".join(map(exact, text.splitlines())))
