"""Run by `test_ray.py`, inside a network namespace, and nowhere else."""

import fcntl
import json
import shutil
import socket
import struct
import subprocess
import sys
import threading
import traceback
from contextlib import closing, suppress
from functools import partial
from pathlib import Path

import psutil
import pytest

from leadline.core.errors import LeadlineError
from leadline.core.records import Scope
from leadline.ingest import cluster as on_ray
from leadline.ingest import tasks
from tests.ingest.conftest import Library, folder, library, pool  # noqa: F401
from tests.live import ray_faults

# ruff: noqa: F811

EXAMPLES = Path(__file__).parents[2] / "examples"
SET_FLAGS, UP = 0x8914, 0x1


@pytest.fixture(scope="module", autouse=True)
def only_loopback():
    if [name for _, name in socket.if_nameindex()] != ["lo"]:
        pytest.exit("These checks start Ray, so they need a network namespace. Run test_ray.py.", 1)
    with socket.socket() as handle:
        fcntl.ioctl(handle, SET_FLAGS, struct.pack("16sH22x", b"lo", UP))


def start_two_nodes():
    from ray.cluster_utils import Cluster

    nodes, before = Cluster(), set(psutil.Process().children(recursive=True))
    size = {"num_cpus": 1, "object_store_memory": 200 * 2**20}
    try:
        nodes.add_node(wait=False, include_dashboard=False, **size)
        nodes.add_node(wait=False, **size)
        nodes.wait_for_nodes(timeout=300)
    except Exception:
        for process in set(psutil.Process().children(recursive=True)) - before:  # A node that failed leaves its own.
            with suppress(psutil.Error):
                process.kill()
        raise
    return nodes


@pytest.fixture(scope="module")
def cluster(only_loopback):
    """A node gets 30 seconds to start, whatever the settings. It is quicker the next time, with its files in memory."""
    for tries_left in reversed(range(5)):
        try:
            nodes = start_two_nodes()
            break
        except Exception:
            if not tries_left:
                raise
    yield nodes
    nodes.shutdown()


def contents(library):
    """All that a collection holds: its entry, documents, chunks and vectors."""
    store, scope = library.store, Scope(("c",))
    hits = [hit for source in sorted(store.sources("c")) for hit in store.chunks(source, scope)]
    vectors = {name: vector.tobytes() for name, vector in store.vectors([hit.id for hit in hits], scope).items()}
    return library.collection(), sorted(store.documents("c"), key=lambda pair: pair[1]), hits, vectors


def added_locally(home, pool, *sources, **options):
    local = Library(home, pool)
    with closing(local.store):
        return local.add(*sources, **options), contents(local)


def logs(count):
    return "".join(
        json.dumps({"id": n, "text": f"Crane {n} lifted its load on the quay."}) + "\n" for n in range(count)
    )


def test_the_command_gives_the_index_of_a_local_add(cluster, library, pool, folder, tmp_path):
    docs = folder({"broken.pdf": b"%PDF-1.7 and no more", "film.mp4": b"\0\1", "empty.txt": ""})
    shutil.copytree(EXAMPLES, docs / "examples")
    command = [Path(sys.executable).with_name("leadline"), "add", docs, "-c", "c", "--meta", "team=port", "--json"]
    done = subprocess.run([*command, "--ray", cluster.address], capture_output=True, text=True, check=False)
    result, expected = added_locally(tmp_path / "local", pool, docs, metadata={"team": "port"})
    noise = [line for line in done.stderr.splitlines() if not line.startswith("Indexing: ")]
    assert (done.returncode, noise) == (3, [])
    assert json.loads(done.stdout) == result.to_dict()
    assert result.added > 5
    assert contents(library) == expected


def test_a_killed_worker_costs_nothing(cluster, library, pool, folder, tmp_path, monkeypatch):
    monkeypatch.setattr(on_ray, "TASK_CHARACTERS", 400)
    monkeypatch.setattr(on_ray, "TASKS_PER_CORE", 2)
    monkeypatch.setattr(tasks, "embed", partial(ray_faults.embed_but_die_once, death := tmp_path / "death", "45"))
    docs = folder({"logs.jsonl": logs(60)})
    result = library.add(docs, ray=cluster.address)
    assert death.exists()
    assert (result, contents(library)) == added_locally(tmp_path / "local", pool, docs)


def test_only_what_has_changed_is_embedded_again(cluster, library, folder):
    library.add(folder({"logs.jsonl": logs(5), "gone.md": "Tides turn."}))
    docs = folder({"logs.jsonl": logs(4).replace("Crane 1", "Derrick 1")})
    (docs / "gone.md").unlink()
    result = library.add(docs, ray=cluster.address)
    assert (result.added, result.updated, result.unchanged, result.removed) == (0, 1, 3, 2)
    assert [hit.document_id for hit in library.found("derrick")] == ["1"]


def in_ray_data():
    """The calls into Ray Data that any thread is making."""
    stacks = map(traceback.extract_stack, sys._current_frames().values())
    return [call for stack in stacks for call in stack if "/ray/data/" in call.filename]


def test_a_stopped_add_goes_on_later(cluster, library, folder, monkeypatch):
    import ray

    monkeypatch.setattr(on_ray, "TASK_CHARACTERS", 400)
    docs, stop = folder({"logs.jsonl": logs(100)}), threading.Event()
    write, shutdown, late = library.store.write, ray.shutdown, []
    monkeypatch.setattr(library.store, "write", lambda *arguments: (write(*arguments), stop.set()))
    monkeypatch.setattr(ray, "shutdown", lambda: (late.extend(in_ray_data()), shutdown()))
    first = library.add(docs, ray=cluster.address, stop=stop)
    assert late == []  # Such a thread would end the process with its next call.
    assert 0 < first.added < 100
    assert library.add(docs).added == 100 - first.added


def test_a_node_with_other_packages_is_named(cluster, library, folder, monkeypatch):
    monkeypatch.setattr(tasks, "recipe", lambda: "Leadline 0.0")
    with pytest.raises(LeadlineError, match=r"On a Ray worker.*Leadline 0\.0.*every node"):
        library.add(folder({"a.md": "Tides turn."}), ray=cluster.address)
    assert library.collection() is None


def test_a_cluster_that_is_not_there_is_named(library, folder):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        with pytest.raises(LeadlineError, match=r"Cannot join the Ray cluster at 127\.0\.0\.1"):
            library.add(folder({"a.md": "Tides turn."}), ray=f"127.0.0.1:{unused.getsockname()[1]}")
