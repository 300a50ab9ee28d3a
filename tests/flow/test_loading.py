# ruff: noqa: UP031 (JSON is full of braces, so its templates use %)
import json
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from leadline import Flow, Recall
from leadline.core.settings import Limits
from leadline.flow.faults import InvalidFlowError
from leadline.flow.fields import LocalPath, ModelName, ParentName, Url
from leadline.flow.parsing import parse_source
from tests.flow.toys import give, ids, load, node, spec

JSON = """// A comment
{"name": "渡轮", /* and another */
 "variables": {"region": "no", "url": "http://a//b", "since": "2024-01-01", "floor": 1e-3},
 "nodes": [{"name": "a", "processor": "give", "processor_conf": {"ids": "12"}},
           {"name": "z", "processor": "limit", "processor_conf": {"k": 1,},},],
 "edges": [{"source": "a", "target": "z", "condition": "region == \\"no\\""}]}
"""
YAML = """# A comment
name: 渡轮
variables: {region: no, url: "http://a//b", since: 2024-01-01, floor: 1e-3}
nodes:
  - &first {name: a, processor: give, processor_conf: {ids: "12"}}
  - <<: *first
    name: z
    processor: limit
    processor_conf:
      k: 1
edges:
  - {source: a, target: z, condition: region == "no"}
"""


def faults(data, **processors):
    with pytest.raises(InvalidFlowError) as caught:
        load(data, **processors)
    return caught.value.faults


def file_faults(tmp_path, text, name="flow.json"):
    (tmp_path / name).write_text(text, encoding="utf-8")
    return faults(tmp_path / name)


@pytest.mark.parametrize(("name", "text"), [("f.json", JSON), ("f", JSON), ("F.YML", YAML), ("f", YAML)], ids=range(4))
@pytest.mark.parametrize(("encoding", "newline"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n")])
async def test_a_flow_loads_the_same_however_it_was_saved(tmp_path, name, text, encoding, newline):
    (tmp_path / name).write_text(text, encoding=encoding, newline=newline)
    flow = load(tmp_path / name)
    assert flow.variables == {"region": "no", "url": "http://a//b", "since": "2024-01-01", "floor": 0.001}
    assert (flow.name, ids((await flow.run("q")).hits)) == ("渡轮", "1")


def test_slips_of_syntax_and_of_meaning_are_all_reported_at_once(tmp_path):
    text = """{
  "nodes": [
    {"name": "笔记", "processor": "giev"},
    {"name": "cut", "processor": "limit"
     "processor_conf": {"k": 0}},
  ]，
  "edges": [{"source": "A", "target": "cut"}]
}"""
    error = InvalidFlowError(file_faults(tmp_path, text))
    assert [(fault.line, fault.column, fault.message) for fault in error.faults] == [
        (3, 33, "Unknown processor 'giev'. Did you mean 'give'?"),
        (4, 41, "A comma is missing here."),
        (5, 30, "'k' should be greater than 0, not 0."),
        (6, 4, "'，' is a full-width comma. Use ','."),
        (7, 24, "Unknown node 'A'. The nodes are '笔记', 'cut'."),
    ]
    assert str(error).split("\n")[:5] == [
        "Found 5 faults.",
        "",
        f"{tmp_path / 'flow.json'}:3:33: Unknown processor 'giev'. Did you mean 'give'?",
        '   3 |     {"name": "笔记", "processor": "giev"},',
        "     |                                   ^^^^^^",
    ]


NODES = '"nodes": [{"name": "a", "processor": "give"}, {"name": "z", "processor": "give"}]'
EDGE = (
    "nodes: [{name: a, processor: give}, {name: z, processor: give}]\nedges:\n- source: a\n  target: z\n  condition: "
)
WHOLE = NODES + ', "output": "z"'


@pytest.mark.parametrize(
    ("suffix", "marked", "words"),
    [
        ("json", "{%s, ▶'name': \"x\"}" % WHOLE, "double quotes"),
        ("json", '{%s, "name": ▶“x”}' % WHOLE, "double quotes"),
        ("json", '{%s, ▶name: "x"}' % WHOLE, "double quotes"),
        ("json", '{%s, "name"▶："x"}' % WHOLE, "full-width colon"),
        ("json", '{%s, "name"▶ "x"}' % WHOLE, "colon is missing"),
        ("json", '{%s, "name": ▶None}' % WHOLE, "Write null"),
        ("json", '{%s, "timeout": ▶.5}' % WHOLE, "Write 0.5"),
        ("json", "{%s,▶,}" % WHOLE, "one too many"),
        ("json", "{%s,▶\u3000}" % WHOLE, "ideographic space"),
        ("json", "▶# note\n{%s}" % WHOLE, "'//'"),
        ("json", '{%s, ▶"output": "a"}' % WHOLE, "repeated"),
        ("json", '{%s, "name": "C:▶\\docs"}' % WHOLE, "Double the backslash"),
        ("json", '{%s, "name": ▶"x}' % WHOLE, "no closing quote"),
        ("json", '{%s, "name": ▶}' % WHOLE, "value is missing"),
        ("json", "▶{%s" % WHOLE, "never closed"),
        ("json", '{"nodes": [\n{}▶}', "'[' on line 1 is still open"),
        ("json", "{%s}▶}" % WHOLE, "goes on"),
        (
            "json",
            '{%s, "edges": [{"source": "a", "target": "z", "condition": "\\"\\u7c73\\" == ▶x"}]}' % NODES,
            "name 'x'",
        ),
        ("yaml", EDGE + ">\n    true &&\n    ▶x", "Unknown name 'x'"),
        ("yaml", EDGE + "'''a'' == ▶x'", "Unknown name 'x'"),
        ("yaml", EDGE + "▶!true", "in quotes"),
        ("yaml", "description: 渡轮🚢\n" + EDGE + "Query == '渡轮' && ▶x", "Unknown name 'x'"),
        ("yaml", "description: 渡轮▶\x07", "control code"),
        ("yaml", EDGE + "true ? true ▶: false", "quotes"),
        ("yaml", "nodes:\n▶\t- name: a", "spaces"),
        ("yaml", EDGE + "'true'\n  ▶target: z", "repeated"),
    ],
    ids=lambda value: value[-22:],
)
def test_the_caret_is_under_the_slip(tmp_path, suffix, marked, words):
    [fault] = file_faults(tmp_path, marked.replace("▶", ""), f"flow.{suffix}")
    lines = marked.partition("▶")[0].split("\n")
    assert words in fault.message
    assert (fault.line, fault.column) == (len(lines), len(lines[-1]) + 1)


@pytest.mark.parametrize("suffix", ["json", "yaml"])
def test_a_repeated_key_has_one_code_in_either_syntax(tmp_path, suffix):
    [fault] = file_faults(tmp_path, '{%s, "output": "a"}' % WHOLE, f"flow.{suffix}")
    assert fault.code == "repeated"


TWO = {"a": give(), "z": give()}


@pytest.mark.parametrize(
    ("data", "path", "words"),
    [
        (spec(TWO | {"b": give()}, "a b", "b z", "z a"), "edges[2].target", "cycle: a → b → z → a"),
        (spec(TWO, "a z", "z z"), "edges[1].target", "cycle: z → z"),
        (spec(TWO, "a z", "a z true"), "edges[1]", "repeated"),
        (spec(TWO, "a zz"), "edges[0].target", "Did you mean 'z'"),
        (spec(TWO), "nodes[0].name", '"output": "z"'),
        (spec(TWO, output="Z"), "output", "Did you mean 'z'"),
        ({"nodes": spec({"a": give()})["nodes"] * 2}, "nodes[1].name", "repeated"),
        ({"nodes": []}, "nodes", "at least 1"),
        ({"node": spec(TWO)["nodes"]}, "node", "Did you mean 'nodes'"),
        ({"nodes": [{"name": "a"}]}, "nodes[0]", "'processor' is missing"),
        ({"nodes": [{"name": "a", "processor": "limit", "k": 1}]}, "nodes[0].k", "belongs in 'processor_conf'"),
        (spec({"a": give()}, version=2), "version", "should be 1"),
        (spec({"a": give()}, variables={"Query": 1}), "variables.Query", "built in"),
        (spec({"a": give(idz="1")}), "nodes[0].processor_conf.idz", "Did you mean 'ids'"),
        (spec({"a": node("limit", k="3")}), "nodes[0].processor_conf.k", 'should be an integer, not "3"'),
        (spec({"a": node("limit", k=True)}), "nodes[0].processor_conf.k", "not true"),
        (spec({"a": node("os.system")}), "nodes[0].processor", "Unknown processor"),
        (spec({"a": node("filter", rule="Scor > 0")}), "nodes[0].processor_conf.rule", "Did you mean 'Score'"),
        (spec(TWO | {"b": give(sets_to={"v": 1})}, "a z v == 1", "b z"), "edges[0].condition", "set by 'b'"),
        (spec({"a": give(sets_to={"v": 1}, idz=1), "z": give()}, "a z v == 1"), "nodes[0].processor_conf.idz", "idz"),
        (spec({"a": give()}, variables={"v": {1}}), "", "cannot hold a set"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_one_mistake_gives_one_fault(data, path, words):
    [fault] = faults(data)
    assert words in fault.message
    assert fault.path == path


def test_a_rule_in_a_dict_is_shown_with_a_caret():
    [fault] = faults(spec(TWO, "a z 1 == isSave"))
    assert fault.excerpt == "     | 1 == isSave\n     |      ^^^^^^"


BOMB = "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in range(30))


def editor(rules):
    return {"nodes": [{"name": "a", "processor": "intervene", "processor_conf": {"rules": list(rules)}}]}


@pytest.mark.parametrize(
    "rule",
    [
        lambda n: {"when": "Query == ''" + " || false" * n},
        lambda n: {"when": f"Query matches 'code {n}'"},
        lambda n: {"when": f"Query matches `\\pL{{{n % 2 + 9}}}`"},
        lambda n: {"rewrite": {"pattern": f"code {n}", "replacement": ""}},
    ],
    ids=["forms", "patterns", "large patterns", "replacements"],
)
def test_a_flow_with_too_much_to_compile_is_refused_once(rule):
    with pytest.raises(InvalidFlowError, match=r"limits\.compiled_chars") as refusal:
        Flow.load(editor(map(rule, range(50))), limits=Limits(compiled_chars=200))
    assert len(refusal.value.faults) == 1


def test_rules_that_differ_only_in_strings_and_numbers_count_once_towards_the_limit():
    rules = ({"when": f"Query contains 'topic {n}' && len(Hits) < {n}"} for n in range(50))
    assert Flow.load(editor(rules), limits=Limits(compiled_chars=40))


@pytest.mark.parametrize(
    ("name", "text", "words"),
    [
        ("f.json", " " * 2**20 + "{}", "limits.flow_mb"),
        ("f.json", "[" * 100_000, "limits.json_depth"),
        ("f.yaml", "[" * 100_000, "limits.json_depth"),
        ("f.yaml", "&a [*a]", "limits.json_depth"),
        ("f.yaml", BOMB, "limits.flow_mb"),
        ("f.json", json.dumps({"nodes": [{}] * 1001}), "limits.flow_nodes"),
        ("f.json", "", "empty"),
        ("f.json", "[]", "A flow is an object"),
    ],
    ids=range(8),
)
def test_a_file_past_a_limit_is_refused_by_name(tmp_path, name, text, words):
    [fault] = file_faults(tmp_path, text, name)
    assert words in fault.message


def test_a_dict_that_holds_itself_is_refused():
    data = {}
    data["nodes"] = [data]
    assert "limits.json_depth" in faults(data)[0].message


def test_a_missing_file_is_a_fault(tmp_path):
    assert "No such file" in faults(tmp_path / "none.json")[0].message


def test_a_fault_cannot_drive_the_terminal(tmp_path):
    assert "\x1b" not in str(InvalidFlowError(file_faults(tmp_path, '{"\x1b[2J": \x1b}')))


def test_a_processor_must_be_a_recall_or_a_transform_with_a_process_method():
    for wrong in dict, Recall:
        assert "subclass of Recall or Transform" in faults(spec({"a": node("odd")}), odd=wrong)[0].message


class Outside(Recall):
    paths: list[LocalPath] | None = None
    url: Url | None = None
    model: ModelName = "default"

    def process(self, ctx, hits):
        return []


@pytest.mark.parametrize(
    ("conf", "words"), [({"paths": ["x"]}, "a file"), ({"url": "http://x"}, "a URL"), ({"model": "new"}, "a new model")]
)
def test_an_untrusted_flow_names_no_path_url_or_new_model(conf, words):
    def untrusted(**conf):
        return Flow.load(spec({"a": node("out", **conf)}), processors={"out": Outside}, trusted=False, models=["known"])

    assert load(spec({"a": node("out", **conf)}), out=Outside)
    assert untrusted().plan.models == set()
    assert untrusted(model="known").plan.models == {"known"}
    with pytest.raises(InvalidFlowError, match=f"may not name {words}"):
        untrusted(**conf)


VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | st.text(),
    lambda inner: st.lists(inner) | st.dictionaries(st.text(), inner),
    max_leaves=8,
)


@given(VALUES, st.booleans())
def test_plain_json_reads_as_the_standard_library_reads_it(value, ascii_only):
    source = parse_source(json.dumps(value, ensure_ascii=ascii_only, indent=1), "f.json", Limits())
    assert (source.data, source.faults) == (value, [])


@settings(max_examples=300)
@given(st.sampled_from([("f.json", JSON), ("f.yaml", YAML)]), st.randoms(use_true_random=False))
def test_a_damaged_file_loads_or_gives_faults(sample, rng):
    name, text = sample
    for _ in range(rng.randint(1, 3)):
        at = rng.randrange(len(text))
        text = text[:at] + rng.choice(["", *"{}[]:,\"'\\\n #&*!-?0，\x00", "null"]) + text[at + rng.randrange(4) :]
    try:
        load(parse_source(text, name, Limits()))
    except InvalidFlowError as error:
        assert error.faults
        assert all(fault.file == name for fault in error.faults)


@given(st.randoms(use_true_random=False), VALUES)
def test_any_value_anywhere_loads_or_gives_faults(rng, value):
    rules = [{"when": "true", "pin": [{"id": "1"}], "set": {"v": 1}, "block": ["a"], "rewrite": "b"}]
    holder = data = spec({"a": node("intervene", rules=rules), "z": give()}, "a z v == 1", variables={}, output="z")
    key = rng.choice(list(holder))
    while isinstance(holder[key], (dict, list)) and holder[key] and rng.random() < 0.8:
        holder = holder[key]
        key = rng.choice(list(holder) if isinstance(holder, dict) else range(len(holder)))
    holder[key] = value
    with suppress(InvalidFlowError):
        assert load(data).plan.output in ("a", "z")


def test_a_setting_that_names_a_parent_is_checked_against_the_edges():
    class Weigh(Recall):
        weights: dict[ParentName, float]

        def process(self, ctx, hits):
            return []

    [fault] = faults(
        spec({"dense": give(), "z": node("weigh", weights={"dense": 1, "dens": 2})}, "dense z"), weigh=Weigh
    )
    assert fault.message == "'dens' is not a parent of 'z'. Did you mean 'dense'?"
    assert fault.path == "nodes[1].processor_conf.weights.dens"
