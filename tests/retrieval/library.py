"""A real library for the retrieval processors' tests."""

from itertools import pairwise
from pathlib import Path

from leadline import Leadline

EXAMPLES = Path(__file__).parents[2] / "examples"


def library(folder, files, **options):
    """An open client whose default collection holds these files."""
    (folder / "files").mkdir()
    for name, text in files.items():
        (folder / "files" / name).write_text(text, encoding="utf-8")
    client = Leadline(home=folder / "home")
    client.add(folder / "files", **options)
    return client


def chain(*nodes):
    """A flow in which each node feeds the next. A node is a processor's name, or that and its settings."""
    pairs = [(node, {}) if isinstance(node, str) else node for node in nodes]
    names = [name for name, _ in pairs]
    return {
        "name": "chain",
        "nodes": [{"name": name, "processor": name, "processor_conf": conf} for name, conf in pairs],
        "edges": [{"source": source, "target": target} for source, target in pairwise(names)],
    }
