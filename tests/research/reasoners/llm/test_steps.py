import pytest
from hypothesis import given
from hypothesis import strategies as st

from leadline.core.errors import ModelError
from leadline.research.plan import Step
from leadline.research.reasoners.llm.steps import read_proposal

QUESTION = "How has the Kestrel Line changed?"
TWO = ["Which ferries were built?", "Which routes were closed?"]


def questions(reply, question=QUESTION, earlier=(), next_id=1):
    return [step.question for step in read_proposal(reply, question, earlier, next_id).steps]


@pytest.mark.parametrize(
    "shape",
    [
        '{"steps": [{"id": 1, "question": "A"}, {"id": 2, "question": "B"}]}',
        'Sure [1]!\n```json\n["A", "B"]\n```',
        "['A', 'B',]",
        '{"result": {"notes": [], "sub_questions": [{"query": "A"}, {"query": "B"}]}}',
        '{"steps": [{"question": "A"}, {"question": "B"}, {"question": "Which was cut o',
        "Here is my plan:\n1. A\n2) **B**",
        "- A\n- B",
        "A\nB",
    ],
)
def test_a_plan_is_read_in_any_shape(shape):
    assert questions(shape.replace("A", TWO[0]).replace("B", TWO[1])) == TWO


@pytest.mark.parametrize("reply", ['{"steps": []}', "[]", '{"irrelevant": ["boats"], "steps": []}'])
def test_an_empty_list_asks_for_nothing(reply):
    assert questions(reply) == []


@pytest.mark.parametrize("reply", ["The ferry fare is 12 euros [1].", '{"steps": 3}', "[" * 5000])
def test_a_reply_without_a_list_is_an_error(reply):
    with pytest.raises(ModelError):
        questions(reply)


@pytest.mark.parametrize(
    ("given_", "question", "repaired"),
    [
        (["Who founded the line?", "When were they born?"], QUESTION, "When were #1 born?"),
        (["Who founded the line?", "Why did they leave Varde?"], QUESTION, "Why did #1 leave Varde?"),
        (["Who founded the line?", "Who was her father?"], QUESTION, "Who was #1's father?"),
        (["Who founded the line?", "Where is the answer to step 1 buried?"], QUESTION, "Where is #1 buried?"),
        (["谁创办了这家公司？", "他在哪里出生？"], QUESTION, "#1在哪里出生？"),
        (["How have its fares changed?"], QUESTION, "How have Kestrel Line's fares changed?"),
        (["How does the line set its fares?"], QUESTION, "How does the line set its fares?"),
        (["How long does it take to cross?"], QUESTION, "How long does it take to cross?"),
        (["Who leads it?", "What is the IT budget?"], QUESTION, "What is the IT budget?"),
        (["Who closed ticket #4711?"], QUESTION, "Who closed ticket #4711?"),
        (["When were they born?"], "Who is older, Odile Marsh or Tomas Brill?", None),
        (["Where was #1 born?"], QUESTION, None),
    ],
)
def test_a_step_that_cannot_stand_alone_is_repaired_or_dropped(given_, question, repaired):
    assert questions(repr(given_), question)[len(given_) - 1 :] == ([repaired] if repaired else [])


def test_a_reflection_may_number_from_one_again_or_refer_to_an_old_step():
    earlier = [Step(id=id_, question="old") for id_ in range(4)]
    reply = '[{"id": 1, "question": "Who married #3?"}, {"id": 2, "question": "Where was #1 born?"}]'
    steps = read_proposal(reply, QUESTION, earlier, 4).steps
    assert [(step.id, step.after, step.question) for step in steps] == [
        (4, (3,), "Who married #3?"),
        (5, (4,), "Where was #4 born?"),
    ]


@given(
    st.recursive(
        st.one_of(st.none(), st.integers(), st.sampled_from(["", "ferry #1", "Where is it?", "boats"])),
        lambda inner: (
            st.lists(inner)
            | st.dictionaries(st.sampled_from(["steps", "id", "question", "collections", "name"]), inner)
        ),
    )
)
def test_whatever_the_reply_steps_wait_only_for_earlier_ones(value):
    try:
        steps = read_proposal(repr(value), QUESTION, (), 1).steps
    except ModelError:
        steps = []
    assert all(parent < step.id for step in steps for parent in step.after)


def test_a_step_copied_from_the_prompts_example_is_dropped():
    reply = '["Who supplied the Pellin pump?", "When did #1 go bankrupt?", "Who built the Petrel?"]'
    assert questions(reply, "Who founded the yard that built the Petrel?") == ["Who built the Petrel?"]


def test_a_reference_without_its_sign_is_still_one():
    assert questions('["Who built the Petrel?", "What did 1 win?", "Why did 2 ships sink?"]')[1:] == [
        "What did #1 win?",
        "Why did 2 ships sink?",
    ]
    reply = """["Who built the Petrel?", "Where is 1's office?", "Who was Apollo 1's pilot?"]"""
    assert questions(reply, "Where is the Petrel's builder?")[1:] == [
        "Where is #1's office?",
        "Who was Apollo 1's pilot?",
    ]


@pytest.mark.parametrize(
    "step", ["Why did 3 people die at the quay?", "What was 2 million euros spent on?", "What does 1 ticket cost?"]
)
def test_a_number_that_counts_something_is_no_reference(step):
    assert questions(repr(["Who runs the ferry?", step]))[1:] == [step]
