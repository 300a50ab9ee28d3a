import json

from click.testing import CliRunner

from leadline.cli.main import leadline


def read(*arguments):
    return CliRunner().invoke(leadline, ["read", *map(str, arguments)])


def test_it_prints_the_title_and_text_and_warns_on_stderr(tmp_path):
    (tmp_path / "a.jsonl").write_text('{"title": "Tide", "text": "It [bold]turns."}\noops')
    done = read(tmp_path / "a.jsonl")
    assert (done.exit_code, done.stdout) == (0, "== Tide ==\nIt [bold]turns.\n")
    assert "line 2" in done.stderr


def test_json_holds_the_structure(tmp_path):
    (tmp_path / "a.md").write_text("# Tide\n\nIt turns.")
    reply = json.loads(read(tmp_path / "a.md", "--json").stdout)
    assert reply["warnings"] == []
    assert reply["documents"][0]["headings"] == [{"level": 1, "title": "Tide", "start": 0, "end": 4}]


def test_an_unreadable_file_is_named_with_its_reason(tmp_path):
    (tmp_path / "a.txt").touch()
    done = read(tmp_path / "a.txt")
    assert done.exit_code == 1
    assert "a.txt. It is empty." in done.stderr
