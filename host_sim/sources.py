"""The bundled photo, under the name by which users' tests import it."""

from host_sim.media.sources import SAMPLE_PHOTO

__all__ = ["SAMPLE_PHOTO"]
