import pytest

from leadline import Leadline


@pytest.fixture(scope="module")
def client(request, tmp_path_factory):
    """A library of the test module's `FILES`."""
    folder = tmp_path_factory.mktemp(request.path.stem.removeprefix("test_"))
    (folder / "files").mkdir()
    for name, text in request.module.FILES.items():
        (folder / "files" / name).write_text(text, encoding="utf-8")
    with Leadline(folder / "home") as client:
        client.add(folder / "files")
        yield client
