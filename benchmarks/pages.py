"""How often the right file comes first, and the right page is among five hits, on long PDFs. Haystack is the peer.

    python benchmarks/pages.py DATA INDEXES [SET...] [--peer PYTHON] [--embedder MODEL] [--ranker MODEL]

DATA holds questions/filings and questions/pdfs. The peer is installed as `haystack_answers.py` says. It joins BM25 and
the embedder, and reranks as many passages as Leadline does, with the same two models. It is given Leadline's passages
and vectors, each with its file's name, so the figures compare retrieval and not the reading of PDFs.
"""

import argparse
import asyncio
import json
import os
import subprocess
import tempfile
from pathlib import Path
from statistics import fmean

os.environ.update(ORT_DISABLE_TELEMETRY="1", HF_HUB_DISABLE_TELEMETRY="1", HAYSTACK_TELEMETRY_ENABLED="False")
RANKER = "cross-encoder/ms-marco-MiniLM-L6-v2"
RECALLED, RANKED, SHOWN = 50, 12, 5


def leadline(services, rows):
    from leadline import Flow
    from leadline.core.records import Scope
    from leadline.retrieval import PRESETS

    flow = Flow.load(PRESETS / "deep.json")
    for row in rows:
        scope = Scope((row.get("file", "default"),))
        run = flow.run(row["question"], k=SHOWN, scope=scope, services=services, variables={"answer": False})
        yield [(Path(hit.source).name, hit.page) for hit in asyncio.run(run).hits]


def haystack(services, rows, python):
    from leadline.core.records import Scope
    from leadline.retrieval.rank import labelled

    store, jobs = services.store, {}
    for collection in store.collections():
        scope, embedder = Scope((collection.name,)), services.models.embedder(collection.embedder)
        hits = [hit for source in store.sources(collection.name) for hit in store.chunks(source, scope)]
        vectors = store.vectors([hit.id for hit in hits], scope)
        asked = [row["question"] for row in rows if row.get("file", "default") == collection.name]
        jobs[collection.name] = {
            "passages": [(Path(h.source).name, h.page, labelled(h), vectors[h.id].round(4).tolist()) for h in hits],
            "questions": {each: embedder.embed_query(each).tolist() for each in asked},
        }
    with tempfile.TemporaryDirectory() as folder:
        (file := Path(folder, "jobs.json")).write_text(json.dumps(jobs))
        subprocess.run([python, __file__, "--work", file], check=True)
        found = json.loads(file.read_text())
    return [found[row.get("file", "default")][row["question"]] for row in rows]


def work(file):
    """In Haystack's Python: replace each collection's passages and questions with each question's files and pages."""
    from haystack import Document
    from haystack.components.joiners import DocumentJoiner
    from haystack.components.retrievers.in_memory import InMemoryBM25Retriever, InMemoryEmbeddingRetriever
    from haystack.document_stores.in_memory import InMemoryDocumentStore
    from haystack_integrations.components.rankers.sentence_transformers import SentenceTransformersSimilarityRanker

    ranker, found = SentenceTransformersSimilarityRanker(model=RANKER, top_k=SHOWN), {}
    joiner = DocumentJoiner("reciprocal_rank_fusion", top_k=RANKED)
    for name, job in json.loads(file.read_text()).items():
        store, found[name] = InMemoryDocumentStore(), {}
        store.write_documents([
            Document(str(at), f"{source.replace('_', ' ')}. {text}", meta={"at": (source, page)}, embedding=vector)
            for at, (source, page, text, vector) in enumerate(job["passages"])
        ])  # fmt: skip
        for question, vector in job["questions"].items():
            by_words = InMemoryBM25Retriever(store, top_k=RECALLED).run(question)["documents"]
            by_meaning = InMemoryEmbeddingRetriever(store, top_k=RECALLED).run(vector)["documents"]
            joined = joiner.run([by_words, by_meaning])["documents"]
            best = ranker.run(query=question, documents=joined)["documents"]
            found[name][question] = [each.meta["at"] for each in best]
    file.write_text(json.dumps(found))


def show(name, tool, rows, found):
    files = [row.get("source") or row["file"] for row in rows]
    first = fmean(bool(hits) and hits[0][0] == file for file, hits in zip(files, found, strict=True))
    paged = fmean(
        any(source == file and page in row["pages"] for source, page in hits)
        for row, file, hits in zip(rows, files, found, strict=True)
    )
    print(f"| {name} | {len(rows)} | {tool} | {100 * first:.0f} | {100 * paged:.0f} |", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path, nargs="?")
    parser.add_argument("indexes", type=Path, nargs="?")
    parser.add_argument("sets", nargs="*", default=["filings", "pdfs"])
    parser.add_argument("--peer", help="a Python that has Haystack")
    parser.add_argument("--embedder", help="another embedder, whose indexes get a folder of their own")
    parser.add_argument("--ranker", default=RANKER, help="Leadline's ranker")
    parser.add_argument("--without-synonyms", action="store_true", help="leave out Leadline's list of synonyms")
    parser.add_argument("--work", type=Path, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.work:
        return work(arguments.work)
    from answer_sets import load

    from leadline.retrieval.selecting import synonyms

    if arguments.without_synonyms:
        synonyms._lines = list
    os.environ["LEADLINE_RANKER"] = arguments.ranker
    if arguments.embedder:
        os.environ["LEADLINE_EMBEDDER"] = arguments.embedder
        arguments.indexes /= Path(arguments.embedder).name
    print("| Set | Questions | Tool | Right file first | Right page in five |\n|---|---|---|---|---|")
    for name in arguments.sets:
        services, _ = load(name, arguments.data, arguments.indexes)
        lines = (arguments.data / "questions" / name / "questions.jsonl").read_text("utf-8").splitlines()
        rows = [row for row in map(json.loads, lines) if row.get("pages")]
        show(name, "Leadline", rows, list(leadline(services, rows)))
        if arguments.peer:
            show(name, "Haystack", rows, haystack(services, rows, arguments.peer))
    return None


if __name__ == "__main__":
    main()
