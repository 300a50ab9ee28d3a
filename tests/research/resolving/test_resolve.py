"""Conversations about the example documents. Each line is a question, its answer, and what it must be taken to ask."""

from pathlib import Path

import pytest

from leadline import Leadline
from leadline.core.records import Scope
from leadline.research.resolving import resolve
from leadline.research.turn import Turn
from leadline.retrieval.corpus import Corpus

EXAMPLES = Path(__file__).parents[3] / "examples"
CONVERSATIONS = {
    "a ship is a she, and a yard is not": """
        Who built the Marigold? | Brandvold Shipyard
        When did she enter service? | May 2022 | When did the Marigold enter service?
        What about the Tern? | | When did the Tern enter service?
        and the petrel? | | When did the petrel enter service?""",
    "the library tells which name is meant": """
        Who built the Marigold? | She was built by Brandvold Shipyard and entered service in May 2022.
        When was it founded? | 1952 | When was Brandvold Shipyard founded?
        by whom? | Sunniva Aldous | By whom was Brandvold Shipyard founded?
        Where is its slipway? | | Where is Brandvold Shipyard's slipway?""",
    "a person is no it": """
        Who designed the Skerrow Light? | Edith Quarrendon
        How tall is it? | 31 metres | How tall is the Skerrow Light?
        Thanks! |
        Where was she born? | Lowmarket | Where was Edith Quarrendon born?
        Who else was born there? | | Who else was born in Lowmarket?""",
    "who someone is makes nobody else the subject": """
        Who is Odile Marsh? | Odile Marsh was born in Varde.
        Where was she born? | | Where was Odile Marsh born?""",
    "a fragment changes one thing": """
        How many passengers does the Marigold carry? | 240
        And cars? | 32 | How many cars does the Marigold carry?
        what about the Petrel? | | How many cars does the Petrel carry?
        How many bicycles? | | How many bicycles does the Petrel carry?
        How many passengers and cars does it carry? | | How many passengers and cars does the Petrel carry?""",
    "a time replaces a time": """
        How many passengers did the port handle in 2024? | 412,000
        and in 2022? | | How many passengers did the port handle in 2022?
        2021 | 9 | How many passengers did the port handle in 2021?
        why? | | Why did the port handle 9 passengers in 2021?""",
    "a version replaces a version": """
        What is the single fare in revision A of the tariff? | 12 euros
        and in revision C? | | What is the single fare in revision C of the tariff?
        what about v2.1? | | What is the single fare in v2.1 of the tariff?""",
    "words replace their like": """
        What is the single fare for an adult? | 12 euros
        And for a child? | 6 euros | What is the single fare for a child?
        what about the return fare? | 10 euros | What is the return fare for a child?
        Is it possible to book a car? |""",
    "one word asks again": """
        Who built the Petrel? | Corrie & Daughters
        when? | 1993 | When was the Petrel built?
        When did the railway close? | 1978
        Why? | | Why did the railway close?
        what about the last curing yard? | 1926 | Why did the last curing yard close?""",
    "a fragment takes only what fits": """
        What happened in 1921? | I don't know.
        and in 1987? | | What happened in 1987?
        Does the Petrel carry cars? | No
        why not? | | Why doesn't the Petrel carry cars?
        how many engines? | | How many engines does the Petrel have?
        Where did Tomas Ekwall grow up? | Hesk
        Does the Marigold sail there? | | Does the Marigold sail to Hesk?""",
    "a whole question may lean on its topic": """
        When was the Dunlin bought? | 2009
        Who is the skipper? | Tomas Ekwall | Who is the skipper of the Dunlin?
        tell me more | | Tell me about Tomas Ekwall""",
    "a new subject drops the history": """
        Who built the Marigold? | Brandvold Shipyard
        Who is the harbour master? | Maren Okonjo-Reyes
        Did the Trust rebuild its breakwater? | Yes
        How long does it take to cross the bar? |
        why do cats purr when they sleep |
        Alder Dock |""",
    "Chinese pronouns, and those left out": """
        青岚电池是哪一年成立的？ | 2009年
        是谁创办的？ | 沈若舟 | 青岚电池是谁创办的？
        她毕业于哪所大学？ | 临澜理工大学 | 沈若舟毕业于哪所大学？
        那顾明川呢？ | 东屏海事学院 | 顾明川毕业于哪所大学？
        他出生于哪一年？ | 1968年 | 顾明川出生于哪一年？
        在哪里？ | | 顾明川在哪里出生？""",
    "a long answer gives up its name": """
        谁创办了青岚电池？ | 青岚电池是一家企业，英文名为 Qinglan Cells，总部设在临澜市。公司由沈若舟于2009年创办。
        她毕业于哪所大学？ | | 沈若舟毕业于哪所大学？
        Who designed the Skerrow Light? | It stands at Port Averil. The Tarn tower was designed by Edith Quarrendon.
        Where was she born? | | Where was Edith Quarrendon born?""",
    "Chinese fragments and topics": """
        青岚电池2015年研制出了什么？ | 液冷电池舱
        那2018年呢？ | | 青岚电池2018年研制出了什么？
        总部在哪里？ | 临澜市 | 青岚电池总部在哪里？
        它是哪一年成立的？ | 2009年 | 青岚电池是哪一年成立的？
        为什么？ | | 青岚电池为什么成立？
        什么是光合作用？ |""",
}


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    with Leadline(tmp_path_factory.mktemp("examples"), embedder="sentence-transformers/all-MiniLM-L6-v2") as client:
        client.add([EXAMPLES / "harbour", EXAMPLES / "suppliers" / "shipyards.html", EXAMPLES / "中文"])
        yield Corpus(client._client._services, Scope(("default",)))


@pytest.mark.parametrize("name", CONVERSATIONS)
def test_a_follow_up_stands_alone_and_any_other_question_stays_as_it_is(corpus, name):
    history = []
    for line in CONVERSATIONS[name].strip().splitlines():
        question, answer, *resolved = map(str.strip, line.split("|"))
        assert resolve(question, history, corpus) == (resolved or [question])[0]
        history.append(Turn(question, answer))


@pytest.mark.parametrize("earlier", ["?", "why?", "呢", "it " * 900, r"\1 (Ada) #1 [", "Who ｂuilt the Ｐetrel？"])
def test_odd_words_on_either_side_still_give_a_question(corpus, earlier):
    for question in (
        "?",
        "and",
        "呢",
        "why",
        "为什么",
        "and the?",
        "in?",
        "2020",
        r"and \g<9>?",
        "its",
        "her",
        earlier,
    ):
        assert resolve(question, [Turn("Who is the skipper?", earlier), Turn(earlier, earlier)], corpus).strip()
