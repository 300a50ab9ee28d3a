"""What a site's robots.txt allows (RFC 9309), and how fast."""

import asyncio
from collections import defaultdict

from protego import Protego

from leadline.core.decoding import decode
from leadline.core.errors import FetchError, ReadError, UnsupportedError
from leadline.web.fetch import AGENT, Fetcher, StatusError
from leadline.web.urls import canonical

MAX_BYTES = 512 * 1024
"""As much of the file as the standard asks a crawler to read."""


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
            return Protego.parse(decode((await self._fetcher.get(address)).data[:MAX_BYTES]))
        except ReadError as error:
            if isinstance(error, StatusError) and 400 <= error.status < 500 and error.status != 429:
                return Protego.parse("")
            return f"The site's robots.txt cannot be read, so it is not crawled. {error}"
