"""Virtual time, and the LEDs, pins, UARTs and timers that run on it."""

import subprocess

import pytest

from support import need

CAMERA = """
import csi, time
cam = csi.CSI(); cam.reset(); cam.pixformat(csi.GRAYSCALE); cam.framesize(csi.QQQVGA)
"""


def test_sleeps_take_exactly_their_virtual_time(camera):
    script = """
import time
start = time.ticks_us()
time.sleep(3600.5); time.sleep_ms(2000); time.sleep_us(7)
print(time.ticks_diff(time.ticks_us(), time.ticks_add(start, 3602_500_000 % 2**30)), time.time())
"""
    assert camera.run_source(script).lines == ["7 3602"]


def test_a_float_is_no_number_of_milliseconds(camera):
    with pytest.raises(TypeError):
        camera.run_source("import time; time.sleep_ms(0.5)")


def test_a_busy_wait_ends_on_time(camera):
    script = "import time\nwhile time.ticks_diff(time.ticks_ms(), 0) < 5000: pass"
    assert 5000 <= camera.run_source(script).ms <= 5002


def test_settling_takes_time_but_no_input(camera):
    script = f"""{CAMERA}
import sensor
print(cam.snapshot(time=2000), cam.snapshot(frames=30), time.ticks_ms())
sensor.skip_frames(); sensor.skip_frames(60); sensor.skip_frames(time=700)
print(time.ticks_ms(), cam.snapshot().width())
"""
    assert camera.run_source(script, frames=1).lines == ["None None 3000", "6000 80"]


@pytest.mark.parametrize(("setup", "fps"), [("", 30), ("cam.framerate(12)", 12)])
def test_the_clock_shows_the_frame_rate(camera, setup, fps):
    script = f"{CAMERA}{setup}\nclock = time.clock()\n"
    script += "while True: clock.tick(); cam.snapshot(); print(clock.fps())"
    rates = list(map(float, camera.run_source(script, frames=40).lines))
    assert rates == pytest.approx([fps] * 40, rel=1e-4)


def test_a_script_can_divide_by_the_time_of_an_inference(camera):
    script = """
import ml, time
model = ml.Model("/rom/blazeface_front_128.tflite")
start = time.ticks_ms()
model.predict([lambda *_: None])
print(1000 // time.ticks_diff(time.ticks_ms(), start))
"""
    assert camera.run_source(script).lines == ["1000"]


def test_dates_agree_with_micropython(camera):
    script = """
import time
for date in ((2000, 1, 1, 0, 0, 0, 0, 0), (2024, 2, 29, 13, 14, 15, 0, 0)):
    print(time.gmtime(time.mktime(date) + 86400 * 400)[:8])
"""
    command = [need("micropython"), "-c", script]
    real = subprocess.run(command, capture_output=True, text=True, check=True, env={"TZ": "UTC"})
    assert camera.run_source(script).output == real.stdout


def test_leds_pins_and_uarts_are_recorded_with_their_times(camera):
    script = """
import machine, pyb, time
red, out = machine.LED("LED_RED"), machine.Pin("P0", machine.Pin.OUT, value=1)
red.on(); time.sleep_ms(250); pyb.LED(1).toggle(); pyb.LED(3).on(); pyb.delay(50); out.low()
uart = pyb.UART(3, 115200, timeout_char=10)
print(uart.write("é"), uart.write(bytearray([0, 255])), red.value())
"""
    run = camera.run_source(script, board="openmv-h7")
    assert run.lines == ["2 2 0"]
    assert run.leds == {"LED_RED": [1, 0], "LED_BLUE": [1]}
    assert run.pins == {"P0": [1, 0]}
    assert run.uart == {3: b"\xc3\xa9\x00\xff"}
    assert [event.ms for event in run.events] == [0, 0, 250, 250, 300, 300, 300]


def test_a_script_reads_what_the_test_sends(camera):
    script = """
from machine import UART, Pin
uart = UART(1, 9600)
print(uart.any(), uart.readline(), uart.read(2), uart.read(), uart.read(), UART(2).any())
print([Pin("P1", Pin.IN, Pin.PULL_UP)(), Pin("P2", Pin.IN, Pin.PULL_UP)(), Pin(3, Pin.IN)()])
"""
    run = camera.send(1, "go\n").send(1, b"abc").set_pin("P2", 0).run_source(script)
    assert run.lines == ["6 b'go\\n' b'ab' b'c' None 0", "[1, 0, 0]"]


def test_timers_call_back_during_sleeps_and_idle_loops(camera):
    script = """
import machine, micropython, pyb, time
seen = []
machine.Timer(-1, mode=machine.Timer.ONE_SHOT, period=150, callback=lambda t: seen.append("once"))
timer = pyb.Timer(2, freq=10)
timer.callback(lambda t: micropython.schedule(seen.append, time.ticks_ms()))
time.sleep_ms(250)
while len(seen) < 4: pass
timer.deinit()
time.sleep(1)
print(seen)
"""
    assert camera.run_source(script).lines == ["[100, 'once', 200, 300]"]


def test_a_reset_ends_the_run(camera):
    run = camera.run_source("import machine\nprint(1)\nmachine.reset()\nprint(2)")
    assert run.lines == ["1"]
    assert "reset" in run.warnings[0]
