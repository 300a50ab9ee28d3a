import asyncio
import threading
from types import SimpleNamespace

from leadline import Flow
from leadline.core.settings import Limits, Settings
from leadline.models.pool import ModelPool
from tests.flow.toys import Echo, Give, Reverse, give, ids, node, reverse, spec


def load(data, seconds=0.01):
    processors = {"give": Give, "reverse": Reverse, "echo": Echo}
    return Flow.load(data, processors=processors, limits=Limits(flow_seconds=seconds))


async def test_a_node_that_hangs_meets_the_default_deadline():
    data = spec({"a": node("echo"), "b": reverse(then="hang"), "c": reverse(), "z": node("limit")}, "a b", "b c", "c z")
    result = await load(data).run("12")
    assert ids(result.hits) == "12"
    assert [entry.status for entry in result.trace] == ["ok", "timeout", "timeout", "ok"]
    assert "limits.flow_seconds" in result.warnings[0]


async def test_the_default_deadline_leaves_a_node_the_time_that_it_was_given():
    assert ids((await load(spec({"a": give("1", wait=0.05, timeout=300)})).run("q")).hits) == "1"


async def test_the_default_deadline_waits_for_a_model_that_is_loading():
    models, begun, loaded = ModelPool(Settings.load()), threading.Event(), threading.Event()
    loading = threading.Thread(target=models._once, args=("ranker", "slow", lambda: begun.set() or loaded.wait()))
    loading.start()
    begun.wait()
    run = asyncio.create_task(load(spec({"a": give(then="hang")})).run("q", services=SimpleNamespace(models=models)))
    await asyncio.sleep(0.05)
    has_ended = run.done()
    loaded.set()
    assert not has_ended
    assert (await run).trace[0].status == "timeout"
