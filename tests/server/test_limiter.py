import asyncio
from itertools import count

import pytest

from leadline.server import limiter


@pytest.fixture(autouse=True)
def no_waiting(monkeypatch):
    monkeypatch.setattr(limiter, "LOOK_SECONDS", 1e-9)


async def test_searches_take_turns_while_the_process_is_busy(monkeypatch):
    monkeypatch.setattr(limiter, "process_time", count().__next__)
    monkeypatch.setattr(limiter, "MOST_LOOKS", 10**9)
    taking, inside, seen = limiter.ConcurrencyLimiter(2), set(), []

    async def search(number):
        async with taking.slot():
            inside.add(number)
            for _ in range(50):
                seen.append(len(inside))
                await asyncio.sleep(0)
            inside.remove(number)

    await asyncio.gather(*map(search, range(6)))
    assert max(seen) == 2


@pytest.mark.parametrize(("clock", "looks"), [(float, 10**9), (count().__next__, 3)], ids=["idle", "busy for long"])
async def test_searches_that_wait_do_not_hold_the_others_up(monkeypatch, clock, looks):
    monkeypatch.setattr(limiter, "process_time", clock)
    monkeypatch.setattr(limiter, "MOST_LOOKS", looks)
    taking, everyone = limiter.ConcurrencyLimiter(2), asyncio.Barrier(6)

    async def search():
        async with taking.slot():
            return await everyone.wait()

    assert sorted(await asyncio.wait_for(asyncio.gather(*(search() for _ in range(6))), 120)) == list(range(6))
