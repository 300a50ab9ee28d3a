"""Elasticsearch, and OpenSearch's k-NN plugin, on loopback: canned replies, and a record of what was asked.

Neither can be installed for the tests, so tests/live checks the recorded requests against their makers' API models.
"""

import json
from urllib.parse import urlsplit

from tests.index.outside.rows import ROWS, vectors
from tests.web.search_engine import Posting, Routes, as_json

DENSE_VECTOR = {"type": "dense_vector", "dims": 384, "index": True, "similarity": "cosine"}
KNN_VECTOR = {"type": "knn_vector", "dimension": 384, "method": {"engine": "lucene", "space_type": "cosinesimil"}}


class Elastic:
    """Serves the index "subs". Every search finds the first rows of `ROWS`, with `score`."""

    def __init__(self, site, kind, vector=None, *, knn=True):
        self.site, self.kind, self.bodies, self.headers = site, kind, [], []
        self.score, self.shows_vectors, self.extra, self.fault = 0.9, True, {}, None
        self.properties = {
            "content": {"type": "text"},
            "embedding": vector or (DENSE_VECTOR if kind == "elasticsearch" else KNN_VECTOR),
            "metadata": {"properties": {"team": {"type": "text", "fields": {"raw": {"type": "keyword"}}}}},
        }
        self._settings = {"index": {"knn": "true"} if knn and kind == "opensearch" else {}}
        site.RequestHandlerClass = Posting
        site.pages = Routes(dict.fromkeys(("/subs", "/subs/_search", "/subs/_msearch"), self._answer))

    def connections(self, **options):
        return {"there": {"kind": self.kind, "url": self.site.url, "timeout": 60, **options}}

    def _answer(self, request):
        lines = request.rfile.read(int(request.headers.get("Content-Length", 0))).splitlines()
        self.headers.append(request.headers)
        if self.fault:
            return self.fault(request)
        match urlsplit(request.path).path:
            case "/subs":
                reply = {"subs": {"mappings": {"properties": self.properties}, "settings": self._settings}}
            case "/subs/_search":
                reply = self._search(json.loads(lines[0]))
            case _:
                reply = {"responses": [self._search(json.loads(line)) for line in lines[1::2]]}
        return as_json(reply, **{"X-Elastic-Product": "Elasticsearch"})

    def _search(self, body):
        self.bodies.append(body)
        # Elasticsearch 9.2 gives a vector only to a request that names it.
        shown = self.shows_vectors and self.kind == "opensearch" and body.get("_source") is True
        named = self.shows_vectors and "embedding" in body.get("fields", ())
        hits = [
            {
                "_index": "subs",
                "_id": str(number),
                "_score": self.score,
                "_source": {"content": text, "metadata": more, **({"embedding": vector.tolist()} if shown else {})},
                **({"fields": {"embedding": vector.tolist()}} if named else {}),
            }
            for number, ((_, text, more), vector) in enumerate(zip(ROWS[:2], vectors(), strict=False))
        ]
        return {"hits": {"total": {"value": 2}, "hits": hits[: body["size"]]}, **self.extra}
