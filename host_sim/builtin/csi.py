"""OpenMV's camera module, from firmware 4.8."""

from collections.abc import Callable
from typing import Any

from host_sim.builtin import Emulated
from host_sim.builtin.image import Image
from host_sim.emulator.context import running
from host_sim.emulator.image_sensor import FORMATS, FRAME_SIZES, Settings, constant

# The requests of `ioctl`. Each of the first has a SET and a GET, which gives this until it is set.
_CONTROLS: dict[str, Any] = {
    "READOUT_WINDOW": (0, 0, 2592, 1944),
    "TRIGGERED_MODE": False,
    "FOV_WIDE": False,
    "NIGHT_MODE": False,
}
_ACTIONS = """
    TRIGGER_AUTO_FOCUS PAUSE_AUTO_FOCUS RESET_AUTO_FOCUS WAIT_ON_AUTO_FOCUS HIMAX_MD_ENABLE
    HIMAX_MD_WINDOW HIMAX_MD_THRESHOLD HIMAX_MD_CLEAR HIMAX_OSC_ENABLE LEPTON_SET_MODE
    LEPTON_SET_RANGE LEPTON_SET_MEASUREMENT_MODE LEPTON_SET_MEASUREMENT_RANGE
""".split()
_REQUESTS = [f"{verb}_{control}" for control in _CONTROLS for verb in ("SET", "GET")] + _ACTIONS

# Scripts compare these or pass them back, so a number need not be the firmware's.
_SENSORS = """
    OV5640 OV2640 OV7670 OV7690 OV7725 OV9650 MT9V022 MT9V024 MT9V032 MT9V034 MT9M114 LEPTON BOSON
    HM01B0 HM0360 GC2145 GENX320 PAG7920 PAG7936 PAJ6100 FROGEYE2020
""".split()
_OV5640 = 0x56
CONSTANTS = {
    **{name: constant(name) for name in (*FORMATS, *FRAME_SIZES)},
    **{name: code for code, name in enumerate(_SENSORS, _OV5640)},
    **{f"IOCTL_{name}": code for code, name in enumerate(_REQUESTS)},
    **{"NORMAL": 0, "NEGATIVE": 1, "PALETTE_RAINBOW": 0, "PALETTE_IRONBOW": 1},
    **{"SINGLE_BUFFER": 1, "DOUBLE_BUFFER": 2, "TRIPLE_BUFFER": 3, "VIDEO_FIFO": 4},
}
globals().update(CONSTANTS)
__all__ = ["CSI", "devices"]
__all__ += CONSTANTS


def devices() -> list[int]:
    """The ids of the image sensors. There is one, and it calls itself an OV5640."""
    return [_OV5640]


def _switch(name: str) -> Any:
    def accessor(self: "CSI", enable: object = None) -> bool | None:
        """Turn it on or off, or with no argument tell which it is."""
        if enable is None:
            return getattr(self._imager.settings, name)
        setattr(self._imager.settings, name, bool(enable))
        return None

    return accessor


class CSI(Emulated):
    """The camera. An accessor reads when it is given no argument. Tuning changes no pixel."""

    def __init__(
        self, *, cid: int = -1, delays: bool = True, fflush: bool = True, stream: Any = None
    ) -> None:
        self._imager = running().imager

    hmirror = _switch("hmirror")
    vflip = _switch("vflip")
    transpose = _switch("transpose")
    auto_rotation = _switch("auto_rotation")

    def reset(self, *, hard: bool = True) -> None:
        """Forget every setting."""
        self._imager.settings = Settings()

    def snapshot(
        self,
        *,
        time: int = -1,
        frames: int = -1,
        update: bool = True,
        blocking: bool = True,
        image: Image | None = None,
    ) -> Image | Any:
        """The next frame. With `time` (ms) or `frames`, it only waits, and uses up no input."""
        if time >= 0 or frames >= 0:
            self._imager.skip(frames, time)
            return None
        frame = self._imager.snapshot()
        if image is None:
            return frame
        across, down = image.width() / frame.width(), image.height() / frame.height()
        return image.draw_image(frame, 0, 0, x_scale=across, y_scale=down)

    def width(self) -> int:
        """The frame's width, whatever the window."""
        return self._imager.size()[0]

    def height(self) -> int:
        """The frame's height, whatever the window."""
        return self._imager.size()[1]

    def pixformat(self, pixformat: int | None = None) -> int | None:
        """RGB565, GRAYSCALE, BINARY, BAYER, YUV422 or JPEG."""
        if pixformat is None:
            return self._imager.settings.pixformat
        self._imager.set_pixformat(pixformat)
        return None

    def framesize(self, framesize: Any = None) -> Any:
        """A constant such as QVGA, or (w, h)."""
        if framesize is None:
            return self._imager.settings.framesize
        return self._imager.set_framesize(framesize)

    def window(self, window: Any = None) -> Any:
        """The part of the frame that a snapshot holds: (w, h) or (x, y, w, h)."""
        if window is None:
            return self._imager.settings.window or (0, 0, *self._imager.size())
        return self._imager.set_window(window)

    def framerate(self, rate: int | None = None) -> int | None:
        """Frames per second of virtual time."""
        if rate is None:
            return round(self._imager.rate)
        if rate < 0:
            raise RuntimeError("The requested frame rate is not supported")
        self._imager.settings.framerate = rate
        return None

    def framebuffers(self, count: int | None = None, *, expand: bool = False) -> int | None:
        """The number is kept, but there is always one buffer."""
        if count is None:
            return self._imager.settings.framebuffers
        self._imager.settings.framebuffers = count
        return None

    def auto_gain(
        self, enable: object, gain_db: float | None = None, gain_db_ceiling: float | None = None
    ) -> None:
        """Accepted. `gain_db()` gives the value back."""
        self._keep("gain_db", gain_db)

    def auto_exposure(self, enable: object, exposure_us: int = -1) -> None:
        """Accepted. `exposure_us()` gives the value back."""
        self._keep("exposure_us", exposure_us if exposure_us >= 0 else None)

    def auto_whitebal(self, enable: object, rgb_gain_db: tuple[float, ...] | None = None) -> None:
        """Accepted. `rgb_gain_db()` gives the values back."""
        self._keep("rgb_gain_db", rgb_gain_db and tuple(rgb_gain_db))

    def auto_blc(self, enable: object, regs: list[int] | None = None) -> None:
        """Accepted. `blc_regs()` gives the values back."""
        self._keep("blc_regs", regs and tuple(regs))

    def gain_db(self) -> float:
        """What `auto_gain` was last given."""
        return self._imager.settings.gain_db

    def exposure_us(self) -> int:
        """What `auto_exposure` was last given."""
        return self._imager.settings.exposure_us

    def rgb_gain_db(self) -> tuple[float, ...]:
        """What `auto_whitebal` was last given."""
        return self._imager.settings.rgb_gain_db

    def blc_regs(self) -> list[int]:
        """What `auto_blc` was last given."""
        return list(self._imager.settings.blc_regs)

    def color_palette(self, palette: int | None = None) -> int | None:
        """The colours of a thermal sensor."""
        self._keep("color_palette", palette)
        return self._imager.settings.color_palette if palette is None else None

    def contrast(self, level: int) -> bool:
        """Accepted."""
        return True

    brightness = saturation = gainceiling = quality = special_effect = contrast

    def sleep(self, enable: object) -> bool:
        """Accepted."""
        return True

    shutdown = colorbar = sleep

    def lens_correction(self, enable: object, radi: int, coef: int) -> bool:
        """Accepted."""
        return True

    def flush(self) -> None:
        """On a camera, show the frame in the IDE now. Here each is shown when it is finished."""

    def readable(self) -> bool:
        """Whether a frame is ready, which it always is."""
        return True

    def cid(self) -> int:
        """The sensor's id, which is OV5640 on every board."""
        return _OV5640

    def frame_callback(self, callback: Callable[[], object] | None = None) -> None:
        """Have a function called as each snapshot arrives."""
        self._imager.settings.frame_callback = callback

    def vsync_callback(self, callback: Callable[[int], object] | None = None) -> None:
        """Have a function called with 1 and then 0 as each snapshot arrives."""
        self._imager.settings.vsync_callback = callback

    def ioctl(self, request: int, *values: object) -> Any:
        """Accepted. A GET gives what its SET was last given."""
        if request not in range(len(_REQUESTS)):
            return None
        verb, _, control = _REQUESTS[request].partition("_")
        controls = self._imager.settings.controls
        if verb == "SET":
            controls[control] = values
        if verb != "GET":
            return None
        values = controls.get(control, (_CONTROLS[control],))
        return values[0] if len(values) == 1 else values

    def _write_reg(self, address: int, value: int) -> None:
        """Accepted. `__read_reg` gives the value back."""
        self._imager.settings.registers[address] = value

    def _read_reg(self, address: int) -> int:
        """What was last written to a register of the sensor, or 0."""
        return self._imager.settings.registers.get(address, 0)

    vars().update({"__write_reg": _write_reg, "__read_reg": _read_reg})  # which `def` would mangle

    def _keep(self, name: str, value: object) -> None:
        if value is not None:
            setattr(self._imager.settings, name, value)
