import pytest

from leadline.research.reasoners.extractive.kinds.sides import sides
from leadline.research.reasoners.extractive.request import request


@pytest.mark.parametrize(
    ("question", "kind"),
    [
        ("How has the port changed over time?", "history"),
        ("What is the history of the bicycle?", "history"),
        ("青岚电池是如何发展起来的？", "history"),
        ("Tell me about Hesk", "survey"),
        ("请介绍一下青岚电池", "survey"),
        ("Summarise our supplier contracts", "summary"),
        ("How does the ferry charge?", "explanation"),
        ("Why did the railway close?", "explanation"),
        ("电池如何防止起火？", "explanation"),
        ("What is a breakwater?", "definition"),
        ("What are the rules for mooring?", "list"),
        ("Which flags does the Petrel fly?", "list"),
        ("Which boats are permitted in the inner basin?", "list"),
        ("How can I book a berth from Python?", "howto"),
        ("What does Clause 4.2 of the charter say?", "section"),
        ("租约第五百条是怎么说的？", "section"),
        ("Which suppliers mention tin?", "documents"),
        ("How do the Petrel and the Dunlin differ?", "comparison"),
        ("What has changed between the 2023 and 2024 tariffs?", "changes"),
        ("Make a timeline of the port's storms", "timeline"),
        ("When did the Museum of Natural History change its name?", "fact"),
        ("How many cars does the ferry carry?", "fact"),
        ("How heavy is the anchor?", "fact"),
        ("What is the capital of Hesk?", "fact"),
        ("What was the change in dues between 2018 and 2019?", "fact"),
        ("Who wrote the summary of the report that compares the two ferries?", "fact"),
        ("沈若舟毕业于哪所大学？", "fact"),
        ("青岚电池的第一条生产线在哪里？", "fact"),
        ("Wer baute die Fähre?", "fact"),
        ("?", "fact"),
    ],
)
def test_a_questions_frame_decides_its_kind(question, kind):
    assert request(question).kind == kind


@pytest.mark.parametrize(
    ("question", "subject"),
    [
        ("How has Port Averil changed over time?", "Port Averil"),
        ("Which documents mention contract renewal?", "contract renewal"),
        ("Summarise these documents", ""),
        ("青岚电池是如何发展起来的？", "青岚电池"),
    ],
)
def test_the_subject_is_what_the_frame_leaves(question, subject):
    assert request(question).subject == subject


@pytest.mark.parametrize(
    ("question", "names", "aspect"),
    [
        ("Compare the engines of the Petrel and the Dunlin", ["Petrel", "Dunlin"], "engines"),
        ("How does Bank of Hesk differ from Orsa Savings on fees?", ["Bank of Hesk", "Orsa Savings"], "fees"),
        ("Compare the Hesk and Orsa mooring fees", ["Hesk", "Orsa"], "mooring fees"),
        ("Compare Charter version 2 and 3", ["Charter version 2", "Charter version 3"], ""),
        ("渡轮和引航船在动力上有什么不同？", ["渡轮", "引航船"], "动力"),
        ("Compare the ferries", [], ""),
    ],
)
def test_a_comparison_has_sides_and_may_have_an_aspect(question, names, aspect):
    assert sides(request(question)) == (names, aspect)
