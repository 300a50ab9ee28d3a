"""The manual is run: its links lead somewhere, its reference is current, and its examples work on `examples/`."""

import ast
import json
import re
import shlex
import shutil
import tomllib
from importlib import import_module
from itertools import takewhile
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
PAGES = sorted(path.relative_to(ROOT).as_posix() for path in [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])
"""Those that are written by hand."""
REFERENCE = [f"docs/reference/{name}" for name in generate.PAGES]
NUMBER = r"\d+(?:[.,]\d+)*"
WITHOUT_EXAMPLES = ("CHANGELOG.md", "CONTRIBUTING.md", "docs/architecture.md", "docs/benchmarks.md")
NOT_HERE = re.compile(
    r"://|\bllm\b|--(planner|reader|writer|embedder|ray|store)|\b(web|attach|serve|mcp|doctor)\b|^tune\b"
)
"""What marks an example that needs a service, a download or more questions than the manual has."""


def text(page):
    return (ROOT / page).read_text("utf-8")


def blocks(page, *languages):
    found = re.findall(r"^```(\w*)\n(.*?)^```", text(page), re.MULTILINE | re.DOTALL)
    return [(language, code) for language, code in found if language in languages]


def commands(code):
    """Each `leadline` command of a block: its arguments, its input, and the output that is shown under it."""
    for match in re.finditer(r"(?m)^(\$ )?(?:echo '(.*)' \| )?leadline (.*)\n(?(1)((?:(?!\$ ).*\n)*))", code):
        arguments = list(takewhile(lambda word: word not in ("|", ">"), shlex.split(match[3], comments=True)))
        yield arguments, match[2], match[4] or ""


def anchors(path):
    prose = re.sub(r"```.*?```", "", path.read_text("utf-8"), flags=re.DOTALL)
    return {re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in re.findall(r"(?m)^#+ (.*)", prose)}


@pytest.fixture(scope="module")
def desk(tmp_path_factory):
    """A folder with the files that the examples name."""
    folder = tmp_path_factory.mktemp("desk")
    shutil.copytree(ROOT / "examples", folder / "examples")
    shutil.copy(ROOT / "examples/suppliers/contracts.pdf", folder / "report.pdf")
    (folder / "Reports").mkdir()
    (folder / "Reports/fares.md").write_text("The ferry fare is 12 euros.")
    shutil.copytree(ROOT / "docs/flows", folder / "docs/flows")
    (folder / "questions.csv").write_text(blocks("docs/flows.md", "csv")[0][1], encoding="utf-8")
    for _, flow in blocks("docs/flows.md", "jsonc", "yaml"):  # Each has its name in its first line.
        (folder / flow.split()[1]).write_text(flow, encoding="utf-8")
    return folder


@pytest.fixture(scope="module")
def tutorial_home(desk):
    """The library as the first page leaves it."""
    with Leadline(desk / "home") as client:
        client.add([desk / "examples/harbour", desk / "examples/suppliers"], "harbour")
    return desk / "home"


@pytest.fixture
def at_desk(desk, tutorial_home, home, monkeypatch):
    """Each page gets its own copy of that library, so that none depends on another."""
    monkeypatch.chdir(desk)
    shutil.copytree(tutorial_home, home, dirs_exist_ok=True)


@pytest.mark.parametrize("page", [*PAGES, *REFERENCE])
def test_links_lead_to_files_and_headings_that_exist(page):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", text(page), flags=re.DOTALL)
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = (ROOT / page).parent / file if file else ROOT / page
        assert target.exists()
        assert not anchor or anchor in anchors(target), target


def test_the_readme_and_the_site_list_every_page():
    guides = [page for page in PAGES if page.startswith("docs/")]
    assert [page for page in guides if f"({page})" not in text("README.md")] == []
    assert {f"docs/{page}" for page in re.findall(r"- (\S+\.md)", text("mkdocs.yml"))} == {*guides, *REFERENCE}


def test_the_readmes_figures_are_those_of_the_benchmarks():
    english, chinese = (
        sorted(re.findall(NUMBER, text(page).partition(heading)[2].partition("\n## ")[0]))
        for page, heading in (("README.md", "## Figures"), ("README.zh.md", "## 评测结果"))
    )
    assert english
    assert english == chinese
    assert set(english) <= set(re.findall(NUMBER, text("docs/benchmarks.md")))


@pytest.mark.parametrize("page", generate.PAGES)
def test_the_reference_is_current(page):
    assert text(f"docs/reference/{page}") == generate.render(page), "Run: make docs"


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


@pytest.mark.parametrize("page", [page for page in PAGES if page not in WITHOUT_EXAMPLES])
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
                assert done.exit_code == 0, done.output
                check_shown(arguments, done, shown)
                ran += 1
    assert ran


def check_shown(arguments, done, shown):
    """A report is shown as a terminal draws it, so only its answer, its cited sentences or its refusal are compared."""
    if arguments[0] == "flow" and shown:
        assert done.output == shown
    elif arguments[0] == "check":
        assert json.loads(done.stdout)["verdict"] == json.loads(shown)["verdict"]
    elif arguments[0] == "ask":
        assert not shown or ("No evidence" in shown) == ("No evidence" in done.stdout)
        for answer in re.findall(r"(?m)^([\w ]+) (?:\[\d+\])+$", shown):
            assert f"**{answer}**" in done.stdout
        for paragraph in shown.split("\n\n"):
            for sentence in re.findall(r"([^.。?:：•\]]+[.。]) ?\[\d+\]", " ".join(paragraph.split())):
                assert sentence.strip() in done.stdout


def test_the_flows_load(desk):
    assert [Flow.load(desk / file).name for file in ("support.json", "edited.yaml")] == ["support", "edited"]
