import pytest

from leadline.core.errors import SettingsError, StoreError, UsageError
from leadline.core.records import Hit
from leadline.core.settings import Settings
from leadline.index.outside.attachments import FILE_NAME, Attachments
from leadline.index.outside.layout import Column, Fields, Schema, dig, lay_out
from leadline.index.outside.pieces import LONGEST_HIT, focused, pieces


def schema(**types):
    return Schema({name: Column(kind, kind) for name, kind in types.items()})


def test_fields_are_guessed_by_name_in_any_case_or_as_the_only_one_of_their_type():
    guessed = lay_out(schema(Title="text", Content="text", URL="string", v="vector", page="number"), {}, "i")
    assert guessed == Fields(text="Content", vector="v", title="Title", source="URL")


def test_a_field_that_cannot_be_guessed_is_asked_for():
    two = schema(summary="text", story="text", a="vector", b="vector")
    with pytest.raises(UsageError, match=r"holds the text\. Name one of: summary, story"):
        lay_out(two, {}, "i")
    with pytest.raises(UsageError, match=r"holds the vector\. Name one of: a, b"):
        lay_out(two, {"text": "story"}, "i")
    assert lay_out(two, {"title": "summary", "vector": ""}, "i") == Fields(text="story", title="summary")


def test_any_key_of_a_json_field_may_be_named():
    assert lay_out(schema(text="text", extra="json"), {"title": "extra.name"}, "i").title == "extra.name"
    with pytest.raises(UsageError, match=r"no field 'extra\.name'"):
        lay_out(schema(text="text", extra="object"), {"title": "extra.name"}, "i")


@pytest.mark.parametrize("values", [{"a": {"b": {"c": 1}}}, {"a.b": {"c": 1}}, {"a": {"x": 2}, "a.b.c": 1}])
def test_a_path_is_followed_wherever_its_dots_are(values):
    assert dig(values, "a.b.c") == 1


@pytest.mark.parametrize("filler", ["The tide was logged. ", "潮水已记录。", "x"])
def test_a_long_row_is_narrowed_to_the_piece_that_holds_the_query(filler):
    text = f"{filler * 2500} Companies paid the levy. {filler * 2500}"
    row = Hit(id="r", text=text)
    assert all(each.text == text[each.start : each.end] and len(each.text) <= LONGEST_HIT for each in pieces(row))
    assert "paid the levy" in focused([row], "company levies")[0].text


def test_the_first_format_of_attachments_is_read_and_a_newer_one_is_refused(home):
    (home / FILE_NAME).write_text(
        """{"format": 1, "attachments": [{"name": "subs", "description": "Boats", "connection": "there",
        "index": "notes", "fields": {"text": "body", "vector": "v", "title": "", "source": "url", "page": "",
        "metadata": ""}, "embedder": "any", "exact": true, "rows": 6}]}"""
    )
    [subs] = Attachments(home).all().values()
    assert (subs.collection.attached, subs.fields, subs.exact) == (
        "there/notes",
        Fields(text="body", vector="v", source="url"),
        True,
    )
    (home / FILE_NAME).write_text('{"format": 2}')
    with pytest.raises(StoreError, match="Upgrade Leadline"):
        Attachments(home).all()


def test_a_damaged_list_of_attachments_is_named(home):
    (home / FILE_NAME).write_text("[{")
    with pytest.raises(StoreError, match=f"{FILE_NAME} is damaged"):
        Attachments(home).all()


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        ('url = "https://ann:hunter2@search.test"', "no password or query"),
        ('url = "https://search.test"\npassword = "hunter2"', "A secret belongs in the environment"),
        ('url = "https://search.test"\nsecret_env = "hunter2"', "name of an environment variable"),
        ('url = "https://search.test"\nuser = "ann"', "needs a secret_env"),
        ('url = "search.test:9200"', "https://HOST:PORT"),
    ],
)
def test_a_connection_holds_no_secret(home, lines, message):
    (home / "leadline.toml").write_text(f'[connections.s]\nkind = "opensearch"\n{lines}')
    with pytest.raises(SettingsError, match=message) as caught:
        Settings.load()
    assert "hunter2" not in str(caught.value)
