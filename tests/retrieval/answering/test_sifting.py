"""Sentences that have a question's words and some other value, with the real models."""

import pytest

from leadline.core.errors import ModelError
from leadline.models.pool import ModelPool

FILES = {
    "Corvid.md": "# Corvid hosting plan\n\nCorvid charges a monthly fee of $85. The storage limit is 200 GB.",
    "Pellam.md": "# Pellam storage unit\n\nThe fee for the Pellam unit is $140 a month.",
    "Wren.md": "# Wren Outfitters\n\nThe delivery charge is $6. The retail price of the Alder jacket is $120.",
    "Tundra.md": "# Tundra freezer\n\nThe Tundra has a net capacity of 210 litres. The external width is 60 cm.",
    "Aviva.md": "# Aviva van policy\n\nThe annual premium is £940. The excess is £350.",
    "Osier.md": "# Osier\n\n| Item | Amount |\n|---|---|\n| Monthly fee | $30 |\n| Proposed locker charge | $5 |",
    "Juniper.md": (
        "# Juniper project\n\nThe vendor quoted $75,000 for the Juniper migration, but we declined. "
        "The Juniper deadline was originally 3 March, but it is now 9 June.\n\n"
        "We considered Denver as the site for Juniper and ruled it out."
    ),
    "Aster.md": (
        "# Aster deal\n\nAster's valuation was rumoured to be $2 billion. Aster's chairman was formerly Hugh Bell.\n\n"
        "The union demanded a pay rise of 9% at Aster. Management refused. The agreed pay rise is 4%."
    ),
    "hiring.md": "# Hiring\n\nWe first discussed a salary for Priya Nair of $88,000.",
    "cottage.md": (
        "# Mill Cottage\n\nThe council tax used to be $1,900. The cottage, formerly a bakery, was built in 1872. "
        "The roof was originally laid in 1901. The damp was mainly due to a blocked gutter."
    ),
    "Sparrow.md": "# Sparrow\n\nWe propose Sparrow, a parser. The proposed method reaches an accuracy of 93.4%.",
    "Ada Thorne.md": "# Ada Thorne\n\nAda Thorne was a botanist. Her sister studied at Girton College.",
    "Saltire.md": "# Saltire\n\nOur parent company has 4,200 employees. It is headquartered in Cork.",
    "flour.md": "# Flour\n\nQuern Mill's owner, Upland Grain Group, reported revenue of £88 million.",
    "studio.md": (
        "# Lark Studio\n\nViolin lessons are offered at £24. "
        "The landlord requested a deposit of £3,100 for the studio, which we paid."
    ),
    "白鹭.md": "# 白鹭云服务\n\n白鹭云的月费为99元。存储上限为500GB。",
    "红枫.md": "# 红枫公寓\n\n红枫公寓的租金为每月4500元。红枫公寓的物业经理以前是李强。",
    "飞鸿.md": "# 飞鸿冰箱\n\n飞鸿冰箱的冷藏室容量为320升。整机保修期为三年。旧款飞鸿冰箱的功率为150瓦。",
    "松涛.md": "# 松涛学校\n\n松涛学校有男生600人。教师享有10天婚假。",
    "金穗.md": (
        "# 金穗公司\n\n有传言称金穗公司有员工3000人。金穗公司的零售价为35元。"
        "会上有人建议金穗公司的广告预算为80万元，未获通过。最终批准的广告预算为60万元。其母公司的总部位于武汉。"
    ),
}


def lead(report):
    return report.markdown.partition("[")[0]


@pytest.mark.parametrize(
    "question",
    [
        "How much did the Juniper migration cost?",
        "Where is the site for Juniper?",
        "What is Aster's valuation?",
        "Who is Aster's chairman?",
        "What is Priya Nair's salary?",
        "What is the council tax for Mill Cottage?",
        "金穗公司有多少员工？",
        "红枫公寓的物业经理是谁？",
        "飞鸿冰箱的功率是多少？",
    ],
)
def test_a_value_that_its_sentence_disowns_is_no_answer(client, question):
    assert client.ask(question).status == "no_evidence"


@pytest.mark.parametrize(
    ("question", "answer"),
    [
        ("What is the pay rise at Aster?", "4%"),
        ("What is the Juniper deadline?", "9 June"),
        ("金穗公司的广告预算是多少？", "60万"),
    ],
)
def test_the_actual_value_leads_where_a_disowned_one_stands_beside_it(client, question, answer):
    assert answer in lead(client.ask(question))


@pytest.mark.parametrize(
    ("question", "answer"),
    [
        ("How much did the vendor quote for the Juniper migration?", "$75,000"),
        ("What was the original Juniper deadline?", "3 March"),
        ("What is Aster's rumoured valuation?", "$2 billion"),
        ("What pay rise did the union demand?", "9%"),
        ("红枫公寓以前的物业经理是谁？", "李强"),
    ],
)
def test_a_disowned_value_is_given_when_it_is_asked_for(client, question, answer):
    assert answer in lead(client.ask(question))


@pytest.mark.parametrize(
    ("question", "answer"),
    [
        ("When was Mill Cottage built?", "1872"),
        ("When was the roof of Mill Cottage laid?", "1901"),
        ("What was the reason for the damp at Mill Cottage?", "blocked gutter"),
        ("How much are violin lessons?", "£24"),
        ("How much is the deposit for the studio?", "£3,100"),
        ("What accuracy does Sparrow reach?", "93.4%"),
    ],
)
def test_such_words_disown_nothing_when_they_are_not_about_the_value(client, question, answer):
    assert answer in lead(client.ask(question))


@pytest.mark.parametrize(
    "question",
    [
        "What is the setup fee for Corvid?",
        "What is the annual fee for Corvid?",
        "What is Corvid's bandwidth limit?",
        "What is the setup fee for Pellam?",
        "What is the annual fee for Pellam?",
        "What is the annual fee at Osier?",
        "What is the restocking fee at Wren Outfitters?",
        "What is the gross capacity of the Tundra?",
        "What is the internal width of the Tundra?",
        "白鹭云的流量上限是多少？",
        "红枫公寓的年租金是多少？",
        "飞鸿冰箱的冷冻室容量是多少？",
        "飞鸿冰箱的压缩机保修期是几年？",
        "松涛学校有多少女生？",
        "松涛学校的教师有几天产假？",
    ],
)
def test_one_kind_of_a_thing_does_not_answer_for_another(client, question):
    assert client.ask(question).status == "no_evidence"


@pytest.mark.parametrize(
    ("question", "answer"),
    [
        ("What is the monthly charge for Corvid?", "$85"),
        ("What is the hosting fee for Corvid?", "$85"),
        ("What is the monthly fee for Pellam?", "$140"),
        ("What is the shipping charge at Wren Outfitters?", "$6"),
        ("How much is the van insurance premium?", "£940"),
        ("金穗公司的售价是多少？", "35元"),
        ("飞鸿冰箱的整机质保期是多久？", "三年"),
        ("飞鸿冰箱的冷藏容量是多少？", "320"),
    ],
)
def test_the_same_kind_in_other_words_answers(client, question, answer):
    assert answer in lead(client.ask(question))


@pytest.mark.parametrize(
    "question",
    [
        "Where did Ada Thorne study?",
        "How many employees does Saltire have?",
        "Where is Saltire's headquarters?",
        "What is Quern Mill's revenue?",
        "金穗公司的总部在哪里？",
    ],
)
def test_what_is_told_of_a_relation_is_not_told_of_the_subject(client, question):
    assert client.ask(question).status == "no_evidence"


def test_a_relation_answers_when_it_is_asked_about(client):
    assert "£88 million" in lead(client.ask("What is Upland Grain Group's revenue?"))
    assert "4,200" in lead(client.ask("How many employees does Saltire's parent company have?"))


def test_a_proposed_row_gives_its_figure_only_when_asked_for(client):
    assert client.ask("What is the locker charge at Osier?").answer is None
    assert client.ask("What is the proposed locker charge at Osier?").answer.text == "$5"


def test_without_the_entailment_model_other_words_are_refused_with_a_warning(client, monkeypatch):
    def missing(*_):
        raise ModelError("It could not be downloaded.")

    monkeypatch.setattr(ModelPool, "entailer", missing)
    report = client.ask("What is the shipping charge at Wren Outfitters?")
    assert report.status == "no_evidence" and "taken for a near miss" in str(report.warnings)
