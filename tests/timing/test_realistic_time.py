"""`--realistic-time`: an inference takes the board's estimate of virtual time."""

import shutil

import pytest

from benchmarks.figures import BLAZEFACE
from host_sim.boards import load_board
from host_sim.costs.estimate import Timing
from ml import tflite
from ml.source import Source
from mlcam import cli

TIMED = """
import ml, time
model = ml.Model(%s)
began = time.ticks_ms()
model.predict([lambda *_: None])
print(time.ticks_diff(time.ticks_ms(), began))
"""
PATH = f"'/rom/{BLAZEFACE.name}'"
GUARDED = f"""
import asyncio, machine, ml
model, dog = ml.Model({PATH}, engine=%r), machine.WDT(timeout=30)
async def feed():
    while True:
        dog.feed(); await asyncio.sleep_ms(10)
async def main():
    asyncio.create_task(feed())
    %s([lambda *_: None])
    print("done")
asyncio.run(main())
"""


def middle_ms(board, engine):
    timing = Timing(tflite.read(Source.of(BLAZEFACE.read_bytes())))
    estimate = timing.on(load_board(board), engine)
    return pytest.approx((estimate.least_ms + estimate.most_ms) / 2, abs=1)


@pytest.mark.parametrize(
    "board, stock, arguments, engine",
    [
        ("openmv-rt1062", None, PATH, "openmv"),
        ("openmv-rt1062", None, f"path={PATH}, engine='mlcam'", "mlcam"),
        ("openmv-rt1062", None, repr(BLAZEFACE.stem), "openmv"),
        ("openmv-h7-plus", "4.7", PATH, "openmv"),
        ("openmv-n6", None, PATH, "mlcam"),
    ],
)
def test_predict_takes_the_time_of_its_board_and_engine(camera, board, stock, arguments, engine):
    run = camera.run_source(TIMED % arguments, board=board, stock=stock, realistic_time=True)
    assert int(run.output) == middle_ms(board, engine)


def test_the_flag_of_run(tmp_path, capsys):
    shutil.copy(BLAZEFACE, tmp_path / "a.tflite")
    script = tmp_path / "main.py"
    script.write_text(TIMED % "'a.tflite'")
    times = []
    for flags in ([], ["--realistic-time"]):
        assert not cli.main(["run", str(script), "--board", "esp32-s3", *flags])
        times.append(int(capsys.readouterr().out))
    assert times == [1, middle_ms("esp32-s3", "mlcam")]


def test_a_board_with_no_estimate_warns(camera):
    options = {"board": "unix", "sdcard": BLAZEFACE.parent, "realistic_time": True}
    run = camera.run_source(TIMED % repr(BLAZEFACE.name), **options)
    assert run.lines == ["1"] and "not a realistic time" in run.warnings[-1]


@pytest.mark.parametrize(
    "engine, call, survives",
    [
        ("mlcam", "await model.predict_async", True),
        ("mlcam", "model.predict", False),
        ("openmv", "await model.predict_async", False),  # the firmware cannot pause
    ],
)
def test_only_our_engines_pauses_let_a_task_feed_a_watchdog(camera, engine, call, survives):
    run = camera.run_source(GUARDED % (engine, call), realistic_time=True)
    assert (run.lines == ["done"]) == survives
    assert run.ms == (middle_ms("openmv-rt1062", engine) if survives else 30)


def test_a_model_is_busy_until_its_time_is_over_or_the_wait_is(camera):
    script = f"""
    import asyncio, ml
    model, inputs = ml.Model({PATH}, engine="mlcam"), [lambda *_: None]
    async def intrude():
        await asyncio.sleep_ms(20)
        try: model.predict(inputs)
        except RuntimeError: print("busy")
    async def main():
        asyncio.create_task(intrude())
        try: await asyncio.wait_for_ms(model.predict_async(inputs), 40)
        except asyncio.TimeoutError: print("late")
        print(len(model.predict(inputs)))
    asyncio.run(main())
    """
    assert camera.run_source(script, realistic_time=True).lines == ["busy", "late", "2"]


def test_a_loop_that_only_predicts_ends_on_time(camera):
    script = f"import ml\nmodel = ml.Model({PATH})\nwhile True: model.predict([lambda *_: None])"
    run = camera.run_source(script, seconds=1, realistic_time=True)
    assert 1000 <= run.ms < 1000 + run.ms / len(run.predictions)
