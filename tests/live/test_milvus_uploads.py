import pytest

from tests.server.serving import serving, upload

pytestmark = pytest.mark.live


def test_uploads_are_added_replaced_listed_and_removed_in_milvus(milvus_url, home):
    with serving(store=milvus_url) as http:
        assert upload(http, {"x/a.md": b"The fare is 12 euros."}).json()["added"] == 1
        assert upload(http, {"x/a.md": b"The fare is 13 euros."}, replace=True).json()["updated"] == 1
        [listed] = http.get("/v1/documents", params={"collection": "default"}).json()["documents"]
        stored = http.get("/v1/document", params={"collection": "default", "source": listed["source"]}).json()
        assert listed["name"] == "x/a.md"
        assert stored["document"]["text"] == http.get(stored["file"]).text == "The fare is 13 euros."
        assert http.delete("/v1/collections/default").is_success
    assert not list((home / "uploads").iterdir())
