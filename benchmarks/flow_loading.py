"""The CPU time that it takes to load flows of a megabyte, which is the most that the default limits allow.

python benchmarks/flow_loading.py
"""

import json
import random
import tempfile
import time
from functools import partial
from pathlib import Path

import yaml

from leadline import Flow, FlowError

SIZE = 1_000_000
draw = random.Random(0)


def editor(rules):
    return {"nodes": [{"name": "editor", "processor": "intervene", "processor_conf": {"rules": rules}}]}


def pins(count):
    rules = [
        {"when": f"lower(Query) contains 'topic {n}'", "pin": [{"text": f"Answer {n}."}], "block": [f"old/{n}.pdf"]}
        for n in range(count)
    ]
    return editor(rules)


def patterns(count):
    return editor([{"when": f"Query matches `(?i)code-{n}[a-z]+`", "rewrite": f"part {n}"} for n in range(count)])


def long_rules(count):
    rules = (" || ".join(f"len(Hits) == {draw.randrange(999)}" for _ in range(100)) for _ in range(count))
    return editor([{"when": rule} for rule in rules])


def unlike_rules(count):
    """No two have the same form."""
    tests = ["len(Hits) > 1", "Query contains 'a'", "Lang == 'en'", "any(Hits, .Score > 0.5)", "Query != 'b'"]
    return editor([{"when": " && ".join(draw.choices(tests, k=12))} for _ in range(count)])


def edges(count):
    nodes = [{"name": f"node {n}", "processor": "limit"} for n in range(1000)]
    pairs = [(n, n + step) for step in range(1, 20) for n in range(1000 - step)][:count]
    links = [{"source": f"node {a}", "target": f"node {b}", "condition": f"len(Hits) > {a}"} for a, b in pairs]
    return {"nodes": nodes, "edges": links, "output": "node 999"}


def filled(make, write):
    empty, some = len(write(make(0))), len(write(make(500)))
    return write(make(int(0.97 * 500 * (SIZE - empty) / (some - empty))))


def outcome(file):
    try:
        Flow.load(file)
    except FlowError as error:
        if "limits.compiled_chars" not in str(error):
            raise
        return ", refused"
    return ""


def main():
    to_yaml = partial(yaml.dump, Dumper=yaml.CSafeDumper)
    forms = {"json": json.dumps, "jsonc": lambda data: "// A comment\n" + json.dumps(data), "yaml": to_yaml}
    print(f"| Flow | {' | '.join(forms)} |\n|---|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as folder:
        Flow.load(pins(1))
        for make in pins, patterns, long_rules, edges, unlike_rules:
            seconds = []
            for suffix, write in forms.items():
                (file := Path(folder, f"flow.{suffix}")).write_text(filled(make, write), encoding="utf-8")
                began = time.process_time()
                verdict = outcome(file)
                seconds.append(f"{time.process_time() - began:.2f} s{verdict}")
            print(f"| {make.__name__.replace('_', ' ')} | {' | '.join(seconds)} |", flush=True)


if __name__ == "__main__":
    main()
