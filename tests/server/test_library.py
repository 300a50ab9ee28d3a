import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from leadline import Leadline
from leadline.index.sqlite import SQLiteStore
from leadline.server import links
from tests.ingest.test_crawl import page
from tests.server.serving import events, eventually, failure, held_uploads, serving, upload
from tests.web.site import site  # noqa: F401

PDF = (Path(__file__).parents[2] / "examples" / "suppliers" / "contracts.pdf").read_bytes()


def documents(http, collection="default", **query):
    return http.get("/v1/documents", params={"collection": collection, **query}).json()["documents"]


def remove(http, source, collection="default"):
    return http.delete("/v1/documents", params={"collection": collection, "source": source}).json()


def kept(home):
    return {file.name: file.read_bytes() for file in (home / "uploads").rglob("*") if file.is_file()}


def best(http, query):
    return http.post("/v1/search", json={"query": query, "flow": "keyword"}).json()["hits"][0]


def test_an_upload_is_searchable_and_tells_which_files_failed_and_why(home):
    files = {"船 期.md": b"The ferry leaves at nine.", "broken.pdf": b"%PDF-1.4 no", "photo.png": b"\x89PNG"}
    with serving() as http:
        told = list(events(upload(http, files, collection="船/期", description="Boats", stream=True)))
        assert best(http, "ferry")["collection"] == "船/期"
        assert http.get("/v1/collections").json()[0]["description"] == "Boats"
    assert "indexing" in [event["type"] for event in told]
    result = told[-1]["result"]
    assert result["added"] == 1
    assert "damaged" in result["failed"][0]["reason"]
    assert "image" in result["skipped"][0]["reason"]
    assert list(kept(home)) == ["船 期.md"]


def test_an_upload_with_a_misspelt_field_is_refused_and_an_empty_field_is_left_out(home):
    files = {"a.md": b"The fare is 12 euros."}
    with serving() as http:
        reply = upload(http, files, collections="port")
        assert failure(reply) == (422, "invalid_request")
        assert "collections" in reply.json()["error"]["message"]
        assert not kept(home)
        upload(http, files, description="Fares")
        assert upload(http, files, collection="", description="", stream="").json()["unchanged"] == 1
        assert http.get("/v1/collections").json()[0]["description"] == "Fares"


def test_an_upload_replaces_its_namesake_only_if_it_can_be_read(home):
    with serving() as http:
        upload(http, {"a.pdf": PDF, "b.md": b"The fare is 12 euros."})
        result = upload(http, {"a.pdf": b"%PDF-1.4 no", "b.md": b"The fare is 13 euros."}, replace=True).json()
        assert (result["updated"], len(result["failed"])) == (1, 1)
        assert "13 euros" in best(http, "fare")["text"]
        assert upload(http, {"b.md": b""}, replace=True).json()["skipped"]
        assert "13 euros" in best(http, "fare")["text"]
        assert best(http, "HT-2291")["source"].endswith("a.pdf")
    assert kept(home) == {"a.pdf": PDF, "b.md": b"The fare is 13 euros."}


def test_a_namesake_is_kept_beside_the_first_unless_the_request_says_to_replace(home):
    with serving() as http:
        upload(http, {"minutes.txt": b"The board met in May."})
        for added in 1, 0:  # Sending it again makes no third.
            result = upload(http, {"minutes.txt": b"The crew met in June."}).json()
            assert (result["added"], result["updated"], len(result["warnings"])) == (added, 0, added)
        assert upload(http, {"minutes.txt": b"The board met in July."}, replace=True).json()["updated"] == 1
        assert [each["name"] for each in documents(http)] == ["minutes (2).txt", "minutes.txt"]
    assert kept(home) == {"minutes.txt": b"The board met in July.", "minutes (2).txt": b"The crew met in June."}


def test_an_upload_that_is_told_to_ask_leaves_out_and_names_what_may_be_a_new_version(home):
    first = {"Office/2024/report.txt": b"Sales were 12.", "Office/2025/report.txt": b"Sales were 20."}
    then = {"report.txt": b"Sales were 13.", "2025/report.txt": b"Sales were 20.", "Home/report.txt": b"No sales."}
    with serving() as http:
        upload(http, first)
        told = list(events(upload(http, then, replace="ask", stream=True)))
    assert [(each["index"], each["stored"]) for each in told if each["type"] == "namesake"] == [(0, list(first))]
    result = told[-1]["result"]
    assert (result["added"], result["unchanged"], result["skipped"][0]["code"]) == (1, 1, "namesake")


def test_an_upload_tells_of_a_namesake_in_the_users_own_folder(http):
    own = documents(http, "boats")[0]
    result = upload(http, {Path(own["source"]).name: b"A newer text."}, collection="boats", replace=True).json()
    assert own["source"] in result["warnings"][0]


@pytest.mark.parametrize("how", ["stop", "remove the collection", "leave"])
def test_an_upload_that_is_cut_short_changes_nothing(home, monkeypatch, how):
    with serving() as http:
        upload(http, {"a.md": b"The fare is 12 euros."})
        with held_uploads(monkeypatch) as held:
            form = {"files": [("file", (name, b"The fare is 13 euros.")) for name in ("a.md", "b.md")]}
            with http.stream("POST", "/v1/uploads", data={"stream": True, "replace": True}, **form) as reply:
                told = events(reply)
                upload_id = next(told)["id"]
                eventually(lambda: held.reached)
                assert http.get(documents(http)[0]["file"]).content == b"The fare is 12 euros."
                if how != "leave":
                    stop = ("POST", f"/v1/uploads/{upload_id}/stop")
                    assert http.request(*(stop if how == "stop" else ("DELETE", "/v1/collections/default"))).is_success
                    assert list(told)[-1]["error"]["code"] == "stopped"
            eventually(lambda: not list((home / "uploads").glob(".*")))
        if how == "remove the collection":
            assert failure(upload(http, {"c.md": b"The rest."}, create=False)) == (404, "not_found")
            assert (http.get("/v1/collections").json(), kept(home)) == ([], {})
        else:
            assert [each["name"] for each in documents(http)] == ["a.md"]
            assert best(http, "fare")["text"].encode() == kept(home)["a.md"] == b"The fare is 12 euros."


def test_an_upload_that_waits_for_another_process_can_be_stopped(home):
    with serving() as http, closing(SQLiteStore(home / "library.db")) as other:
        form = {"data": {"stream": True}, "files": {"file": ("a.md", b"Text.")}}
        with other.syncing("default"), http.stream("POST", "/v1/uploads", **form) as reply:
            told = events(reply)
            http.post(f"/v1/uploads/{next(told)['id']}/stop")
            assert list(told)[-1]["error"]["code"] == "stopped"
        assert upload(http, {"b.md": b"Other text."}).json()["added"] == 1
    assert list(kept(home)) == ["b.md"]


def test_an_upload_with_nothing_readable_leaves_nothing(home):
    with serving() as http:
        assert upload(http, {"photo.png": b"x"}).json()["added"] == 0
        assert failure(upload(http, {"a.md": b"Text."}, collection=" ")) == (422, "invalid_request")
        assert http.get("/v1/collections").json() == []
    assert not kept(home)


def test_names_cannot_leave_the_folder_and_namesakes_in_one_upload_are_both_kept(home):
    with serving() as http:
        result = upload(http, {"../../a.md": b"One ferry.", "/A.md": b"Two ferries.", "x/a.md": b"Three ferries."})
        assert result.json()["added"] == 3
        assert all(Path(each["source"]).is_relative_to(home.resolve() / "uploads") for each in documents(http))


def test_only_an_uploaded_file_has_a_link_which_needs_no_key_and_expires(library, monkeypatch):
    with serving(key="a-key-for-tests") as http:
        upload(http, {"contracts.pdf": PDF, "page.html": b"<html><p>A page about gulls and terns.</p></html>"})
        pdf, page = (each["file"] for each in documents(http))
        assert http.get(f"/v1/passages/{best(http, 'HT-2291')['id']}").json()["file"].endswith("/contracts.pdf")
        assert {each["file"] for each in documents(http, "boats")} == {None}
        shown = http.get(pdf, headers={"Authorization": ""})
        assert (shown.content, shown.headers["Content-Type"]) == (PDF, "application/pdf")
        assert http.get(page).headers["Content-Disposition"].startswith("attachment")
        for other in "page.html", "..%2F..%2Flibrary.db":
            assert http.get(pdf.replace("contracts.pdf", other)).status_code == 404
        monkeypatch.setattr(links, "LINK_SECONDS", -1)
        assert http.get(documents(http)[0]["file"]).status_code == 404


def test_a_link_outlives_a_restart_and_a_dead_one_is_explained_to_a_browser(home):
    with serving() as http:
        upload(http, {"a.md": b"The fare is 12 euros."})
        [document] = documents(http)
    with serving() as http:
        assert http.get(document["file"]).content == b"The fare is 12 euros."
        Path(document["source"]).unlink()
        assert documents(http)[0]["file"] is None
        assert http.get(document["file"], headers={"Accept": "text/html"}).text.startswith("This link has expired")


def test_a_document_is_given_whole(home):
    with serving() as http:
        upload(http, {"a.pdf": PDF})
        asked = {"collection": "default", "source": documents(http)[0]["source"]}
        found = http.get("/v1/document", params=asked).json()
        second = found["document"]["pages"][1]
        assert "HT-2291" in found["document"]["text"][second["start"] : second["end"]]
        assert http.get(found["file"]).content == PDF
        assert failure(http.get("/v1/document", params=asked | {"id": "other"})) == (404, "not_found")


def test_documents_are_named_and_filtered_without_the_folders_that_they_share(home, tmp_path):
    names = {"2024/report.txt", "2025/q1/report.txt"}
    for name in names:
        (file := tmp_path / "shared" / name).parent.mkdir(parents=True)
        file.write_text(f"The figures of {name}.")
    with Leadline() as client:
        client.add(tmp_path / "shared")
    with serving() as http:
        upload(http, {"Office/report.txt": b"Other figures."})
        first, *rest = listed = documents(http)
        assert {Path(each["name"]).as_posix() for each in listed} == {*names, "Office/report.txt"}
        for contains, count in {"shared": 0, "uploads": 0, home.name: 0, "office ": 1, rest[0]["source"]: 1}.items():
            assert len(documents(http, contains=contains)) == count, contains
        following = documents(http, after_source=first["source"], after_id=first["id"])
        assert [each["id"] for each in following] == [each["id"] for each in rest]


def test_a_page_of_documents_reads_no_text(http, home):
    with closing(sqlite3.connect(home / "library.db")) as db, db:
        db.execute("UPDATE texts SET layout = x'ff'")
    assert len(documents(http, "logs", limit=5)) == 5


def test_a_passage_widens_with_its_offsets(http):
    hit = best(http, "lighthouse keeper")
    wide = http.get(f"/v1/passages/{hit['id']}?context=100").json()["hit"]
    assert wide["text"].startswith("Lighthouse")
    assert wide["text"][hit["start"] - wide["start"] : hit["end"] - wide["start"]] == hit["text"]
    assert failure(http.get("/v1/passages/none")) == (404, "not_found")


def test_documents_are_filtered_and_paged(http):
    assert [each["title"] for each in documents(http, "boats", contains="KESTREL")] == ["Kestrel Line"]
    assert documents(http, "logs", offset=10, limit=5) == documents(http, "logs")[10:12]
    assert http.patch("/v1/collections/档案", json={"description": "码头"}).json()["description"] == "码头"


@pytest.mark.parametrize("whole", [False, True], ids=["a source", "the collection"])
def test_removing_deletes_uploads_and_never_the_users_own_files(http, library, whole):
    upload(http, {"extra.md": b"An extra ferry."}, collection="boats")
    sources = [each["source"] for each in documents(http, "boats")]
    folder = {"collection": "boats", "source": str(Path(sources[0]).parent)}
    assert failure(http.delete("/v1/documents", params=folder)) == (404, "not_found")
    if whole:
        assert http.delete("/v1/collections/boats").is_success
    for source in () if whole else sources:
        assert remove(http, source, "boats") == {"removed": 1, "runs": []}
    assert [Path(source).name for source in sources if not Path(source).exists()] == ["extra.md"]


def test_removing_names_the_runs_that_quote_it_and_a_page_goes_without_those_under_it(site):  # noqa: F811
    def questions(reply):
        return [run["question"] for run in reply["runs"]]

    site.pages = {"/": page("Welcome aboard.", "/fares"), "/fares": page("The fare is 12 euros.")}
    with serving() as http, Leadline() as other:
        other.add(site.url, depth=1)
        upload(http, {"tides.txt": b"The tide turns at noon."})
        for question in "fare", "tide":
            other.ask(question, flow="keyword")
        tides, top, fares = sorted(documents(http), key=lambda each: (not each["file"], each["source"]))
        assert remove(http, top["source"]) == {"removed": 1, "runs": []}
        assert questions(remove(http, tides["source"])) == ["tide"]
        assert [each["source"] for each in documents(http)] == [fares["source"]]
        assert sorted(questions(http.delete("/v1/collections/default").json())) == ["fare", "tide"]
