import json
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from leadline.core.errors import RuleError
from leadline.core.records import Hit
from leadline.flow.rules.rule import Rule
from leadline.flow.rules.values import FUNCTIONS, HIT_FIELDS, LOOPS, OPERATORS, Budget

HEAD, *GO_CASES = map(json.loads, Path(__file__).with_name("go_expr.jsonl").read_text("utf-8").splitlines())
VARIABLES = {name: value for name, value in HEAD["scope"].items() if name != "Hits"}
HITS = [Hit(**{HIT_FIELDS[field]: value for field, value in hit.items()}) for hit in HEAD["scope"]["Hits"]]


def holds(text, **options):
    return Rule(text, **options).holds(VARIABLES, HITS, HITS[0])


@pytest.mark.parametrize("case", GO_CASES, ids=lambda case: case["rule"])
def test_rules_give_the_answers_of_gos_expr(case):
    try:
        answer = holds(case["rule"])
    except RuleError:
        answer = "error"
    assert answer == case["expect"]


@pytest.mark.parametrize(
    "text",
    [
        "7 / 2 == 3.5 && -7 % 4 == -3 && 1 / 0 > 1e300 && 1_000 == 1000",
        "1 < 2 <= 2 < 3 && !(1 < 3 < 2) && 1 < 2 == true",
        "!(3 < 2 < Hits[9].Score)",
        "isSafe != true && strict != 1 && true not in [1] && [1, [2]] == [1.0, [2]]",
        "1600000000 in 1..2000000000 && 1.5 not in 1..3 && len(3..1) == 0 && sum(1..4) == 10",
        "Query not contains 'x' && Query not startsWith 'x' && Query not endsWith 'x' && Query not matches 'x'",
        "region not contains 'x' && 'x' not in region",
        "Hits[0].Meta.a?.b.c == nil && region?.[0] == nil && Hits[0]['Meta']['lang'] == 'en'",
        "(region ?? region ?? -1) == -1 && 1 == region ?? 1 && (false ?? true) == false",
        "(false ? 1 : true ? 2 : 3) == 2 && (false ?: true) && (true ?.5 : 1) == .5",
        "len(filter(Hits, .Score > .3)) == 2 && sum(Hits, .Meta.year) == 6064 && count([true, false]) == 1",
        "any(Hits, any(tags, # == 'a') && .ID == 'c')",
        "max([]) == nil && mean([]) == 0 && max([1, 2], 3) == 3",
        "trim('  a ') + trim('xbx', 'x') == 'ab' && '\\u7c73' == '米'",
        "'a1' matches `^a\\d$` && tier matches 'g' + '.ld'",
        "Hits[0].Meta.in == nil && Hits[0].Page == nil",
        " || ".join(["false"] * 150) + " || true",
    ],
)
def test_these_rules_hold(text):
    assert holds(text)


def test_a_rule_over_each_hit_sees_its_fields_with_or_without_a_dot():
    assert holds(
        "Score == .Score && #.Kind == Kind && Signals.rank == nil && all(Hits, .Score <= Score)", each_hit=True
    )


@pytest.mark.parametrize(
    ("text", "column", "words"),
    [
        ("a = 1", 3, "Compare with '=='"),
        ("a AND b", 3, "Did you mean 'and'"),
        ("len（Hits） > 0", 4, "full-width. Use '('"),
        ("Query == “a”", 10, "curly quote"),
        ("Query == 'a", 10, "no closing quote"),
        ("len(Hits", 9, "')' is missing"),
        ("a &&", 5, "A value is missing"),
        ("lenn(Hits) > 0", 1, "Did you mean 'len'"),
        ("len() > 0", 1, "cannot take 0 arguments"),
        ("Query.lower() == 'a'", 12, "no methods"),
        ("Hits[0].score > 0", 8, "Did you mean 'Score'"),
        ("any(filter(Hits, true), .Titel == 'a')", 25, "Did you mean 'Title'"),
        ("Hits[0]['__class__'] == nil", 8, "no field '__class__'"),
        ("Hits.Score > 0", 5, "from a list"),
        (".Score > 0", 1, "needs a loop"),
        ("len(Hits)", 1, "Expected true or false"),
        ("Query == 1", 7, "never equal"),
        ("'a' in Query", 5, "contains"),
        ("a ?? 1 == 1", 1, "parentheses"),
        ("Query matches '\\d'", 16, "backticks"),
        ("Query matches '(?=a)'", 15, "RE2"),
        ("a == 99999999999999999999", 6, "too large"),
        ("a" * 2001, 1, "limits.rule_chars"),
        ("(" * 900 + "a" + ")" * 900, 34, "limits.rule_depth"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_slip_is_named_at_load_with_its_column(text, column, words):
    with pytest.raises(RuleError) as caught:
        Rule(text)
    assert words in str(caught.value)
    assert caught.value.column == column


def test_unknown_names_come_with_columns_and_suggestions():
    assert list(Rule("isSave == 1 && Query != None").unknown_names({"isSafe"})) == [
        ("isSave", 1, " Did you mean 'isSafe'?"),
        ("None", 25, " Write 'nil'."),
    ]


def nested(template, core, depth):
    for _ in range(depth):
        core = template.format(core)
    return core


@pytest.mark.parametrize(
    "text",
    [
        "sum(1..9000000000000) > 0",
        "max(1..9000000000000) > 0",
        nested("all(1..100, {})", "true", 8),
        "len(" + nested("map({}, # + # + # + # + # + #)", "[Query]", 25) + "[0]) > 0",
        "all(" + nested("map({}, [#, #, #, #, #, #])", "[1]", 25) + ", # == #)",
        "all(1..1000, Query matches Query + '|')",
    ],
    ids=lambda text: text[:30],
)
def test_a_rule_that_would_run_away_is_stopped(text):
    with pytest.raises(RuleError, match="too many steps"):
        Rule(text).holds(VARIABLES, HITS, budget=Budget(20_000))


def test_a_pattern_that_would_backtrack_for_ever_is_answered():
    assert not Rule("Query matches '^(a+)+$'").holds({"Query": "a" * 5000 + "!"})


def test_numpy_numbers_are_numbers_and_an_array_is_a_clean_error():
    assert Rule("!(Hits[0].Score > 0.6)").holds({}, [Hit(id="a", text="a", score=np.float32(0.5))]) is True
    with pytest.raises(RuleError):
        Rule("vector == 1").holds({"vector": np.ones(2)})


def test_a_rule_reaches_no_attribute_of_a_python_object():
    with pytest.raises(RuleError, match="from an object"):
        Rule("thing.name == 'a'").holds({"thing": Path("a")})


ATOMS = [
    *VARIABLES,
    "Hits",
    "Lang",
    "#",
    ".Score",
    "nil",
    "true",
    "0",
    "-1",
    "2.5",
    "1e999",
    "'a'",
    "'('",
    "[]",
    "1..3",
]
PIECES = [*ATOMS, *OPERATORS, *FUNCTIONS, *LOOPS, *"()[]{},?:!.\\'\"", "??", "?.", "not", "&&", "||", "'\\ud800'"]
SHAPES = [
    *(f"({{}} {sign} {{}})" for sign in [*OPERATORS, "&&", "||", "??", "?:"]),
    *(f"{name}({arguments})" for name in [*FUNCTIONS, *LOOPS] for arguments in ("{}", "{}, {}")),
    *("{}[{}]", "{}?.Meta", "[{}, {}]", "!{}", "-{}", "({} == nil)"),
]
WELL_FORMED = st.recursive(
    st.sampled_from(ATOMS), lambda part: st.builds(str.format, st.sampled_from(SHAPES), part, part), max_leaves=6
)


@settings(max_examples=1000)
@given(st.text() | st.lists(st.sampled_from(PIECES)).map(" ".join) | WELL_FORMED.map("{} != nil".format), st.booleans())
def test_any_string_gives_a_rule_or_a_clean_error(text, each_hit):
    try:
        rule = Rule(text, each_hit=each_hit)
    except RuleError as error:
        assert 1 <= error.column <= len(text) + 1
    else:
        with suppress(RuleError):
            assert isinstance(rule.holds(VARIABLES, HITS, HITS[0]), bool)


def test_rules_of_one_form_keep_their_own_literals_and_faults():
    def rule(pattern, number):
        return Rule(f"any([1, 2], # > {number}) && Query matches '{pattern}' && 1e-2 < 0.5")

    rules = [rule("a+", 1), rule("b+", 1), rule("a+", 2)]
    assert [each.holds({"Query": "aa"}) for each in rules] == [True, False, False]
    with pytest.raises(RuleError, match="not valid RE2") as caught:
        rule("(", 1000)
    assert caught.value.column == 40
    assert [column for _, column, _ in Rule("'a long text' == x").unknown_names([])] == [18]
