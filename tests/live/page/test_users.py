import pytest

from tests.live.page.browsing import DROP, ask, expect, lists, press, reads, shows
from tests.research.harbour import FARE
from tests.server.serving import serving, users

pytestmark = pytest.mark.live


def sign_in(page, key):
    page.locator("dialog input").fill(key)
    press(page, "Sign in")


def test_each_user_signs_in_sees_only_their_own_and_leaves_nothing_for_the_next(visit, library):
    ana, ben = users("add", "ana", "--read", "boats", "--write", "notes"), users("add", "ben", "--read", "people")
    with serving() as http:
        page = visit(http)
        sign_in(page, ana)
        reads(page, ".account span", "ana")
        ask(page, FARE)
        shows(page, "main", "12 euros")
        page.get_by_role("link", name="Library").click()
        lists(page, "fares.md", "line.md", "tides.md")
        expect(page.locator(".library button:visible:not(.title)")).to_have_count(0)
        page.get_by_role("link", name="notes").click()
        page.locator(".library").evaluate(DROP, ["late.txt", "The ferry is late."])
        lists(page, "late.txt")
        press(page, "Sign out")
        sign_in(page, ben)
        reads(page, ".account span", "ben")
        shows(page, "main", "Ask your documents")
        assert not [word for word in ("ferry", "boats", "notes") if word in page.locator("body").text_content()]
        page.get_by_role("link", name="Library").click()
        lists(page, "keeper.md", "marsh.md")

        users("remove", "ben", "--open-server")
        sign_in(page, users("add", "guest"))
        reads(page, ".account span", "guest")
        shows(page, "main", "not been given any collection")
        assert "marsh" not in page.locator("body").text_content()


def test_behind_a_sign_in_proxy_no_key_is_asked_for(visit, library):
    users("add", "ana@example.com", "--read", "boats")
    with serving(server={"user_header": "X-User"}) as http:
        page = visit(http, extra_http_headers={"X-User": "ana@example.com"})
        reads(page, ".account", "ana@example.com")
        assert not page.locator(".account button, dialog").count()
        shows(visit(http, extra_http_headers={"X-User": "ben"}), "main", "You have no account here")
