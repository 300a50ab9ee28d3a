import pytest

from leadline.core.errors import UnsupportedError
from leadline.core.settings import Settings
from leadline.web.fetch import Fetcher
from leadline.web.robots import Robots, nofollow


@pytest.mark.parametrize(
    ("directives", "forbidden"),
    [
        ("NONE", True),
        ("noindex nofollow", True),
        ("max-snippet:-1, nofollow", True),
        ("unavailable_after: 2030-09-21T15:00:00Z, nofollow", True),
        ("otherbot: noindex, Leadline: nofollow", True),
        ("max-image-preview:none", False),
        ("index, max-image-preview: none, follow", False),
        ("otherbot: noindex, nofollow", False),
        ("noindex", False),
    ],
)
def test_only_a_directive_for_us_and_about_links_forbids_them(directives, forbidden):
    assert nofollow(directives) == forbidden


@pytest.mark.parametrize(
    ("agent", "ours"),
    [("LEADLINE", True), ("Leadline/1.0 # old", True), ("Lead", False), ("Lead*", False), ("Leadline-News", False)],
)
async def test_a_group_applies_only_if_it_has_our_whole_name(site, agent, ours):
    text = f"User-agent: {agent}\r\nDisallow: /named\r\n\r\nUser-agent: *\r\nDisallow: /anyone"
    site.pages["/robots.txt"] = (200, {}, text.encode())
    allowed, forbidden = ("anyone", "named") if ours else ("named", "anyone")
    async with Fetcher(Settings()) as fetcher:
        robots = Robots(fetcher, 1)
        await robots.allow(f"{site.url}/{allowed}")
        with pytest.raises(UnsupportedError):
            await robots.allow(f"{site.url}/{forbidden}")
