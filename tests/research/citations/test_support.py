import pytest

from leadline import Leadline
from leadline.models.base import ENGLISH_ENTAILER, ENGLISH_RANKER
from leadline.research.citations.figures import missing_figures


@pytest.mark.parametrize(
    ("claim", "evidence"),
    [
        ("It cost 1,200.50 euros.", "EUR 1200.5"),
        ("It sold 1.5 million tickets.", "1,500,000 tickets"),
        ("It has twenty-one crew.", "a crew of 21"),
        ("One of the 3rd fleet's boats came first.", "the third fleet"),
        ("It opened on 5 March 1961.", "opened 1961-03-05"),
        ("It closed in Sept. 2019.", "September of the 2018–19 season"),
        ("It sold 12 million.", "Sales in millions: 12"),
        ("May it last.", "nothing"),
        ("1961年5月售出150万张票。", "In May 1961 it sold 1.5 million."),
        ("建于一九八七年，有三十五名员工。", "１９８７年建成，员工35人"),
    ],
)
def test_a_figure_is_found_however_it_is_written(claim, evidence):
    assert missing_figures(claim, evidence) == []


@pytest.mark.parametrize(
    ("claim", "evidence"),
    [
        ("It costs 12 euros.", "It costs 120 euros, or 1.2 for dogs."),
        ("It sold 12 million.", "It sold 12 billion."),
        ("It lost 12 billion euros.", "It lost 12 euros."),
        ("增长百分之三十。", "增长百分之五十。"),
        ("约三百万。", "约五百万。"),
        ("It has seven boats.", "It has six boats."),
        ("It opened in April 1961.", "It opened in March 1961."),
        ("有三十五名员工。", "有三十六名员工。"),
    ],
)
def test_a_changed_figure_is_missed(claim, evidence):
    assert len(missing_figures(claim, evidence)) == 1


def test_support_falls_from_a_paraphrase_to_a_wrong_date_and_another_subject():
    evidence = "The Kestrel Line was founded by Odile Marsh in March 1961. It runs two ferries."
    claims = [
        "Odile Marsh started the Kestrel Line in 1961.",
        "Odile Marsh founded the Kestrel Line in 1971.",
        "Bananas are yellow.",
    ]
    with Leadline() as client:
        good, dated, other = (client.check(claim, evidence) for claim in claims)
    assert good.support > dated.support > other.support
    assert (good.weak, dated.weak, dated.missing, other.weak) == (False, True, ("1971",), True)


def test_without_its_cross_encoder_the_scorer_warns_and_goes_on(tmp_path):
    events = []
    with Leadline(ranker=str(tmp_path / "gone"), listener=events.append) as client:
        assert client.check("At noon the tide turns.", "The tide turns at noon.").verdict == "supported"
    assert "without the cross-encoder" in events[0].message


@pytest.mark.parametrize(
    ("claim", "evidence", "verdict"),
    [
        ("The drug does not lower risk.", "The drug lowers risk.", "contradicted"),
        ("Bolt bought Acme.", "Acme bought Bolt in 2001.", "contradicted"),
        ("Bolt was acquired by Acme.", "Acme bought Bolt in 2001.", "supported"),
        ("The Kestrel Line runs two ferries to Norway.", "The Kestrel Line runs two ferries.", "unsupported"),
        ("Bananas are yellow.", "The ferry fare is 12 euros.", "unsupported"),
        ("The tide turns.", "", "unsupported"),
        ("乙公司收购了甲公司。", "甲公司收购了乙公司。", "contradicted"),
        ("小孩坐船不用花钱。", "码头每天早上六点开放。儿童免费乘船。狗不用牵绳。", "supported"),
        ("儿童需要付费。", "The ferry fare is 12 euros. Children travel free.", "contradicted"),
    ],
)
def test_a_claim_gets_its_verdict(claim, evidence, verdict):
    with Leadline() as client:
        result = client.check(claim, evidence)
    assert (result.verdict, result.weak) == (verdict, verdict != "supported")


@pytest.mark.parametrize(
    ("model", "cause"), [(ENGLISH_ENTAILER, "does not read this language"), (ENGLISH_RANKER, "not an entailment model")]
)
def test_a_model_that_cannot_judge_a_claim_leaves_it_unchecked(model, cause):
    events = []
    with Leadline(entailment_model=model, listener=events.append) as client:
        assert client.check("儿童不免费乘船。", "儿童免费乘船。").verdict == "unchecked"
    assert cause in events[0].message
