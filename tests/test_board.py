"""The files in tests/board, which pytest also runs itself, on real MicroPython."""

import pytest

from support.machines import BOARD_TESTS, ESP32S, run


@pytest.mark.parametrize(
    "machine", ["unix", pytest.param("m7", marks=pytest.mark.slow), ESP32S[0]]
)
@pytest.mark.parametrize("name", sorted(path.stem for path in BOARD_TESTS.glob("test_*.py")))
def test_board_file_passes(machine, name):
    run(machine, BOARD_TESTS / "run.py", name)
