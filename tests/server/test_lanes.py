import asyncio

from leadline.server import lanes


async def most_at_once(seconds):
    taking, inside, seen = lanes.Lanes(2), set(), []

    async def search(number):
        async with taking.taken():
            inside.add(number)
            seen.append(len(inside))
            await asyncio.sleep(seconds)
            inside.remove(number)

    await asyncio.gather(*map(search, range(6)))
    return max(seen)


async def test_quick_searches_take_turns(monkeypatch):
    monkeypatch.setattr(lanes, "HOLD_SECONDS", 60)
    assert await most_at_once(0.001) == 2


async def test_a_search_that_waits_does_not_hold_the_others_up(monkeypatch):
    monkeypatch.setattr(lanes, "HOLD_SECONDS", 0)
    assert await most_at_once(0.2) > 2
