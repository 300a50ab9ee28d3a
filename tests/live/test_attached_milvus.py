import json
from contextlib import closing

import pytest
from click.testing import CliRunner

from leadline import Leadline
from leadline.cli.main import leadline
from leadline.core.errors import SearchError, SourceError, UsageError
from leadline.index.milvus.connection import Address, connect, pymilvus
from leadline.index.milvus.tables import Server
from leadline.models.base import ENGLISH_EMBEDDER, MULTILINGUAL_EMBEDDER
from tests.index.outside.rows import ROWS, source, titles, vectors
from tests.live.attached_contract import Attached
from tests.live.milvus import Milvus
from tests.retrieval.library import EXAMPLES
from tests.server.serving import eventually

pytestmark = pytest.mark.live


def build(admin, name, embeddings, hybrid=False):
    """A collection with DeepSearcher's fields and index. Its vectors are not of unit length."""
    types = pymilvus().DataType
    schema = admin.create_schema(auto_id=True, enable_dynamic_field=False)
    schema.add_field("id", types.INT64, is_primary=True)
    schema.add_field("embedding", types.FLOAT_VECTOR, dim=embeddings.shape[1])
    schema.add_field("text", types.VARCHAR, max_length=65_535, **({"enable_analyzer": True} if hybrid else {}))
    schema.add_field("reference", types.VARCHAR, max_length=2048)
    schema.add_field("metadata", types.JSON)
    indexes = admin.prepare_index_params()
    indexes.add_index("embedding", "AUTOINDEX", metric_type="L2")
    if hybrid:
        schema.add_field("sparse_vector", types.SPARSE_FLOAT_VECTOR)
        schema.add_function(pymilvus().Function("bm25", pymilvus().FunctionType.BM25, "text", "sparse_vector"))
        indexes.add_index("sparse_vector", "SPARSE_INVERTED_INDEX", metric_type="BM25")
    admin.create_collection(name, schema=schema, index_params=indexes, consistency_level="Strong")
    rows = [
        {
            "embedding": (3 * vector).tolist(),
            "text": text,
            "reference": source(title),
            "metadata": {"title": title, **m},
        }
        for (title, text, m), vector in zip(ROWS, embeddings, strict=True)
    ]
    admin.insert(name, rows)


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with Milvus(tmp_path_factory.mktemp("milvus")) as server:
        with closing(connect(Address.parse(server.url))) as admin:
            build(admin, "subs", vectors())
        yield server


@pytest.fixture
def admin(server):
    with closing(connect(Address.parse(server.url))) as admin:
        yield admin


@pytest.fixture
def bare(server, home):
    settings = f'[connections.there]\nkind = "milvus"\nurl = "{server.url}"\ntimeout = 120'
    (home / "leadline.toml").write_text(settings)
    with Leadline() as client:
        yield client


@pytest.fixture
def client(bare):
    bare.attach("there", "subs")
    return bare


@pytest.fixture
def contents(admin):
    return lambda: (sorted(admin.list_collections()), list(admin.query("subs", "id >= 0", ["text", "metadata"])))


class TestADeepSearcherCollection(Attached):
    def test_it_attaches_with_no_mapping(self, bare):
        done = json.loads(CliRunner().invoke(leadline, ["attach", "there", "subs", "--json"]).stdout)
        assert [done["fields"][role] for role in ("text", "vector", "source")] == ["text", "embedding", "reference"]
        assert done["collection"]["embedder"] == ENGLISH_EMBEDDER
        assert done["warnings"] == []


def test_a_bm25_function_is_used_and_the_model_is_told_from_the_vectors(bare, admin):
    build(admin, "hybrid", vectors(MULTILINGUAL_EMBEDDER), hybrid=True)
    assert bare.attach("there", "hybrid").collection.embedder == MULTILINGUAL_EMBEDDER
    assert titles(bare.search("kestrel dive", flow="keyword")) == ["Dive log", "The Kestrel"]
    assert titles(bare.search("kestrel", flow="keyword", where={"year": 2017})) == ["The Kestrel"]
    [warning] = bare.attach("there", "hybrid", embedder=ENGLISH_EMBEDDER).warnings
    assert f"does not seem to come from {ENGLISH_EMBEDDER}" in warning


def test_dynamic_fields_and_arrays_are_metadata_to_filter_by(bare, admin):
    types = pymilvus().DataType
    schema = admin.create_schema(enable_dynamic_field=True)
    schema.add_field("pk", types.VARCHAR, max_length=20, is_primary=True)
    schema.add_field("vec", types.FLOAT_VECTOR, dim=384)
    schema.add_field("words", types.VARCHAR, max_length=1000)
    schema.add_field("tags", types.ARRAY, element_type=types.VARCHAR, max_capacity=4, max_length=50)
    indexes = admin.prepare_index_params()
    indexes.add_index("vec", "AUTOINDEX", metric_type="IP")
    admin.create_collection("loose", schema=schema, index_params=indexes)
    rows = [
        {"pk": f"r{n}", "vec": vector.tolist(), "words": text, "tags": ["all", f"t{n}"], "title": title, "leaf": n + 1}
        for n, ((title, text, _), vector) in enumerate(zip(ROWS, vectors(), strict=True))
    ]
    admin.insert("loose", rows)
    bare.attach("there", "loose", fields={"page": "leaf"})
    [hit] = bare.search("Kestrel", where={"tags": "t2", "leaf": 3}).hits
    assert (hit.title, hit.page, hit.source) == ("Dive log", 3, "milvus://there/loose/r2")
    assert hit.metadata["tags"] == ["all", "t2"]


def test_a_quick_start_collection_keeps_even_its_text_in_a_dynamic_field(bare, admin):
    admin.create_collection("quick", dimension=384)
    rows = [
        {"id": number, "vector": vector.tolist(), "text": text, "metadata": {"title": title, **more}}
        for number, ((title, text, more), vector) in enumerate(zip(ROWS, vectors(), strict=True))
    ]
    admin.insert("quick", rows)
    bare.attach("there", "quick")
    [hit] = bare.search("Kestrel", where={"year": 2021}).hits
    assert hit.title == "Dive log" and hit.signals.keys() == {"keyword", "match", "dense"}


def test_a_library_that_is_itself_in_milvus_takes_attachments(bare, milvus_url):
    with Leadline(store=milvus_url) as client:
        client.add(EXAMPLES / "harbour" / "fleet.md")
        client.attach("there", "subs")
        result = client.search("Who built it?", flow="deep")
    assert {hit.collection for hit in result.hits} == {"default", "subs"} and not result.degraded


def test_an_attached_milvus_lite_gets_one_request_at_a_time(client, server):
    hasty = Leadline(connections={"there": {"kind": "milvus", "url": server.url, "timeout": 1}})
    with hasty, closing(Server(Address.parse(server.url))) as writer, writer.request():
        assert hasty.search("Kestrel", flow="keyword", collections="subs").recalls_failed


def test_what_is_wrong_is_named_and_nothing_is_attached(bare, admin):
    build(admin, "short", vectors()[:, :8])
    with pytest.raises(SourceError, match=r"no collection 'sub'\. Did you mean 'subs'"):
        bare.attach("there", "sub")
    with pytest.raises(UsageError, match=r"no field 'embeding' to be the vector\. Did you mean 'embedding'"):
        bare.attach("there", "subs", fields={"vector": "embeding"})
    with pytest.raises(UsageError, match=f"vectors of 8 numbers, and {ENGLISH_EMBEDDER} gives 384"):
        bare.attach("there", "short", embedder=ENGLISH_EMBEDDER)
    with pytest.raises(UsageError, match="Name it with --embedder"):
        bare.attach("there", "short")
    admin.release_collection("short")
    with pytest.raises(SourceError, match="is not loaded"):
        bare.attach("there", "short", fields={"vector": ""})
    assert bare.collections() == []


def test_a_server_that_is_stopped_is_named_and_is_searched_again_once_it_is_back(client, server):
    client.add(EXAMPLES / "harbour" / "fleet.md")
    with Leadline(connections={"there": {"kind": "milvus", "url": server.url, "timeout": 3}}) as hasty:

        def whole_result():
            result = hasty.search("Who built the Kestrel?")
            return None if result.degraded else result

        assert {hit.collection for hit in eventually(whole_result).hits} == {"default", "subs"}
        server.stop()
        result = hasty.search("Who built it?")
        assert {hit.collection for hit in result.hits} == {"default"}
        assert result.degraded and "the collection 'subs'" in result.warnings[0]
        assert "Brandvold" in hasty.ask("Who built the Marigold?").markdown
        with pytest.raises(SearchError, match="subs"):
            hasty.ask("Who built the Kestrel?", collections="subs")
        server.start()
        with closing(connect(Address.parse(server.url))) as admin:
            admin.load_collection("subs")
        result = eventually(whole_result)
    assert (titles(result)[0], result.warnings) == ("The Kestrel", [])
