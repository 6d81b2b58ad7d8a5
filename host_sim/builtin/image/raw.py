"""The sensor's own formats: Bayer samples and YUV422 words. The camera's rounding may differ."""

import numpy as np

from host_sim.backend import numpy_imaging
from host_sim.builtin.image import formats

DTYPES: dict[int, np.dtype] = {formats.BAYER: np.dtype(np.uint8), formats.YUV422: np.dtype("<u2")}

_BAYER_TILE = np.array([[2, 1], [1, 0]])  # the channel that each pixel sees: BGGR
_NO_COLOUR = 128
_TO_YUV = np.array([[0.299, 0.587, 0.114], [-0.1687, -0.3313, 0.5], [0.5, -0.4187, -0.0813]])


def capture(rgb: np.ndarray, pixformat: int) -> np.ndarray:
    """What a sensor gives for (height, width, 3) colours."""
    height, width, _ = rgb.shape
    if pixformat == formats.BAYER:
        return np.take_along_axis(rgb, _filters(height, width)[..., None], axis=2)[..., 0]
    y, u, v = _levels(rgb @ _TO_YUV.T + (0, _NO_COLOUR, _NO_COLOUR)).transpose(2, 0, 1)
    u[:, 1::2] = v[:, 1::2]  # a word has a U or a V, by turns
    return (u << 8 | y).astype(DTYPES[pixformat])


def develop(samples: np.ndarray, pixformat: int, grey: bool) -> np.ndarray:
    """(height, width) samples as GRAYSCALE or RGB565 pixels."""
    if pixformat == formats.BAYER:
        rgb = _demosaiced(samples)
        return numpy_imaging.grey(rgb).astype(np.uint8) if grey else formats.narrow(rgb)
    y, chroma = samples & 255, (samples >> 8).astype(int) - _NO_COLOUR
    if grey:
        return y.astype(np.uint8)
    pairs = np.arange(samples.shape[1]) // 2 * 2  # two pixels share a U and a V
    u, v = chroma.take(pairs, axis=1), chroma.take(pairs + 1, axis=1, mode="clip")
    return formats.narrow(_levels(np.stack([y, u, v], axis=2) @ np.linalg.inv(_TO_YUV).T))


def _filters(height: int, width: int) -> np.ndarray:
    return _BAYER_TILE[np.arange(height)[:, None] % 2, np.arange(width) % 2]


def _demosaiced(samples: np.ndarray) -> np.ndarray:
    """A channel that a pixel does not see is the mean of its neighbours that do."""
    seen = _filters(*samples.shape)[..., None] == np.arange(3)
    known = samples[..., None].astype(np.int32) * seen
    return np.where(seen, known, _around(known) // _around(seen.astype(np.int32)).clip(1))


def _around(values: np.ndarray) -> np.ndarray:
    """The sum of the 3 by 3 pixels about each."""
    padded = np.pad(values, ((1, 1), (1, 1), (0, 0)))
    rows = padded[:-2] + padded[1:-1] + padded[2:]
    return rows[:, :-2] + rows[:, 1:-1] + rows[:, 2:]


def _levels(values: np.ndarray) -> np.ndarray:
    return np.rint(values).clip(0, 255).astype(np.int32)
