"""A virtual board for a test, and a cable to it that can be pulled."""

import ast
import os
import select
import subprocess
import sys
import threading
import time
import tty

import numpy as np
from mpremote.transport_serial import SerialTransport

from support import need
from support.graphs import GraphBuilder

_FILES = """
import hashlib, os
def show(folder):
    for name, kind, *_ in os.ilistdir(folder):
        path = folder + "/" + name
        if kind == 0x4000:
            print((path, None))
            show(path)
            continue
        sha = hashlib.sha256()
        with open(path, "rb") as file:
            while piece := file.read(512):
                sha.update(piece)
        print((path, sha.digest().hex()))
"""

# What makes a board look like an OpenMV camera: a runtime, and an ml that comes before /flash/lib.
OPENMV = {
    "/flash/firmware/ml/__init__.py": "from uml import Model\n__version__ = '1.0.0'",
    "/flash/firmware/uml.py": "class Model:\n def __init__(self, path, **options): pass",
    "/flash/firmware/omv.py": "def arch(): return %(arch)r\ndef board_type(): return ''\n"
    "def version_string(): return '%(major)d.%(minor)d'\n"
    "version_major = %(major)d\nversion_minor = %(minor)d",
}


class Served:
    """`mlcam serve` in a process of its own, reached only through mpremote."""

    def __init__(self, *options):
        need("micropython")
        command = [sys.executable, "-m", "mlcam", "serve", *map(str, options)]
        self.process = subprocess.Popen(command, stdout=subprocess.PIPE, text=True)
        self.port = self.process.stdout.readline().strip()
        assert self.port.startswith("/dev/")

    def stop(self):
        with self.process:
            self.process.terminate()

    def mpremote(self, *arguments, cwd=None):
        """What the real program prints."""
        command = [sys.executable, "-m", "mpremote", "connect", self.port, *map(str, arguments)]
        result = subprocess.run(command, capture_output=True, text=True, timeout=60, cwd=cwd)
        assert result.returncode == 0, result.stdout + result.stderr
        return result.stdout

    def run(self, code, wait=True):
        """What code prints after a soft reset."""
        transport = SerialTransport(self.port, timeout=30)
        try:
            transport.enter_raw_repl()
            return transport.exec(code).decode() if wait else transport.exec_raw_no_follow(code)
        finally:
            transport.close()

    def value(self, expression, setup=""):
        return ast.literal_eval(self.run(f"{setup}\nprint(repr({expression}))"))

    def files(self, *folders):
        """{path: SHA-256, or None for a folder}, by default of every volume."""
        folders = folders or ["/" + name for name in self.value("os.listdir('/')", "import os")]
        code = f"{_FILES}\nfor folder in {list(folders)!a}: show(folder)"
        return dict(map(ast.literal_eval, self.run(code).split("\n")[:-1]))

    def write(self, files):
        """Put the user's own files there: {path: text}."""
        self.run(
            f"import os\nfor path, text in {files!a}.items():\n"
            " for end in range(1, len(path)):\n"
            "  try: path[end] == '/' and os.mkdir(path[:end])\n"
            "  except OSError: pass\n"
            " with open(path, 'w') as file: file.write(text)"
        )

    def imitate_openmv(self, arch="OMVRT1060 32768 SDRAM", major=5, minor=0):
        boot = self.value("os.getcwd()", "import os") + "/boot.py"
        values = {"arch": arch, "major": major, "minor": minor}
        files = {path: text % values for path, text in OPENMV.items()}
        self.write(files | {boot: "import sys; sys.path.insert(1, '/flash/firmware')"})


class Cable:
    """A second port that leads to a board, and is cut once `budget` bytes have gone to it.

    Or it is cut after the call that holds `last_words`.
    `sent` is all that went. `on_cut` is called at the cut; with `silent` the port stays, but dead.
    With `baud`, bytes take the time that they do on a serial line.
    """

    def __init__(
        self, board, budget=1 << 60, last_words=None, silent=False, on_cut=None, baud=None
    ):
        self._last_words, self._baud = last_words, baud
        self._near, self._terminal = os.openpty()
        tty.setraw(self._terminal)
        self._far = os.open(board.port, os.O_RDWR | os.O_NOCTTY)
        self.port = os.ttyname(self._terminal)
        self.sent = bytearray()
        self._done = threading.Event()
        self._thread = threading.Thread(target=self._carry, args=(budget, silent, on_cut))

    def __enter__(self):
        self._thread.start()
        return self

    def __exit__(self, *_):
        self._done.set()
        self._thread.join()
        os.close(self._terminal)

    def _has_said_all(self):
        return self._last_words and b"\x04" in self.sent.partition(self._last_words)[2]

    def _pass(self, end, data):
        if self._baud:
            time.sleep(10 * len(data) / self._baud)  # a byte has a start bit and a stop bit
        os.write(end, data)

    def _carry(self, budget, silent, on_cut):
        while len(self.sent) < budget and not self._has_said_all():
            ready = select.select([self._near, self._far], [], [], 0.02)[0]
            if self._near in ready:
                data = os.read(self._near, min(budget - len(self.sent), 4096))
                self._pass(self._far, data)
                self.sent += data
            elif ready:
                self._pass(self._near, os.read(self._far, 4096))
            elif self._done.is_set():
                break
        os.close(self._far)
        if on_cut:
            on_cut()
        if silent:
            self._done.wait()
        os.close(self._near)


def dense_model(seed=0, inputs=24, classes=3, edge="int8"):
    """A one-layer classifier whose file has about `inputs * classes` bytes."""
    random = np.random.default_rng(seed)
    g = GraphBuilder()
    first = x = g.tensor((1, inputs), "int8", scale=0.02, zero_point=-3)
    if edge == "float32":
        first = g.tensor((1, inputs), edge)
        g.operator("QUANTIZE", [first], [x])
    weights = g.constant(random.integers(-127, 128, (classes, inputs)), "int8", scale=0.01)
    bias = g.constant(random.integers(-500, 500, classes), scale=0.0002)
    y = g.tensor((1, classes), "int8", scale=0.03 * inputs**0.5, zero_point=5)
    g.operator("FULLY_CONNECTED", [x, weights, bias], [y], "FullyConnectedOptions")
    return g.build([first], [y])
