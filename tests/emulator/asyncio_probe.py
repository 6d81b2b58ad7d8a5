"""Prints what asyncio does, for the emulator and real MicroPython to agree on."""

import asyncio


async def count(name, times, ms=0, error=None):
    try:
        for turn in range(times):
            print(name, turn)
            await asyncio.sleep_ms(ms)
    except asyncio.CancelledError:
        print(name, "cancelled")
        raise
    if error:
        raise error
    return name


async def attempt(awaitable):
    try:
        print("gave", await awaitable)
    except (Exception, asyncio.CancelledError) as error:
        print("raised", type(error).__name__, isinstance(error, OSError))


async def gathering():
    await attempt(asyncio.gather(count("a", 3), count("b", 2), count("c", 1, 20)))
    await attempt(asyncio.gather(count("d", 1, 0, KeyError()), count("e", 2, 20)))
    await asyncio.sleep_ms(100)
    failing = count("f", 1, 0, KeyError(4))
    outcomes = await asyncio.gather(failing, count("g", 1), return_exceptions=True)
    print([type(each).__name__ for each in outcomes])
    await attempt(asyncio.gather())


async def cancelling():
    await attempt(asyncio.wait_for_ms(count("slow", 2, 500), 20))
    await attempt(asyncio.wait_for(count("quick", 2), 0.5))
    inner = asyncio.create_task(count("inner", 2, 500))
    outer = asyncio.create_task(attempt(inner))
    await asyncio.sleep_ms(10)
    print(outer.cancel())
    await outer
    print(inner.done(), inner.cancel())
    unstarted = asyncio.create_task(count("unstarted", 1))
    unstarted.cancel()
    await attempt(unstarted)


async def signalling():
    event, lock, flag = asyncio.Event(), asyncio.Lock(), asyncio.ThreadSafeFlag()

    async def guarded(name):
        await event.wait()
        async with lock:
            await count(name, 2)
        flag.set()

    tasks = [asyncio.create_task(guarded(name)) for name in "xyz"]
    await asyncio.sleep_ms(10)
    event.set()
    event.clear()
    await asyncio.gather(*tasks)
    await flag.wait()
    await attempt(asyncio.wait_for_ms(flag.wait(), 10))
    print(lock.locked())


async def unawaited():
    loop = asyncio.get_event_loop()
    loop.set_exception_handler(lambda _, context: print("lost", context["exception"].args))
    stray = loop.create_task(count("stray", 1, 0, KeyError(7)))
    await asyncio.sleep_ms(20)
    print(stray.done())


early = asyncio.create_task(count("early", 2))  # noqa: RUF006 (it is kept)
for part in (gathering, cancelling, signalling, unawaited):
    asyncio.run(part())
