from graphlib import CycleError
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from leadline.flow.dag.graph import Graph


def reachable(edges, start):
    found = {b for a, b in edges if a == start}
    while more := {b for a, b in edges if a in found} - found:
        found |= more
    return found


@given(st.lists(st.tuples(st.integers(0, 7), st.integers(0, 7)), max_size=10))
def test_any_edges_give_an_order_and_its_ancestry_or_a_real_cycle(edges):
    try:
        graph = Graph(range(8), edges)
    except CycleError as cycle:
        path = cycle.args[1]
        assert path[0] == path[-1]
        assert len(path) > 1
        assert set(pairwise(path)) <= set(edges)
    else:
        assert sorted(graph.order) == list(range(8))
        assert all(graph.order.index(a) < graph.order.index(b) for a, b in edges)
        for a in range(8):
            assert {b for b in range(8) if graph.leads_to(a, b)} == reachable(edges, a)


def test_a_cycle_is_told_without_what_hangs_off_it():
    with pytest.raises(CycleError) as raised:
        Graph("eabcd", ["ab", "cd", "db", "bc", "de"])
    assert raised.value.args[1] == list("bcdb")


def test_parents_keep_the_order_of_the_edges():
    graph = Graph("abc", ["bc", "ac"])
    assert (graph.parents["c"], graph.roots, graph.sinks) == (["b", "a"], ["a", "b"], ["c"])
