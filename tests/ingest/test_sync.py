import json
import os
import queue
import shutil
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from leadline import parsers
from leadline.core.errors import ModelError, NotFoundError, StoreError, UsageError
from leadline.core.records import Block, Document, Scope
from leadline.index.base import Finished
from leadline.ingest import chunking, files, tasks, walk, workers
from leadline.ingest.stage import embed, labelled
from leadline.models.base import ENGLISH_EMBEDDER, MULTILINGUAL_EMBEDDER

FERRY, TIDE, LIGHT = "The ferry fare is 10 euros.", "The tide turns at noon.", "灯塔每晚八点点亮。"
BROKEN = b"%PDF-1.7 and nothing more"
VIDEO = b"\0\0\0\x18ftypmp42" + bytes(200)


def counts(result):
    return result.added, result.updated, result.unchanged, result.removed


def records(texts):
    return "".join(json.dumps({"_id": key, "text": text}) + "\n" for key, text in texts.items())


def test_edits_and_deletions_reach_the_index(library, folder):
    docs = folder({"ferry.md": FERRY, "deep/tide.txt": TIDE, "keep.md": "Gulls nest here."})
    assert counts(library.add(docs)) == (3, 0, 0, 0)
    folder({"ferry.md": "The ferry fare is 20 euros.", "new.md": "Cranes lift."})
    shutil.rmtree(docs / "deep")
    assert counts(library.add(docs)) == (1, 1, 1, 1)
    assert library.texts() == ["Cranes lift.", "Gulls nest here.", "The ferry fare is 20 euros."]
    assert library.found("ferry")[0].source == str(docs / "ferry.md")


def test_a_re_add_starts_no_worker_and_loads_no_model_but_repeats_its_report(library, folder, forbid_work):
    docs = folder({"ferry.md": FERRY, "broken.pdf": BROKEN, "film.mp4": VIDEO, "empty.txt": ""})
    first = library.add(docs)
    assert (len(first.failed), len(first.skipped)) == (1, 2)
    forbid_work()
    os.utime(docs / "ferry.md", (1e9, 1e9))
    assert library.add(docs) == first.replace(added=0, unchanged=1)
    events = []
    assert library.add(docs, listener=events.append).unchanged == 1
    assert events == []


def test_an_edit_that_keeps_size_and_time_is_noticed(library, folder):
    docs = folder({"ferry.md": FERRY})
    os.utime(docs / "ferry.md", (1e9, 1e9))
    library.add(docs)
    folder({"ferry.md": FERRY.replace("10", "20")})
    os.utime(docs / "ferry.md", (1e9, 1e9))
    assert library.add(docs).updated == (os.name == "posix")


def test_an_edit_within_one_tick_of_a_coarse_clock_is_noticed(library, folder, monkeypatch):
    for module in files, walk:
        monkeypatch.setattr(module, "status_of", lambda status: "the same")
    monkeypatch.setattr(files, "CLOCK_TICK_NS", 10**12)
    library.add(folder({"ferry.md": FERRY}))
    assert library.add(folder({"ferry.md": FERRY.replace("10", "20")})).updated == 1


def test_new_metadata_and_new_versions_count_as_changes(library, folder, monkeypatch):
    docs = folder({"ferry.md": FERRY})
    library.add(docs, metadata={"team": "port"})
    assert library.add(docs, metadata={"team": "quay"}).updated == 1
    assert library.found("ferry", team="quay") and not library.found("ferry", team="port")
    monkeypatch.setattr(chunking, "VERSION", -1)
    assert library.add(docs, metadata={"team": "quay"}).updated == 1
    monkeypatch.setattr(parsers, "VERSION", "next")
    events = []
    assert library.add(docs, metadata={"team": "quay"}, listener=events.append).unchanged == 1
    assert events


def test_a_file_that_can_no_longer_be_read_keeps_its_text_until_it_is_mended(library, folder):
    docs = folder({"ferry.md": FERRY, "tide.md": TIDE})
    library.add(docs)
    result = library.add(folder({"ferry.md": BROKEN, "tide.md": VIDEO}))
    assert ["earlier text stays" in problem.reason for problem in result.failed] == [True, True]
    assert library.texts() == [FERRY, TIDE]
    assert counts(library.add(folder({"ferry.md": FERRY, "tide.md": "Mended."}))) == (0, 1, 1, 0)


@pytest.mark.parametrize("nothing", [b"", " \n".encode("utf-16")])
def test_an_emptied_file_loses_its_text(library, folder, nothing):
    library.add(folder({"ferry.md": FERRY, "tide.md": TIDE}))
    assert library.add(folder({"ferry.md": nothing})).removed == 1
    assert library.texts() == [TIDE]


@pytest.fixture
def embedded(english, monkeypatch):
    """The last line of each text that is embedded."""
    lines, embed_passages = [], english.embed_passages

    def spy(texts):
        lines.extend(text.splitlines()[-1] for text in texts)
        return embed_passages(texts)

    monkeypatch.setattr(english, "embed_passages", spy)
    return lines


def vectors(library, collection):
    hits = library.found("ferry tide gulls", collection)
    found = library.store.vectors([hit.id for hit in hits], Scope((collection,)))
    return {(hit.source, hit.text): found[hit.id].tolist() for hit in hits}


def test_a_moved_file_is_not_embedded_again_unless_its_name_is_its_title(library, folder, embedded):
    docs = folder({"a/ferry.txt": FERRY, "a/tide.txt": TIDE, "a/log.jsonl": '{"title": "Log", "text": "Gulls."}'})
    library.add(docs)
    embedded.clear()
    (docs / "a").rename(docs / "b")
    (docs / "b" / "tide.txt").rename(docs / "b" / "noon.txt")
    assert (counts(library.add(docs)), embedded) == ((3, 0, 0, 3), [TIDE])
    library.add(docs, collection="afresh")
    assert vectors(library, "c") == vectors(library, "afresh")


def test_only_the_changed_chunks_of_an_edited_file_are_embedded(library, folder, embedded, monkeypatch):
    text = f"# Port\n\n## Fares\n\n{FERRY}\n\n## Tides\n\n{TIDE}"
    library.add(folder({"port.md": text}))
    embedded.clear()
    docs = folder({"port.md": text.replace(FERRY, "The ferry is free.")})
    assert (library.add(docs, metadata={"team": "quay"}).updated, embedded) == (1, ["The ferry is free."])
    library.add(docs, collection="afresh")
    assert vectors(library, "c") == vectors(library, "afresh")
    embedded.clear()
    monkeypatch.setattr(chunking, "VERSION", -1)
    library.add(docs)
    assert embedded == ["The ferry is free.", TIDE]


def test_a_table_from_an_older_parser_gets_its_grid_and_keeps_its_ids_and_vectors(library, folder, embedded):
    docs = folder({"fares.csv": "Route,Days,Fare\nNorth,Mon | Wed,12\n"})
    library.add(docs)
    [hit], [(document, _)] = library.found("north"), library.store.documents("c")
    source, state = hit.source, library.store.sources("c")[hit.source]
    old = document.replace(blocks=tuple(block.replace(table=None) for block in document.blocks))
    library.store.write("c", next(embed([old], library.pool.embedder(library.collection().embedder))))
    library.store.finish_sources("c", {source: Finished(state.record.replace(f'"{parsers.VERSION}:', '"4:'))})
    embedded.clear()
    assert library.add(docs).updated == 1
    assert (library.found("north"), embedded) == ([hit], [])
    assert hit.table.columns == ("Route", "Days", "Fare")


def test_an_embedder_that_has_changed_its_width_asks_for_a_reindex(library, folder, english, monkeypatch):
    text = f"# Port\n\n## Fares\n\n{FERRY}\n\n## Tides\n\n{TIDE}"
    library.add(folder({"port.md": text}))
    monkeypatch.setattr(english, "embed_passages", lambda texts: np.ones((len(texts), 8), np.float32))
    with pytest.raises(ModelError, match="reindex"):
        library.add(folder({"port.md": text.replace("10", "20")}))


@pytest.mark.skipif(os.name == "nt", reason="making a link takes a privilege")
@pytest.mark.parametrize("adds", [["links real"], ["links", "real"], ["real", "links/ferry.md"]], ids=str)
def test_a_file_that_is_also_added_through_a_link_is_indexed_once(library, folder, adds):
    docs = folder({"real/ferry.md": FERRY, "links/tide.md": TIDE})
    (docs / "links" / "ferry.md").symlink_to(docs / "real" / "ferry.md")
    for names in adds:
        library.add(*(docs / name for name in names.split()))
    assert len(library.found("ferry")) == 1
    for name, fare in [("real", "20"), ("links", "30")]:
        folder({"real/ferry.md": f"The ferry fare is {fare} euros."})
        library.add(docs / name)
        assert [fare in hit.text for hit in library.found("ferry")] == [True]
    (docs / "links" / "ferry.md").unlink()
    library.add(docs / "links")
    assert len(library.found("ferry")) == 1


def test_a_file_past_a_limit_is_read_once_the_limit_is_raised(library, folder):
    docs = folder({"long.txt": TIDE * 100, "ferry.md": FERRY})
    [problem] = library.add(docs, settings={"limits": {"file_mb": 0.001}}).failed
    assert "limits.file_mb" in problem.reason
    assert counts(library.add(docs)) == (1, 0, 1, 0)


def test_only_the_changed_records_of_a_file_are_embedded(library, folder):
    library.add(folder({"a.jsonl": records({"1": FERRY, "2": TIDE, "3": "Gulls."}), "b.jsonl": records({"1": "B."})}))
    result = library.add(folder({"a.jsonl": records({"1": FERRY, "2": "No tide.", "4": "Cranes."})}))
    assert counts(result) == (1, 1, 2, 1)
    assert library.texts() == ["B.", "Cranes.", "No tide.", FERRY]


@pytest.mark.parametrize("emptied", [True, False], ids=["empty", "missing"])
def test_a_folder_that_is_away_removes_nothing_without_prune(library, folder, emptied):
    docs = folder({"ferry.md": FERRY})
    library.add(docs)
    shutil.rmtree(docs)
    if emptied:
        assert "--prune" in library.add(folder({".DS_Store": "x"})).warnings[0]
    else:
        with pytest.raises(NotFoundError, match="--prune"):
            library.add(docs)
    assert library.texts() == [FERRY]
    assert library.add(docs, prune=True).removed == 1


def test_a_folder_that_cannot_be_listed_keeps_its_documents(library, folder, monkeypatch):
    docs = folder({"ferry.md": FERRY, "locked/tide.md": TIDE})
    library.add(docs)

    def scandir(path, real=os.scandir):
        if str(path).endswith("locked"):
            raise PermissionError(13, "Permission denied")
        return real(path)

    monkeypatch.setattr(os, "scandir", scandir)
    result = library.add(docs, prune=True)
    assert (result.removed, [problem.source for problem in result.failed]) == (0, [str(docs / "locked")])


def test_syncing_a_folder_leaves_its_namesake_alone(library, folder):
    docs = folder({"a/ferry.md": FERRY, "ab/tide.md": TIDE})
    library.add(docs)
    assert counts(library.add(docs / "a", docs / "a" / ".." / "a" / "ferry.md")) == (0, 0, 1, 0)


def test_files_that_a_narrower_include_leaves_out_stay_until_pruned(library, folder):
    docs = folder({"ferry.md": FERRY, "tide.txt": TIDE, "old/gulls.md": "Gulls."})
    assert library.add(docs, include=["*.md"], exclude=["old"]).added == 1
    assert counts(library.add(docs, include=["*.txt"])) == (1, 0, 0, 0)
    assert library.add(docs, prune=True).removed == 1
    assert library.texts() == [TIDE]


def test_a_missing_path_fails_alone_or_creates_nothing(library, folder):
    docs = folder({"ferry.md": FERRY})
    with pytest.raises(NotFoundError, match=r"Did you mean 'ferry\.md'"):
        library.add(docs / "fery.md")
    with pytest.raises(NotFoundError):
        library.add(docs, docs / "gone", ad_hoc=True, prune=True)
    assert library.collection() is None
    result = library.add(docs, docs / "gone")
    assert (result.added, len(result.failed)) == (1, 1)


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such names")
def test_a_file_whose_name_is_not_utf8_is_added(library, folder):
    docs = folder({os.fsdecode("总结.txt".encode("gbk")): FERRY})
    assert (library.add(docs).added, library.add(docs).unchanged) == (1, 1)


@pytest.mark.usefixtures("new_workers")
def test_a_parser_that_crashes_or_hangs_stops_no_other_file(library, folder, tmp_path, monkeypatch, forbid_work):
    (tmp_path / "faulty_reader.py").write_text(
        "import os, time\nfrom leadline import parsers\n"
        "def read(path, settings):\n"
        "    if path.stem == 'crash': os._exit(139)\n"
        "    if path.stem == 'hang': time.sleep(600)\n"
        "    return parsers.read(path, settings)\n"
    )
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(files, "read", __import__("faulty_reader").read)
    docs = folder({"a.md": FERRY, "crash.md": "x", "hang.md": "x", "z.md": TIDE})
    call = workers._Worker.call  # Only the file that hangs is hurried, so that a busy machine fails no other.

    def hurried(self, read, args, seconds, on_scan):
        return call(self, read, args, 0.1 if "hang" in args[0].name else seconds, on_scan)

    monkeypatch.setattr(workers._Worker, "call", hurried)
    crash, hang = library.add(docs).failed
    assert "crashed" in crash.reason and "read_seconds" in hang.reason
    assert library.texts() == [FERRY, TIDE]
    monkeypatch.setattr(files, "read", parsers.read)
    assert library.add(docs / "crash.md").added == 1
    forbid_work()
    assert library.add(docs).failed == (hang,)


@pytest.mark.parametrize("name", ["0.md", "z.md"])
def test_one_chinese_file_makes_a_new_collection_multilingual_wherever_it_comes(library, folder, name):
    result = library.add(folder({**{f"n{n}.md": TIDE for n in range(35)}, name: LIGHT}))
    assert (result.added, result.warnings, library.collection().embedder) == (36, (), MULTILINGUAL_EMBEDDER)


@pytest.mark.parametrize(
    ("text", "embedder"),
    [
        (f"{TIDE} " * 200 + "\n\n" + LIGHT * 80, MULTILINGUAL_EMBEDDER),
        (f"{TIDE} " * 400 + "\n\n" + LIGHT * 15, ENGLISH_EMBEDDER),
        ("Le bac part à midi et il revient dans la soirée avec les voyageurs.", MULTILINGUAL_EMBEDDER),
        (f"The lighthouse (灯塔) was built by Лев Толстой. {TIDE}", ENGLISH_EMBEDDER),
        ("The port is run by the Harbour Co., Ltd. (青岛港国际股份有限公司前港分公司).", ENGLISH_EMBEDDER),
    ],
    ids=["a late section", "a quotation", "French", "foreign names", "a long name"],
)
def test_the_embedder_follows_all_of_the_text(library, folder, text, embedder):
    library.add(folder({"a.md": text}))
    assert library.collection().embedder == embedder


@pytest.mark.parametrize(("sentences", "warned"), [(70, True), (15, False)], ids=["a section", "a quotation"])
def test_a_chinese_section_of_a_long_english_file_brings_a_warning(library, folder, sentences, warned):
    half = f"{TIDE} " * 300
    result = library.add(folder({"a.md": f"{half}\n\n{LIGHT * sentences}\n\n{half}"}))
    assert library.collection().embedder == ENGLISH_EMBEDDER
    assert ["a.md" in warning and "leadline reindex" in warning for warning in result.warnings] == [True] * warned


def test_a_stray_record_does_not_decide_for_its_file(library, folder):
    result = library.add(folder({"a.jsonl": records({**dict.fromkeys("abcdefghi", TIDE), "z": LIGHT})}))
    assert (result.warnings, library.collection().embedder) == ((), ENGLISH_EMBEDDER)


@pytest.mark.parametrize("kinds", [("debris", "prose", "references"), ("references",)])
def test_references_and_debris_are_stored_without_being_embedded(english, kinds):
    size = len(TIDE)
    blocks = tuple(Block(kind, n * size, (n + 1) * size) for n, kind in enumerate(kinds))
    [[entry]] = embed([Document(id="d", source="d", title="", text=TIDE * len(kinds), blocks=blocks)], english)
    assert entry.vectors.shape == (len(kinds), 384)
    assert list(entry.vectors.any(axis=1)) == [kind == "prose" for kind in kinds]


def test_a_new_language_brings_a_warning_with_its_cure(library, folder):
    library.add(folder({"ferry.md": FERRY}))
    [warning] = library.add(folder({"light.md": LIGHT})).warnings
    assert "light.md" in warning and f"leadline reindex -c c --embedder {MULTILINGUAL_EMBEDDER}" in warning


def test_an_ad_hoc_collection_changes_its_embedder_by_itself(library, folder, pool):
    library.add(folder({"ferry.md": FERRY, "tide.md": TIDE}), ad_hoc=True)
    result = library.add(folder({"light.md": LIGHT}), ad_hoc=True)
    assert (counts(result), result.warnings) == ((1, 0, 2, 0), ())
    assert (library.collection().embedder, library.collection().ad_hoc) == (MULTILINGUAL_EMBEDDER, True)
    query = pool.embedder(MULTILINGUAL_EMBEDDER).embed_query("渡轮票价")
    assert library.store.dense(query, Scope(("c",)), 1)[0].text == FERRY


def test_a_collection_keeps_its_embedder_and_its_description(library, folder):
    docs = folder({"ferry.md": FERRY})
    library.add(docs, description="Fares")
    library.add(docs)
    assert library.collection().description == "Fares"
    with pytest.raises(UsageError, match="reindex"):
        library.add(docs, embedder=MULTILINGUAL_EMBEDDER)


def test_an_embedder_that_cannot_be_loaded_creates_no_collection(library, folder, tmp_path):
    with pytest.raises(ModelError):
        library.add(folder({"ferry.md": FERRY}), embedder=str(tmp_path))
    assert library.collection() is None


@pytest.mark.parametrize("how", ["stopped", "failed"])
def test_an_interrupted_add_resumes_within_a_file(library, folder, monkeypatch, how):
    docs = folder({"log.jsonl": records({str(n): f"Crane {n}." for n in range(100)})})
    stop, write = threading.Event(), library.store.write

    def write_once(*args):
        write(*args)
        if how == "failed":
            raise StoreError("The disk is full.")
        stop.set()

    with monkeypatch.context() as patch:
        patch.setattr(library.store, "write", write_once)
        if how == "stopped":
            assert "Stopped" in library.add(docs, stop=stop).warnings[0]
        else:
            with pytest.raises(StoreError):
                library.add(docs)
    done = library.collection().documents
    assert 0 < done < 100
    assert counts(library.add(docs)) == (100 - done, 0, done, 0)


def test_two_adds_at_once_do_the_work_once(library, folder):
    docs = folder({f"{n}.md": f"Crane {n}." for n in range(10)})
    with ThreadPoolExecutor(2) as threads:
        results = list(threads.map(library.add, [docs, docs]))
    assert sorted(map(counts, results)) == [(0, 0, 10, 0), (10, 0, 0, 0)]


def test_an_add_that_has_to_wait_says_so(library, folder, monkeypatch):
    monkeypatch.setattr("leadline.ingest.sync.NOTICE_SECONDS", 0.05)
    events = queue.SimpleQueue()
    with ThreadPoolExecutor() as threads, library.store.syncing("c"):
        adding = threads.submit(library.add, folder({"ferry.md": FERRY}), listener=events.put)
        assert "Waiting" in events.get(timeout=300).message
    assert adding.result().added == 1


def test_progress_only_goes_forward_and_ends_complete(library, folder):
    events = []
    library.add(folder({"a.md": TIDE * 80, "b.md": FERRY, "film.mp4": VIDEO}), listener=events.append)
    assert [event.done for event in events] == sorted(event.done for event in events)
    assert all(event.done <= event.total for event in events)
    assert (events[-1].done, events[-1].documents) == (events[-1].total, 2)


def test_reading_keeps_only_a_few_files_ahead_of_the_store(library, folder, monkeypatch):
    monkeypatch.setattr("leadline.ingest.backlog.COMMIT_CHUNKS", 1)
    monkeypatch.setattr("leadline.ingest.stage.cores", lambda: 2)
    monkeypatch.setattr(files, "cores", lambda: 2)
    opened, ahead, visit, write = [], [], files.Files._visit, library.store.write
    monkeypatch.setattr(files.Files, "_visit", lambda *args: opened.append(args[1]) or visit(*args))
    monkeypatch.setattr(library.store, "write", lambda *args: ahead.append(len(opened) - len(ahead)) or write(*args))
    library.add(folder({f"{n}.md": f"Crane {n}." for n in range(40)}), embedder=ENGLISH_EMBEDDER)
    assert len(ahead) == 40 and max(ahead) <= 10


def test_a_ray_worker_s_tasks_give_what_the_sync_stores(library, folder, english):
    path = folder({"tide.md": f"# Tides\n\n{TIDE}\n\n# Fares\n\n{FERRY}"}) / "tide.md"
    library.add(path, metadata={"team": "port"})
    [(_, reading)] = tasks.read(library.services().settings, [(str(path), path.read_bytes())])
    [entry] = tasks.embed(english.name, labelled(reading.documents, {"team": "port"}))
    assert [(entry.document, entry.fingerprint)] == list(library.store.documents("c"))
    [hit] = library.store.dense(entry.vectors[1], Scope(("c",)), 1)
    assert hit.text == FERRY and np.isclose(hit.signals["dense"], 1, atol=0.01)


@pytest.mark.parametrize(
    ("source", "options"),
    [
        ("", {}),
        ("s3://bucket/a", {}),
        (".", {"collection": " "}),
        (".", {"ray": "ray://127.0.0.1:10001"}),
        (".", {"ray": "no-port"}),
        (".", {"collection": "\udcff"}),
        (".", {"depth": -1}),
    ],
)
def test_arguments_that_make_no_sense_are_refused(library, source, options):
    with pytest.raises(UsageError):
        library.add(source, **options)
