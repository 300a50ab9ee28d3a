import ir_measures
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from ir_measures import RR, R, nDCG

from leadline.evaluation.trec import trec_files
from tests.evaluation.toys import ranker, scored

IDS = [f"doc {n}" for n in range(16)]
THEIRS = {"recall@2": R @ 2, "recall@5": R @ 5, "recall@10": R @ 10, "ndcg@10": nDCG @ 10, "mrr": RR}
GRADES = st.dictionaries(st.sampled_from(IDS), st.integers(-1, 3), min_size=1).filter(lambda g: max(g.values()) > 0)


@settings(max_examples=40)
@given(st.lists(st.tuples(GRADES, st.lists(st.sampled_from(IDS), max_size=30)), min_size=1, max_size=4))
def test_ir_measures_gets_the_same_figures_from_the_trec_files(cases):
    grades = {f"q {n}": graded for n, (graded, _) in enumerate(cases)}
    rankings = {f"q {n}": ranking for n, (_, ranking) in enumerate(cases)}
    evaluation = scored(grades, {"mine": ranker(rankings)}, IDS)
    files = trec_files(evaluation)
    qrels, run = ir_measures.read_trec_qrels(files["qrels.txt"]), ir_measures.read_trec_run(files["mine.run"] + "\n")
    theirs = ir_measures.calc_aggregate(THEIRS.values(), list(qrels), list(run))
    ours = {name: estimate.mean for name, estimate in evaluation.systems[0].metrics.items()}
    assert ours == pytest.approx({name: theirs[measure] for name, measure in THEIRS.items()})


def test_systems_never_share_a_run_file_nor_leave_its_folder():
    system = ranker({"q": "a"})
    files = trec_files(scored({"q": {"a": 1}}, {"../a/b": system, "A:B": system, "..": system}))
    assert list(files) == ["qrels.txt", "a-b.run", "A-B+.run", "run.run"]
