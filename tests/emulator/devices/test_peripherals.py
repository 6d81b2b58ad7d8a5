"""Buses, pulses, clocks and interrupts: what they record, and what a test supplies to them."""

import errno

import pytest

pytestmark = pytest.mark.camera(board="openmv-h7")


def test_i2c_chips_are_registers_bytes_or_functions(camera):
    script = """
    import machine, pyb
    bus = machine.I2C(1, freq=400_000)
    bus.writeto_mem(0x40, 0x1234, b"ab", addrsize=16)
    print(bus.scan(), bus.readfrom_mem(0x40, 0x11, 3), bus.readfrom(0x23, 2))
    bus.writeto(0x77, bytes([20]))
    print(bus.readfrom(0x77, 1), pyb.I2C(2, pyb.I2C.MASTER).mem_read(bytearray(1), 0x40, 0x20))
    """
    camera.supply("i2c", 0x40, {0x10: b"xyz", 0x20: 7}).supply("i2c", 0x23, b"\1\2\3")
    run = camera.supply("i2c", 0x77, lambda sent: bytes([sent[0] * 3])).run_source(script)
    assert run.lines == [r"[35, 64, 119] b'yz\x00' b'\x01\x02'", r"b'<' bytearray(b'\x07')"]
    assert run.values("i2c") == {0x40: [b"\x12\x34ab", b"\x11", b"\x20"], 0x77: [b"\x14"]}
    assert not run.warnings


def test_an_i2c_chip_can_be_unsupplied_or_unplugged(camera):
    script = "import machine; print(machine.I2C(1).readfrom_mem(0x48, 0, 2))"
    run = camera.run_source(script)
    assert run.lines == [r"b'\x00\x00'"]
    assert "I2C address 0x48" in run.warnings[0]
    with pytest.raises(OSError, match="ENODEV"):
        camera.supply("i2c", 0x48, OSError(errno.ENODEV, "ENODEV")).run_source(script)


def test_a_fault_in_a_test_s_function_is_not_the_script_s_to_catch(camera):
    script = "import machine\ntry: machine.UART(1).write('AT')\nexcept Exception: pass"
    with pytest.raises(ZeroDivisionError):
        camera.supply("uart", 1, lambda sent: 1 / 0).run_source(script)


def test_a_misspelt_kind_is_refused(camera):
    with pytest.raises(ValueError, match=r"'I2C'.*i2c"):
        camera.supply("I2C", 1, b"")


def test_spi_and_usb_give_supplied_bytes_in_order(camera):
    script = """
    import machine, pyb, struct
    spi, usb = machine.SPI(1, baudrate=1_000_000), pyb.USB_VCP()
    spi.write(struct.pack("3sB", "text", 9))
    print(spi.read(2), pyb.SPI(1, pyb.SPI.MASTER).send_recv(b"qr"))
    print(usb.any(), usb.recv(4, timeout=500), pyb.millis(), usb.recv(4, timeout=500))
    usb.send("done")
    """
    run = camera.supply("spi", 1, b"abc").supply("usb", 0, "snap", at_ms=120).run_source(script)
    assert run.lines == [r"b'ab' b'c\x00'", "False b'snap' 120 b''"]
    assert (run.data("spi"), run.data("usb"), run.ms) == ({1: b"tex\tqr"}, {0: b"done"}, 620)


def test_pulses_are_recorded_alike_however_they_are_made(camera):
    script = """
    import machine, pyb
    pwm = machine.PWM(machine.Pin.board.P7, freq=50, duty_ns=1_500_000)
    pwm.duty_u16(13107); pwm.freq(200)
    timer = pyb.Timer(4, freq=1000)
    channel = timer.channel(2, pyb.Timer.PWM, pin=pyb.Pin("P8"), pulse_width_percent=25)
    channel.pulse_width((timer.period() + 1) // 10); timer.freq(440)
    servo = pyb.Servo(1)
    servo.angle(-30); servo.pulse_width(1500); servo.angle(170)
    print(pwm.duty_ns(), servo.pulse_width())
    """
    run = camera.run_source(script)
    assert run.values("pwm") == {
        "P7": [(50, 0.075), (50, 0.2), (200, 0.2)],
        "P8": [(1000, 0.25), (1000, 0.1), (440, 0.1)],
    }
    assert run.values("servo") == {1: [-30, 0, 85]}
    assert run.lines == ["1000000 2420"]


def test_analogue_readings_hold_until_the_next(camera):
    script = """
    import machine, pyb, vl53l1x
    adc = machine.ADC("P6")
    print(adc.read_u16(), vl53l1x.VL53L1X(machine.I2C(2)).read())
    pyb.delay(100)
    print(adc.read_u16(), pyb.ADC(pyb.Pin("P6")).read())
    """
    camera.supply("adc", "P6", 1234).supply("adc", "P6", 40000, at_ms=60)
    assert camera.supply("distance", None, 87).run_source(script).lines == [
        "1234 87",
        "40000 2500",
    ]


def test_the_rtc_sets_the_date_but_not_the_ticks(camera):
    script = """
    import machine, time
    machine.RTC().datetime((2024, 2, 28, 2, 23, 59, 50, 0))
    time.sleep(15)
    print(machine.RTC().datetime(), time.localtime()[:3], time.ticks_ms())
    """
    assert camera.run_source(script).lines == ["(2024, 2, 29, 3, 0, 0, 5, 0) (2024, 2, 29) 15000"]


@pytest.mark.parametrize(
    "hang",
    [
        "time.sleep(9)",
        "machine.disable_irq(); time.sleep(9)",
        "machine.Timer(-1, period=5, callback=lambda _: time.sleep(9)); time.sleep(1)",
        "while True: pass",
    ],
)
def test_the_watchdog_bites_whatever_the_script_is_doing(camera, hang):
    script = "import machine, time\ndog = machine.WDT(timeout=300)\ntime.sleep_ms(250); dog.feed()"
    run = camera.run_source(f"{script}\n{hang}\nprint('alive')")
    assert [(each.ms, each.value) for each in run.events] == [
        (0, "start"),
        (250, "feed"),
        (550, "bite"),
    ]
    assert (run.output, run.status) == ("", 1)
    assert "watchdog" in run.warnings[0]


def test_pins_interrupt_on_their_edges(camera):
    script = """
    import machine, pyb, time
    Pin = machine.Pin
    def report(pin): print(pin.name(), pin.value(), time.ticks_ms())
    Pin("P0", Pin.IN, Pin.PULL_UP).irq(report, Pin.IRQ_FALLING)
    pyb.ExtInt("P1", pyb.ExtInt.IRQ_RISING_FALLING, Pin.PULL_DOWN, lambda _: report(Pin("P1")))
    time.sleep_ms(45)
    state = machine.disable_irq(); time.sleep_ms(25); machine.enable_irq(state)
    """
    for pin, level, ms in [
        ("P0", 0, 10),
        ("P0", 0, 15),
        ("P0", 1, 20),
        ("P1", 1, 30),
        ("P1", 0, 50),
    ]:
        camera.set_pin(pin, level, at_ms=ms)
    assert camera.run_source(script).lines == ["P0 0 10", "P1 1 30", "P1 0 70"]


def test_a_uart_interrupts_and_can_be_answered(camera):
    script = """
    import machine, time
    uart = machine.UART(1, 9600)
    uart.irq(lambda port: print(port.read(), time.ticks_ms()), machine.UART.IRQ_RXIDLE)
    time.sleep_ms(100); uart.write("at"); time.sleep_ms(100)
    """
    camera.send(1, "early").send(1, "late", at_ms=40).supply("uart", 1, bytes.upper, at_ms=50)
    assert camera.run_source(script).lines == ["b'early' 0", "b'late' 40", "b'AT' 100"]


@pytest.mark.parametrize("look", ["pin.value()", "uart.any()", "uart.read()"])
def test_a_polling_loop_misses_nothing_and_ends_in_few_turns(camera, look):
    script = f"""
    import csi, machine, time
    cam = csi.CSI(); cam.reset(); cam.pixformat(csi.GRAYSCALE); cam.framesize(csi.QQQVGA)
    cam.snapshot()
    pin, uart, turns = machine.Pin("P0", machine.Pin.IN), machine.UART(1), 0
    while not pin.value(): pass
    print(time.ticks_ms()); time.sleep_ms(5)
    try:
        while not {look}: turns += 1
    finally:
        print(turns)
    """
    camera.set_pin("P0", 1, at_ms=20_000).set_pin("P0", 0, at_ms=20_002)
    run = camera.run_source(script, frames=3)
    assert run.lines[0] == "20000"
    assert int(run.lines[1]) < 100_000
    assert "took no input" in run.warnings[0]


def test_the_frozen_libraries(camera):
    script = """
    import binascii, logging, pid, time
    control = pid.PID(p=2, i=10, imax=4)
    for error in (3, 3, 5):
        print(round(control.get_pid(error, 1), 2)); time.sleep_ms(100)
    logging.info("quiet")
    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(name)s %(message)s")
    logging.getLogger("door").info("%d faces", 2)
    print(binascii.b2a_base64("hi"), binascii.unhexlify("41"))
    """
    lines = ["6.0", "9.0", "14.0", "2000-01-01 00:00:00 door 2 faces", r"b'aGk=\n' b'A'"]
    assert camera.run_source(script).lines == camera.run_source(script).lines == lines


def test_a_sleep_ends_with_an_interrupt_and_a_pulse_is_timed(camera):
    script = """
    import machine, pyb
    pyb.RTC().wakeup(4000); pyb.stop()
    echo = machine.Pin("P2", machine.Pin.IN)
    print(pyb.millis(), machine.time_pulse_us(echo, 1), machine.time_pulse_us(echo, 1, 500))
    """
    camera.set_pin("P2", 1, at_ms=4010).set_pin("P2", 0, at_ms=4013)
    assert camera.run_source(script).lines == ["4000 3000 -2"]


def test_remote_calls_go_both_ways(camera):
    script = """
    import rpc
    motor, served = rpc.rpc_uart_master(baudrate=9600), rpc.rpc_usb_vcp_slave()
    print(bytes(motor.call("turn", b"left")), motor.call("absent"))
    def backwards(data): return bytes(data)[::-1]
    served.register_callback(backwards); served.loop()
    """
    camera.supply("rpc", "turn", "done").supply("rpc", "backwards", "abc", at_ms=30)
    run = camera.run_source(script)
    assert run.lines == ["b'done' None"]
    assert run.events[-1] == (30, "rpc", "backwards", b"cba")
