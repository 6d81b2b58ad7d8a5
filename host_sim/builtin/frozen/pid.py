"""OpenMV's `pid`: a controller whose derivative is smoothed, on virtual time."""

import math

from host_sim.builtin import Emulated
from host_sim.builtin.core.time import ticks_diff, ticks_ms

__all__ = ["PID"]

_SMOOTHING = 1 / (2 * math.pi * 20)  # seconds: the derivative passes a filter of 20 Hz
_STALE_MS = 1000  # after so long without a call, it starts afresh


class PID(Emulated):
    """The gains, and `imax`, which bounds the integral."""

    def __init__(self, p: float = 0, i: float = 0, d: float = 0, imax: float = 0) -> None:
        self._kp, self._ki, self._kd, self._imax = float(p), float(i), float(d), abs(imax)
        self._last_ms: int | None = None
        self._last_error = 0.0
        self.reset_I()

    def reset_I(self) -> None:
        """Forget the integral and the derivative."""
        self._integral = 0.0
        self._derivative: float | None = None

    def get_pid(self, error: float, scaler: float) -> float:
        """The correction for an error."""
        before, self._last_ms = self._last_ms, ticks_ms()
        if before is None or ticks_diff(self._last_ms, before) > _STALE_MS:
            before = self._last_ms
            self.reset_I()
        seconds = ticks_diff(self._last_ms, before) / 1000
        if not seconds:
            return self._kp * error * scaler
        if self._derivative is None:
            self._derivative = 0.0
        else:
            slope = (error - self._last_error) / seconds
            self._derivative += (slope - self._derivative) * seconds / (_SMOOTHING + seconds)
        self._last_error = error
        integral = self._integral + self._ki * error * scaler * seconds
        self._integral = min(max(integral, -self._imax), self._imax)
        return (self._kp * error + self._kd * self._derivative) * scaler + self._integral
