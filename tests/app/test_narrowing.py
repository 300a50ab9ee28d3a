"""Keeping a search to some documents, some metadata or some words, and reading what it found, on every face."""

import json
import shutil
from pathlib import Path

import pytest
from click.testing import CliRunner
from mcp import Client

from leadline import AsyncLeadline, Leadline, NotFoundError, UsageError
from leadline.cli.main import leadline
from leadline.server.agents.tools import mcp_server
from tests.server.serving import serving

OPTIONS = "\n\n".join(
    [
        "# Options",
        "## `--watch-path`\n\nWatch this path. Give `--watch-path` again to watch another path, and watch it too.",
        "## `--watch`\n\nRestarts the program when one of its files changes.",
        "## `--watch-quietly`\n\n```\nrun --watch --watch-quietly\n```",
        "## Patents\n\n" + "The harbourmaster holds patents on lanterns. " * 40,
    ]
)
FILES = {
    "2023/AnnualReport.md": ("# Year 2023\n\nThe ferry fare is 10 euros.", {"year": 2023, "tags": ["hw", "sw"]}),
    "2024/AnnualReport.md": ("# Year 2024\n\nThe ferry fare is 12 euros.", {"year": 2024, "tags": ["sw"]}),
    "2024/cargo-rates.md": ("# Freight\n\nThe fare for a ferry lorry is 90 euros.", {"year": "2024"}),
    "options.md": (OPTIONS, {}),
}
ALL = ["10", "12", "90"]


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    root = tmp_path_factory.mktemp("narrowing").resolve()
    with Leadline(root / "home") as client:
        for name, (text, metadata) in FILES.items():
            (file := root / "port" / name).parent.mkdir(parents=True, exist_ok=True)
            file.write_text(text)
            client.add(file, metadata=metadata)
    return root


@pytest.fixture
def client(built, home):
    shutil.copytree(built / "home", home, dirs_exist_ok=True)
    with Leadline() as client:
        yield client


def fares(texts):
    return sorted(text.split()[-2] for text in texts if "euros" in text)


def found(client, query="ferry fare", **options):
    return fares(hit.text for hit in client.search(query, **options).hits)


def run(*arguments):
    result = CliRunner().invoke(leadline, arguments, catch_exceptions=False)
    return json.loads(result.stdout) if "--json" in arguments else result.output


def test_a_document_or_a_folder_is_named_as_people_would_name_it(client, built, monkeypatch):
    monkeypatch.chdir(built / "port")
    for name, expected in [
        ("2024", ["12", "90"]),
        ("2023/annualreport", ["10"]),
        ("Cargo Rates", ["90"]),
        ("cargo", ["90"]),
        ("freight", ["90"]),
        ("./2023/", ["10"]),
        (Path("2023"), ["10"]),
        (str(built / "port"), ALL),
        (["cargo-rates.md", "2023"], ["10", "90"]),
    ]:
        assert found(client, within=name) == expected, name


def test_a_name_that_fits_several_or_none_is_an_error(client):
    with pytest.raises(UsageError, match=r"could be any of these.*\n.*2023.AnnualReport.md\n.*2024.AnnualReport.md"):
        client.search("fare", within="annual report")
    with pytest.raises(NotFoundError, match=r"is called 'cargo-raets.md'\. Did you mean 'cargo-rates.md'"):
        client.search("fare", within="cargo-raets.md")
    for name in "202", "/elsewhere/2024", "2023/cargo-rates.md":
        with pytest.raises(NotFoundError):
            client.search("fare", within=name)
    with pytest.raises(UsageError, match="is empty"):
        client.search("fare", within=[" "])


@pytest.mark.parametrize(
    ("where", "said"),
    [
        ({"yeer": 2024}, "has the metadata 'yeer'. Did you mean 'year'"),
        ({"colour": {"$ne": "red"}}, "Their keys are: tags, year"),
        ({"year": {"$gtee": 2024}}, r"no operator '\$gtee'. Did you mean '\$gte'"),
        ({"year": {"gte": 2024}}, "A range is written as"),
        ({"year": [2023, 2024]}, "For one of several values"),
        ({"tags": {"$gt": 3}}, "which 3 cannot match"),
        ({"year": {"$in": 2024}}, "takes a list"),
        ({"$or": []}, r"cannot begin with \$or"),
        ("year=2024", "takes a mapping"),
    ],
)
def test_a_filter_that_cannot_be_meant_is_an_error(client, where, said):
    with pytest.raises(UsageError, match=said):
        client.search("fare", where=where, flow="keyword")


def test_a_search_that_its_limits_leave_empty_says_so(client):
    result = client.search('"fare ferry"', where={"year": 1999})
    said = "No passage was found that holds 'fare ferry' and matches the filter {\"year\": 1999}."
    assert (result.hits, result.warnings) == ([], [said])


def test_phrases_and_exclusions_bind_every_recall(client):
    assert [hit.title for hit in client.search('"ferry lorry"').hits] == ["Freight"]
    assert found(client, "ferry fare -lorries") == ["10", "12"]
    assert found(client, "ferry fare -lorries", syntax=False) == ALL
    assert found(client, 'What is the "lorry ferry" fare?') == ALL


def test_an_option_is_found_before_a_longer_one(client):
    for flow in "keyword", "hybrid":
        assert "Restarts" in client.search("--watch", flow=flow).hits[0].text
        assert "Watch this path" in client.search("--watch-path", flow=flow).hits[0].text


def test_an_exhaustive_search_gives_every_passage_with_the_words_and_no_other(client):
    assert len(hits := client.search("fares", k=1, exhaustive=True).hits) == 3
    assert fares(hit.text for hit in hits) == ALL
    assert len(client.search("--watch", exhaustive=True).hits) == 2


@pytest.mark.parametrize("flow", ["keyword", "dense", "hybrid"])
def test_relevance_tells_a_passage_on_the_subject_from_the_best_of_none(client, flow):
    on, off = (client.search(query, flow=flow).hits[0] for query in ("lorry fare", "lantern recipe for banana bread"))
    assert off.relevance < 0.1 and on.relevance > 0.4


def test_relevance_counts_the_words_of_a_file_s_name_by_which_its_passage_was_found(client):
    named, unmatched = (client.search(f"{word} lorry", flow="keyword").hits[0] for word in ("cargo", "lantern"))
    assert named.id == unmatched.id and named.relevance > 2 * unmatched.relevance


def test_relevance_counts_the_words_that_a_node_has_added_to_a_passage(client):
    nodes = [{"name": name, "processor": name} for name in ("keyword", "expand")]
    widening = {"name": "widening", "nodes": nodes, "edges": [{"source": "keyword", "target": "expand"}]}
    [alone], [wide] = (client.search("restarts harbourmaster", flow=each, k=1).hits for each in ("keyword", widening))
    assert all(word in wide.text for word in ("Restarts", "harbourmaster")) and wide.relevance > alone.relevance


def test_a_widened_passage_begins_and_ends_with_whole_words(client):
    hit = client.search("restarts", flow="keyword").hits[0]
    whole = client.get_text("options").text
    for context in range(1, 30):
        wide = client.get_passage(hit.id, context=context)
        assert wide.text == whole[wide.start : wide.end] == wide.text.strip() and hit.text in wide.text
        assert whole[wide.start - 1].isspace() and whole[wide.end].isspace()
    assert len(wide.text) > len(hit.text) + 30


def test_a_question_keeps_to_its_folder_and_so_do_its_saved_run_and_its_follow_up(client, built):
    report = client.ask('What is the "fare" of the ferry -today', within="2023", flow="hybrid")
    assert fares(hit.text for hit in report.evidence) == ["10"]
    assert client.get_run("last").request.within == (str(built / "port" / "2023"),)
    for later in client.resume(report.run_id), client.ask("What is the ferry fare?", after="last", flow="hybrid"):
        assert fares(hit.text for hit in later.evidence) == ["10"]
    for options, error in ({"within": "nowhere"}, NotFoundError), ({"where": {"yeer": 1}}, UsageError):
        with pytest.raises(error):
            client.ask("What is the ferry fare?", **options)
    assert len(client.runs()) == 2


def test_a_question_keeps_to_part_of_its_own_sources(client, built):
    report = client.ask("What is the ferry fare?", sources=built / "port" / "2024", within="cargo", flow="hybrid")
    assert fares(hit.text for hit in report.evidence) == ["90"]


def test_the_terminal_narrows_lists_and_shows(client):
    def searched(*flags):
        return fares(hit["text"] for hit in run("search", "ferry fare", "--json", *flags)["hits"])

    assert searched("--within", "2023") == searched("--where", "tags=hw") == ["10"]
    assert searched("--where", "year>=2024") == searched("--where", "year=2024") == ["12", "90"]
    assert searched("--where", "year=2023", "--where", "year=2024", "--where", "tags!=sw") == ["90"]
    asked = run("ask", "What is the ferry fare?", "--within", "2023", "--flow", "hybrid", "--json")
    assert fares(hit["text"] for hit in asked["evidence"]) == ["10"]
    assert searched("--all", "-k", "1") == ALL
    assert [each["title"] for each in run("documents", "annual", "--json")] == ["Year 2023", "Year 2024"]
    assert "#3    `--watch`\n" in run("show", "options", "--outline")
    assert run("show", "options", "--section", "--watch", "--json")["text"].endswith("files changes.")


def test_the_server_narrows_and_shows(client):
    with serving() as http:
        body = {"query": "fare -lorry", "within": "2024", "where": {"year": {"$gte": 2024}}, "exhaustive": True}
        assert fares(hit["text"] for hit in http.post("/v1/search", json=body).json()["hits"]) == ["12"]
        assert http.post("/v1/search", json=body | {"within": ["nowhere"]}).status_code == 404
        asked = http.post("/v1/ask", json={"question": "What is the ferry fare?", "within": "2023", "flow": "hybrid"})
        assert fares(hit["text"] for hit in asked.json()["evidence"]) == ["10"]
        assert len(http.get("/v1/outline", params={"document": "options"}).json()["sections"]) == 5
        part = http.get("/v1/text", params={"document": "options", "section": "#3"}).json()
        assert part["headings"] == ["Options", "`--watch`"]


async def test_an_agent_narrows_lists_and_reads_on(client, monkeypatch):
    async with Client(mcp_server(AsyncLeadline())) as agent:

        async def call(tool, **arguments):
            return (await agent.call_tool(tool, arguments)).structured_content

        [passage] = (await call("search", query="ferry fare", within=["2023"]))["passages"]
        assert "10 euros" in passage["text"] and 0.4 < passage["relevance"] < 1
        assert len((await call("search", query="fare", exhaustive=True, offset=1))["passages"]) == 2
        asked = await call("ask", question="What is the ferry fare?", within=["2023"], flow="hybrid", wait_seconds=300)
        assert fares(each["text"] for each in asked["citations"]) == ["10"]
        [last] = (await call("documents", offset=3))["documents"]
        assert (await call("get_outline", document=last["document"], depth=1))["sections"] == ["#1 Options"]
        monkeypatch.setattr("leadline.server.agents.results.OUTPUT_CHARS", 1000)
        first = await call("get_text", document="options", section="patents")
        rest = await call("get_text", document="options", section="patents", offset=first["next_offset"])
        assert (first["text"] + rest["text"]).count("lanterns") == 40 and rest["next_offset"] is None
