"""Times copying 190 KB of random bytes to the virtual board and back, by mpremote and mlcam."""

import os
import subprocess
import sys
import time
from collections.abc import Callable
from functools import partial

from mpremote.transport_serial import SerialTransport

from mlcam.device.link import Link
from mlcam.device.remote import Remote

DATA = os.urandom(190_000)


def report(
    name: str, write: Callable[[str, bytes], object], read: Callable[[str], object]
) -> None:
    """Print the best of three times each way."""
    best = []
    for action in (partial(write, "/flash/data", DATA), partial(read, "/flash/data")):
        times = []
        for _ in range(3):
            start = time.perf_counter()
            result = action()
            times.append(time.perf_counter() - start)
        best.append(min(times))
    assert result == DATA
    print(f"{name:<36} write {best[0]:5.2f} s   read {best[1]:5.2f} s")


def main() -> None:
    """Start a board, and time each way of copying."""
    command = [sys.executable, "-m", "mlcam", "serve"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as board:
        try:
            assert board.stdout
            port = board.stdout.readline().strip()
            for name, waits_in_read in (("as on a USB port", False), ("on a terminal", True)):
                transport = SerialTransport(port)
                transport.is_pty = waits_in_read
                transport.enter_raw_repl()
                report(f"mpremote, {name}", transport.fs_writefile, transport.fs_readfile)
                transport.close()
            with Link(port) as link:
                remote = Remote(link)
                report("mlcam, verified by hash", remote.put, remote.read)
        finally:
            board.terminate()


if __name__ == "__main__":
    main()
