"""Real runs against a real Ollama. The model is tiny, so these hold the protocols and the guarantees, not its wit."""

import re

import pytest

from leadline import Leadline
from leadline.core.errors import ModelRefusedError
from leadline.core.events import Drafted
from leadline.core.settings import Settings
from leadline.models.pool import ModelPool
from tests.live import ollama

pytestmark = pytest.mark.live

MODEL = ollama.name_of(ollama.CHAT)
WINDOW = 2048
SLOW_MACHINE = {"timeout": 1800}


@pytest.fixture(scope="module")
def url():
    with ollama.serving(ollama.CHAT, ollama.EMBEDDER, window=WINDOW) as address:
        yield address


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "ferry.md").write_text("The ferry fare is 12 euros. Children travel free.")
    (tmp_path / "tide.md").write_text("The tide turns at noon.")
    return tmp_path


@pytest.mark.parametrize("provider", ["openai", "anthropic"])
def test_a_real_model_plans_and_writes_a_cited_answer(url, folder, provider):
    with Leadline(llm=f"{provider}:{MODEL}", llm_url=url, hosted=SLOW_MACHINE) as client:
        events = list(client.stream("How much is the ferry fare?", sources=folder, max_rounds=2))
    report = events[-1].report
    assert report.reasoner == "llm", report.warnings
    assert re.search(r"12|twelve", "".join(event.text for event in events if isinstance(event, Drafted)))
    assert {int(n) for n in re.findall(r"\[(\d+)\]", report.markdown)} == {cited.n for cited in report.citations}
    assert any(cited.source.endswith("ferry.md") for cited in report.citations)
    assert report.usage.llm_calls >= 3


async def test_the_window_is_read_from_the_server(url):
    chat = ModelPool(Settings(hosted=SLOW_MACHINE)).chat(f"ollama:{MODEL}@{url}")
    assert await chat.window(100_000) == WINDOW


@pytest.mark.parametrize("provider", ["ollama", "anthropic"])
def test_an_unknown_model_ends_the_run(url, folder, provider):
    with Leadline(llm=f"{provider}:no-such-model@{url}") as client, pytest.raises(ModelRefusedError, match="not found"):
        client.ask("How much is the ferry fare?", sources=folder)


def test_a_hosted_embedder_agrees_with_the_same_model_run_locally(url):
    models, texts = ModelPool(Settings(hosted=SLOW_MACHINE)), ["The ferry fare is 12 euros.", "The tide turns at noon."]
    hosted = models.embedder(f"ollama:{ollama.name_of(ollama.EMBEDDER)}@{url}").embed_passages(texts)
    assert (hosted * models.embedder(ollama.EMBEDDER).embed_passages(texts)).sum(axis=1).min() > 0.97
