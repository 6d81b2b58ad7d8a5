"""The ESP32's `camera`, as in cnadler86/micropython-camera-API, with an OV2640."""

import io
from functools import partial
from typing import Any

import numpy as np
from PIL import Image

from host_sim.builtin import Emulated
from host_sim.builtin.cameras import pixels
from host_sim.emulator.context import running
from host_sim.emulator.heap import Lease

__all__ = ["Camera", "FrameSize", "GainCeiling", "GrabMode", "PixelFormat"]

# In the order of the driver's numbers.
_SIZES = {
    "R96X96": (96, 96),
    "QQVGA": (160, 120),
    "R128x128": (128, 128),
    "QCIF": (176, 144),
    "HQVGA": (240, 176),
    "R240X240": (240, 240),
    "QVGA": (320, 240),
    "R320X320": (320, 320),
    "CIF": (400, 296),
    "HVGA": (480, 320),
    "VGA": (640, 480),
    "SVGA": (800, 600),
    "XGA": (1024, 768),
    "HD": (1280, 720),
    "SXGA": (1280, 1024),
    "UXGA": (1600, 1200),
}


def _numbered(name: str, members: list[str]) -> Any:
    numbers = {member: number for number, member in enumerate(members)}
    return type(name, (Emulated,), numbers | {"__module__": __name__})


FrameSize = _numbered("FrameSize", list(_SIZES))
PixelFormat = _numbered(
    "PixelFormat", "RGB565 YUV422 YUV420 GRAYSCALE JPEG RGB888 RAW RGB444 RGB555".split()
)
GrabMode = _numbered("GrabMode", ["WHEN_EMPTY", "LATEST"])
GainCeiling = _numbered("GainCeiling", "X2 X4 X8 X16 X32 X64 X128".split())

_FRAME_FORMATS = {
    PixelFormat.RGB565: "RGB565_BE",
    PixelFormat.YUV422: "YUV422",
    PixelFormat.GRAYSCALE: "GRAYSCALE",
}
# The room that a pixel has in the driver's frame buffer, for each format that works.
_PIXEL_BYTES = {
    PixelFormat.RGB565: 2,
    PixelFormat.YUV422: 2,
    PixelFormat.GRAYSCALE: 1,
    PixelFormat.JPEG: 0.2,
}
_WIRING = """
    data_pins pclk_pin vsync_pin href_pin sda_pin scl_pin xclk_pin xclk_freq powerdown_pin
    reset_pin i2c
""".split()
_REMEMBERED_ONLY = """
    ae_level aec2 aec_value agc_gain awb_gain bpc brightness colorbar contrast dcw denoise
    exposure_ctrl gain_ctrl gainceiling lenc raw_gma saturation sharpness special_effect wb_mode
    whitebal wpc
""".split()
_WRITABLE = (*_REMEMBERED_ONLY, "frame_size", "hmirror", "quality", "vflip")


class Camera(Emulated):
    """Each setting is a property, and also has the older methods `get_NAME` and `set_NAME`."""

    def __init__(
        self,
        *,
        pixel_format: int = PixelFormat.RGB565,
        frame_size: int = FrameSize.QQVGA,
        jpeg_quality: int = 85,
        fb_count: int = 1,
        grab_mode: int = GrabMode.WHEN_EMPTY,
        init: bool = True,
        **wiring: object,
    ) -> None:
        if unknown := sorted(wiring.keys() - set(_WIRING)):
            raise TypeError(f"unexpected keyword argument '{unknown[0]}'")
        self._session = running()
        self._room: Lease | None = None  # the frame buffers, while the camera is on
        self._buffer = bytearray()
        self._settings: dict[str, Any] = dict.fromkeys(_REMEMBERED_ONLY, 0) | {
            "hmirror": False,
            "vflip": False,
            "quality": jpeg_quality,
            "sensor_name": "OV2640",
            "max_frame_size": FrameSize.UXGA,
        }
        self.reconfigure(
            frame_size=frame_size,
            pixel_format=pixel_format,
            grab_mode=grab_mode,
            fb_count=fb_count,
        )
        if init:
            self.init()

    def init(self) -> None:
        """Turn the camera on. Its frame buffers take PSRAM from the heap."""
        self.deinit()
        nbytes = self.pixel_width * self.pixel_height * _PIXEL_BYTES[self.pixel_format]
        self._room = self._session.heap.lease(int(nbytes) * self.fb_count)

    def deinit(self) -> None:
        """Turn it off."""
        self._room = None

    def reconfigure(
        self,
        *,
        frame_size: int | None = None,
        pixel_format: int | None = None,
        grab_mode: int | None = None,
        fb_count: int | None = None,
    ) -> None:
        """Change the settings that are given."""
        if pixel_format is not None and pixel_format not in _PIXEL_BYTES:
            raise ValueError("Invalid pixel_format; use RGB565, YUV422, GRAYSCALE or JPEG")
        if frame_size is not None:
            if frame_size not in range(len(_SIZES)):
                raise ValueError("Invalid frame_size; use one of FrameSize, up to UXGA")
            width, height = list(_SIZES.values())[frame_size]
            self._settings.update(frame_size=frame_size, pixel_width=width, pixel_height=height)
        given = {"pixel_format": pixel_format, "grab_mode": grab_mode, "fb_count": fb_count}
        self._settings |= {name: value for name, value in given.items() if value is not None}
        if self._room:
            self.init()

    def capture(self) -> memoryview:
        """Wait for the next frame. The next capture overwrites it, and it cannot be drawn on."""
        if not self._room:
            raise OSError("Failed to capture image: the camera is off; call init() first")
        imager, size = self._session.imager, (self.pixel_width, self.pixel_height)
        imager.set_framesize(size)
        imager.settings.hmirror, imager.settings.vflip = self.hmirror, self.vflip
        rgb = imager.expose()
        format = _FRAME_FORMATS.get(self.pixel_format)
        data = pixels.pack(rgb, format) if format else _compressed(rgb, self.quality)
        seen = (data, *size, format) if format else (rgb,)
        imager.show(self._session.load("ml").Frame(*seen))
        if len(data) != len(self._buffer):
            self._buffer = bytearray(len(data))
        self._buffer[:] = data
        return pixels.read_only(self._buffer)

    def frame_available(self) -> bool:
        """Whether the camera is on, since `capture` does the waiting."""
        return bool(self._room)

    def free_buffer(self) -> None:
        """Give the last frame back to the driver, which may then fill it with anything."""
        self._buffer[:] = bytes(len(self._buffer))

    def __enter__(self) -> "Camera":
        return self

    def __exit__(self, *_: object) -> None:
        self.deinit()

    def __getattr__(self, name: str) -> Any:
        verb, _, setting = name.partition("_")
        if name in vars(self).get("_settings", ()):
            return self._settings[name]
        if verb == "get" and setting in self._settings:
            return lambda: self._settings[setting]
        if verb == "set" and setting in _WRITABLE:
            return partial(setattr, self, setting)
        return super().__getattr__(name)

    def __setattr__(self, name: str, value: Any) -> None:
        if name.startswith("_") or name not in self._settings:
            super().__setattr__(name, value)
        elif name == "frame_size":
            self.reconfigure(frame_size=value)
        elif name in _WRITABLE:
            self._settings[name] = value
        else:
            raise AttributeError(f"Camera.{name} is read-only")


def _compressed(rgb: np.ndarray, quality: int) -> bytes:
    file = io.BytesIO()
    Image.fromarray(rgb).save(file, "JPEG", quality=quality)
    return file.getvalue()


def __getattr__(name: str) -> Any:
    raise AttributeError(
        f"camera.{name} is not emulated; this is the maintained driver, so use camera.Camera()"
    )
