"""Video files and webcams, through PyAV, one frame at a time."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from fractions import Fraction
from pathlib import Path
from typing import Any

import numpy as np

from host_sim.media.stills import check_size, fill

# A suffix's encoder and pixel format.
ENCODERS = dict.fromkeys((".mp4", ".m4v", ".mov", ".mkv"), ("h264", "yuv420p")) | {
    ".avi": ("mpeg4", "yuv420p"),
    ".gif": ("gif", "rgb8"),
    ".webm": ("vp8", "yuv420p"),
}
SUFFIXES = [*ENCODERS, *".3gp .flv .mjpeg .mjpg .mpeg .mpg .mts .ogv .wmv".split()]
# A system's capture driver, and how it names a device.
WEBCAMS = {
    "darwin": ("avfoundation", "{}", {"framerate": "30"}),
    "linux": ("v4l2", "/dev/video{}", {}),
    "win32": ("dshow", "video={}", {}),
}


def describe(path: Path) -> tuple[int | None, float | None]:
    """A video's number of frames and its frames per second, where it states them."""
    with _opened(path) as stream:
        check_size(path, stream.codec_context.width, stream.codec_context.height)
        rate = stream.average_rate or stream.guessed_rate
        return stream.frames or None, float(rate) if rate else None


def file_frames(path: Path) -> Iterator[np.ndarray]:
    """A video's frames, upright and with square pixels."""
    with _opened(path) as stream:
        aspect = stream.sample_aspect_ratio or 1
        yield from (_upright(frame, aspect) for frame in stream.container.decode(stream))


def webcam_frames(device: str) -> Iterator[np.ndarray]:
    """A webcam's frames, for as long as they are wanted."""
    av = _pyav()
    driver, pattern, options = WEBCAMS.get(sys.platform, WEBCAMS["linux"])
    name = pattern.format(device)
    with _reporting(f"cannot read the webcam {name}", "plug it in, or try --input webcam:1"):
        with av.open(name, format=driver, options=options) as container:
            yield from map(_upright, container.decode(video=0))


class VideoWriter:
    """Encodes frames as they come, at the size of the first."""

    def __init__(self, path: Path) -> None:
        self._av = _pyav()
        self._path = path
        self._stream: Any = None

    def write(self, frame: np.ndarray, rate: float) -> None:
        """Add a frame."""
        with self._reporting():
            if self._stream is None:
                self._start(frame, rate)
            frame = fill(frame, *self._size)
            even = np.pad(
                frame, ((0, frame.shape[0] % 2), (0, frame.shape[1] % 2), (0, 0)), "edge"
            )
            self._encode(self._av.VideoFrame.from_ndarray(even, format="rgb24"))

    def close(self) -> None:
        """Finish the file."""
        if self._stream is not None:
            with self._reporting(), self._stream.container:
                self._encode(None)

    def _start(self, frame: np.ndarray, rate: float) -> None:
        codec, pixels = ENCODERS[self._path.suffix.lower()]
        width, height = self._size = frame.shape[1], frame.shape[0]
        container = self._av.open(str(self._path.absolute()), "w")
        stream = container.add_stream(codec, Fraction(rate).limit_denominator(1001))
        encoder = stream.codec_context
        encoder.width, encoder.height = width + width % 2, height + height % 2
        encoder.pix_fmt = pixels
        if codec == "h264":
            encoder.options = {"crf": "18", "preset": "veryfast"}
        else:
            encoder.bit_rate = int(width * height * rate)  # a bit per pixel keeps thin lines clear
        self._stream = stream

    def _encode(self, frame: Any) -> None:
        self._stream.container.mux(self._stream.encode(frame))

    def _reporting(self) -> Any:
        return _reporting(f"cannot write {self._path}", "choose another place or format")


@contextmanager
def _opened(path: Path) -> Iterator[Any]:
    av = _pyav()
    problem = f"{path} is damaged, or is no picture, video or WAV file"
    with _reporting(problem, "convert it to one"), av.open(str(path.absolute())) as container:
        streams = container.streams.video
        # FFmpeg would draw a text file as if on a terminal.
        if not streams or container.format.name == "tty" or not streams[0].codec_context:
            raise ValueError(f"{problem}; convert it to one")
        yield streams[0]


@contextmanager
def _reporting(problem: str, remedy: str) -> Iterator[None]:
    try:
        yield
    except _pyav().FFmpegError as error:
        raise ValueError(f"{problem} ({error.strerror}); {remedy}") from None


def _upright(frame: Any, pixel_aspect: float = 1) -> np.ndarray:
    width = max(round(frame.width * pixel_aspect), 1)
    check_size("a frame of the video", max(width, frame.width), frame.height)
    return np.rot90(frame.to_ndarray(format="rgb24", width=width), round(frame.rotation / 90))


def _pyav() -> Any:
    try:
        import av
    except ImportError:
        raise ValueError("videos and webcams need PyAV; run `pip install av`") from None
    return av
