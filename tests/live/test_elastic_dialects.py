"""The native kNN searches cannot be run here, so their requests are held against the makers' own API models."""

import json
import tarfile

import pytest
from opensearch.protobufs.schemas.common_pb2 import KnnQuery

from leadline.core.records import Scope
from leadline.core.settings import Connection
from leadline.index.outside.index import Index
from tests.index.outside.elastic_server import Elastic
from tests.index.outside.rows import vectors
from tests.live.programs import elastic_request_converter
from tests.web.site import site  # noqa: F401

pytestmark = pytest.mark.live

BUILT_IN = {"string": str, "number": (int, float), "boolean": bool, "null": type(None)}


class Model:
    """Elasticsearch's API specification, as its request converter ships it."""

    def __init__(self):
        with tarfile.open(elastic_request_converter()) as package:
            types = json.load(package.extractfile("package/dist/schema.json"))["types"]
        self.types = {(each["name"]["namespace"], each["name"]["name"]): each for each in types}

    def allows(self, body):
        return self._has(self.types["_global.search", "Request"]["body"]["properties"], body)

    def _has(self, properties, value):
        known = {each["name"]: each for each in properties}
        return (
            isinstance(value, dict)
            and all(name in value for name, each in known.items() if each["required"])
            and all(name in known and self._fits(known[name]["type"], each) for name, each in value.items())
        )

    def _fits(self, shape, value):
        match shape["kind"]:
            case "union_of":
                return any(self._fits(each, value) for each in shape["items"])
            case "array_of":
                return isinstance(value, list) and all(self._fits(shape["value"], each) for each in value)
            case "dictionary_of":
                return isinstance(value, dict) and all(self._fits(shape["value"], each) for each in value.values())
            case "literal_value":
                return value == shape["value"]
            case "user_defined_value":
                return True
        if shape["type"]["name"] == "T":  # A range's bound, whose type is its field's.
            return isinstance(value, str | int | float)
        if shape["type"]["namespace"] == "_builtins":
            return isinstance(value, BUILT_IN[shape["type"]["name"]])
        named = self._named(shape)
        if named["kind"] == "type_alias":
            return self._fits(named["type"], value)
        if named["kind"] == "enum":
            return any(value == member["name"] for member in named["members"])
        if "shortcutProperty" in named and not isinstance(value, dict):  # It may stand for the whole object.
            value = {named["shortcutProperty"]: value}
        properties = list(named["properties"])
        while "inherits" in named:
            named = self._named(named["inherits"])
            properties += named["properties"]
        return self._has(properties, value)

    def _named(self, shape):
        return self.types[shape["type"]["namespace"], shape["type"]["name"]]


def requests(server):
    index = Index("there", Connection(**server.connections()["there"]), "subs", {})
    narrow = Scope(where={"team": {"$in": ["sea", "air"], "$ne": "land", "$gte": "2024-03"}, "year": 2017})
    for scope in (narrow, Scope()):
        index.dense(vectors()[0], scope, 5)
        index.dense(vectors()[0], scope, 5, exact=True)
        [hit, *_] = index.keyword("research submarine 潜艇", Scope(), 5)
        index.passages([hit.id], scope)
    index.specimens(1)
    return server.bodies


def test_every_request_to_elasticsearch_is_in_its_specification(site):  # noqa: F811
    model, bodies = Model(), requests(Elastic(site, "elasticsearch"))
    assert [body for body in bodies if not model.allows(body)] == []
    knn = bodies[0]["knn"]
    assert not model.allows({"knn": {**knn, "vector": [1.0]}}) and not model.allows({"knn": {**knn, "k": "5"}})


def test_opensearchs_knn_query_has_the_fields_of_its_specification(site):  # noqa: F811
    """Its protobuf messages are generated from the REST specification. A real server runs the filter elsewhere."""
    [(field, knn)] = requests(Elastic(site, "opensearch"))[0]["query"]["knn"].items()
    knn.pop("filter")
    assert KnnQuery.DESCRIPTOR.fields_by_name["filter"].message_type.name == "QueryContainer"
    message = KnnQuery(field=field, **knn)
    assert (message.field, message.k, len(message.vector)) == ("embedding", 5, 384)
