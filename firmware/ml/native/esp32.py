"""An ESP32 runs machine code only from its internal RAM, which is scarce and never collected."""

import esp32

from ml import native
from ml._platform import const

# The large ones first, but for the one that fewest models need.
_USUAL_BLOBS = ("int8", "int8_usual", "postprocess", "engine", "imaging", "convert", "int8_rare")
_LARGEST_BLOB = const(32 * 1024)


def load_usual_blobs() -> None:
    """Take the room before a camera, Wi-Fi or the growing heap does."""
    for name in _USUAL_BLOBS:
        try:
            native.load(name)
        except (ValueError, MemoryError):
            pass  # whatever needs that blob will try again, and tell


def check_room(module: str) -> None:
    """After a MemoryError in the import of a blob: raises if the heap was not the cause."""
    room = max(largest for _, _, largest, _ in esp32.idf_heap_info(esp32.HEAP_EXEC))
    if room < _LARGEST_BLOB:
        raise ValueError(
            "not enough executable RAM for %s: its largest free piece has %d bytes; press reset,"
            " and load the model before the camera or Wi-Fi starts" % (module, room)
        )
