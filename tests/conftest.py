import functools
import math
import os
import ssl
import tempfile
from pathlib import Path

import pytest
from hypothesis import settings

from tests import kept_workers

os.environ.update(ORT_DISABLE_TELEMETRY="1", HF_HUB_DISABLE_TELEMETRY="1")
settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def homes(tmp_path_factory):
    """They have a folder of their own, since pytest lists all of its folders whenever it numbers a new one."""
    return tmp_path_factory.mktemp("homes")


@pytest.fixture(autouse=True)
def home(homes, monkeypatch):
    """An empty home folder, and none of the developer's own settings or keys."""
    for name in list(os.environ):
        if name.startswith("LEADLINE_") or name.endswith(("_API_KEY", "_BASE_URL")):
            monkeypatch.delenv(name)
    monkeypatch.setattr("leadline.cli.display.LOG_SECONDS", math.inf)  # A slow machine must print no more than a fast.
    monkeypatch.setattr("leadline.cli.priority.NICENESS", 0)  # Commands run in this process too.
    folder = Path(tempfile.mkdtemp(prefix="home", dir=homes))
    monkeypatch.setenv("LEADLINE_HOME", str(folder))
    return folder


@pytest.fixture(scope="session", autouse=True)
def workers_start_once():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("leadline.ingest.workers._Worker", kept_workers.KeptWorker)
        yield
    kept_workers.close_all()


@pytest.fixture
def new_workers(monkeypatch):
    """Workers that start and end as they do outside the tests."""
    monkeypatch.setattr("leadline.ingest.workers._Worker", kept_workers._Worker)


@pytest.fixture(scope="session", autouse=True)
def certificates_load_once():
    """Every HTTP client parses a whole file of them, and each call to a language model has a client of its own."""
    create = ssl.create_default_context
    once = functools.cache(create)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(ssl, "create_default_context", lambda *a, **how: (once if "cafile" in how else create)(*a, **how))
        yield


@pytest.fixture(scope="session")
def loaded_models():
    return {}


@pytest.fixture(scope="module", autouse=True)
def default_models_load_once(request, loaded_models):
    """Each client loads its own models, at up to a second and a half each. Here all share the default ones.

    These also remember their output, which depends on nothing but the text, since many tests ask the same things.
    """
    if request.path.parent.name in ("models", "doctor"):  # Loading is what they test.
        return
    from huggingface_hub import constants

    from leadline.models import base, entailment, local, reader
    from leadline.models.tokenizer import Tokens

    def shared(load):
        def model(name, *arguments, device="cpu", **options):
            if options or device != "cpu" or name not in base.REVISIONS:
                return load(name, *arguments, device=device, **options)
            if (key := (load, name, constants.HF_ASSETS_CACHE)) not in loaded_models:
                loaded_models[key] = encoder = load(name)
                outputs = encoder._outputs
                remembered = functools.lru_cache(2000)(lambda *parts: outputs(Tokens(*map(list, parts))))
                encoder._outputs = lambda tokens: remembered(*map(tuple, tokens))
            return loaded_models[key]

        return model

    kinds = (local, "LocalEmbedder"), (local, "LocalRanker"), (reader, "LocalReader"), (entailment, "LocalEntailer")
    request.addfinalizer((patch := pytest.MonkeyPatch()).undo)
    for module, kind in kinds:
        patch.setattr(module, kind, shared(getattr(module, kind)))
