"""A live window on the frames, through Tk."""

import time

import numpy as np
from PIL import Image

from host_sim.emulator.timeline import Timeline

_LEAST_WIDTH = 480  # small frames are enlarged by a whole factor


class Window:
    """Shows frames no faster than their rate. Closing it, Escape or Q ends the run.

    With `linger`, the last frame stays until then.
    """

    def __init__(self, title: str, timeline: Timeline, *, linger: bool) -> None:
        try:
            import tkinter
        except ImportError:
            raise ValueError("--show needs Tk; install python3-tk, or use --save") from None
        try:
            self._root = tkinter.Tk(className="mlcam")
        except tkinter.TclError as error:
            raise ValueError(f"--show cannot open a window ({error}); use --save") from None
        self._timeline = timeline
        self._linger = linger
        self._due: float | None = None
        self._photo = tkinter.PhotoImage(master=self._root)
        tkinter.Label(self._root, image=self._photo, borderwidth=0).pack()
        self._root.title(title)
        self._root.resizable(False, False)
        self._root.protocol("WM_DELETE_WINDOW", self._dismiss)
        for key in ("<Escape>", "q"):
            self._root.bind(key, self._dismiss)

    def write(self, frame: np.ndarray, rate: float) -> None:
        """Show a frame when its time has come."""
        height, width = frame.shape[:2]
        zoom = -(-_LEAST_WIDTH // max(width, height))
        width, height = width * zoom, height * zoom
        pixels = Image.fromarray(frame).resize((width, height), Image.Resampling.NEAREST).tobytes()
        self._wait()
        self._due = time.monotonic() + 1 / rate
        data = b"P6 %d %d 255\n" % (width, height) + pixels
        self._photo.configure(data=data, format="ppm", width=width, height=height)
        self._root.update()

    def close(self) -> None:
        """Take the window down."""
        self._wait()
        while self._linger and self._due and not self._timeline.failure:
            self._root.update()
            time.sleep(0.02)
        self._root.destroy()

    def _wait(self) -> None:
        time.sleep(max((self._due or 0) - time.monotonic(), 0))

    def _dismiss(self, _event: object = None) -> None:
        self._linger = False
        self._timeline.stop()
