"""OpenMV's `audio`, which plays the run's WAV files to a callback as virtual time passes."""

from collections.abc import Callable
from typing import Any

from host_sim.emulator.context import running
from host_sim.emulator.timeline import SECOND

__all__ = ["init", "start_streaming", "stop_streaming"]

_SILENCE = 10 * SECOND


def init(
    *,
    channels: int = 1,
    frequency: int = 16000,
    samples: int = 512,
    gain_db: float = 24,
    gain: float = 24,  # its name in older firmware
    highpass: float = 0.9883,
    buffers: int = 16,
    overflow: bool = True,
    clkdiv: int = 0,
) -> None:
    """Set the buffers' format. A file is what the microphone gives, so no gain is applied."""
    if channels not in (1, 2) or frequency < 1 or samples < 1:
        raise RuntimeError("Invalid number of channels, frequency or number of samples")
    stop_streaming()
    running().registers["audio.format"] = samples, frequency, channels


def start_streaming(callback: Callable[[bytearray], Any]) -> None:
    """Call back with each buffer of int16 samples. The run ends when there are no more."""
    session = running()
    if "audio.format" not in session.registers:
        raise RuntimeError("audio.init() must come first")
    if not callable(callback):
        raise RuntimeError("Invalid callback object!")
    samples, frequency, channels = session.registers["audio.format"]
    timeline, microphone = session.timeline, session.microphone

    def deliver() -> None:
        buffer = microphone.read(samples, frequency, channels)
        if buffer is not None:
            timeline.note_input()
            callback(buffer)
        elif microphone.recordings or (
            timeline.now > _SILENCE and not session.imager.frame_buffer
        ):
            timeline.end()
        else:
            callback(bytearray(2 * samples * channels))

    if not microphone.recordings:
        session.warn("the microphone hears only silence; give it a WAV file with --input")
    stop_streaming()
    period = round(samples * SECOND / frequency)
    session.registers["audio.alarm"] = timeline.call_after(period, deliver, repeat=True)


def stop_streaming() -> None:
    """Stop calling back. The sound waits, so that none is missed."""
    running().timeline.cancel(running().registers.pop("audio.alarm", None))
