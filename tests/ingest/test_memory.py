from datetime import date
from pathlib import Path

import numpy as np
import pytest

from leadline import Leadline, UsageError

PDF = Path(__file__).parents[2] / "examples/suppliers/contracts.pdf"


@pytest.fixture
def client():
    with Leadline() as client:
        yield client


def texts(client, query, **options):
    return [hit.text for hit in client.search(query, flow="keyword", **options).hits]


def test_records_are_updated_and_removed_by_their_ids(client):
    fare = {"id": "fare", "text": "The fare is 10 euros.", "title": "Fares", "year": np.int64(2023)}
    others = ({"id": id_, "text": "The tide turns.", "metadata": {"day": date(2024, 3, 1)}} for id_ in (7, "fare/old"))
    assert client.add([fare, *others], metadata={"team": "port"}).added == 3
    [hit] = client.search("fare", flow="keyword", where={"year": {"$lt": 2024}}).hits
    assert (hit.document_id, hit.source, hit.title) == ("fare", "memory://fare", "Fares")
    assert hit.metadata == {"year": 2023, "team": "port"}
    assert len(texts(client, "tide", where={"day": {"$gte": date(2024, 1, 1)}})) == 2

    changed = fare | {"text": "The fare is 12 euros."}
    assert (client.add(changed).updated, client.add(changed).unchanged) == (1, 1)
    assert texts(client, "euros", within="fare") == ["The fare is 12 euros."]
    assert client.remove("fare") == 1
    assert sorted(each.id for each in client.documents()) == ["7", "fare/old"]
    assert client.remove(7) == 1


def test_bytes_are_read_as_a_file_and_what_cannot_be_is_reported(client):
    result = client.add([{"id": "terms.pdf", "data": PDF.read_bytes()}, {"id": "broken.pdf", "data": b"%PDF-1.4 no"}])
    assert (result.added, [each.source for each in result.failed]) == (1, ["memory://broken.pdf"])
    assert client.get_text("terms", page=1).text
    assert (client.add(b"The tide turns.").added, client.add(b"The tide turns.").unchanged) == (1, 1)


def test_a_sync_of_files_leaves_records_alone(client, tmp_path):
    (tmp_path / "tide.txt").write_text("The tide turns.")
    client.add({"id": "tide.txt", "text": "The tide turns."})
    assert client.add(tmp_path, prune=True).removed == 0
    assert len(client.documents()) == 2


@pytest.mark.parametrize(
    ("given", "said"),
    [
        ([{"text": "Fine."}, {"id": "b", "body": "Lost."}], "Record 2 has no `text`"),
        ([{"id": "a", "text": "One."}, {"id": "a", "text": "Two."}], "Two different records have the id 'a'"),
        ({"id": " ", "text": "One."}, "needs an id"),
        ({"text": "\ud800"}, "not valid Unicode"),
        (["notes.txt", {"text": "One."}], "separate calls"),
        ("A text\nof two lines.", "To add a text"),
        (12, "Record 1 has no `text`"),
    ],
)
def test_what_is_no_record_is_refused_before_anything_is_stored(client, given, said):
    with pytest.raises(UsageError, match=said):
        client.add(given)
    assert client.collections() == []
