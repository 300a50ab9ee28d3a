"""Freezes a small home folder as this version writes it, for every later version to open.

    python -m tests.formats.freeze NAME

Run it once for each release that changes a format. Never make a released one again.
"""

import json
import os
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
from leadline.ingest.uploads.folder import Folder
from leadline.state.opening import State
from tests.awkward import contents
from tests.models.scripted import Fail, ScriptedServer
from tests.parsers.samples import at, pdf
from tests.server.serving import serving, upload, users

QUESTION = "How much is the ferry fare?"
FILES = {
    "port/fares.md": "# Fares\n\nThe ferry fare is 12 euros.\n\n## Bicycles\n\n| Kind | Euros |\n|-|-|\n| Tandem | 5 |",
    "port/people.jsonl": '{"_id": "m", "title": "Odile Marsh", "text": "Odile Marsh was born in Varde.", "year": 1931}',
    "port/tides.pdf": pdf([at(50, 60, "The tide turns at noon.")], [at(50, 60, "Gulls nest on the mole.")]),
    "port/broken.pdf": b"%PDF-1.7 and nothing more",
    "档案/码头.md": "# 码头\n\n渡轮码头建于1987年。",
}
UPLOADS = {"buoys/north.md": "# Buoys\n\nThe north buoy is red.", "灯塔.txt": "灯塔高二十米。"}
FLOW = {"nodes": [{"name": "words", "processor": "keyword", "processor_conf": {"depth": 7}}]}
DYING = """
import os, sys, leadline
listener = lambda event: isinstance(event, leadline.Writing) and os._exit(9)
leadline.Leadline(sys.argv[1]).ask(sys.argv[2], where={"team": "quay"}, max_rounds=2, listener=listener)
"""


def everything(home):
    """All that users can get out of a home folder, as JSON values."""
    with Leadline(home) as client, closing(SQLiteStore(home / "library.db")) as store:
        runs, collections = client.runs(), store.collections()
        held = {
            "collections": collections,
            "sources": [sorted(store.sources(each.name)) for each in collections],
            "documents": [each for _, each in sorted(contents(store).items())],
            "uploads": [uploads(Folder(client.settings, each.name)) for each in collections],
            "runs": [(client.get_run(run.run_id), client.events(run.run_id)) for run in runs],
            "conversations": [[turn.run_id for turn in client.get_conversation(run.run_id).runs] for run in runs],
        }
    with closing(State(client.settings)) as state:
        held["users"] = [
            (user, state.marks.all(user.id), [run.id for run in state.runs.newest(owner=user.id)])
            for user in state.users.all()
        ]
        held["audit"] = state.audit.newest()
    return json.loads(msgspec.json.encode(held))


def uploads(folder):
    return [(name, (folder.path / name).read_bytes()) for name in sorted(folder.on_disk())]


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


def share(home):
    """What a team leaves in it through the server. Returns the users' keys."""
    (home / "flows").mkdir()
    (home / "flows" / "mine.json").write_text(json.dumps(FLOW))
    keys = {"root": users("add", "root", "--admin"), "安娜": users("add", "安娜", "--read", "port", "--write", "sent")}
    with serving() as http:
        http.headers["Authorization"] = f"Bearer {keys['安娜']}"
        http.event_hooks["response"] = [lambda reply: reply.raise_for_status()]
        upload(http, UPLOADS, collection="sent")
        first = http.post("/v1/ask", json={"question": QUESTION}).json()
        http.post("/v1/ask", json={"question": "And for a tandem?", "after": first["run_id"]})
        hit = http.post("/v1/search", json={"query": "ferry fare", "flow": "mine"}).json()["hits"][0]
        for answer, right in ("", True), ("5 euros", False):
            http.put("/v1/marks", json={"question": QUESTION, "hit": hit["id"], "answer": answer, "right": right})
    return keys


def thaw(release, home):
    with tarfile.open(Path(__file__).with_name(f"{release}.tar.xz")) as frozen:
        for member in filter(tarfile.TarInfo.isfile, frozen):
            (home / member.name).parent.mkdir(parents=True, exist_ok=True)
            (home / member.name).write_bytes(frozen.extractfile(member).read())
    return home


def anonymous(member):
    return member.replace(uid=0, gid=0, uname="", gname="", mtime=0, deep=False)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(prefix="harbour") as scratch:
        home = Path(scratch, "home")
        os.environ["LEADLINE_HOME"] = str(home)
        fill(home, Path(scratch))
        (home / "keys.json").write_text(json.dumps(share(home)))
        (home / "expected.json").write_text(json.dumps(everything(home), ensure_ascii=False), encoding="utf-8")
        with tarfile.open(Path(__file__).with_name(f"{sys.argv[1]}.tar.xz"), "x:xz") as frozen:
            frozen.add(home, ".", filter=anonymous)
