"""The manual is run: its links lead somewhere, its reference is current, and its examples work on `examples/`."""

import ast
import re
import shlex
import shutil
import tomllib
from importlib import import_module
from pathlib import Path

import click
import pytest
from click.testing import CliRunner

from docs import generate
from leadline import Flow, Leadline
from leadline.cli.main import leadline
from leadline.core.settings import Settings
from leadline.flow.rules.rule import Rule

ROOT = Path(__file__).parents[1]
PAGES = {path.name: path for path in sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])}
RUN = ("README.md", "README.zh.md", "deepsearcher.md", "documents.md", "evaluation.md", "flows.md", "library.md")
RUN += ("python.md", "research.md", "search.md")
"""The pages whose examples run. The others are about servers, so theirs are only checked."""
NOT_HERE = re.compile(
    r"://|\bllm\b|--(planner|reader|writer|embedder|ray|store)|\b(web|attach|serve|mcp|doctor)\b|37feaa|scifact"
    r"|^tune\b"
)
"""What marks an example that needs a service, or something of the reader's own."""
MINE = '{"nodes": [{"name": "words", "processor": "keyword"}]}'


def text(page):
    return PAGES[page].read_text("utf-8")


def blocks(page, *languages):
    found = re.findall(r"^```(\w*)\n(.*?)^```", text(page), re.MULTILINE | re.DOTALL)
    return [(language, code) for language, code in found if language in languages]


def commands(code):
    """Each `leadline` command of a block: its arguments, its input, and the output that is shown under it."""
    for match in re.finditer(r"(?m)^(\$ )?(?:echo '(.*)' \| )?leadline (.*)\n(?(1)((?:(?!\$ ).*\n)*))", code):
        arguments = shlex.split(re.split(r" [|>] ", match[3])[0], comments=True)
        yield arguments, match[2], match[4] or ""


def anchors(path):
    prose = re.sub(r"```.*?```", "", path.read_text("utf-8"), flags=re.DOTALL)
    return {re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in re.findall(r"(?m)^#+ (.*)", prose)}


@pytest.fixture(scope="module")
def desk(tmp_path_factory):
    """A folder with the files that the examples name, which also holds their home folder."""
    folder = tmp_path_factory.mktemp("desk")
    shutil.copytree(ROOT / "examples", folder / "examples")
    shutil.copy(ROOT / "examples/suppliers/contracts.pdf", folder / "report.pdf")
    (folder / "Reports").mkdir()
    (folder / "Reports/fares.md").write_text("The ferry fare is 12 euros.")
    (folder / "mine.json").write_text(MINE)
    (folder / "questions.csv").write_text(blocks("evaluation.md", "csv")[0][1], encoding="utf-8")
    for _, flow in blocks("flows.md", "jsonc", "yaml"):  # Each has its name in its first line.
        (folder / flow.split()[1]).write_text(flow, encoding="utf-8")
    return folder


@pytest.fixture
def at_desk(desk, monkeypatch):
    monkeypatch.chdir(desk)
    monkeypatch.setenv("LEADLINE_HOME", str(desk / "home"))
    with Leadline() as client:
        client.add("examples/harbour", "harbour")


@pytest.mark.parametrize("page", PAGES)
def test_links_lead_to_files_and_headings_that_exist(page):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", text(page), flags=re.DOTALL)
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = PAGES[page].parent / (file or page)
        assert target.exists()
        assert not anchor or anchor in anchors(target), target


def test_the_readme_lists_every_page():
    assert [page.name for page in ROOT.glob("docs/*.md") if f"(docs/{page.name})" not in text("README.md")] == []


def test_the_readmes_figures_are_those_of_the_benchmarks():
    headline = text("README.md").partition("## Figures")[2].partition("\n## ")[0]
    figures = re.findall(r"\d+\.\d+|\d+(?= ms)", headline)
    assert figures
    assert set(figures) <= set(re.findall(r"\d+(?:\.\d+)?", text("benchmarks.md")))


@pytest.mark.parametrize("page", generate.PAGES)
def test_the_reference_is_current(page):
    assert text(page) == generate.render(page), "Run: make docs"


@pytest.mark.parametrize("page", PAGES)
def test_examples_use_only_flags_names_and_settings_that_exist(page):
    for _, code in blocks(page, "sh", "console"):
        for arguments, _, _ in commands(code):
            command = leadline
            while isinstance(command, click.Group) and arguments and not arguments[0].startswith("-"):
                _, command, arguments = command.resolve_command(click.Context(command), arguments)
            command.make_parser(click.Context(command)).parse_args(arguments)
    for _, code in blocks(page, "python"):
        for node in ast.walk(ast.parse(code)):
            if isinstance(node, ast.ImportFrom) and node.module.startswith("leadline"):
                assert node.module in ("leadline", "leadline.evaluation")
                assert {name.name for name in node.names} <= set(import_module(node.module).__all__)
    for _, code in blocks(page, "toml"):
        if "project" not in (values := tomllib.loads(code)):
            Settings.model_validate(values)
    for _, code in blocks(page, "expr"):
        assert [name for rule in code.splitlines() for name in Rule(rule).unknown_names(())] == []
    assert not re.search(r"pip install\s+['\"]?leadline", text(page)), "That would fetch a stranger's package."


@pytest.mark.parametrize("page", RUN)
def test_the_examples_run(page, at_desk):
    ran = 0
    for language, written in blocks(page, "sh", "console", "python"):
        code = written.replace("~/", "")
        if language == "python":
            if not NOT_HERE.search(ast.unparse(ast.parse(code))):
                exec(code, {"__name__": __name__})
                ran += 1
            continue
        for arguments, given, shown in commands(code):
            if not NOT_HERE.search(" ".join(arguments)):
                done = CliRunner().invoke(leadline, arguments, given, catch_exceptions=False)
                assert done.exit_code == ("broken.json" in arguments), done.output
                check_shown(arguments, done, shown)
                ran += 1
    assert ran


def check_shown(arguments, done, shown):
    """A report is shown as a terminal draws it, so only its cited sentences are compared."""
    if arguments[0] == "flow":
        assert done.output == shown
    elif arguments[0] == "ask":
        for paragraph in shown.split("\n\n"):
            for sentence in re.findall(r"([^.。?:：•\]]+[.。]) ?\[\d+\]", " ".join(paragraph.split())):
                assert sentence.strip() in done.stdout


def test_the_flows_load(desk):
    assert [Flow.load(desk / file).name for file in ("support.json", "edited.yaml")] == ["support", "edited"]
