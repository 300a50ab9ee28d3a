import json

import pytest
from click.testing import CliRunner

from leadline import Flow, Leadline, Recall
from leadline.cli.main import leadline
from leadline.evaluation import searcher
from leadline.models.replies import Reply, meter

CORPUS = {"ferry": "The ferry to Skerrow costs twelve euros.", "tide": "The tide turns at noon."}
QUESTIONS = {
    "ferry": ("What does the ferry to Skerrow cost?", "twelve euros"),
    "tide": ("Who invented jazz?", "nobody"),
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("eval").resolve()
    (folder / "set/qrels").mkdir(parents=True)
    queries = ({"_id": id_, "text": text, "metadata": {"answers": [a]}} for id_, (text, a) in QUESTIONS.items())
    (folder / "set/queries.jsonl").write_text("\n".join(map(json.dumps, queries)))
    (folder / "set/corpus.jsonl").write_text("\n".join(json.dumps({"_id": i, "text": t}) for i, t in CORPUS.items()))
    (folder / "set/qrels/test.tsv").write_text("query-id\tcorpus-id\tscore\nferry\tferry\t1\ntide\ttide\t1\n")
    (folder / "Fares.txt").write_text("A bus ticket costs two euros.")
    with Leadline(folder / "home") as library:
        library.add(folder / "Fares.txt")
    return folder


@pytest.fixture
def run(folder):
    def run(*arguments):
        line = ["eval", "--home", folder / "home", *arguments]
        return CliRunner().invoke(leadline, list(map(str, line)), catch_exceptions=False)

    return run


def test_a_beir_folder_is_scored_drawn_and_written_for_trec(run, folder, tmp_path):
    flows = "--flow", "keyword", "--flow", "dense"
    result = run(folder / "set", *flows, "-k", 2, "--json", "--plot", tmp_path / "a.svg", "--trec", tmp_path / "runs")
    systems = json.loads(result.stdout)["systems"]
    assert {each["name"]: each["metrics"]["recall@2"]["mean"] for each in systems} == {"keyword": 0.5, "dense": 1}
    assert (tmp_path / "runs/keyword.run").read_text() == "ferry Q0 ferry 1 30 keyword\n"
    assert ">dense<" in (tmp_path / "a.svg").read_text("utf-8")


def test_a_corpus_is_indexed_once_and_stays_out_of_default_searches(run, folder, monkeypatch):
    run(folder / "set", "--flow", "keyword")
    monkeypatch.setattr("leadline.index.sqlite.SQLiteStore.write", lambda *_: pytest.fail("It was indexed again."))
    assert run(folder / "set", "--flow", "keyword").exit_code == 0
    with Leadline(folder / "home") as library:
        assert not library.search("ferry", flow="keyword").hits


def test_research_is_judged_by_its_answers_and_leaves_no_saved_runs(run, folder):
    [system] = json.loads(run(folder / "set", "--ask-flow", "keyword", "--json").stdout)["systems"]
    assert (system["metrics"]["answer@100"]["mean"], system["metrics"]["no_evidence"]["mean"]) == (0.5, 0.5)
    with Leadline(folder / "home") as library:
        assert not library.runs()


def test_short_answers_and_refusals_are_scored_on_own_questions(run, tmp_path):
    (tmp_path / "mine.csv").write_text(
        "question,answer,answerable\nHow much does a bus ticket cost?,two euros,\nWho invented jazz?,,no\n"
        "What does a bus ticket cost?,,no\n"
    )
    shown = " ".join(run(tmp_path / "mine.csv", "--ask").stdout.split())
    assert "exact match 100.0" in shown and "wrong answer 0.0" in shown and "rightly refused 50.0 (1–99)" in shown
    assert shown.endswith("has no answer “two euros”")


def test_own_questions_are_put_to_the_library_and_stay_text(run, tmp_path):
    (tmp_path / "mine.csv").write_text("question,file\nbus ticket,fares.txt\n[red]tram[/] \x1b[2J,trams.pdf\n")
    result = run(tmp_path / "mine.csv", "--flow", "keyword")
    assert "recall@5 50.0" in " ".join(result.stdout.split())
    assert "[red]tram[/] [2J" in result.stdout
    assert "'trams.pdf'" in result.stderr and "mine.csv:3" in result.stderr


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["-c", "default"], "No label names a known document"),
        (["-c", "defualt"], "Did you mean 'default'?"),
        (["--plot", "a.png"], "an .svg file"),
        (["-k", 9, "--hits", 5], "more than --hits"),
        (["-c", "default", "--embedder", "x"], "keeps its own embedder"),
    ],
)
def test_a_mistake_is_named(run, folder, arguments, message):
    result = run(folder / "set", *arguments)
    assert result.exit_code and message in result.stderr


def test_a_flows_model_calls_are_counted_through_the_blocking_client():
    class Asks(Recall):
        async def process(self, ctx, hits):
            meter.get()(Reply("", 7, 3))
            return []

    flow = Flow.load({"name": "asks", "nodes": [{"name": "a", "processor": "asks"}]}, processors={"asks": Asks})
    with Leadline() as library:
        response = searcher(lambda query: library.search(query, flow=flow)).respond("q")
    assert (response.llm_calls, response.tokens) == (1, 10)
