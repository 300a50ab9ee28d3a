import asyncio
from io import BytesIO
from pathlib import Path, PureWindowsPath

import pytest
from hypothesis import given
from hypothesis import strategies as st

from leadline import AsyncLeadline
from leadline.server import uploads
from tests.server.serving import events, failure, serving, upload

PDF = (Path(__file__).parents[2] / "examples" / "suppliers" / "contracts.pdf").read_bytes()


def documents(http, collection="default", **query):
    return http.get("/v1/documents", params={"collection": collection, **query}).json()["documents"]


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
        result = upload(http, {"a.pdf": b"%PDF-1.4 no", "b.md": b"The fare is 13 euros."}).json()
        assert (result["updated"], len(result["failed"])) == (1, 1)
        assert "13 euros" in best(http, "fare")["text"]
        assert upload(http, {"b.md": b""}).json()["skipped"]
        assert "13 euros" in best(http, "fare")["text"]
        assert best(http, "HT-2291")["source"].endswith("a.pdf")
    assert kept(home) == {"a.pdf": PDF, "b.md": b"The fare is 13 euros."}


@pytest.mark.parametrize("late", [False, True], ids=["as it starts", "once it is indexed"])
async def test_a_cancelled_upload_is_undone_on_disk_and_in_the_index(home, late):
    def cancel_in_time(event):
        if not cancelled and (event.done == event.total or not late):
            cancelled.append(event)
            asyncio.run_coroutine_threadsafe(cancel(), loop).result()

    async def cancel():
        second.cancel()

    loop, cancelled = asyncio.get_running_loop(), []
    async with AsyncLeadline() as client:
        shelf = uploads.Uploads(client)
        await shelf.add("boats", [("a.md", BytesIO(b"The fare is 12 euros."))], None)
        files = [("a.md", BytesIO(b"The fare is 13 euros.")), ("b.md", BytesIO(b"A new fare."))]
        second = asyncio.create_task(shelf.add("boats", files, None, cancel_in_time))
        with pytest.raises(asyncio.CancelledError):
            await second
        assert [hit.text for hit in (await client.search("fare", flow="keyword")).hits] == ["The fare is 12 euros."]
    assert kept(home) == {"a.md": b"The fare is 12 euros."}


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


@given(st.text() | st.lists(st.sampled_from(["..", "/", "\\", "C:", " ", ".", "NUL", "a", "长" * 99])).map("".join))
def test_any_name_becomes_a_relative_path_that_every_system_can_hold(name):
    path = PureWindowsPath(uploads.safe_path(name))
    assert path.parts
    assert not path.anchor
    assert all(part.strip(". ") and len(part.encode()) < 255 and part.upper() != "NUL" for part in path.parts)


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
        monkeypatch.setattr(uploads, "LINK_SECONDS", -1)
        assert http.get(documents(http)[0]["file"]).status_code == 404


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
        assert http.delete("/v1/documents", params={"collection": "boats", "source": source}).json() == {"removed": 1}
    assert [Path(source).name for source in sources if not Path(source).exists()] == ["extra.md"]
