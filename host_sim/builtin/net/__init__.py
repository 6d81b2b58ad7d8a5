"""The network. `requests` and `mqtt` are ordinary clients over `socket`, like a script's own.

Under a socket lies a line (`lines.py`): the PC's own socket with `--network`, and else one that
stays in the process. Whatever is sent also goes to a peer (`peers.py`), which understands HTTP and
MQTT, records it, and in the process gives the replies that a test has supplied.
"""

import errno

from host_sim.emulator.context import running


def failure(code: int) -> OSError:
    """An error as MicroPython prints it, such as `[Errno 104] ECONNRESET`."""
    return OSError(code, errno.errorcode[code])


def link_is_up() -> bool:
    """Whether the board can reach the network. It can, unless a test has dropped the link."""
    return bool(running().peripherals.latest("link", None, True))


def need_link() -> None:
    """Fail as a board does that has no route."""
    if not link_is_up():
        running().timeline.poll()  # so that time passes for a script that tries and tries
        raise failure(errno.EHOSTUNREACH)
