"""The real encoders. The first run downloads them."""

import json
import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from leadline.core.errors import ModelError
from leadline.core.events import ignore
from leadline.core.settings import Settings
from leadline.models import checkpoint
from leadline.models.base import ENGLISH_EMBEDDER, MULTILINGUAL_EMBEDDER
from leadline.models.cache import prepare
from leadline.models.local import LocalEmbedder
from leadline.models.pool import ModelPool

PUBLISHED = "Xenova/all-MiniLM-L6-v2"
TEXTS = [
    "The ferry to Hesk leaves at noon.",
    "Timber imports peaked in 1961 at 210,000 tonnes, and then the trade moved to deeper ports. " * 6,
    "café",
    "",
]


@pytest.fixture(scope="module")
def pool():
    return ModelPool(Settings())


@pytest.fixture(scope="module")
def english(pool):
    return pool.embedder(ENGLISH_EMBEDDER)


@pytest.fixture(scope="module")
def published():
    return checkpoint.download(PUBLISHED, ignore)


@pytest.fixture
def folder(tmp_path, published, monkeypatch):
    """A model folder that a test may change, and a cache of its own."""
    monkeypatch.setattr("huggingface_hub.constants.HF_ASSETS_CACHE", str(tmp_path / "cache"))
    folder = tmp_path / "model"
    folder.mkdir()
    for file in ("config.json", "tokenizer.json"):
        (folder / file).write_bytes((published / file).read_bytes())
    shutil.copyfile(published / "onnx" / "model.onnx", folder / "model.onnx")
    return folder


def write_json(file, content):
    file.parent.mkdir(exist_ok=True)
    file.write_text(json.dumps(content))


def test_the_built_graph_matches_the_published_onnx_file(pool, english):
    reference = pool.embedder(PUBLISHED).embed_passages(TEXTS)
    exact = LocalEmbedder(ENGLISH_EMBEDDER, int8=False).embed_passages(TEXTS)
    assert np.vecdot(exact, reference).min() > 0.99999
    assert np.vecdot(english.embed_passages(TEXTS[:-1]), reference[:-1]).min() > 0.99  # int8, where there is text


def test_a_built_model_s_files_are_open_to_the_same_accounts(english):
    files = list(prepare(ENGLISH_EMBEDDER, ignore).graph.parent.iterdir())
    assert len({file.stat().st_mode for file in files}) == 1 < len(files)


def test_a_vector_is_of_unit_length_and_does_not_depend_on_its_batch(english):
    together = english.embed_passages(TEXTS)
    np.testing.assert_allclose(np.linalg.norm(together, axis=1), 1, rtol=1e-5)
    np.testing.assert_array_equal(together, [english.embed_query(text) for text in TEXTS])
    assert english.embed_passages([]).shape == (0, 384)


def test_long_text_is_counted_in_full_and_cut_to_be_embedded(english):
    assert english.max_tokens == 254
    assert english.count_tokens("tide " * 1000) == 1000
    np.testing.assert_array_equal(english.embed_query("tide " * 254), english.embed_query("tide " * 254 + "ferry"))


def test_odd_characters_are_read_as_plain_text(english):
    np.testing.assert_array_equal(english.embed_query("ＦＥＲＲＹ\ud800"), english.embed_query("ferry"))
    assert english.count_tokens("[SEP]") > 1


def test_the_multilingual_embedder_matches_across_languages(pool, english):
    embedder = pool.embedder(MULTILINGUAL_EMBEDDER)
    passages = embedder.embed_passages(["The lighthouse is lit every night.", "The ferry fare is ten euros."])
    assert (passages @ embedder.embed_query("渡轮的票价是多少？")).argmax() == 1
    assert [embedder.reads("zh"), english.reads("zh"), english.reads("en")] == [True, False, True]


def test_the_ranker_tells_an_answer_from_a_passage_on_the_same_subject(pool):
    texts = ["The ferry was painted blue last year.", "The ferry fare is ten euros.", "tide " * 2000]
    near, answer, long = pool.ranker().score("How much is the ferry fare?", texts)
    assert 0 < long < 0.1 and near < 0.1 and 0.9 < answer < 1


def test_the_pool_loads_a_model_once_for_all_threads():
    pool = ModelPool(Settings())
    with ThreadPoolExecutor(4) as threads:
        assert len(set(threads.map(pool.embedder, [ENGLISH_EMBEDDER] * 4))) == 1


def test_a_model_in_the_wrong_role_is_refused(pool):
    with pytest.raises(ModelError, match="is a ranker, not an embedder"):
        pool.embedder(Settings().ranker)
    with pytest.raises(ModelError, match="is not a ranker"):
        pool.ranker(ENGLISH_EMBEDDER)


def test_a_folder_s_own_pooling_prompts_length_and_language_are_obeyed(folder):
    plain = LocalEmbedder(str(folder))
    write_json(folder / "config_sentence_transformers.json", {"prompts": {"query": "ask: ", "document": "read: "}})
    write_json(folder / "sentence_bert_config.json", {"max_seq_length": 64})
    (folder / "README.md").write_text("---\nlanguage:\n- no\n---\n")
    prompted = LocalEmbedder(str(folder))
    np.testing.assert_array_equal(prompted.embed_query("tide"), plain.embed_query("ask: tide"))
    np.testing.assert_array_equal(prompted.embed_passages(["tide"]), plain.embed_passages(["read: tide"]))
    assert (prompted.max_tokens, prompted.reads("other"), prompted.reads("en")) == (60, True, False)
    write_json(
        folder / "1_Pooling" / "config.json", {"pooling_mode_cls_token": True, "pooling_mode_mean_tokens": False}
    )
    assert LocalEmbedder(str(folder)).embed_query("tide") @ prompted.embed_query("tide") < 0.9


@pytest.mark.parametrize(
    ("file", "content", "message"),
    [
        ("model.onnx", None, "Name a BERT or RoBERTa checkpoint"),
        ("tokenizer.json", None, "no tokenizer.json"),
        ("config.json", "{", "damaged"),
        ("model.safetensors", "cut short", "damaged"),
        ("model.onnx", "cut short", "Cannot load"),
        ("modules.json", '[{"type": "sentence_transformers.models.Dense"}]', "Dense module"),
    ],
)
def test_a_folder_that_cannot_be_run_says_why(folder, file, content, message):
    (folder / file).unlink(missing_ok=True)
    if content:
        (folder / file).write_text(content)
    with pytest.raises(ModelError, match=message):
        LocalEmbedder(str(folder)).embed_query("tide")


def test_a_missing_folder_is_not_looked_for_on_the_hub(pool, tmp_path):
    with pytest.raises(ModelError, match="does not exist"):
        pool.embedder(str(tmp_path / "missing"))


def test_a_cached_model_opens_no_socket_and_writes_nothing_at_home(english, home):
    script = f"""
import os, sys
sys.addaudithook(lambda event, _: event.startswith("socket.") and os._exit(9))
from leadline.models.local import LocalEmbedder
LocalEmbedder({ENGLISH_EMBEDDER!r}).embed_query("tide")
print(os.environ["ORT_DISABLE_TELEMETRY"], os.environ["HF_HUB_DISABLE_TELEMETRY"])
"""
    environment = {name: value for name, value in os.environ.items() if "TELEMETRY" not in name}
    done = subprocess.run([sys.executable, "-c", script], env=environment, capture_output=True, text=True, check=True)
    assert (done.stdout, done.stderr, list(home.iterdir())) == ("1 1\n", "", [])
