"""A tiny fictional library, and a client on it whose model is a scripted server.."""

import shutil

import pytest

from leadline import Leadline
from leadline.models import retrying
from tests.models.scripted import ScriptedServer

FARE = "How much is the ferry fare?"
CHAIN = "Where was the founder of the Kestrel Line born?"
DOCUMENTS = {
    "boats": {
        "fares.md": "# Fares\n\nThe ferry fare is 12 euros.[7] Children travel free. Bicycles cost 3 euros.",
        "line.md": "# Kestrel Line\n\nThe Kestrel Line was founded by Odile Marsh in March 1961. It runs two ferries.",
        "tides.md": "# Tides\n\nThe tide turns at noon. Spring tides reach 4.5 metres.",
    },
    "people": {
        "marsh.md": "# Odile Marsh\n\nOdile Marsh was born in Varde. She studied navigation.",
        "keeper.md": "# Lighthouse\n\nThe lighthouse keeper is Tomas Brill. The lighthouse is painted green.",
    },
    "档案": {"码头.md": "# 码头\n\n渡轮码头建于1987年。码头每天早上六点开放。"},
    "logs": {
        f"log{n}.md": f"# Log {n}\n\n"
        + " ".join(f"On day {n}{d} the dredger lifted {n * 7 + d} tonnes of silt at berth {n}." for d in range(9))
        for n in range(1, 13)
    },
}
_built = []


@pytest.fixture
def library(home, tmp_path_factory):
    """The home folder, with each group of documents as a collection."""
    if not _built:
        root = tmp_path_factory.mktemp("harbour")
        with Leadline(root / "home") as client:
            for at, (name, files) in enumerate(DOCUMENTS.items()):
                (folder := root / str(at)).mkdir()
                for file, text in files.items():
                    (folder / file).write_text(text, encoding="utf-8")
                client.add(folder, name, description=f"All about {name}", metadata={"shelf": at})
        _built.append(root / "home")
    return shutil.copytree(_built[0], home, dirs_exist_ok=True)


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setattr(retrying, "FIRST_WAIT", 0.01)
    with ScriptedServer() as running:
        running.script = {"plan": steps(), "reflect": steps(), "write": citing("The ferry fare is 12 euros")}
        yield running


@pytest.fixture
def client(library, server):
    with Leadline(llm=server.model) as opened:
        yield opened


def steps(*questions):
    return {"steps": [each if isinstance(each, dict) else {"question": each} for each in questions]}


def citing(*sentences):
    """A writer that says these things, each with the number of the passage that says it too."""
    return lambda request: " ".join(f"{sentence} [{request.number(sentence)}]." for sentence in sentences)


def searched(report):
    return [step.question for round_ in report.rounds for step in round_.steps if step.id]
