import pytest

from leadline.core.errors import ReadError
from tests.parsers.samples import document, lines, reading

FIRST = '{"_id": "a", "title": "Tide", "text": "It turns.", "year": 2020}'
SECOND = '{"id": 7, "text": "It, too, // turns."}'


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.jsonl", f"{FIRST}\n{SECOND}\n"),
        ("a.jsonl", f"{FIRST}\r\n\r\n{SECOND}".encode("utf-16")),
        ("a.jsonl", f"// exported\n{FIRST[:-1]},}},\n{SECOND.replace('text', 'Text')}"),
        ("a.jsonl", f"[\n{FIRST},\n{SECOND}\n]"),
        ("a.jsonl", f"{{\n{FIRST[1:]}\n{{\n{SECOND[1:]}"),
        ("a.json", f"[{FIRST}, {SECOND}]"),
        ("a.json", f"{FIRST}\n{SECOND}"),
    ],
    ids=["lines", "utf16", "lax", "array", "pretty", "json", "lines as json"],
)
def test_a_record_with_text_is_a_document(name, content):
    found = reading(name, content)
    assert [(doc.id, doc.title, doc.text, doc.metadata) for doc in found.documents] == [
        ("a", "Tide", "It turns.", {"year": 2020}),
        ("7", "", "It, too, // turns.", {}),
    ]
    assert found.warnings == ()


def test_ids_are_unique_within_a_file():
    found = reading("a.jsonl", f'{FIRST}\n{FIRST}\n{{"text": "No id."}}')
    assert [doc.id for doc in found.documents] == ["a", "a#2", "a.jsonl#3"]
    assert "repeat an id" in found.warnings[0]


def test_a_bad_line_is_named_and_the_rest_are_read():
    found = reading("a.jsonl", f'{FIRST}\n{{"text": "cut\n{SECOND}')
    assert len(found.documents) == 2
    assert "line 2" in found.warnings[0]


def test_broken_json_names_the_place():
    with pytest.raises(ReadError, match="line 2, column 8"):
        reading("a.json", '{\n  "a": oops\n}')


def test_other_data_is_spelled_out():
    doc = document("a.json", '{"port": {"name": "Oban", "open": true, "berths": [1, 2], "fax": null, "fee": 0}}')
    assert lines(doc) == ["port.name: Oban", "port.open: true", "port.berths: 1, 2", "port.fee: 0"]


def test_half_a_surrogate_and_nan_can_be_stored():
    doc = document("a.jsonl", r'{"text": "a\ud83d b", "note": "\udc00", "score": NaN}')
    assert (doc.text, doc.to_dict()["metadata"]) == ("a b", {"note": "", "score": None})


@pytest.mark.parametrize("content", ["[" * 201 + "]" * 201, "[\n" * 100_000], ids=["one line", "many lines"])
def test_deep_nesting_is_refused_by_name(content):
    with pytest.raises(ReadError, match=r"limits\.json_depth"):
        reading("a.json", content)


def test_brackets_in_a_string_are_no_nesting():
    assert document("a.jsonl", '{"text": "' + "[" * 300 + '"}').text == "[" * 300


def test_a_number_too_long_to_parse_costs_only_its_line():
    found = reading("a.jsonl", '{"text": "Kept."}\n{"text": "Lost.", "n": ' + "1" * 5000 + "}\n")
    assert [doc.text for doc in found.documents] == ["Kept."]
    assert "line 2" in found.warnings[0]


def test_a_comment_may_span_lines_and_follow_a_last_comma():
    assert document("a.json", '[\n/* the\ntides */ {"text": "It turns."}, // last\n]').text == "It turns."
