import pytest

from leadline.core.errors import UsageError
from leadline.core.records import Document, Hit
from leadline.evaluation.dataset import Label
from leadline.evaluation.names import Names

FILES = ["2023/notes.md", "2024/notes.md", "2024/Café, Inc.pdf", "fleet.md"]
RECORDS = [("people.jsonl", "ada"), ("people.jsonl", "1"), ("ships.jsonl", "1")]


@pytest.fixture
def root(tmp_path):
    return tmp_path.resolve() / "docs"


@pytest.fixture
def names(root):
    pairs = [(str(root / file), str(root / file)) for file in FILES] + [(str(root / f), id_) for f, id_ in RECORDS]
    pairs.append(("https://example.org/guide/",) * 2)
    documents = [Document(id=id_, source=source, title=f"Title {n}", text="") for n, (source, id_) in enumerate(pairs)]
    return Names(documents, root.parent / "labels")


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ("ada", ["ada"]),
        ("ADA", ["ada"]),
        ("people.jsonl#ada", ["ada"]),
        ("ships.jsonl#1", ["ships.jsonl#1"]),
        ("./docs/fleet.md", ["fleet.md"]),
        ("../docs/fleet.md", ["fleet.md"]),
        ("{root}/fleet.md", ["fleet.md"]),
        ("Fleet", ["fleet.md"]),
        ("2024\\Notes.MD", ["2024/notes.md"]),
        ("cafe\u0301, inc.pdf", ["2024/Café, Inc.pdf"]),
        ("title 0", ["2023/notes.md"]),
        ("example.org/guide", ["https://example.org/guide/"]),
        ("ada, fleet.md", ["ada", "fleet.md"]),
        ("Café, Inc.pdf; ada;", ["2024/Café, Inc.pdf", "ada"]),
    ],
)
def test_a_label_names_a_document_as_a_person_would(names, root, written, meant):
    assert names.resolve(Label(written.format(root=root), 1, "")) == dict.fromkeys(meant, True)


def test_part_of_a_name_is_no_name(names):
    assert names.resolve(Label("leet.md; ada", 1, "")) == {"leet.md": False, "ada": True}


@pytest.mark.parametrize(("written", "choices"), [("notes.md", "2023/notes.md, 2024"), ("1", "people.jsonl#1, ships")])
def test_a_name_that_fits_several_documents_is_refused(names, written, choices):
    with pytest.raises(UsageError, match=f"labels.csv:4: .* could mean {choices}"):
        names.resolve(Label(written, 1, "labels.csv:4"))


def test_a_labelled_file_of_records_is_found_by_any_of_them(names, root):
    hits = [Hit(id="", text="", source=str(root / file), document_id=id_) for file, id_ in RECORDS]
    assert names.ranking(hits, {"people.jsonl": 1}) == ["people.jsonl", "ships.jsonl#1"]
    assert names.ranking(hits, {"ada": 1}) == ["ada", "people.jsonl#1", "ships.jsonl#1"]
