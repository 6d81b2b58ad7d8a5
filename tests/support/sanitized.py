"""The portable kernels under AddressSanitizer and UBSan.

`run` starts a Python with the sanitizers' runtime loaded. In it, `Sanitized()` stands in for
`ml.native`, and a stray access or undefined behaviour ends the process with a report.
"""

import ctypes
import functools
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import build_blobs
from host_sim.backend import x64
from support import ROOT, need

_FLAGS = """-std=c11 -O1 -g -shared -fPIC -fno-strict-aliasing -Wall -Wextra -Werror
    -fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all""".split()
_ONLY_IN_BLOBS = "entry", "runtime"
_MOST_POOLED_BYTES = 512


def run(*arguments, timeout=600, allocator="malloc"):
    """What Python prints, given these arguments. It fails the test unless it exits with 0.

    With "malloc" each buffer has guard zones of its own. "pymalloc" is twice as fast, and serves
    where C has only the bytearrays that were given to `Sanitized.address`.
    """
    gcc = need("gcc")
    runtime = subprocess.check_output([gcc, "-print-file-name=libasan.so"], text=True).strip()
    with tempfile.TemporaryDirectory() as folder:
        environment = {
            "LD_PRELOAD": runtime,
            "ASAN_OPTIONS": "detect_leaks=0:malloc_context_size=0",
            "PYTHONMALLOC": allocator,
            "PYTHONPATH": str(ROOT / "tests"),
            "MLCAM_SANITIZED": folder,
        }
        result = subprocess.run(
            [sys.executable, *arguments],
            env=os.environ | environment,
            capture_output=True,
            text=True,
            timeout=timeout,
        )
    assert result.returncode == 0, result.stdout[-2000:] + result.stderr[:6000]
    return result.stdout


@functools.cache
def _library(name):
    blob = next(each for each in build_blobs.all_blobs() if each.name == name)
    sources = [source for source in blob.sources if source.stem not in _ONLY_IN_BLOBS]
    library = Path(os.environ["MLCAM_SANITIZED"], f"{name}.{os.getpid()}.so")
    command = ["gcc", *_FLAGS, *build_blobs.include_flags(blob.sources), "-o", library, *sources]
    subprocess.run(command, check=True, env={"PATH": os.environ["PATH"]})
    return ctypes.CDLL(str(library))


class Sanitized:
    def __init__(self):
        self._poison = ctypes.CDLL(None)["__asan_poison_memory_region"]
        self._is_poisoned = ctypes.CDLL(None)["__asan_address_is_poisoned"]

    def load(self, name):
        entry = _library(name)[name + "_entry"]
        return lambda block: entry(ctypes.c_void_p(x64.address(block)))

    def address(self, buffer):
        if os.environ["PYTHONMALLOC"] != "malloc":
            self._guard(buffer)
        at = x64.address(buffer)
        self._poison(ctypes.c_void_p(at + len(buffer)), ctypes.c_size_t(1))  # Python's spare NUL
        return at

    def _guard(self, buffer):
        """What has outgrown Python's pools stays out of them when it shrinks again."""
        if not self._is_guarded(buffer):
            buffer += bytes(added := 4 * _MOST_POOLED_BYTES)
            del buffer[-added:]
        assert self._is_guarded(buffer)

    def _is_guarded(self, buffer):
        return self._is_poisoned(ctypes.c_void_p(x64.address(buffer) - 1))
