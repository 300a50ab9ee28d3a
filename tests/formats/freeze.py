"""Freezes a small home folder as this version writes it, for every later version to open.

    python -m tests.formats.freeze NAME

Run it once for each release that changes a format. Never make an existing one again.
"""

import json
import subprocess
import sys
import tarfile
import tempfile
from contextlib import closing, suppress
from pathlib import Path

import msgspec

from leadline import Leadline
from leadline.core.errors import ModelRefusedError
from leadline.index.sqlite import SQLiteStore
from tests.awkward import contents
from tests.models.scripted import Fail, ScriptedServer
from tests.parsers.samples import at, pdf

QUESTION = "How much is the ferry fare?"
FILES = {
    "port/fares.md": "# Fares\n\nThe ferry fare is 12 euros.\n\n## Bicycles\n\n| Kind | Euros |\n|-|-|\n| Tandem | 5 |",
    "port/people.jsonl": '{"_id": "m", "title": "Odile Marsh", "text": "Odile Marsh was born in Varde.", "year": 1931}',
    "port/tides.pdf": pdf([at(50, 60, "The tide turns at noon.")], [at(50, 60, "Gulls nest on the mole.")]),
    "port/broken.pdf": b"%PDF-1.7 and nothing more",
    "档案/码头.md": "# 码头\n\n渡轮码头建于1987年。",
}
DYING = """
import os, sys, leadline
listener = lambda event: isinstance(event, leadline.Writing) and os._exit(9)
leadline.Leadline(sys.argv[1]).ask(sys.argv[2], where={"team": "quay"}, max_rounds=2, listener=listener)
"""


def everything(home):
    """All that users can get out of a home folder, as JSON values."""
    with closing(SQLiteStore(home / "library.db")) as store, Leadline(home) as client:
        held = {
            "collections": store.collections(),
            "sources": [sorted(store.sources(each.name)) for each in store.collections()],
            "documents": [each for _, each in sorted(contents(store).items())],
            "runs": [(client.get_run(run.run_id), client.events(run.run_id)) for run in client.runs()],
        }
    return json.loads(msgspec.json.encode(held))


def fill(home, docs):
    for name, content in FILES.items():
        (docs / name).parent.mkdir(parents=True, exist_ok=True)
        (docs / name).write_bytes(content.encode() if isinstance(content, str) else content)
    with Leadline(home) as client, ScriptedServer() as server:
        client.add(docs / "port", "port", description="Fares and tides", metadata={"team": "quay"})
        client.add(docs / "档案", "档案")
        client.ask("码头建于哪一年？", sources=docs / "档案")
        steps = [{"question": "Who is Odile Marsh?"}, {"question": "What lies near #1?", "after": [1]}]
        server.script = {
            "plan": {"steps": steps},
            "answer": {"answer": "Varde"},
            "reflect": {"steps": []},
            "write": [lambda request: f"The ferry fare is 12 euros [{request.number('12 euros')}].", Fail(401)],
        }
        client.ask(QUESTION, collections="port", llm=server.model)
        with suppress(ModelRefusedError):
            client.ask(QUESTION, collections="port", llm=server.model)
    subprocess.run([sys.executable, "-c", DYING, home, QUESTION], check=False)


def anonymous(member):
    return member.replace(uid=0, gid=0, uname="", gname="", mtime=0, deep=False)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(prefix="harbour") as scratch:
        home = Path(scratch, "home")
        fill(home, Path(scratch))
        (home / "expected.json").write_text(json.dumps(everything(home), ensure_ascii=False), encoding="utf-8")
        with tarfile.open(Path(__file__).with_name(f"{sys.argv[1]}.tar.xz"), "x:xz") as frozen:
            frozen.add(home, ".", filter=anonymous)
