import pytest

from leadline.core.errors import DownloadError
from leadline.core.settings import Settings
from leadline.models import local, pool


@pytest.mark.parametrize(("slow_seconds", "attempts"), [(0, 1), (10**6, 2)], ids=["slow", "quick"])
def test_only_a_download_that_was_slow_to_fail_is_not_tried_again_at_once(monkeypatch, slow_seconds, attempts):
    asked = []

    def out_of_reach(name, listener, device):
        asked.append(name)
        raise DownloadError("No route.")

    monkeypatch.setattr(local, "LocalEmbedder", out_of_reach)
    monkeypatch.setattr(pool, "_SLOW_SECONDS", slow_seconds)
    models = pool.ModelPool(Settings())
    for _ in range(2):
        with pytest.raises(DownloadError, match="No route"):
            models.embedder("port/tiny")
    assert len(asked) == attempts
