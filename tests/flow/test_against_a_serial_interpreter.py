"""Random flows, run concurrently with random delays, must give what a plain loop over their nodes gives."""

import asyncio
import random

import pytest

from tests.flow.toys import give, ids, load, reverse, spec

CONDITIONS = {
    "": lambda found, values: True,
    "len(Hits) == 0": lambda found, values: not found,
    "len(Hits) > 1": lambda found, values: len(found) > 1,
    "x % 2 == 0": lambda found, values: values["x"] % 2 == 0,
    "x <= y": lambda found, values: values["x"] <= values["y"],
    "len(Query) < 3": lambda found, values: len(values["Query"]) < 3,
    "Hits[1].ID < 'e'": lambda found, values: found[1] < "e",
}


def random_flow(rng):
    def sometimes(chance, value, otherwise):
        return value if rng.random() < chance else otherwise

    nodes, edges = {}, []
    for index in range(rng.randint(1, 12)):
        then = rng.choices(["return", "raise", "hang"], [8, 1, 1])[0]
        conf = {
            "then": then,
            "timeout": 0.001 if then == "hang" else None,
            "on_error": rng.choice(["skip", "drop"]),
            "wait": sometimes(0.5, rng.random() * 0.003, 0),
            "sets_to": {name: rng.randrange(100) for name in "xy" if rng.random() < 0.3},
            "rewrite": sometimes(0.2, chr(65 + index), None),
            "pin": sometimes(0.1, rng.choice("abpq"), ""),
            "block": sometimes(0.1, rng.choice("abcp"), ""),
        }
        parents = rng.sample(list(nodes), min(len(nodes), rng.randint(index > 2, 3)))
        edges += [(parent, f"n{index}", sometimes(0.4, rng.choice(list(CONDITIONS)), "")) for parent in parents]
        own = "".join(rng.sample("abcdefgh", rng.randint(0, 3)))
        nodes[f"n{index}"] = sometimes(0.5 if parents else 1, give(own, **conf), reverse(**conf))
    rng.shuffle(edges)
    return nodes, edges


def interpret(nodes, edges, output):
    """Nodes are given parents first. Nothing is handed down: each node looks back over its whole ancestry."""
    found, statuses, writes, ancestry, live, broken = {}, {}, {}, {}, set(), False

    def values_at(lineage):
        values = {"x": 0, "y": 1, "Query": "q"}
        for variable in values:
            writers = [name for name in lineage if variable in writes[name]]
            if standing := [name for name in writers if not any(name in ancestry[other] for other in writers)]:
                values[variable] = writes[standing[-1]][variable]
        return values

    def effects(key, names):
        return "".join(nodes[name]["processor_conf"][key] for name in names if statuses[name] == "ok")

    def unblocked(hits, names):
        return [hit for hit in hits if hit not in effects("block", names)]

    for name, node in nodes.items():
        conf, parents = node["processor_conf"], [a for a, b, _ in edges if b == name]
        lineage = [each for parent in parents for each in (*ancestry[parent], parent)]
        ancestry[name] = list(dict.fromkeys(reversed(lineage)))[::-1]
        found[name], writes[name], statuses[name] = [], {}, "skipped"
        if parents and not any((parent, name) in live for parent in parents):
            continue
        given = [hit for parent in parents if (parent, name) in live for hit in found[parent]]
        statuses[name] = {"return": "ok", "raise": "failed", "hang": "timeout"}[conf["then"]]
        if statuses[name] == "ok":
            found[name] = list(conf["ids"]) if "ids" in conf else given[::-1]
            rewritten = {"Query": values_at(ancestry[name])["Query"] + conf["rewrite"]} if conf["rewrite"] else {}
            writes[name] = conf["sets_to"] | rewritten
        else:
            broken = True
            found[name] = [] if "ids" in conf or node["on_error"] == "drop" else given
        found[name] = unblocked(found[name], [*ancestry[name], name])
        for source, target, condition in edges:
            try:
                if source == name and CONDITIONS[condition](found[name], values_at([*ancestry[name], name])):
                    live.add((source, target))
            except IndexError:
                broken = True
    pins = list(dict.fromkeys(effects("pin", nodes)))
    hits = unblocked(pins + [hit for hit in found[output] if hit not in pins], nodes)
    variables = values_at([*ancestry[output], output])
    del variables["Query"]
    return "".join(hits), variables, statuses, {name: "".join(hits) for name, hits in found.items()}, broken


async def compare(seed):
    rng = random.Random(seed)
    nodes, edges = random_flow(rng)
    written = dict(rng.sample(list(nodes.items()), len(nodes)))
    flow = load(spec(written, *map(" ".join, edges), variables={"x": 0, "y": 1}, output=list(nodes)[-1]))
    result = await flow.run("q")
    statuses = {entry.node: entry.status for entry in result.trace}
    stages = {name: ids(hits) for name, hits in result.stages.items()}
    # Pins come in the flow's stored order, so the interpreter walks that order.
    ordered = {name: nodes[name] for name in flow.plan.graph.order}
    expected = interpret(ordered, edges, flow.plan.output)
    assert (ids(result.hits), result.variables, statuses, stages, result.degraded) == expected, f"seed {seed}"


@pytest.mark.parametrize("batch", range(5))
async def test_random_flows_give_the_same_hits_and_variables(batch):
    await asyncio.gather(*(compare(batch * 100 + seed) for seed in range(100)))
