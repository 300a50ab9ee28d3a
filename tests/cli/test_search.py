import io
import json

import pytest
from click.testing import CliRunner
from rich.console import Console

from leadline import Hit, Leadline
from leadline.cli import hits as hits_view
from leadline.cli.main import leadline
from leadline.core.answers import Candidate
from leadline.core.records import Span
from leadline.flow.result import SearchResult
from tests.flow.toys import node, spec

FALLBACK = spec(
    {"words": node("keyword"), "meaning": node("dense"), "merge": node("fuse")},
    "words merge",
    "words meaning len(Hits) < enough",
    "meaning merge",
    variables={"enough": 1},
)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("search").resolve()
    (folder / "ferry.txt").write_text("The ferry costs [bold]10[/bold] euros.")
    (folder / "tide.txt").write_text("The tide turns at noon.")
    with Leadline(folder / "home") as library:
        library.add([folder / "ferry.txt", folder / "tide.txt"], metadata={"year": 2024})
    (folder / "fallback.json").write_text(json.dumps(FALLBACK))
    return folder


@pytest.fixture
def search(folder):
    def run(*arguments, flow="keyword", stdin=None):
        line = ["search", "--home", folder / "home", "--flow", flow, *arguments]
        return CliRunner().invoke(leadline, list(map(str, line)), input=stdin, catch_exceptions=False)

    return run


def test_piped_hits_are_plain_and_whole(search, folder):
    heading, source, text = search("ferry").stdout.strip().split("\n")
    assert heading.startswith("1. ")
    assert (source, text) == (str(folder / "ferry.txt"), "The ferry costs [bold]10[/bold] euros.")


def test_flags_reach_the_flow(search, folder):
    def found(*flags):
        return len(json.loads(search("ferry", "--json", *flags, flow=folder / "fallback.json").stdout)["hits"])

    assert [found(), found("--var", "enough=5"), found("--var", "enough=5", "-k", 1)] == [1, 2, 1]
    assert [found("--where", "year=2024"), found("--where", "year=2023")] == [1, 0]


def test_the_trace_says_why_a_node_was_skipped_and_gives_each_stages_score(search, folder):
    lines = [
        " ".join(line.split()) for line in search("ferry", "--trace", flow=folder / "fallback.json").stdout.split("\n")
    ]
    assert any(line.startswith("words keyword ok 0 1 ") for line in lines)
    assert "meaning skipped: len(Hits) < enough did not hold after words" in lines
    assert lines[lines.index("score and place after words merge") + 1].endswith("#1 1.000 #1")
    assert set(json.loads(search("ferry", "--trace", "--json").stdout)["stages"]) == {"keyword"}


def test_a_document_is_followed_through_the_flow(search, folder):
    said = " ".join(search("ferry", "--explain", "tide.txt", flow=folder / "fallback.json").stdout.split())
    assert "words added 1; the edge to meaning (`len(Hits) < enough`) was dead" in said
    assert "words missed It has none of the query's words. meaning skipped" in said
    assert "No recall found it." in said
    assert said.endswith("lacks these words: ferry.")


@pytest.mark.parametrize("flags", [["--explain", "tide.txt"], ["--trace"], ["--trace", "--explain", "tide.txt"]])
def test_the_variables_are_shown_once(search, folder, flags):
    said = search("ferry", "--var", "enough=0", *flags, flow=folder / "fallback.json").stdout
    assert said.count("Variables: enough = 0\n") == 1


def test_a_file_of_queries_gives_a_line_for_each(search):
    queries = '{"_id": "甲", "text": "ferry"}\r\n\r\n{"_id": 7, "text": "灯塔"}\r\n'.encode("utf-8-sig")
    replies = map(json.loads, search("--queries", "-", "--json", stdin=queries).stdout.splitlines())
    assert [(reply["query_id"], len(reply["hits"])) for reply in replies] == [("甲", 1), ("7", 0)]


def test_a_bad_line_is_named_before_any_search_runs(search):
    done = search("--queries", "-", "--json", stdin='{"_id": 1, "text": "ferry"}\n{"_id": 2}')
    assert (done.exit_code, done.stdout) == (2, "")
    assert "-:2: " in done.stderr


@pytest.mark.parametrize(
    ("arguments", "code", "words"),
    [((), 2, "QUERY or --queries"), (("x", "--var", "v=1"), 2, "no variable 'v'"), (("zebra",), 0, "No hits.\n")],
)
def test_what_went_wrong_is_said_on_stderr(search, arguments, code, words):
    done = search(*arguments)
    assert (done.exit_code, done.stdout) == (code, "")
    assert words in done.stderr


def test_an_empty_library_says_how_to_fill_it():
    assert "leadline add" in CliRunner().invoke(leadline, ["search", "ferry"]).stderr


@pytest.mark.parametrize(("others", "code"), [({}, 1), ({"b": node("keyword")}, 0)])
def test_a_degraded_search_warns_and_fails_only_if_every_recall_did(search, tmp_path, others, code):
    nodes = {"a": node("keyword", timeout=1e-9), **others}
    data = spec({**nodes, "z": node("fuse")}, *(f"{name} z" for name in nodes))
    (tmp_path / "flow.json").write_text(json.dumps(data))
    done = search("ferry", "--json", flow=tmp_path / "flow.json")
    assert (done.exit_code, json.loads(done.stdout)["degraded"]) == (code, True)
    assert "Node 'a' timed out" in done.stderr


@pytest.mark.parametrize(
    ("query", "filler", "answer", "marked"),
    [
        ("ferries", "Nothing here. ", "The ferry is late.", "ferry"),
        ("灯塔几点", "与此无关。", "灯塔六点点亮。", "灯塔"),
    ],
)
@pytest.mark.parametrize("with_span", [False, True])
def test_a_terminal_shows_the_stretch_that_answers(monkeypatch, query, filler, answer, marked, with_span):
    console = Console(file=io.StringIO(), force_terminal=True, color_system="standard", no_color=False, width=60)
    monkeypatch.setattr(hits_view, "stdout", console)
    before = filler * 80
    spans = (Span(100 + len(before), 100 + len(before + answer)),) * with_span
    hit = Hit(id="1", title="[red]\x1b[2J", text=before + answer + before, start=100, spans=spans)
    hits_view.show_hits(SearchResult(query=query, flow="f", hits=[hit]))
    shown = console.file.getvalue()
    assert f"\x1b[1;33m{marked}\x1b[0m" in shown
    assert "[red][2J" in shown
    assert shown.count("\n") <= 7


def test_a_flows_best_answers_stand_above_its_hits(capsys):
    chances = {"noon": 0.9, "[red]six": 0.2, "ten": 0.1, "never": 0.05}
    answers = [Candidate(text=text, confidence=chance, hit="b", start=0, end=1) for text, chance in chances.items()]
    hits = [Hit(id="a", text="Boats."), Hit(id="b", text="Tides.")]
    hits_view.show_hits(SearchResult(query="When?", flow="deep", hits=hits, answers=answers))
    above = capsys.readouterr().out.partition("\n\n1. a")[0].splitlines()
    assert above[1:3] == ["    noon · 90% confidence · hit 2", "    Possibly [red]six · 20% confidence · hit 2"]
    assert len(above) == 4
