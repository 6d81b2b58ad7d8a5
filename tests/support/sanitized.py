"""The portable kernels under AddressSanitizer and UBSan.

`run` starts a Python with the sanitizers' runtime loaded. In it, `Sanitized()` stands in for
`ml.native`, and a stray access or undefined behaviour ends the process with a report.
"""

import ctypes
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from host_sim.backend import x64
from support import ROOT, need

_FLAGS = """-std=c11 -O1 -g -shared -fPIC -fno-strict-aliasing -Wall -Wextra -Werror
    -fsanitize=address,undefined -fno-sanitize-recover=all""".split()
_ONLY_IN_BLOBS = "entry", "probe", "runtime"


def run(*arguments, timeout=600):
    """What Python prints, given these arguments. It fails the test unless it exits with 0."""
    gcc = need("gcc")
    sources = [
        c for c in (ROOT / "firmware" / "kernels").glob("*/*.c") if c.stem not in _ONLY_IN_BLOBS
    ]
    includes = {f"-I{source.parent}" for source in sources} | {f"-I{ROOT}/firmware/kernels/blob"}
    runtime = subprocess.check_output([gcc, "-print-file-name=libasan.so"], text=True).strip()
    with tempfile.TemporaryDirectory() as folder:
        library = Path(folder, "engine.so")
        subprocess.run([gcc, *_FLAGS, *includes, "-o", library, *sources], check=True)
        environment = {
            "LD_PRELOAD": runtime,
            "ASAN_OPTIONS": "detect_leaks=0:malloc_context_size=0",
            "PYTHONMALLOC": "malloc",  # so that each buffer has guard zones of its own
            "PYTHONPATH": str(ROOT / "tests"),
            "MLCAM_SANITIZED": str(library),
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


class Sanitized:
    def __init__(self):
        self._library = ctypes.CDLL(os.environ["MLCAM_SANITIZED"])
        self._poison = ctypes.CDLL(None)["__asan_poison_memory_region"]

    def load(self, name):
        entry = self._library[name + "_entry"]
        return lambda block: entry(ctypes.c_void_p(x64.address(block)))

    def address(self, buffer):
        at = x64.address(buffer)
        self._poison(ctypes.c_void_p(at + len(buffer)), ctypes.c_size_t(1))  # Python's spare NUL
        return at
