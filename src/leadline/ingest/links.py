"""The links that a crawl may follow from a page. This runs in a worker, as all parsing does."""

import re
from collections.abc import Sequence
from contextlib import suppress

from leadline.core.decoding import decode
from leadline.core.errors import FetchError
from leadline.web.fetch import AGENT
from leadline.web.robots import nofollow
from leadline.web.urls import canonical, site

MAX_LINKS = 5000
VERSION = "2"
"""Raise it when the same page would give other links, so that the stored ones are found again."""

_NO_DOCUMENT = re.compile(
    r"\.(png|jpe?g|gif|svg|webp|ico|css|js|woff2?|ttf|mp[34]|wav|webm|mov|avi|zip|gz|tgz|bz2|xz|7z|rar|exe|dmg|iso|whl)$",
    re.IGNORECASE,
)
# Static sites redirect with a tag, often from their front page.
_REFRESH = re.compile(r"""\s*[\d.]+\s*[;,]\s*(?:url\s*=\s*)?["']?([^"']+)""", re.IGNORECASE)


def links(data: bytes, url: str, robots_headers: Sequence[str]) -> dict[str, bool]:
    """A page's links within its site, in order, and whether each may be followed. Media and archives are left out."""
    from lxml import etree

    page = etree.fromstring(decode(data).encode(), etree.HTMLParser(encoding="utf-8", huge_tree=True))
    if page is None:
        return {}
    tags = [tag for tag in page.iter("meta") if tag.get("name", "").lower() in ("robots", AGENT.lower())]
    follow = not any(map(nofollow, [*robots_headers, *(tag.get("content", "") for tag in tags)]))
    base, own = url, site(url)
    if (tag := page.find(".//base[@href]")) is not None:
        with suppress(FetchError):
            base = canonical(tag.get("href"), url)
    found: dict[str, bool] = {}
    for tag in page.iter("a", "area", "frame", "iframe", "meta"):
        target = tag.get("href") or tag.get("src")
        if tag.get("http-equiv", "").lower() == "refresh" and (refresh := _REFRESH.match(tag.get("content", ""))):
            target = refresh[1]
        if target and len(found) < MAX_LINKS:
            with suppress(FetchError):
                link = canonical(target, base)
                if link != url and site(link) == own and not _NO_DOCUMENT.search(link.partition("?")[0]):
                    found[link] = found.get(link) or (follow and "nofollow" not in tag.get("rel", "").lower())
    return found
