import subprocess
from pathlib import Path

import pytest

from leadline.core.records import Scope
from leadline.core.settings import Settings
from leadline.flow.services import Services
from leadline.index.sqlite import SQLiteStore
from leadline.models.base import ENGLISH_EMBEDDER
from leadline.models.pool import ModelPool
from tests.web.site import site  # noqa: F401


@pytest.fixture(scope="session")
def pool():
    return ModelPool(Settings())


@pytest.fixture
def english(pool):
    return pool.embedder(ENGLISH_EMBEDDER)


class Library:
    """A real store and real models, with short ways to add to one collection and to look into it."""

    def __init__(self, home, pool):
        self.home, self.pool = home, pool
        self.store = SQLiteStore(home / "library.db")

    def services(self, **settings):
        return Services(self.store, self.pool, Settings.load(self.home, **settings))

    def add(self, *sources, collection="c", settings=None, **options):
        from leadline.ingest.sync import sync

        return sync(self.services(**(settings or {})), [str(source) for source in sources], collection, **options)

    def texts(self, collection="c"):
        return sorted(document.text.strip() for document, _ in self.store.documents(collection))

    def labels(self):
        """Each document's metadata, by the last part of its source."""
        return {Path(document.source).name: document.metadata for document, _ in self.store.documents("c")}

    def found(self, query, collection="c", **where):
        return self.store.keyword(query, Scope((collection,), where), 10)

    def collection(self, name="c"):
        return next((each for each in self.store.collections() if each.name == name), None)


@pytest.fixture
def library(home, pool):
    library = Library(home, pool)
    yield library
    library.store.close()


@pytest.fixture
def folder(tmp_path):
    """Writes files into one folder, and returns the folder."""

    def write(files):
        for name, content in files.items():
            path = tmp_path / "docs" / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content.encode() if isinstance(content, str) else content)
        return (tmp_path / "docs").resolve()

    return write


@pytest.fixture
def forbid_work(monkeypatch, request):
    """From the call on, starting a process or loading a model fails the test."""

    def forbid():
        request.getfixturevalue("new_workers")
        monkeypatch.setattr(subprocess, "Popen", lambda *args, **_: pytest.fail(f"started {args}"))
        monkeypatch.setattr(ModelPool, "embedder", lambda _, name: pytest.fail(f"loaded {name}"))

    return forbid
