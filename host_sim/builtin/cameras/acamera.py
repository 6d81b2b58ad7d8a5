"""The ESP32's camera driver, for scripts that use asyncio."""

from host_sim.builtin.asyncio import sleep_ms
from host_sim.builtin.cameras import camera
from host_sim.builtin.cameras.camera import FrameSize, GainCeiling, GrabMode, PixelFormat

__all__ = ["Camera", "FrameSize", "GainCeiling", "GrabMode", "PixelFormat"]


class Camera(camera.Camera):
    """A `camera.Camera` whose capture can be awaited."""

    async def acapture(self) -> memoryview:
        """Give the other tasks a turn, and then capture."""
        await sleep_ms(0)
        return self.capture()
