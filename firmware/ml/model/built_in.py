"""Finds the file of a model that old firmware had built in, and loaded by a bare name."""

import os

from ml._platform import const

_ENOENT = const(2)
_FOLDER = const(0x4000)  # in a file's mode
_RENAMED = {"person_detection": "person_detect"}  # as OpenMV's files have been since 4.7


def file_of(name: str) -> str:
    """For a name such as "trained": a file in the current folder, or else in /rom."""
    files = [stem + ".tflite" for stem in (name, _RENAMED.get(name, name))]
    for file in [name] + files + ["/rom/" + file for file in files]:
        try:
            if not os.stat(file)[0] & _FOLDER:
                return file
        except OSError:
            pass
    raise OSError(
        _ENOENT,
        "no model is built in as '%s'; supply %s or /rom/%s, with its labels in a .txt beside it"
        % (name, files[0], files[-1]),
    )
