import re

import pytest

from tests.live.page.browsing import choose, drop, expect, lists, press, reads, shows, write
from tests.server.serving import eventually, held_uploads, serving

pytestmark = pytest.mark.live


def texts(home):
    return sorted(file.read_text("utf-8") for file in (home / "uploads").rglob("*") if file.is_file())


def many(folder):
    """More than one request holds."""
    return write(folder / "many", {f"{n:03}.txt": "Some text." for n in range(110)} | {"000.pdf": "%PDF-1.4 no"})


def test_the_page_asks_whether_a_namesake_replaces_the_first_or_joins_it(visit, home, tmp_path):
    write(tmp_path, {f"{folder}/minutes.txt": f"Meeting {folder}." for folder in "ABC"})
    with serving() as http:
        page = visit(http, "library")
        for folder, answer, told, then in (
            ("A", None, "1 document added", "A"),
            ("A", None, "1 unchanged", "A"),
            ("B", "Skip", "Another file has its name", "A"),
            ("B", "Keep both", "kept as minutes (2).txt", "AB"),
            ("C", "Replace", "1 updated", "BC"),
        ):
            choose(page, tmp_path / folder / "minutes.txt")
            if answer:
                press(page, answer)
            shows(page, ".upload.done", told)
            assert texts(home) == [f"Meeting {each}." for each in then]


def test_a_chosen_file_can_replace_its_namesake_in_a_dropped_folder(visit, home, tmp_path):
    office = write(tmp_path / "Office", {"2024/report.txt": "Sales were 12.", "2025/report.txt": "Sales were 20."})
    with serving() as http:
        page = visit(http, "library")
        drop(page, office)
        shows(page, ".upload.done", "2 documents added")
        choose(page, write(office / "2024", {"report.txt": "Sales were 13."}) / "report.txt")
        expect(page.locator("dialog select")).to_have_value("")
        page.locator("dialog select").select_option("Office/2024/report.txt")
        press(page, "Replace")
        shows(page, ".upload.done", "1 updated")
        lists(page, "Office/2024/report.txt", "Office/2025/report.txt")
        assert texts(home) == ["Sales were 13.", "Sales were 20."]


def test_a_file_of_a_folder_is_not_offered_as_the_new_version_of_its_sibling(visit, home, tmp_path):
    office = write(tmp_path / "Office", {"2024/report.txt": "Sales were 12.", "2025/report.txt": "Sales were 20."})
    with serving() as http:
        page = visit(http, "library")
        choose(page, office / "2024" / "report.txt")
        shows(page, ".upload.done", "1 document added")
        drop(page, office)
        shows(page, ".upload.done", "1 document added · 1 unchanged")
        assert texts(home) == ["Sales were 12.", "Sales were 20."]


@pytest.mark.parametrize("give", [drop, choose])
def test_a_folder_is_taken_without_what_add_passes_over_and_failures_have_their_paths(visit, tmp_path, give):
    clutter = dict.fromkeys(["node_modules/x/readme.md", "~$handbook.docx", "a/Thumbs.db", ".git/notes.txt"], "Text.")
    files = {"a/notes.txt": "Gulls nest.", "a/scan.pdf": "%PDF-1.4 no", "b/scan.pdf": "%PDF-1.4 no"}
    with serving() as http:
        page = visit(http, "library")
        give(page, write(tmp_path / "docs", clutter | files))
        expect(page.locator(".upload.done b")).to_have_text(["docs/a/scan.pdf", "docs/b/scan.pdf"])
        lists(page, "docs/a/notes.txt")


def test_a_long_upload_counts_its_files_and_outlives_a_change_of_language_and_stop_tells_what_was_kept(
    visit, home, tmp_path, monkeypatch
):
    with serving() as http, held_uploads(monkeypatch, after=1) as held:
        page = visit(http, "library")
        choose(page, many(tmp_path))
        shows(page, ".progress strong", re.compile(r"^1\d\d of 111 files"))
        eventually(lambda: page.title() and held.reached == 2)
        with page.expect_event("dialog") as warning:
            page.close(run_before_unload=True)
        warning.value.dismiss()
        press(page, "中文")
        shows(page, ".progress strong", "/ 111 个文件")
        press(page, "停止")
        shows(page, ".upload.done", "111 个文件中完成了 100 个")
        shows(page, ".upload.done .warning", "“default”")
        kept = len(texts(home))
        assert kept in (99, 100)  # The broken file may be in either request.
        press(page, "English")
        shows(page, ".upload.done", f"{kept} documents added")
        expect(page.locator(".documents li")).to_have_count(kept)
        held.release.set()
        choose(page, tmp_path / "many")
        shows(page, ".upload.done", f"{110 - kept} documents added · {kept} unchanged")
        press(page, "中文")
        shows(page, ".upload.done .error", "many/000.pdf 文件已损坏")


@pytest.mark.parametrize("where", ["here", "elsewhere"])
def test_a_collection_that_is_removed_during_an_upload_stays_removed(visit, home, tmp_path, monkeypatch, where):
    with serving() as http, held_uploads(monkeypatch, after=1):
        page, requests = visit(http, "library"), []
        if where == "elsewhere":
            page.route("**/v1/uploads", lambda route: requests.append(route) or len(requests) > 1 or route.continue_())
        choose(page, many(tmp_path))
        if where == "here":
            press(page, "Remove collection")
            with page.expect_response(lambda reply: reply.request.method == "DELETE"):
                press(page, "Remove")  # The list may be empty before the last file has gone.
        else:
            eventually(lambda: page.title() and len(requests) == 2)
            http.delete("/v1/collections/default")
            requests[1].continue_()
            reads(page, ".upload.done", "“default” was removed during the upload, and these files with it")
        page.get_by_text("The library is empty.").wait_for()
        assert not page.locator(".progress, .notice.good").count()
        assert (http.get("/v1/collections").json(), texts(home)) == ([], [])
