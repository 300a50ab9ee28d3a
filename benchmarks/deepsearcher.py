"""What one deep research question costs in Leadline and in DeepSearcher, on the same scripted model server.

    python -m venv /tmp/peer
    /tmp/peer/bin/pip install deepsearcher==0.0.2 pymilvus==2.5.8 milvus-lite==2.5.1 'setuptools<81'
    python benchmarks/deepsearcher.py The_Simpsons.txt --peer /tmp/peer/bin/python

The file is the text of Wikipedia's article. The server takes 0.3 s a call, gives both the same four sub-questions
and two reflections of three, and counts four characters as a token. It also serves DeepSearcher the embedder that
Leadline runs itself, at no delay and uncounted. DeepSearcher has the model judge each chunk that it retrieves, and its
later prompts hold the accepted ones, so it is run with every chunk accepted and with every other one.

This measures cost, not the quality of reports.
"""

import argparse
import itertools
import json
import os
import platform
import subprocess
import sys
import tempfile
import time
from pathlib import Path

os.environ.update(
    ORT_DISABLE_TELEMETRY="1", HF_HUB_DISABLE_TELEMETRY="1", LANGSMITH_TRACING="false", LANGCHAIN_TRACING_V2="false"
)
DELAY = 0.3
QUESTION = "How has The Simpsons changed over time?"
PLAN = [
    "How did the cultural influence of The Simpsons develop?",
    "How did the humor and characters of The Simpsons change?",
    "How did the animation of The Simpsons change?",
    "How did the ratings and reception of The Simpsons change?",
]
REFLECTIONS = [
    [
        "Who were the showrunners of The Simpsons?",
        "What pay disputes did the voice actors have?",
        "Which awards did The Simpsons win?",
    ],
    [
        "How is The Simpsons syndicated and streamed?",
        "What merchandise and games exist?",
        "When was the film released?",
    ],
]
# Twenty different claims, since Leadline scores each one and drops repeats.
REPORT = " ".join(f"The animation and the humor of The Simpsons changed in season {n} [{n}]." for n in range(1, 21))


def leadline(file, url, folder):
    from leadline import Leadline

    client = Leadline(folder)

    def ask():
        report = client.ask(QUESTION, llm=f"openai:m@{url}", context_window=128_000)
        assert (report.reasoner, [len(each.steps) for each in report.rounds]) == ("llm", [5, 3, 3]), report.warnings

    return lambda: client.add(file), ask


def deepsearcher(file, url, folder):
    from deepsearcher import configuration
    from deepsearcher.agent.deep_search import DeepSearch
    from deepsearcher.embedding.openai_embedding import OpenAIEmbedding
    from deepsearcher.llm.openai_llm import OpenAI
    from deepsearcher.loader.file_loader.text_loader import TextLoader
    from deepsearcher.offline_loading import load_from_local_files
    from deepsearcher.vector_db.milvus import Milvus

    configuration.embedding_model = OpenAIEmbedding("m", base_url=url, api_key="none", dimension=384)
    configuration.vector_db = Milvus(uri=f"{folder}/milvus.db")
    configuration.file_loader = TextLoader()

    def ask():
        model = OpenAI("m", base_url=url, api_key="none")
        _, chunks, _ = DeepSearch(model, configuration.embedding_model, configuration.vector_db).query(QUESTION)
        assert chunks

    return lambda: load_from_local_files(file), ask


def work(tool, job, file, url, folder):
    """In a process of its own: index, or ask twice. The first time includes imports and the loading of models."""
    started = time.perf_counter()
    index, ask = {"leadline": leadline, "deepsearcher": deepsearcher}[tool](file, url, folder)
    seconds = []
    for step in [index] if job == "index" else [ask, ask]:
        step()
        seconds.append(time.perf_counter() - started)
        started = time.perf_counter()
    Path(folder, "seconds.json").write_text(json.dumps(seconds))


def script(verdicts):
    from leadline.models.base import ENGLISH_EMBEDDER
    from leadline.models.local import LocalEmbedder
    from tests.models.scripted import Raw, Say

    embedder, reflections, verdicts = (
        LocalEmbedder(ENGLISH_EMBEDDER),
        itertools.cycle(REFLECTIONS),
        itertools.cycle(verdicts),
    )

    def reply(request):
        if "input" in request.body:
            rows = embedder.embed_passages(request.body["input"]).tolist()
            return Raw({"model": "m", "data": [{"index": at, "embedding": row} for at, row in enumerate(rows)]})
        if request.duty == "plan" or "four sub-questions" in request.text:
            text = json.dumps(PLAN)
        elif request.duty == "reflect" or "additional search queries" in request.text:
            text = json.dumps(next(reflections))
        else:
            text = next(verdicts) if "Is the chunk helpful" in request.text else REPORT
        return Say(text, delay=DELAY)

    return {"any": reply}


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("file", type=Path)
    parser.add_argument("--peer", required=True, help="the Python that has DeepSearcher")
    arguments = parser.parse_args()
    sys.path.insert(0, str(Path(__file__).resolve().parents[1]))
    from tests.models.scripted import ScriptedServer

    print(f"{platform.machine()}, {os.cpu_count()} cores, {DELAY} s a call\n")
    print("| | Model calls | Prompt tokens | Seconds | Seconds in a new process |\n|---|---|---|---|---|")
    rows = [
        ("Leadline", "leadline", sys.executable, []),
        ("DeepSearcher, every chunk accepted", "deepsearcher", arguments.peer, ["YES"]),
        ("DeepSearcher, every other chunk accepted", "deepsearcher", arguments.peer, ["YES", "NO"]),
    ]
    for label, tool, python, verdicts in rows:
        with ScriptedServer() as server, tempfile.TemporaryDirectory() as folder:
            server.script = script(verdicts)
            for job in ("index", "ask"):
                # -P keeps this file from passing for the package of the same name.
                command = [python, "-P", __file__, "--work", tool, job, arguments.file.resolve(), server.url, folder]
                if (done := subprocess.run(command, capture_output=True, text=True)).returncode:
                    sys.exit(done.stderr)
            cold, warm = json.loads(Path(folder, "seconds.json").read_text())
        calls = [request for request in server.requests if "messages" in request.body]
        tokens = sum(request.tokens for request in calls)
        print(f"| {label} | {len(calls) // 2} | {tokens // 2:,} | {warm:.1f} | {cold:.1f} |", flush=True)


if __name__ == "__main__":
    work(*sys.argv[2:]) if sys.argv[1:2] == ["--work"] else main()
