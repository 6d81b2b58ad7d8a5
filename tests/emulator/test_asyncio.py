"""MicroPython's asyncio, on virtual time."""

import subprocess
from pathlib import Path

import pytest

from support import need

PROBE = Path(__file__).with_name("asyncio_probe.py")


def test_tasks_take_their_turns_as_in_micropython(camera):
    real = subprocess.check_output([need("micropython"), PROBE], text=True)
    assert camera.run(PROBE).lines == real.splitlines()


def test_streams_flags_and_sleeps_keep_virtual_time(camera):
    script = """
    import machine, time, uasyncio as asyncio
    async def echo(stream):
        while True:
            stream.write((await stream.readline()).upper()); await stream.drain()
    async def button(flag):
        while True:
            await flag.wait(); machine.LED(1).toggle()
    async def blink():
        await asyncio.sleep(3600); machine.LED(2).on()
    flag = asyncio.ThreadSafeFlag()
    machine.Pin("P0", machine.Pin.IN).irq(lambda _: flag.set(), machine.Pin.IRQ_RISING)
    loop = asyncio.get_event_loop()
    for task in (echo(asyncio.StreamReader(machine.UART(1))), button(flag), blink()):
        loop.create_task(task)
    loop.run_forever()
    """
    camera.send(1, "he", at_ms=10).send(1, "llo\nx", at_ms=30).set_pin("P0", 1, at_ms=70)
    assert camera.run_source(script, seconds=4000).events == [
        (30, "uart", 1, b"HELLO\n"),
        (70, "led", "LED_RED", 1),
        (3_600_000, "led", "LED_GREEN", 1),
    ]


def test_the_end_of_the_input_ends_every_task(camera):
    script = """
    import asyncio, csi, machine
    cam = csi.CSI(); cam.reset(); cam.pixformat(csi.GRAYSCALE); cam.framesize(csi.QQQVGA)
    async def watch():
        while True:
            print(cam.snapshot().width()); await asyncio.sleep(0)
    async def stubborn():
        try:
            while True:
                try: await asyncio.sleep(1)
                except BaseException: pass
        finally:
            await asyncio.sleep(1)
    async def main():
        asyncio.create_task(watch()); asyncio.create_task(stubborn())
        try: await asyncio.Event().wait()
        finally: machine.LED(1).off()
    asyncio.run(main())
    """
    run = camera.run_source(script, frames=2)
    assert (run.lines, run.leds, run.warnings) == (["80", "80"], {"LED_RED": [0]}, [])


@pytest.mark.parametrize(
    "wait", ["await asyncio.Event().wait()", "while 1: await asyncio.sleep(0)"]
)
def test_a_loop_with_nothing_to_do_ends(camera, wait):
    run = camera.run_source(f"import asyncio\nasync def main():\n  {wait}\nasyncio.run(main())")
    assert "took no input" in run.warnings[0]


def test_a_failure_is_raised_from_the_main_task_and_reported_from_another(camera):
    script = """
    import asyncio
    async def stray(): 1 / 0
    async def main():
        asyncio.create_task(stray()); await asyncio.sleep(1); raise KeyError("main")
    asyncio.run(main())
    """
    with pytest.raises(KeyError, match="main"):
        camera.run_source(script)
    assert "in stray" in camera.last.output
    assert "ZeroDivisionError" in camera.last.warnings[0]
