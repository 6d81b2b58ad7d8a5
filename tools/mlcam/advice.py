"""Commands that we tell the user to type."""

import shlex
import subprocess
import sys


def typed(*words: object) -> str:
    """A command line, with its words quoted as this system's shell needs them."""
    join = subprocess.list2cmdline if sys.platform == "win32" else shlex.join
    return join([str(word) for word in words])
