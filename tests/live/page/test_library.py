from pathlib import Path

import pytest

from leadline import Leadline
from tests.live.page.browsing import DROP, MARKUP, PDF, expect, lists, press, reads, shows, write
from tests.server.serving import eventually, serving, upload

pytestmark = pytest.mark.live


def test_the_library_takes_drops_explains_failures_and_removes(visit):
    with serving(limits={"file_mb": 0.01}) as http:
        page = visit(http, "library")
        page.get_by_role("button", name="New collection").click()
        page.locator("dialog input").fill("船/期")
        page.keyboard.press("Enter")
        page.get_by_role("heading", name="船/期").wait_for()
        for name, content, told in (
            ("broken.pdf", "%PDF-1.4 no", "damaged"),
            ("big.txt", "word " * 9000, "limits.file_mb"),
            ("tides.md", "# Tides\n\nThe tide turns at noon.", "1 document added"),
        ):
            page.locator(".library").evaluate(DROP, [name, content])
            page.locator(".upload.done", has_text=told).wait_for()
        reads(page, ".documents .title", "Tides")
        page.get_by_label("Description").fill("Timetables")
        page.locator(".library").evaluate(DROP, ["quay.md", "The quay is long."])
        shows(page, ".facts", "2 documents")  # What was being typed outlives the change.
        page.keyboard.press("Enter")
        eventually(lambda: http.get("/v1/collections").json()[0]["description"] == "Timetables")
        page.get_by_role("button", name="tides.md").click()
        page.locator("dialog .danger").click()
        page.locator(".documents .title", has_text="Tides").wait_for(state="detached")
        assert page.evaluate("document.activeElement.textContent") == "quay"
        page.get_by_role("button", name="Remove collection").click()
        page.locator("dialog .danger").click()
        page.get_by_text("The library is empty.").wait_for()
    page.get_by_role("link", name="Flows").click()
    shows(page, ".pane [role=alert]", "does not answer")


def described(http):
    return {each["name"]: each["description"] for each in http.get("/v1/collections").json()}


def test_a_dialog_and_a_description_keep_to_their_collection_after_back(visit):
    with serving() as http:
        for name in "AB":
            upload(http, {f"{name}.txt": b"Some text."}, collection=name)
        page = visit(http, "library/A")
        lists(page, "A.txt")

        def at_b_then_back(action):
            page.locator(".library .entry a", has_text="B").click()
            reads(page, ".shelf h1", "B")
            action()
            page.go_back()
            reads(page, ".shelf h1", "A")

        at_b_then_back(lambda: page.get_by_label("Description").press_sequentially("Of B"))
        assert eventually(lambda: any(described(http).values()) and described(http)) == {"A": "", "B": "Of B"}
        at_b_then_back(lambda: press(page, "Remove B.txt"))
        press(page, "Remove")
        shows(page, ".library .entry:nth-of-type(2)", "0 documents")
        at_b_then_back(lambda: press(page, "Remove collection"))
        press(page, "Remove")
        expect(page.locator(".library .entry")).to_have_count(1)
        assert described(http) == {"A": ""}
        lists(page, "A.txt")


def test_a_collection_that_is_made_meanwhile_does_not_take_the_place_of_the_one_on_show(visit, tmp_path):
    with serving() as http, Leadline() as other:
        upload(http, {"b.txt": b"Some text."}, collection="B")
        page = visit(http, "library")
        press(page, "Remove collection")
        other.add(write(tmp_path, {"a.txt": "Other text."}), "A")
        expect(page.locator(".library .entry")).to_have_count(2)
        reads(page, ".shelf h1", "B")
        press(page, "Remove")
        lists(page, "a.txt")
        assert list(described(http)) == ["A"]


def test_a_document_opens_with_its_pages_and_headings_and_its_link_outlives_a_restart_and_its_hour(visit, monkeypatch):
    notes = f"# Notes 😀\n\nGulls {MARKUP} nest.\n\n## Tides\n\nIt turns at noon.\n\n"
    notes += "| Route | Days | Fare |\n|---|---|---|\n| North | | 12 |"
    with serving() as http:
        upload(http, {"contracts.pdf": PDF.read_bytes(), "notes.md": notes.encode()})
        page = visit(http, "library")
        page.locator(".documents .title").first.click()
        shows(page, ".reader .page:text('p. 2') ~ .stretch:has-text('HT-2291')", "140,000 euros")
        page.keyboard.press("Escape")
        expect(page.locator(".documents .title").first).to_be_focused()
        monkeypatch.setattr("leadline.server.links.LINK_SECONDS", -1)
        press(page, "Notes 😀")
        expect(page.locator(".reader nav button")).to_have_text(["Notes 😀", "Tides"])
        reads(page, ".reader h4 + .stretch", "It turns at noon.")
        expect(page.locator(".reader td")).to_have_text(["North", "", "12"])
        assert not page.locator(".reader img").count()
    monkeypatch.setattr("leadline.server.links.LINK_SECONDS", 3600)
    with serving(port=http.base_url.port):
        with page.expect_download() as download:
            page.get_by_role("link", name="Download").click()
        assert Path(download.value.path()).read_text("utf-8") == notes


def test_documents_go_by_their_relative_paths_and_the_list_follows_a_rename(visit, tmp_path):
    folder = write(tmp_path / "private", {"2024/report.txt": "Sales were 12.", "2025/report.txt": "Sales were 20."})
    with serving() as http, Leadline() as other:
        other.add(folder)
        page = visit(http, "library")
        lists(page, "2024/report.txt", "2025/report.txt")
        press(page, "Remove 2025/report.txt")
        reads(page, "dialog h2", "Remove 2025/report.txt")
        press(page, "Cancel")
        for typed, names in ("private", []), ("2024 ", ["2024/report.txt"]):
            page.get_by_label("Filter").fill(typed)
            lists(page, *names)
        (folder / "2024" / "report.txt").rename(folder / "2024" / "final.txt")
        other.add(folder)
        lists(page, "2024/final.txt")


def test_removing_a_row_after_show_more_keeps_the_place(visit):
    with serving() as http:
        upload(http, {f"{n:03}.txt": b"Some text." for n in range(130)})
        page = visit(http, "library")
        press(page, "Show more")
        press(page, "Remove 110.txt")
        scrolled = page.evaluate("scrollY")
        press(page, "Remove")
        expect(page.locator(".documents li")).to_have_count(129)
        expect(page.locator(".documents li:has-text('111.txt') .title")).to_be_focused()
        assert page.evaluate("scrollY") == scrolled > 0


def test_a_removal_names_the_runs_that_quote_it_and_offers_to_remove_them(visit):
    with serving() as http:
        upload(http, {"fares.txt": b"The fare is 12 euros.", "tides.txt": b"The tide turns at noon."})
        for question in "fare", "tide":
            http.post("/v1/ask", json={"question": question, "flow": "keyword"})
        page = visit(http, "library")
        for button, named, answer in (
            ("Remove fares.txt", ["fare"], "Remove from history"),
            ("Remove collection", ["tide"], "Keep"),
        ):
            press(page, button)
            press(page, "Remove")
            expect(page.locator("dialog li")).to_have_text(named)
            press(page, answer)
            eventually(lambda: page.title() and [run["question"] for run in http.get("/v1/runs").json()] == ["tide"])
