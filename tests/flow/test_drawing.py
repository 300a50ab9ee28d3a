import random
from itertools import combinations
from xml.etree import ElementTree

import pytest

from leadline.flow.drawing.layout import lay_out
from tests.flow.test_against_a_serial_interpreter import random_flow
from tests.flow.toys import give, load, reverse, spec

FALLBACK = spec(
    {"guard": give(), "note": give(then="raise", timeout=5), "backup": give("1"), "rank": reverse(on_error="drop")},
    "guard note",
    "note rank len(Hits) > 0",
    "note backup len(Hits) == 0",
    "backup rank",
)
ODD = '"><script>\x1b[2J&]'


def test_the_text_has_a_lane_for_each_edge_and_a_line_for_each_condition():
    assert load(FALLBACK).draw().split("\n") == [
        "●    guard   give",
        "│",
        "●    note    give · ≤ 5 s",
        "├─╮",
        "◇ │    if len(Hits) > 0 → rank",
        "│ ◇    if len(Hits) == 0 → backup",
        "│ ●  backup  give",
        "├─╯",
        "●    rank    reverse · drop on error  → output",
    ]


def test_mermaid_has_the_conditions_on_the_edges():
    assert '    n1 -.->|"len(Hits) #62; 0"| n3' in load(FALLBACK).draw("mermaid").split("\n")


async def test_the_svg_names_each_node_and_edge_and_says_how_it_fared():
    flow = load(FALLBACK)
    groups = ElementTree.fromstring(flow.draw("svg", result=await flow.run("q"))).findall("{*}g")
    nodes = {g.get("data-node"): g.get("data-status") for g in groups if g.get("data-node")}
    assert nodes == {"guard": "ok", "note": "failed", "backup": "ok", "rank": "ok"}
    [dead] = [g for g in groups if g.get("data-status") == "dead"]
    assert (dead.get("data-source"), dead.get("data-target"), *dead.itertext()) == ("note", "rank", "len(Hits) > 0")


@pytest.mark.parametrize("form", ["text", "mermaid", "svg"])
def test_names_and_conditions_stay_text(form):
    picture = load(spec({ODD: give(), "end": give()}, f"{ODD} end Query == '{ODD}'")).draw(form)
    assert "\x1b" not in picture
    assert form == "text" or "<script" not in picture
    assert form != "svg" or len(ElementTree.fromstring(picture).findall("{*}g")) == 3


@pytest.mark.parametrize("seed", range(25))
def test_no_two_boxes_overlap_and_every_edge_goes_down(seed):
    nodes, edges = random_flow(random.Random(seed))
    flow = load(spec(nodes, *(f"{a} {b}" for a, b, _ in edges), output="n0"))
    layout = lay_out(flow.plan.graph, lambda name: (100, 40), lambda a, b: (150, 20))
    boxes = [*layout.nodes.values(), *(route[0] for route in layout.routes.values())]
    for a, b in combinations(boxes, 2):
        assert abs(a.x - b.x) >= (a.width + b.width) / 2 or abs(a.y - b.y) >= (a.height + b.height) / 2
    assert all(box.width / 2 <= box.x <= layout.size[0] - box.width / 2 for box in boxes)
    assert all(layout.nodes[a].y < layout.nodes[b].y for a, b, _ in edges)
    assert flow.draw().count("●") == len(nodes)
