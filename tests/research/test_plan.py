from leadline.research.plan import Step, route

ALLOWED = ("boats", "people")
ASKED = [Step(id=0, question="Who founded the Kestrel Line?", collections=("boats",))]


def test_a_step_is_kept_to_allowed_collections():
    narrow = Step(id=1, question="ferry fare", collections=("people", "payroll"), wordings={"payroll": "pay"})
    invented = Step(id=2, question="tide times", collections=("payroll",))
    routed = route([narrow, invented], ASKED, ALLOWED, 4)
    assert [(step.collections, step.wordings) for step in routed] == [(("people",), {}), (ALLOWED, {})]


def test_no_collection_gets_a_question_twice():
    again = Step(id=1, question="The Kestrel Line was founded by whom?")
    assert route([again], ASKED, ALLOWED, 4)[0].collections == ("people",)
    assert route([again], ASKED, ("boats",), 4) == []


def test_the_same_question_of_another_edition_is_no_repeat():
    both = Step(id=0, question="What is the torque in revision A and in revision B?", collections=("boats",))
    assert route([Step(id=1, question="What is the torque in revision B?")], [both], ("boats",), 4)


def test_a_repeat_is_kept_if_another_step_needs_its_answer():
    proposed = [Step(id=1, question=ASKED[0].question), Step(id=2, question="Where was #1 born?", after=(1,))]
    assert [step.id for step in route(proposed, ASKED, ("boats",), 4)] == [1, 2]


def test_steps_past_the_limit_or_in_a_cycle_are_dropped():
    cycle = [Step(id=1, question="fare of #2", after=(2,)), Step(id=2, question="route of #1", after=(1,))]
    plain = [Step(id=id_, question=word) for id_, word in enumerate(["tide", "pier", "crew"], 3)]
    assert [step.id for step in route(cycle + plain, ASKED, ALLOWED, 2)] == [3, 4]


def test_only_awaited_answers_are_filled_in():
    step = Step(id=3, question="Did #1 sign order #2?", after=(1,), wordings={"people": "#1 签字了吗"})
    filled = step.filled({1: "Odile Marsh", 2: "Varde"})
    assert (filled.question, filled.wordings) == ("Did Odile Marsh sign order #2?", {"people": "Odile Marsh 签字了吗"})
