import functools
from typing import NamedTuple

import pytest
from serial.tools import list_ports
from serial.tools.list_ports_common import ListPortInfo

from mlcam import cli
from mlcam.install.compiling import package
from support.virtual import Served


class Result(NamedTuple):
    status: int
    out: str
    err: str


@pytest.fixture(autouse=True)
def _own_folders(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "data"))


@pytest.fixture(autouse=True)
def plug(monkeypatch):
    """plug(device, vendor, product) shows a port on USB. No test sees the machine's real ports."""
    attached = []

    def plug(device, vendor, product):
        attached.append(ListPortInfo(device, skip_link_detection=True))
        attached[-1].vid, attached[-1].pid = vendor, product

    monkeypatch.setattr(list_ports, "comports", lambda: attached)
    return plug


_compile_once = functools.cache(package.compile_for)


@pytest.fixture(autouse=True)
def _compiled_once(monkeypatch):
    monkeypatch.setattr(package, "compile_for", lambda *args: dict(_compile_once(*args)))


@pytest.fixture
def mlcam(capsys):
    """Runs the command. With `fails`, it must fail, in a last line that has this text."""

    def mlcam(*arguments, fails=None):
        capsys.readouterr()
        result = Result(cli.main([str(each) for each in arguments]), *capsys.readouterr())
        assert result.status == (1 if fails else 0), result.out + result.err
        if fails:
            assert result.err.splitlines()[-1].startswith("mlcam: ")
            assert fails in result.err.splitlines()[-1]
        return result

    return mlcam


@pytest.fixture
def serve():
    """Starts virtual boards, with options."""
    boards = []

    def serve(*options):
        boards.append(Served(*options))
        return boards[-1]

    yield serve
    for board in boards:
        board.stop()


@pytest.fixture
def board(serve):
    return serve()
