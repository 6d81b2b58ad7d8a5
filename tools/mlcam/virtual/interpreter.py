"""One life of the virtual board: a MicroPython process, from a reset to the next."""

import json
import os
import re
import select
import shutil
import signal
import subprocess
from pathlib import Path

from host_sim.boards import Board
from mlcam.errors import CommandError
from mlcam.virtual.volumes import Volumes

# A write to a pipe of this size is never split between reads, and so neither is a mark.
PIPE_BYTES = 4096


_INSTALL = "install 1.29 or later, as with `micromamba install -c conda-forge micropython`"
_TRIAL = "import ffi, uctypes, vfs; vfs.VfsRom, vfs.VfsFat, vfs.VfsLfs2"


def find(name: str) -> str:
    """The path of a Unix port that has all that the virtual board needs."""
    program = shutil.which(name)
    if not program:
        raise CommandError(f"{name}, the Unix port of MicroPython, was not found; {_INSTALL}")
    if subprocess.run([program, "-c", _TRIAL], capture_output=True).returncode:
        raise CommandError(f"{program} lacks ffi or a filesystem that a board has; {_INSTALL}")
    return os.path.abspath(program)


class Interpreter:
    """MicroPython on a pair of pipes. A terminal would lose typed-ahead input at each prompt."""

    def __init__(self, program: str, board: Board, volumes: Volumes, raw: bool) -> None:
        settings = volumes.settings() | {"profile": board.name, "raw": raw}
        heap = f"heapsize={sum(board.memory.heap + board.memory.growth)}"
        boot = "from firmware.boot import start; start(globals())"
        self._unread, self.input = os.pipe()
        self._process = subprocess.Popen(
            [program, "-X", heap, "-i", "-c", boot],
            cwd=Path(__file__).parent,
            env={"MLCAM_BOARD": json.dumps(settings), "MICROPYPATH": ".frozen"},
            stdin=self._unread,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            pass_fds=volumes.descriptors(),
            pipesize=PIPE_BYTES,
            start_new_session=True,
        )
        assert self._process.stdout
        self.output = self._process.stdout.fileno()
        os.set_blocking(self.input, False)

    def interrupt(self) -> bool:
        """Raise KeyboardInterrupt in running code. False at a prompt, where Ctrl-C is a key."""
        if not self._catches_interrupts():
            return False
        # SIGINT would kill it at a prompt, so hold it still between looking and sending.
        pid = self._process.pid
        os.kill(pid, signal.SIGSTOP)
        os.waitid(os.P_PID, pid, os.WSTOPPED | os.WEXITED | os.WNOWAIT)
        if running := self._catches_interrupts():
            while select.select([self._unread], [], [], 0)[0]:  # a board drops its input too
                os.read(self._unread, PIPE_BYTES)
            os.kill(pid, signal.SIGINT)
        os.kill(pid, signal.SIGCONT)
        return running

    def stop(self) -> None:
        """End the process."""
        if self._process.returncode is None:
            with self._process:
                self._process.kill()
            os.close(self._unread)
            os.close(self.input)

    def _catches_interrupts(self) -> bool:
        status = Path(f"/proc/{self._process.pid}/status").read_text()
        caught = re.search(r"SigCgt:\s*(\w+)", status)
        return bool(caught and int(caught[1], 16) >> (signal.SIGINT - 1) & 1)
