import threading
import time

import pytest

from leadline.core.errors import UsageError
from leadline.ingest.upkeep import remove
from tests.web.site import serving


def page(text, *links, head=""):
    anchors = "".join(f'<a href="{link}"></a>' for link in links)
    return f"<!doctype html><html><head>{head}</head><body><p>{text}</p>{anchors}</body></html>"


def robots(text):
    return 200, {"Content-Type": "text/plain"}, text.encode()


def test_a_url_alone_is_one_page_cited_by_its_url(library, site):
    site.pages = {"/old": (301, {"Location": "/fares"}, b""), "/fares": page("Ten euros.", "/more")}
    assert library.add(f"{site.url}/old#top").added == 1
    assert [hit.source for hit in library.found("euros")] == [f"{site.url}/fares"]
    assert site.asked() == ["/old", "/fares"]
    assert remove(library.services(), [site.url]) == 1


def test_a_download_is_read_by_its_type_and_charset(library, site):
    site.pages["/get?id=1"] = (200, {"Content-Type": "text/csv; charset=gbk"}, "船名,吨位\n海鸥,70\n".encode("gbk"))
    library.add(f"{site.url}/get?id=1")
    assert [hit.kind for hit in library.found("海鸥")] == ["table"]


def test_a_crawl_keeps_to_its_depth_and_its_site(library, site):
    with serving() as other:
        site.pages = {
            "/": page("Home.", "a", "a#x", "/alias", "/away", "/dead", "logo.png", "mailto:a@b.test", other.url, "//["),
            "/a": page("Page A.", "b", "/", head='<base href="/deep/">'),
            "/alias": (302, {"Location": "/a"}, b""),
            "/away": (302, {"Location": other.url}, b""),
            "/deep/b": page("Page B.", "/c"),
            "/c": page("Page C."),
        }
        result = library.add(site.url, depth=2)
        assert other.asked() == []
    assert library.texts() == ["Home.", "Page A.", "Page B."]
    assert (result.added, result.failed) == (3, ())
    assert [problem.source for problem in result.skipped] == [f"{site.url}/away", f"{site.url}/dead"]


def test_a_crawl_follows_a_page_that_redirects_with_a_tag(library, site):
    tag = '<meta http-equiv="Refresh" content="0; URL=latest/">'
    site.pages = {"/": page("", head=tag), "/latest/": page("The guide.")}
    library.add(site.url, depth=1)
    assert library.texts() == ["The guide."]


def test_a_crawl_honours_robots_txt_and_nofollow(library, site):
    site.pages = {
        "/robots.txt": robots("User-agent: *\nDisallow: /private\nDisallow: /*?print$\nAllow: /private/open"),
        "/": page("Home.", "/private/a", "/private/open", "/a?print", "/hop") + '<a rel="nofollow" href="/ad"></a>',
        "/hop": (302, {"Location": "/private/b"}, b""),
        "/private/open": page("Open.", "/next", head='<meta name="ROBOTS" content="NOFOLLOW">'),
    }
    result = library.add(site.url, depth=3)
    assert sorted(site.asked()) == ["/", "/hop", "/private/open", "/robots.txt"]
    assert ["robots.txt" in problem.reason for problem in result.skipped] == [True] * 3


def test_a_directive_about_images_hides_no_link(library, site):
    site.pages = {"/": page("Home.", "/a", head='<meta name="robots" content="max-image-preview:none">')}
    site.pages["/a"] = page("A.")
    library.add(site.url, depth=1, prune=True)
    assert library.texts() == ["A.", "Home."]


@pytest.mark.parametrize(
    ("headers", "head"), [({"X-Robots-Tag": "nofollow"}, ""), ({}, '<meta name="leadline" content="none">')]
)
def test_nofollow_adds_no_page_and_prunes_none_that_is_still_linked_to(library, site, headers, head):
    site.pages = {"/": page("Home.", "/a", "/b"), "/a": page("A."), "/b": page("B."), "/new": page("New.")}
    library.add(site.url, depth=1)
    site.pages["/"] = (200, {"Content-Type": "text/html", **headers}, page("Home.", "/a", "/new", head=head).encode())
    library.add(site.url, depth=1, prune=True)
    assert library.texts() == ["A.", "Home."]


def test_a_crawl_that_cannot_leave_its_first_page_says_why(library, site):
    site.pages["/"] = (200, {"X-Robots-Tag": "noindex, nofollow"}, page("Home.", "/a").encode())
    assert "nofollow" in library.add(site.url, depth=1).warnings[0]
    assert (library.texts(), site.asked()) == (["Home."], ["/"])


def test_links_that_an_earlier_version_missed_are_found_though_the_page_is_unchanged(library, site, monkeypatch):
    site.pages = {"/": page("Home.", "/a"), "/a": page("A.")}
    library.add(site.url)
    monkeypatch.setattr("leadline.ingest.links.VERSION", "next")
    site.answers.clear()
    library.add(site.url, depth=1)
    assert (site.answers[0], library.texts()) == (("/", 200), ["A.", "Home."])


def test_a_crawl_keeps_the_delay_that_a_site_asks_for(library, site):
    times = []
    site.pages = {"/robots.txt": robots("User-agent: leadline\nCrawl-delay: 0.2"), "/": page("Home.", "a", "b", "c")}
    site.pages |= dict.fromkeys(["/a", "/b", "/c"], lambda _: times.append(time.monotonic()) or page("Text."))
    start = time.monotonic()
    library.add(site.url, depth=1)
    assert times[-1] - start >= 0.6
    site.pages["/robots.txt"] = robots("User-agent: *\nCrawl-delay: 86400")
    assert "86400 seconds" in library.add(site.url, depth=1).failed[0].reason


def test_a_crawl_stops_at_the_cap_and_prefers_the_starting_folder(library, site):
    site.pages = {"/guide/": page("Guide.", "/shop", "/news", "a", "b"), "/guide/a": page("A."), "/guide/b": page("B.")}
    result = library.add(f"{site.url}/guide/", depth=5, settings={"web": {"max_pages": 3}})
    assert library.texts() == ["A.", "B.", "Guide."]
    assert "web.max_pages" in result.warnings[0]


def test_globs_choose_among_a_sites_pages(library, site):
    site.pages = {"/": page("Home.", "/list", "/blog/a"), "/list": page("List.", "/guide/a"), "/guide/a": page("A.")}
    library.add(site.url, depth=2, include=["guide"], exclude=["blog"])
    assert library.texts() == ["A."]
    assert "/blog/a" not in site.asked()


def test_a_second_crawl_downloads_and_reads_nothing_unchanged(library, site, forbid_work):
    date = "Mon, 02 Mar 2026 10:00:00 GMT"
    dated = (200, {"Last-Modified": date}, page("Dated.").encode())
    site.pages = {
        "/": page("Home.", "/dated", "/plain"),
        "/dated": lambda request: (304, {}, b"") if request.headers["If-Modified-Since"] == date else dated,
        "/plain": (200, {}, page("No validators.").encode()),
    }
    library.add(site.url, depth=1)
    site.answers.clear()
    forbid_work()
    assert library.add(site.url, depth=1).unchanged == 3
    assert dict(site.answers) == {"/": 304, "/robots.txt": 404, "/dated": 304, "/plain": 200}


def test_edited_moved_and_deleted_pages_reach_the_index(library, site):
    site.pages = {f"/{name}": page(f"Old {name}.") for name in ("edit", "move", "delete", "orphan", "down")}
    site.pages["/"] = page("Home.", *site.pages)
    library.add(site.url, depth=1)
    del site.pages["/delete"]
    site.pages |= {
        "/": page("Home.", "/edit", "/move", "/down"),
        "/edit": page("New edit."),
        "/move": (301, {"Location": "/moved"}, b""),
        "/moved": page("Moved."),
        "/down": (500, {}, b""),
    }
    result = library.add(site.url, depth=1)
    assert (result.added, result.updated, result.removed, len(result.failed)) == (1, 1, 2, 1)
    assert library.texts() == ["Home.", "Moved.", "New edit.", "Old down.", "Old orphan."]

    assert library.add(site.url, depth=1, prune=True).removed == 0
    site.pages["/down"] = page("Up.")
    assert library.add(site.url, depth=1, prune=True).removed == 1
    assert library.texts() == ["Home.", "Moved.", "New edit.", "Up."]


@pytest.mark.parametrize("broken", ["/", "/robots.txt"])
def test_a_site_that_is_down_loses_no_page_even_to_prune(library, site, broken):
    site.pages = {"/": page("Home.", "/a"), "/a": page("A.", "/b"), "/b": page("B.")}
    library.add(site.url, depth=2)
    site.pages[broken] = (500, {}, b"")
    site.answers.clear()
    assert "500" in library.add(site.url, depth=2, prune=True).failed[0].reason
    assert library.texts() == ["A.", "B.", "Home."]
    assert "/a" not in site.asked()


def test_a_named_page_that_is_gone_fails_and_stays_until_pruned(library, site):
    site.pages["/"] = page("Home.")
    library.add(site.url)
    site.pages.clear()
    assert "404" in library.add(site.url).failed[0].reason
    assert library.texts() == ["Home."]
    assert library.add(site.url, prune=True).removed == 1


def test_stop_ends_a_crawl_that_is_waiting_for_a_server(library, site):
    stop, release = threading.Event(), threading.Event()
    site.pages["/"] = lambda _: stop.set() or (release.wait(20) and None)
    result = library.add(site.url, stop=stop)
    release.set()
    assert (result.failed, "Stopped" in result.warnings[0]) == ((), True)


def test_a_password_in_a_url_is_neither_sent_nor_shown(library, site):
    with pytest.raises(UsageError) as raised:
        library.add(site.url.replace("//", "//ann:hunter2@"))
    assert "hunter2" not in str(raised.value) and site.asked() == []
