import json

import pytest

from leadline.core.errors import LeadlineError
from leadline.core.settings import Limits
from leadline.evaluation import load_dataset

QUERIES = """{"_id": 1, "text": "Who, then?", "metadata": {"answers": ["Ada"]}}
{"_id": "train", "text": "From another split", "metadata": {"answers": ["x"]}}
{"_id": "q2", "text": "何时？"}
"""
CLEAN = "query-id\tcorpus-id\tscore\nq2\tc\t1\n1\ta\t2\n1\tb\t0\n"
EXPECTED = [("Who, then?", {"a": 2, "b": 0}, ["Ada"]), ("何时？", {"c": 1}, [])]
RECORDS = [
    {"question": "Who, then?", "document": "my a.pdf", "answer": "Ada", "contexts": [{"text": "x"}]},
    {"question": "Who, then?", "document": "b", "answer": "Lady A"},
]


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder


def seen(dataset):
    return [(q.text, {label.document: label.grade for label in q.labels}, q.answers) for q in dataset.questions]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("qrels/test.tsv", CLEAN),
        ("qrels/other.tsv", CLEAN.partition("\n")[2]),
        ("qrels/dev.tsv", CLEAN.replace("\n", "\r\n").encode("utf-8-sig")),
        ("qrels.txt", CLEAN.encode("utf-16")),
        ("QRELS.CSV", "sep=;\n" + CLEAN.replace("\t", ";")),
        ("labels.csv", 'My labels,,\n\nRelevance,Query ID,File name,Notes\n1.0,Q2,c\n,,\n2,1,"a","x, y"\nno,1, b\n'),
        ("labels.csv", 'question,document,grade\n何时？,c,1\n"who, then?",a,2\n"Who, then?",b,0\n'),
        ("labels.csv", "id,query_id,doc,grade\n1,q2,c,1\n2,1,a,2\n3,1,b,0\n"),
        ("labels.csv", 'id,question,doc,grade\n1,何时？,c,1\n2,"Who, then?",a,2\n3,"Who, then?",b,0\n'),
        ("labels.csv", "问题ID,相关文档,相关度\nq2,c,是\n1,a,2\n1,b,否\n"),
        ("labels.csv", "qid,doc 1,grade 1,doc 2,grade 2\nq2,c,1\n1,a,2,b,0\n"),
        ("labels.csv", "Query,Datei,Note\nq2,c,1\n1,a,2\n1,b,0\n"),
        ("qrels.txt", "topic iteration docno rel\nq2 0 c 1\n1 0 a 2\n1 0 b 0"),
        ("qrels.txt", "qid iteration docno rel\nq2 0 c 1\n1 0 a 2\n1 0 b 0"),
        ("labels.csv", "Frage,Datei,Note\nq2,c,1\n1,a,2\n1,b,0\n"),
        ("qrels.txt", "q2 0 c 1\n1  0  a  2\n1 Q0 b 0"),
        ("qrels.txt", "q2\t0\tc\t1\n1\t0\ta\t2\n1\t0\tb\t0"),
        ("qrels.json", '[{"qid": "q2", "doc_id": "c"}, {"qid": 1, "doc": "a", "rel": 2}, {"qid":1,"doc":"b","rel":0}]'),
    ],
)
def test_labels_read_the_same_however_they_were_saved(tmp_path, name, content):
    dataset = load_dataset(write(tmp_path, {"queries.jsonl": QUERIES, name: content}))
    assert (seen(dataset), dataset.warnings) == (EXPECTED, [])


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("mine.csv", 'Question,Document,Answer\n"Who, then?",my a.pdf,Ada|Lady A\n"Who, then?",b\n'),
        ("mine.csv", "Query;Expected sources;Gold answer\nWho, then?;my a.pdf;Ada\nwho,  then?;b;Lady A\n"),
        ("mine.tsv", "id\tquery\tfile\tanswers\n7\tWho, then?\tmy a.pdf\tAda\n7\tWho, then?\tb\tLady A\n"),
        ("mine.csv", "Topic;Question;Doc 1;Doc 2;Source;Answer\nships;Who, then?;my a.pdf;b;by hand;Ada|Lady A\n"),
        ("mine.txt", '{"text": "x", "query": "Who, then?", "relevant_ids": ["my a.pdf", "b"], "answer": "Ada|Lady A"}'),
        (
            "mine.csv",
            "Question;File;Expected sources;Answer;Gold answer\nWho, then?;x;my a.pdf;Bo;Ada\nWho, then?;x;b;Bo;Lady A",
        ),
        (
            "mine.jsonl",
            json.dumps(
                {"query": "Who, then?", "docs": ["my a.pdf", "b"], "answer": "Bo", "ground_truth": "Ada|Lady A"}
            ),
        ),
        ("mine.json", json.dumps({"version": 1, "questions": RECORDS}, indent=2)),
        ("mine.jsonl", "\n".join(json.dumps(record, indent=2) for record in RECORDS)),
        ("mine.jsonl", '{"question": "Who, then?", "documents": ["my a.pdf", "b"], "answers": ["Ada", "Lady A"]}'),
    ],
)
def test_one_file_can_hold_questions_labels_and_answers(tmp_path, name, content):
    dataset = load_dataset(write(tmp_path, {name: content}) / name)
    assert seen(dataset) == [("Who, then?", {"my a.pdf": 1, "b": 1}, ["Ada", "Lady A"])]


def test_a_header_in_the_users_own_words_is_no_question(tmp_path):
    dataset = load_dataset(write(tmp_path, {"q.csv": "Question,Where to look\nWho?,a\n"}) / "q.csv")
    assert seen(dataset) == [("Who?", {"a": 1}, [])]


def test_notes_beside_the_questions_are_not_asked_in_their_place(tmp_path):
    write(tmp_path, {"questions.csv": "Question,Notes\nWho?,easy\n", "labels.csv": "question,document\nWho?,a\n"})
    assert seen(load_dataset(tmp_path)) == [("Who?", {"a": 1}, [])]


def test_a_question_that_speaks_of_documents_is_no_header(tmp_path):
    dataset = load_dataset(write(tmp_path, {"q.tsv": "What question does the file answer?\ta\nWho?\tb\n"}) / "q.tsv")
    assert [labels for _, labels, _ in seen(dataset)] == [{"a": 1}, {"b": 1}]


@pytest.mark.parametrize("prefix", ["query", "qid", "question_"])
def test_an_id_such_as_query1_is_no_header(tmp_path, prefix):
    files = {"queries.tsv": f"{prefix}1\tWho?\n{prefix}2\tWhen?", "qrels.tsv": f"{prefix}1\tdoc1\n{prefix}2\tdoc2"}
    assert seen(load_dataset(write(tmp_path, files))) == [("Who?", {"doc1": 1}, []), ("When?", {"doc2": 1}, [])]


def test_a_question_without_an_id_gets_one_that_no_other_has(tmp_path):
    write(tmp_path, {"q.csv": "id,topic,question,document\n,ships,Who?,a\nq1,ships,When?,b\n,ships,Why?,c\n"})
    assert [question.id for question in load_dataset(tmp_path / "q.csv").questions] == ["q2", "q1", "q3"]


def test_a_quote_in_an_unquoted_tsv_is_text(tmp_path):
    dataset = load_dataset(write(tmp_path, {"q.tsv": '"Dune" is by whom?\ta\nHow long?\tb\n'}) / "q.tsv")
    assert [question.text for question in dataset.questions] == ['"Dune" is by whom?', "How long?"]


def test_the_limit_counts_labelled_questions_in_the_order_of_their_file(tmp_path):
    write(tmp_path, {"queries.jsonl": QUERIES, "qrels/test.tsv": CLEAN, "qrels/train.tsv": "train\td\t1\n"})
    assert seen(load_dataset(tmp_path, limit=1)) == EXPECTED[:1]
    assert seen(load_dataset(tmp_path, limit=2)) == EXPECTED
    assert [question.id for question in load_dataset(tmp_path, split="train").questions] == ["train"]


def test_what_is_left_out_is_reported(tmp_path):
    dataset = load_dataset(write(tmp_path, {"queries.jsonl": QUERIES, "qrels.tsv": "1\ta\t1\nq9\ta\t1\nq2\ta\t0\n"}))
    unknown, unscorable = dataset.warnings
    assert "'q9'" in unknown and "qrels.tsv:2" in unknown and "q2" in unscorable


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"qrels.tsv": "1\ta\t0.5\n"}, r"qrels.tsv:1: The grade '0.5' is not a whole number"),
        ({"qrels.tsv": CLEAN + "1\td\n"}, r"qrels.tsv:5: The grade ''"),
        ({"qrels.csv": "qid,doc\n1,a,b\n"}, r"qrels.csv:2: This row has 3 values, not 2"),
        ({"qrels.csv": 'qid,doc\n1,"a\n1,b\n'}, r"qrels.csv:2: A quote"),
        ({"qrels.txt": "1 Q0 a 1 9.5 run\n"}, "Cannot tell what its columns hold"),
        ({"qrels.tsv": "a\t1\t1\n"}, "No label names a known question"),
        ({"qrels.tsv": "\n"}, "holds no rows"),
        ({"qrels.csv": b"PK\3\4..."}, "not a text file"),
        ({"qrels/a.tsv": CLEAN, "qrels/b.tsv": CLEAN}, "--split: a, b"),
        ({"queries.jsonl": '{"text": "a"}\n{"text"'}, "queries.jsonl:2: This is not valid JSON"),
        (
            {"queries.jsonl": '{"_id": 1, "text": "a"}\n{"_id": 1, "text": "b"}'},
            "queries.jsonl:2: .* already belongs .*queries.jsonl:1",
        ),
        ({"queries.jsonl": '{"q": "Who?", "contexts": [{"text": "Ada."}]}\n' * 2}, "The question is missing"),
        ({"qrels.csv": "qid,doc,grade 1,grade 2\n1,a,2,0"}, "qrels.csv:2: This row has 2 grades"),
        ({"queries.jsonl": '{"_id": 1}'}, "The question is missing"),
        ({"queries.jsonl": '{"text": "a"}'}, "has a relevant document or a gold answer"),
        ({"queries.jsonl": '{"text": "a", "answerable": "maybe"}'}, "queries.jsonl:1: `answerable` must be yes, no"),
        ({"queries.jsonl": '{"text": "a", "answerable": 1}\n{"text": "a", "answerable": 0}'}, ":2: .* the opposite"),
        ({"qrels.tsv": CLEAN * 100}, "limits.file_mb"),
    ],
)
def test_a_fault_is_named(tmp_path, files, message):
    with pytest.raises(LeadlineError, match=message):
        load_dataset(write(tmp_path, {"queries.jsonl": QUERIES} | files), limits=Limits(file_mb=0.001))


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("q.csv", "question,answer,answerable\nWho?,Ada,\nBlank?,,\nWhy?,,No\n"),
        ("q.csv", "question,answer,answerable\nWho?,Ada,1.0\nBlank?\nWhy?,N/A,0.0\nWhy?,,\n"),
        ("q.csv", "问题,答案,可回答\nWho?,Ada,是\nBlank?,,是\nWhy?,,否\n"),
        (
            "q.jsonl",
            '{"text": "Who?", "answer": "Ada"}\n{"text": "Blank?", "answers": [], "answerable": null}\n'
            '{"text": "Why?", "answerable": false}',
        ),
    ],
)
def test_only_an_explicit_mark_says_that_a_question_has_no_answer(tmp_path, name, content):
    dataset = load_dataset(write(tmp_path, {name: content}) / name)
    assert [(q.text, q.answers, q.answerable) for q in dataset.questions] == [
        ("Who?", ["Ada"], True),
        ("Why?", [], False),
    ]
    assert "left out: q2" in dataset.warnings[0]


def test_a_question_with_no_answer_needs_no_row_in_the_labels(tmp_path):
    queries = QUERIES + '{"_id": "none", "text": "Why?", "metadata": {"answerable": false}}'
    dataset = load_dataset(write(tmp_path, {"queries.jsonl": queries, "qrels/test.tsv": CLEAN}))
    assert seen(dataset) == [*EXPECTED, ("Why?", {}, [])]
