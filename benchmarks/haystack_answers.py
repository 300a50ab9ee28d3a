"""Answers and refusals from Leadline's `ask` and from Haystack's extractive pipeline, with the same three models.

    python -m venv /tmp/peer
    /tmp/peer/bin/pip install haystack-ai==3.4.1 transformers-haystack==2.0.0 \\
        sentence-transformers-haystack==2.0.0 trafilatura
    python benchmarks/haystack_answers.py DATA --indexes /tmp/indexes --peer /tmp/peer/bin/python

DATA holds questions/searches and questions/tables. Only held-out questions are asked, and of `tables` only those that
the prose answers, each of its own note.

Haystack ranks what BM25 and the embedder find, and reads the best three passages. Its "no answer" has the chance that
every span returned is wrong, so it is asked for one span, which lets it refuse most often. It is scored again at the
threshold of 0.7 that its manual gives as an example, and at the lowest that refuses as many of the questions with no
answer as Leadline does. That one is chosen on these very questions, in Haystack's favour.

A lead is the first 60 words of a report. Haystack's is its span, then the text from the start of the span's sentence.
It is right if it holds the answer or a sentence that explains, and wrong if it does not and is no refusal.
"""

import argparse
import json
import os
import platform
import re
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import fmean, median

os.environ.update(ORT_DISABLE_TELEMETRY="1", HF_HUB_DISABLE_TELEMETRY="1", HAYSTACK_TELEMETRY_ENABLED="False")
KINDS = {"searches": ("explained", "unanswerable"), "tables": ("stated",)}
EMBEDDER = "sentence-transformers/all-MiniLM-L6-v2"
RANKER = "cross-encoder/ms-marco-MiniLM-L6-v2"
READER = "deepset/tinyroberta-squad2"
RETRIEVED, READ = 5, 3
MANUAL_THRESHOLD = 0.7
LEAD_WORDS = 60


@dataclass(frozen=True)
class Result:
    """One tool on one question. `score` is that of Haystack's span."""

    refused: bool
    answer: str
    text: str
    seconds: float
    cpu_seconds: float
    score: float = 0

    @property
    def lead(self):
        return " ".join(self.text.split()[:LEAD_WORDS])


def leadline(jobs, indexes):
    from leadline import Leadline

    with Leadline(indexes / "haystack-answers", save_runs=False) as client:
        for source in dict.fromkeys(source for _, source in jobs):
            client.add(source, Path(source).name)
        for question, source in jobs:
            report, times = timed(client.ask, question, collections=Path(source).name)
            assert not report.usage.llm_calls, "Leadline must run with no language model."
            answer = report.answer.text if report.answer else ""
            yield Result(report.status == "no_evidence", answer, re.sub(r"\[\d+\]", "", report.markdown), *times)


def haystack(jobs, python):
    from leadline.core.text.sentences import sentence_spans

    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "jobs.json")
        file.write_text(json.dumps(jobs))
        if (done := subprocess.run([python, __file__, "--work", file], capture_output=True, text=True)).returncode:
            sys.exit(done.stderr)
        for answer, score, text, at, times in json.loads(file.read_text()):
            start = max((first for first, _ in sentence_spans(text) if first <= at), default=0)
            yield Result(answer is None, answer or "", f"{answer} {text[start:]}", *times, score)


def work(file):
    """In Haystack's Python: replace each job in the file with its best answer, and that answer's place in its text."""
    jobs, answers = json.loads(file.read_text()), []
    documents = [each for source in dict.fromkeys(source for _, source in jobs) for each in peer_documents(source)]
    texts, pipeline = {each.id: each.content for each in documents}, peer_pipeline(documents)
    for question, source in jobs:
        scope = {"filters": {"field": "meta.source", "operator": "==", "value": source}}
        asked = {"query": question}
        inputs = {"embed": {"text": question}, "dense": scope, "bm25": asked | scope, "rank": asked, "read": asked}
        result, times = timed(pipeline.run, inputs)
        best, text, at = result["read"]["answers"][0], "", 0
        if best.document:
            meta = best.document.meta
            text, at = texts[meta["source_id"]], meta["split_idx_start"] + best.document_offset.start
        answers.append((best.data, best.score, text, at, times))
    file.write_text(json.dumps(answers))


def peer_documents(source):
    from haystack import Document
    from haystack.components.converters import HTMLToDocument

    if source.endswith(".html"):
        return HTMLToDocument({"favor_recall": True}).run([source], meta={"source": source})["documents"]
    return [Document(content=row["text"], meta={"source": source, "title": row["title"]}) for row in rows(source)]


def peer_pipeline(documents):
    from haystack import Pipeline
    from haystack.components.joiners import DocumentJoiner
    from haystack.components.preprocessors import DocumentSplitter
    from haystack.components.retrievers.in_memory import InMemoryBM25Retriever, InMemoryEmbeddingRetriever
    from haystack.document_stores.in_memory import InMemoryDocumentStore
    from haystack.document_stores.types import DuplicatePolicy
    from haystack_integrations.components.embedders.sentence_transformers import (
        SentenceTransformersDocumentEmbedder,
        SentenceTransformersTextEmbedder,
    )
    from haystack_integrations.components.rankers.sentence_transformers import SentenceTransformersSimilarityRanker
    from haystack_integrations.components.readers.transformers import TransformersExtractiveReader

    store, titled = InMemoryDocumentStore(), {"meta_fields_to_embed": ["title"]}
    passages = DocumentSplitter(split_length=200, split_overlap=32).run(documents)["documents"]
    embedder = SentenceTransformersDocumentEmbedder(model=EMBEDDER, **titled)
    store.write_documents(embedder.run(passages)["documents"], DuplicatePolicy.SKIP)
    pipeline = Pipeline()
    pipeline.add_component("embed", SentenceTransformersTextEmbedder(model=EMBEDDER))
    pipeline.add_component("dense", InMemoryEmbeddingRetriever(store, top_k=RETRIEVED))
    pipeline.add_component("bm25", InMemoryBM25Retriever(store, top_k=RETRIEVED))
    pipeline.add_component("join", DocumentJoiner())
    pipeline.add_component("rank", SentenceTransformersSimilarityRanker(model=RANKER, top_k=READ, **titled))
    pipeline.add_component("read", TransformersExtractiveReader(READER, top_k=1, no_answer=True))
    for edge in ("embed dense", "dense join", "bm25 join", "join rank", "rank read"):
        pipeline.connect(*edge.split())
    return pipeline


def timed(function, *arguments, **options):
    wall, cpu = time.perf_counter(), time.process_time()
    return function(*arguments, **options), (time.perf_counter() - wall, time.process_time() - cpu)


def rows(file):
    return list(map(json.loads, Path(file).read_text("utf-8").splitlines()))


def questions(data, name, every):
    """Each example with the file that it is asked of. `answer_sets.load` would remember the models' replies."""
    from answer_sets import Example

    folder, found = data.resolve() / "questions" / name, []
    for row in rows(folder / "questions.jsonl"):
        example = Example(row["question"], row["kind"], tuple(row.get("answers", ())), tuple(row.get("sentences", ())))
        if example.held_out and example.kind in KINDS[name]:
            found.append((example, str(folder / "documents" / row.get("file", "corpus.jsonl"))))
    return found[::every]


def above(threshold, results):
    return [replace(each, refused=each.refused or each.score <= threshold) for each in results]


def matching_threshold(examples, ours, theirs):
    """The lowest at which Haystack refuses as many of the questions with no answer."""

    def refusals(results):
        return sum(r.refused for e, r in zip(examples, results, strict=True) if e.kind == "unanswerable")

    thresholds = sorted([0.5, *(each.score for each in theirs if not each.refused)])
    return next(each for each in thresholds if refusals(above(each, theirs)) >= refusals(ours))


def marks(example, result):
    """Yield (measure, whether it holds) for one question."""
    yield "refused", result.refused
    if example.kind != "unanswerable":
        yield "right lead", not result.refused and example.is_in(result.lead)
        yield "wrong lead", not result.refused and not example.is_in(result.lead)
    if example.answers:
        yield "right short answer", not result.refused and example.is_answered_by(result.answer)


def show(examples, columns):
    print(f"| | {' | '.join(columns)} |\n|---|{'---|' * len(columns)}")
    for name, kind in ((name, kind) for name, kinds in KINDS.items() for kind in kinds):
        asked = [at for at, example in enumerate(examples) if example.kind == kind]
        scores = [[dict(marks(examples[at], results[at])) for at in asked] for results in columns.values()]
        for measure in scores[0][0] if asked else ():
            shares = (f"{fmean(each[measure] for each in column):.0%}" for column in scores)
            print(f"| `{name}`, {len(asked)} {kind}: {measure} | {' | '.join(shares)} |")
    for label, field in (("Median seconds", "seconds"), ("Median CPU-seconds", "cpu_seconds")):
        times = (f"{median(getattr(each, field) for each in results):.2f}" for results in columns.values())
        print(f"| {label} a question | {' | '.join(times)} |")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--indexes", type=Path, required=True, help="a folder that keeps Leadline's library")
    parser.add_argument("--peer", required=True, help="the Python that has Haystack")
    parser.add_argument("--every", type=int, default=1, metavar="N", help="ask each Nth question")
    arguments = parser.parse_args()
    asked = [each for name in KINDS for each in questions(arguments.data, name, arguments.every)]
    examples, jobs = [example for example, _ in asked], [(example.question, source) for example, source in asked]
    theirs, ours = list(haystack(jobs, arguments.peer)), list(leadline(jobs, arguments.indexes))
    thresholds = (MANUAL_THRESHOLD, matching_threshold(examples, ours, theirs))
    stricter = {f"Haystack, score over {each:.3g}": above(each, theirs) for each in thresholds}
    print(f"{platform.machine()}, {os.cpu_count()} cores\n")
    show(examples, {"Leadline": ours, "Haystack": theirs} | stricter)


if __name__ == "__main__":
    work(Path(sys.argv[2])) if sys.argv[1:2] == ["--work"] else main()
