import os
from pathlib import Path

import pytest

from leadline.ingest.walk import Globs, walk

posix = pytest.mark.skipif(os.name != "posix", reason="needs links and pipes")


def names(root, home=Path("/nowhere")):
    return [Path(file.path).relative_to(root).as_posix() for file in walk(root, Globs(), home).files]


def test_hidden_files_lock_files_and_the_home_folder_are_passed_over(folder):
    clutter = [".env", ".git/config", "~$report.docx", "Thumbs.db", "__MACOSX/a.md", "home/library.db"]
    root = folder(dict.fromkeys(["b.md", "a/年度 总结.PDF", *clutter], "x"))
    assert names(root, root / "home") == ["a/年度 总结.PDF", "b.md"]


def test_a_folder_that_is_also_the_home_gives_its_documents_and_not_the_library(folder):
    root = folder(dict.fromkeys(["b.md", "a/runs/c.md", "library.db-wal", "runs/1/memo.jsonl", "uploads/d.md"], "x"))
    assert names(root, root) == ["a/runs/c.md", "b.md"]


@posix
def test_links_are_followed_once_and_loops_and_pipes_are_passed_over(folder, tmp_path):
    root = folder({"real/a.md": "x", "../outside/b.md": "x", "../private.md": "x"})
    for name, target in {
        "real/loop": root,
        "up": tmp_path,
        "alias": root / "real",
        "copy.md": root / "real/a.md",
        "out1": tmp_path / "outside",
        "out2": tmp_path / "outside",
        "self": root / "self",
    }.items():
        (root / name).symlink_to(target)
    os.mkfifo(root / "pipe.txt")
    assert names(root) == ["out1/b.md", "real/a.md"]


@pytest.mark.parametrize(
    ("glob", "path", "matches"),
    [
        ("*.pdf", "a/b/Report.PDF", True),
        ("*.pdf", "a/pdf.md", False),
        ("drafts", "a/drafts/x.md", True),
        ("drafts/", "a/drafts/x.md", True),
        ("drafts", "a/redrafts/x.md", False),
        ("a/*.md", "a/x.md", True),
        ("a/*.md", "a/b/x.md", False),
        ("a/*.md", "b/a/x.md", False),
        ("./a/**", "a/b/x.md", True),
        ("**/*.md", "x.md", True),
        ("a/**/x.md", "a/b/c/x.md", True),
        ("*20[12]?*.md", "notes 2024 (1).md", True),
        ("[", "[", True),
    ],
)
def test_globs_match_as_in_a_gitignore(glob, path, matches):
    assert Globs(include=[glob]).includes(path) == Globs(exclude=[glob]).excludes(path) == matches
