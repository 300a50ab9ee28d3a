import asyncio
from itertools import count

import pytest

from leadline.server import lanes


@pytest.fixture(autouse=True)
def no_waiting(monkeypatch):
    monkeypatch.setattr(lanes, "LOOK_SECONDS", 1e-9)


async def test_searches_take_turns_while_the_process_is_busy(monkeypatch):
    monkeypatch.setattr(lanes, "process_time", count().__next__)
    monkeypatch.setattr(lanes, "MOST_LOOKS", 10**9)
    taking, inside, seen = lanes.Lanes(2), set(), []

    async def search(number):
        async with taking.taken():
            inside.add(number)
            for _ in range(50):
                seen.append(len(inside))
                await asyncio.sleep(0)
            inside.remove(number)

    await asyncio.gather(*map(search, range(6)))
    assert max(seen) == 2


@pytest.mark.parametrize(("clock", "looks"), [(float, 10**9), (count().__next__, 3)], ids=["idle", "busy for long"])
async def test_searches_that_wait_do_not_hold_the_others_up(monkeypatch, clock, looks):
    monkeypatch.setattr(lanes, "process_time", clock)
    monkeypatch.setattr(lanes, "MOST_LOOKS", looks)
    taking, everyone = lanes.Lanes(2), asyncio.Barrier(6)

    async def search():
        async with taking.taken():
            return await everyone.wait()

    assert sorted(await asyncio.wait_for(asyncio.gather(*(search() for _ in range(6))), 120)) == list(range(6))
