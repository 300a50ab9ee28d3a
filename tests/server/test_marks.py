import json
from pathlib import Path

from click.testing import CliRunner

from leadline import Leadline
from leadline.cli.main import leadline
from tests.server.serving import failure


def test_marks_become_questions_that_eval_reads(http, tmp_path):
    def mark(hit, right, answer="", question="ferry  fare"):
        return http.put("/v1/marks", json={"question": question, "hit": hit, "right": right, "answer": answer})

    (tmp_path / "rates.jsonl").write_text('{"_id": "a, b", "text": "ferry"}\n{"_id": "c", "text": "bus"}')
    with Leadline() as client:
        client.add(tmp_path / "rates.jsonl", "boats")
        hits = {hit.document_id.rpartition("/")[2]: hit for hit in client.search("ferry fare", flow="keyword").hits}
    fares, line, record = hits["fares.md"], hits["line.md"], hits["a, b"]
    mark(fares.id, False, "3 euros")
    mark(fares.id, True, "12 euros")
    mark(line.id, True)
    mark(line.id, False)
    mark(record.id, True)
    mark(line.id, True, question="other")
    assert mark(line.id, None, question="other").json() == []
    assert failure(mark("no such hit", True)) == (404, "not_found")
    assert failure(mark(line.id, True, question=" ")) == (422, "invalid_request")

    exported = http.get("/v1/marks/export").text
    assert json.loads(exported) == {
        "question": "ferry fare",
        "documents": [fares.source, line.source, f"{record.source}#a, b"],
        "grades": [1, 0, 1],
        "answers": ["12 euros"],
        "wrong_answers": ["3 euros"],
    }
    assert CliRunner().invoke(leadline, ["marks"]).stdout == exported
    (file := tmp_path / "questions.jsonl").write_text(exported)
    scored = json.loads(CliRunner().invoke(leadline, ["eval", str(file), "--flow", "keyword", "--json"]).stdout)
    assert (scored["warnings"], scored["systems"][0]["metrics"]["recall@10"]["mean"]) == ([], 1)
    assert scored["questions"][0]["answers"] == ["12 euros"]

    assert "Deleted 4 marks" in CliRunner().invoke(leadline, ["marks", "--clear"]).stderr
    assert http.get("/v1/marks").json() == []


def test_a_marked_answer_goes_with_its_document_and_a_marked_hit_stays(http, library):
    hits = http.post("/v1/search", json={"query": "ferry fare lighthouse", "flow": "keyword"}).json()["hits"]
    fares, line, keeper = (
        {Path(hit["source"]).stem: hit for hit in hits}[name] for name in ("fares", "line", "keeper")
    )
    for hit, answer in (fares, ""), (fares, "zanthoxylum"), (line, "Kestrel"), (keeper, "Ada"):
        http.put("/v1/marks", json={"question": "fare", "hit": hit["id"], "right": True, "answer": answer})

    def left():
        return [mark["answer"] for mark in http.get("/v1/marks").json()]

    assert "deleted too: 1" in CliRunner().invoke(leadline, ["remove", fares["source"]]).stderr
    assert left() == ["", "Kestrel", "Ada"]
    assert not any(b"zanthoxylum" in file.read_bytes() for file in library.glob("state.db*"))
    http.delete("/v1/documents", params={"collection": "boats", "source": line["source"]})
    assert left() == ["", "Ada"]
    http.delete("/v1/collections/people")
    assert left() == [""]


def test_an_exclude_takes_a_files_marked_answers_and_spares_the_uploads_in_the_home_folder(http, tmp_path):
    (secret := tmp_path / "secret.txt").write_text("The pilot is paid in zanthoxylum.")
    assert http.post("/v1/uploads", files={"file": ("tide.txt", b"Tides.")}, data={"collection": "port"}).is_success
    assert CliRunner().invoke(leadline, ["add", str(secret), "-c", "port"]).exit_code == 0
    [hit] = http.post("/v1/search", json={"query": "zanthoxylum", "flow": "keyword"}).json()["hits"]
    http.put("/v1/marks", json={"question": "pay", "hit": hit["id"], "right": True, "answer": "zanthoxylum"})
    query = {"query": "tides", "flow": "keyword", "collections": ["port"]}
    [upload] = http.post("/v1/search", json=query).json()["hits"]
    home = Path(upload["source"]).parents[2]

    arguments = ["add", str(tmp_path), str(home), "-c", "port", "--include", "none", "--exclude", "*.txt"]
    CliRunner().invoke(leadline, arguments)
    left = http.get("/v1/documents", params={"collection": "port"}).text
    assert ("tide.txt" in left, "secret.txt" in left, http.get("/v1/marks").json()) == (True, False, [])
