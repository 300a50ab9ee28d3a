"""What an attached index of `ROWS` does, whatever its server. `client` has it as the collection "subs"."""

import pytest

from leadline.core.errors import UsageError
from leadline.core.records import Scope
from tests.index.outside.rows import ODD, ROWS, source, titles, vectors
from tests.retrieval.library import EXAMPLES, chain


class Attached:
    def test_it_is_listed_as_a_collection(self, client):
        [found] = client.collections()
        assert (found.name, found.chunks, found.attached) == ("subs", len(ROWS), "there/subs")
        assert sorted(each.title for each in client.documents()) == sorted(title for title, _, _ in ROWS)
        [last] = client.list_documents(found.name, offset=len(ROWS) - 1).documents
        assert not last.text and last.source == max((each.source for each in client.documents()), key=str.casefold)
        assert client.get_document(found.name, last.source, last.id).text in [text for _, text, _ in ROWS]

    def test_dense_finds_by_meaning_and_gives_true_cosines(self, client):
        assert titles(client.search("a recipe for pastry", flow="dense"))[0] == "Scones"
        hits = client.search(ROWS[0][1], flow="dense").hits
        expected = sorted(vectors() @ vectors()[0], reverse=True)
        assert [hit.signals["dense"] for hit in hits] == pytest.approx(expected, abs=1e-3)

    def test_keyword_finds_codes_and_chinese(self, client):
        best = client.search("zx-4410", flow="keyword").hits[0]
        assert (best.title, best.source, best.collection, best.start) == ("Spares", source("Spares"), "subs", None)
        assert best.metadata["team"] == ODD and 0.3 < best.signals["match"] < 1.5
        assert titles(client.search("青岚造船厂", flow="keyword")) == ["海燕号"]

    def test_both_recalls_agree_on_which_hit_is_which(self, client):
        hits = client.search("Who built the Kestrel?").hits
        assert len(hits) == len(ROWS) and hits[0].signals.keys() == {"keyword", "match", "dense"}

    @pytest.mark.parametrize("query", ['"unclosed AND (title:* OR \\', "100% _ %", "?!", "海" * 5000], ids=range(4))
    def test_any_text_is_a_query(self, client, query):
        assert not client.search(query).degraded

    @pytest.mark.parametrize(
        ("where", "expected"),
        [
            ({"team": "sea"}, ["Orrin Marine"]),
            ({"team": ODD}, ["Spares"]),
            ({"team": "深海", "year": 2019}, ["海燕号"]),
            ({"year": 2021}, ["Dive log"]),
            ({"crew": "bo"}, ["Dive log"]),
            ({"year": {"$gt": 2019}}, ["Dive log"]),
            ({"year": {"$gte": 2018, "$lt": 2021}}, ["海燕号"]),
            ({"team": {"$in": ["sea", "air"]}}, ["Orrin Marine"]),
            ({"year": {"$nin": [2017, 2019], "$gt": 0}}, ["Dive log"]),
        ],
    )
    def test_filters_are_exact_and_go_with_the_search(self, client, where, expected):
        # With a depth of 1, a filter that was applied only afterwards would leave nothing.
        flow = {"nodes": [{"name": "dense", "processor": "dense", "processor_conf": {"depth": 1}}]}
        result = client.search("baking", where=where, flow=flow, k=1)
        assert (titles(result), result.warnings) == (expected, [])
        assert set(titles(client.search("Kestrel Orrin seal 潜艇", where=where, flow="keyword"))) == set(expected)

    @pytest.mark.parametrize("where", [{"year": "recent"}, {"team": ["sea"]}, {'no such "key"': 1}])
    def test_a_filter_that_cannot_be_meant_is_an_error(self, client, where):
        with pytest.raises(UsageError, match="metadata"):
            client.search("Kestrel", where=where)

    def test_a_name_and_a_phrase_narrow_a_search(self, client):
        assert titles(client.search("baking", within="dive log")) == ["Dive log"]
        assert titles(client.search('"Orrin Marine" -shipyards')) == ["The Kestrel"]

    def test_a_search_is_kept_to_a_source_or_to_those_under_a_url(self, client):
        def nearest(k, *sources):
            scope = Scope(("subs",), sources=sources)
            return [hit.title for hit in client._client._services.store.dense(vectors()[4], scope, k)]

        assert nearest(1, source("Dive log")) == ["Dive log"]
        assert len(nearest(9, "https://wiki.test")) == len(ROWS)
        assert nearest(9, "https://wiki.test/Dive") == []

    def test_it_is_ranked_with_the_library_and_cited(self, client):
        client.add(EXAMPLES / "harbour" / "fleet.md")
        for query, collection in (("Kestrel ferry dive", "subs"), ("Marigold ferry dive", "default")):
            assert client.search(query, flow="keyword").hits[0].collection == collection
        report = client.ask("How deep has the Kestrel dived?")
        assert "6,120 metres" in report.markdown and report.warnings == ()
        assert (report.citations[0].collection, report.citations[0].source) == ("subs", source("Dive log"))
        assert "6,120" not in client.ask("How deep has the Kestrel dived?", collections="default").markdown

    def test_follow_reaches_a_row_through_a_name_and_keeps_to_the_filter(self, client):
        flow = chain("keyword", ("limit", {"k": 1}), "follow")
        question = "Who founded the builder of the research submarine?"
        first, second, *_ = client.search(question, flow=flow).hits
        assert (second.title, second.via.hit, second.collection) == ("Orrin Marine", first.id, "subs")
        assert titles(client.search(question, flow=flow, where={"year": 2017})) == ["The Kestrel"]

    def test_a_question_of_two_hops_is_answered(self, client):
        report = client.ask("Who founded the company that built the Kestrel?")
        assert "Sigrid Orrin" in report.markdown
        assert {each.title for each in report.citations} == {"The Kestrel", "Orrin Marine"}

    def test_it_cannot_be_changed_and_removing_it_only_detaches_it(self, client, contents):
        before = contents()
        for change in (
            lambda: client.add(EXAMPLES / "harbour", "subs", description="Changed"),
            lambda: client.reindex("subs"),
            lambda: client.remove(source("Spares"), "subs"),
        ):
            with pytest.raises(UsageError, match="only reads"):
                change()
        client.describe("subs", "Submarines")
        assert client.collections()[0].description == "Submarines"
        client.drop("subs")
        assert client.collections() == [] and contents() == before
