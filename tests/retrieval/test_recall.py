import pytest

from leadline.core.records import Collection
from leadline.index.sqlite import SQLiteStore
from leadline.models.base import MULTILINGUAL_EMBEDDER
from tests.index.entries import entry
from tests.retrieval.library import chain, library

PRESETS = ["keyword", "dense", "hybrid", "standard", "deep"]
NOTES = """# Lighthouses

The lighthouse is lit every night at eight.

## References

1. Quill, A. (1990). The lighthouse at night. Harbour Press, pp. 1-20.
2. Pell, J. (1985). Lighthouse keepers. Harbour Press, pp. 33-40.
3. Marsh, P. (2001). When the lighthouse is lit. Harbour Press, pp. 5-9.
"""


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    folder = tmp_path_factory.mktemp("recall")
    with library(folder, {"notes.md": NOTES, "fare.md": "The ferry fare is ten euros."}) as client:
        (folder / "zh.md").write_text("⻓江⼤桥全长１６７０⽶。", encoding="utf-8")
        client.add(folder / "zh.md", "zh", embedder=MULTILINGUAL_EMBEDDER)
        yield client


@pytest.mark.parametrize("flow", PRESETS)
@pytest.mark.parametrize(
    ("query", "answer"), [("How much is the ＦＥＲＲＹ fare?", "ten euros"), ("长江大桥 1670米", "全长")]
)
def test_every_preset_finds_the_answer_in_whichever_collection_has_it(client, flow, query, answer):
    result = client.search(query, flow=flow)
    assert answer in result.hits[0].text
    assert not result.degraded


@pytest.mark.parametrize("flow", PRESETS)
def test_a_bibliography_can_be_searched_but_is_not_evidence(client, flow):
    kinds = {hit.kind for hit in client.search("When is the lighthouse lit?", flow=flow, k=50).hits}
    assert ("references" in kinds) == (flow not in ("standard", "deep"))


def test_dense_finds_what_shares_no_word(client):
    assert client.search("boat ticket price", flow="keyword").hits == []
    assert "fare" in client.search("boat ticket price", flow="hybrid").hits[0].text


def test_match_says_how_much_of_the_query_a_passage_holds(client):
    [whole], [part] = (client.search(query, flow="keyword").hits for query in ("ferry fare", "ferry to Zanzibar"))
    assert whole.signals["match"] > 0.9 > 0.5 > part.signals["match"]


def test_a_recall_goes_as_deep_as_the_caller_asks(client):
    assert len(client.search("tide", flow=chain(("dense", {"depth": 1})), k=3).hits) == 3


def test_a_collection_whose_embedder_is_gone_spares_the_others(client, tmp_path):
    store = SQLiteStore(client.settings.home / "library.db")
    store.save_collection(Collection(name="old", embedder=str(tmp_path / "gone")))
    store.write("old", [entry("one", "Tides.")])
    result = client.search("boat ticket price", flow="dense")
    store.drop_collection("old")
    store.close()
    assert "fare" in result.hits[0].text
    assert result.degraded
    assert "Could not search old" in result.warnings[0]
