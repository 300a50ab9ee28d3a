import asyncio
import contextvars
import subprocess
import sys
import threading

import pytest

from leadline.core.threads import Pool, run_blocking


@pytest.fixture
def gate():
    event = threading.Event()
    yield event
    event.set()


async def abandon(pool, gate):
    """Start a call that hangs, and give up on it."""
    started = threading.Event()
    task = asyncio.create_task(pool.run(lambda: (started.set(), gate.wait())))
    assert await asyncio.to_thread(started.wait, 120)
    task.cancel()
    await asyncio.gather(task, return_exceptions=True)


async def test_a_call_gets_its_arguments_and_its_callers_context():
    variable = contextvars.ContextVar("variable")
    variable.set(1)
    assert await run_blocking(lambda a, b: a + b + variable.get(), 10, b=100) == 111


@pytest.mark.parametrize(("call", "error"), [(lambda: 1 / 0, ZeroDivisionError), (iter(()).__next__, RuntimeError)])
async def test_an_exception_reaches_the_caller(call, error):
    with pytest.raises(error):
        await asyncio.wait_for(run_blocking(call), 120)


async def test_exactly_as_many_calls_run_at_once_as_there_are_slots():
    pool, barrier = Pool(slots=3), threading.Barrier(3, timeout=120)
    threads = await asyncio.gather(*(pool.run(lambda: (barrier.wait(), threading.get_ident())[1]) for _ in range(30)))
    assert len(set(threads)) == 3


async def test_abandoned_calls_do_not_starve_later_ones(gate):
    pool = Pool(slots=2)
    for _ in range(10):
        await abandon(pool, gate)
    assert await asyncio.wait_for(pool.run(lambda: "served"), 120) == "served"


async def test_abandoned_calls_are_bounded_too_and_give_their_places_back(gate):
    pool = Pool(slots=1, spare=2)
    for _ in range(3):
        await abandon(pool, gate)
    waiting = asyncio.create_task(pool.run(lambda: "served"))
    await asyncio.sleep(0.05)
    assert not waiting.done()
    gate.set()
    assert await asyncio.wait_for(waiting, 120) == "served"


async def test_a_call_cancelled_in_the_queue_never_runs(gate):
    pool, ran = Pool(slots=1), []
    first = asyncio.create_task(pool.run(gate.wait))
    second = asyncio.create_task(pool.run(lambda: ran.append(True)))
    await asyncio.sleep(0)
    second.cancel()
    await asyncio.gather(second, return_exceptions=True)
    gate.set()
    await asyncio.gather(first, pool.run(int))
    assert not ran


@pytest.mark.parametrize(
    ("work", "output"),
    [
        ("threading.Event().wait()", "gave up\n"),
        ("while not exiting.is_set(): hashlib.sha256(bytes(2**20))", "gave up\nfinished\n"),
    ],
)
def test_exit_leaves_a_hung_call_behind_and_waits_for_a_busy_one(work, output):
    script = f"""
import asyncio, atexit, hashlib, threading
from leadline.core.threads import run_blocking

started, exiting = threading.Event(), threading.Event()
atexit.register(exiting.set)

def call():
    started.set()
    {work}
    hashlib.sha256(bytes(2**24))
    print("finished")

async def main():
    task = asyncio.create_task(run_blocking(call))
    await asyncio.to_thread(started.wait)
    await asyncio.sleep(0.05)

asyncio.run(main())
print("gave up")
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, timeout=60)
    assert (done.returncode, done.stdout, done.stderr) == (0, output, "")
