import asyncio
import gzip
import time

import httpx
import pytest

from leadline.core.errors import FetchError, UnsupportedError
from leadline.core.settings import Settings
from leadline.web.addresses import is_public
from leadline.web.fetch import Fetcher, StatusError, retry_after
from leadline.web.urls import canonical

PUBLIC, PRIVATE = "93.184.216.34", "10.0.0.5"


async def get(url, **settings):
    async with Fetcher(Settings(**settings)) as fetcher:
        return await fetcher.get(url)


async def test_a_page_comes_with_the_url_that_its_redirects_end_at(site):
    site.pages = {"/a": (302, {"Location": "b#top"}, b""), "/b": "灯塔"}
    page = await get(f"{site.url}/a")
    assert (page.url, page.data.decode(), page.media_type) == (f"{site.url}/b", "灯塔", "text/html; charset=utf-8")


@pytest.mark.parametrize(
    ("page", "message"),
    [
        ((403, {}, b""), "403 Forbidden"),
        ((302, {"Location": "/"}, b""), "redirects more than"),
        ((302, {"Location": "file:///notes.txt"}, b""), "not an http"),
        ((200, {"Content-Length": 10**10}, b""), "limits.file_mb"),
        ((200, {"Content-Encoding": "gzip"}, gzip.compress(bytes(2**21))), "limits.file_mb"),
        ((200, {"Content-Length": 99}, b"cut short"), "Cannot fetch"),
        ((429, {"Retry-After": 3600}, b""), "429"),
    ],
)
async def test_a_bad_answer_is_refused_with_its_cause(site, page, message):
    site.pages["/"] = page
    with pytest.raises(FetchError, match=message):
        await get(site.url, limits={"file_mb": 1})


async def test_a_video_is_not_downloaded(site):
    site.pages["/"] = (200, {"Content-Type": "video/mp4", "Content-Length": 10**10}, b"")
    with pytest.raises(UnsupportedError):
        await get(site.url)


async def test_the_timeout_covers_a_server_that_drips(site):
    def drip(request):
        request.wfile.write(b"HTTP/1.0 200 OK\r\nX-Slow: ")
        for _ in range(100):
            request.wfile.write(b"x")
            time.sleep(0.05)

    site.pages["/"] = drip
    with pytest.raises(FetchError, match=r"web\.timeout"):
        await get(site.url, web={"timeout": 0.3})


async def test_a_busy_server_is_asked_again_but_not_for_ever(site):
    busy = (503, {"Retry-After": 0}, b"")
    answers = iter([busy, "Ready"])
    site.pages = {"/": lambda _: next(answers), "/never": busy}
    assert (await get(site.url)).data == b"Ready"
    with pytest.raises(StatusError):
        await get(f"{site.url}/never")
    assert site.asked().count("/never") == 3


@pytest.mark.parametrize(
    ("header", "seconds"),
    [
        ("7", 7),
        ("Thu, 01 Jan 2026 00:00:20 GMT", 20),
        ("Thu Jan  1 00:00:20 2026", 20),
        ("Wed, 31 Dec 2025 23:00:00 GMT", 0),
        ("Thu, 01 Jan 99999999999 00:00:20 GMT", 2),
        ("soon", 2),
    ],
)
def test_retry_after_is_seconds_or_a_date(monkeypatch, header, seconds):
    monkeypatch.setattr(time, "time", lambda: 1767225600)  # The first second of 2026.
    assert retry_after(httpx.Response(503, headers={"Retry-After": header}), 2) == seconds


async def test_a_server_that_is_busy_until_a_far_date_is_not_asked_again(site):
    site.pages["/"] = (503, {"Retry-After": "Fri, 01 Jan 2100 00:00:00 GMT"}, b"")
    with pytest.raises(StatusError):
        await get(site.url)
    assert site.asked() == ["/"]


class Network:
    """DNS and servers that exist only in memory, so that no test of a guard can make a connection."""

    def __init__(self, names, redirects=None):
        self.names, self.redirects, self.requests = names, redirects or {}, []
        self.active = self.most_active = 0

    def fetcher(self, **options):
        return Fetcher(Settings(), resolver=self.resolve, transport=httpx.MockTransport(self.answer), **options)

    async def resolve(self, name):
        if name not in self.names:
            raise OSError("no such host")
        return self.names[name]

    async def answer(self, request):
        self.requests.append(request)
        if request.url.host == "::1":
            raise httpx.ConnectError("refused")
        self.active += 1
        self.most_active = max(self.active, self.most_active)
        await asyncio.sleep(0.01)
        self.active -= 1
        target = self.redirects.get(request.headers["host"])
        return httpx.Response(302, headers={"location": target}) if target else httpx.Response(200, text="Page")

    def reached(self):
        return [request.url.host for request in self.requests]


@pytest.mark.parametrize("url", ["http://wiki.test/", "http://mixed.test/", f"http://{PRIVATE}/", "http://[::1]/"])
async def test_public_only_refuses_a_private_address_before_any_request(url):
    network = Network({"wiki.test": [PRIVATE], "mixed.test": [PUBLIC, PRIVATE]})
    with pytest.raises(FetchError, match="private network"):
        await network.fetcher(public_only=True).get(url)
    assert network.requests == []


@pytest.mark.parametrize("start", ["news.test", "gate.test"])
async def test_a_redirect_from_public_to_private_is_always_refused(start):
    network = Network(
        {"gate.test": ["10.0.0.6"], "news.test": [PUBLIC], "wiki.test": [PRIVATE]},
        {"gate.test": "http://news.test/", "news.test": "http://wiki.test/"},
    )
    with pytest.raises(FetchError, match="private network"):
        await network.fetcher().get(f"http://{start}/")
    assert network.reached()[-1] == PUBLIC


async def test_a_user_may_name_a_private_site_that_redirects_within_its_network():
    network = Network({"gate.test": ["10.0.0.6"], "wiki.test": [PRIVATE]}, {"gate.test": "http://wiki.test/"})
    assert (await network.fetcher().get("http://gate.test/")).url == "http://wiki.test/"


async def test_requests_go_to_the_checked_address_under_the_hosts_name():
    network = Network({"news.test": [PUBLIC]})
    fetcher = network.fetcher(public_only=True)
    await fetcher.get("https://news.test:8443/a")
    network.names["news.test"] = [PRIVATE]
    await fetcher.get("https://news.test:8443/b")
    assert network.reached() == [PUBLIC, PUBLIC]
    request = network.requests[0]
    assert (request.headers["host"], request.extensions["sni_hostname"]) == ("news.test:8443", "news.test")


async def test_the_next_address_is_tried_and_then_preferred():
    network = Network({"wiki.test": ["::1", PRIVATE]})
    fetcher = network.fetcher()
    await fetcher.get("http://wiki.test/a")
    await fetcher.get("http://wiki.test/b")
    assert network.reached() == ["::1", PRIVATE, PRIVATE]


async def test_an_unknown_host_is_named():
    with pytest.raises(FetchError, match=r"Cannot find the host typo\.test"):
        await Network({}).fetcher().get("http://typo.test/")


async def test_only_so_many_requests_are_under_way():
    network = Network({"news.test": [PUBLIC]})
    fetcher = network.fetcher()
    await asyncio.gather(*(fetcher.get(f"http://news.test/{n}") for n in range(12)))
    assert network.most_active == Settings().web.concurrency


async def test_the_environments_proxy_carries_names_that_only_it_can_resolve(site, monkeypatch):
    monkeypatch.setattr("urllib.request.getproxies", lambda: {"http": site.url})
    monkeypatch.setattr("urllib.request.proxy_bypass", lambda host: False)
    site.pages["http://news.test/"] = "Through the proxy"
    async with Fetcher(Settings(), resolver=Network({}).resolve) as fetcher:
        assert (await fetcher.get("http://news.test/")).data == b"Through the proxy"


def test_private_addresses_are_known_in_every_wrapping():
    private = ["127.0.0.1", "0.0.0.0", "192.168.1.1", "100.64.0.1", "169.254.1.1", "224.0.0.1", "::1", "fd00::1"]
    wrapped = ["::ffff:10.0.0.5", "64:ff9b::a00:5", "2002:a00:5::", "fe80::1%eth0"]
    assert [address for address in private + wrapped if is_public(address)] == []
    assert all(map(is_public, [PUBLIC, f"::ffff:{PUBLIC}", "2606:2800:220:1::1"]))


@pytest.mark.parametrize(
    ("url", "spelling"),
    [
        ("HTTP://News.Test:80", "http://news.test/"),
        ("https://news.test/a/../灯 塔?utm_source=x&id=1#top", "https://news.test/%E7%81%AF%20%E5%A1%94?id=1"),
    ],
)
def test_a_url_has_one_spelling(url, spelling):
    assert canonical(url) == canonical(spelling) == spelling
