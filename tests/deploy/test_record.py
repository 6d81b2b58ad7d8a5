"""A board whose `.mlcam.json` is damaged."""

from pathlib import Path

import pytest

from mlcam.device.remote import Fingerprint
from mlcam.install.record import Record, State

RECORD = "/flash/.mlcam.json"


def truncate(board, end):
    board.write({RECORD: board.value(f"open({RECORD!r}).read()")[:end]})


@pytest.fixture
def deploy(board, mlcam):
    """The command, on a board that has the package, a folder, and a file of the user's."""
    Path("app").mkdir()
    Path("app/a.py").write_text("a = 1")
    board.write({"/sdcard/mine.py": "mine"})

    def deploy(*options, fails=None):
        return mlcam("deploy", "--port", board.port, *options, fails=fails)

    deploy("app")
    return deploy


def test_every_whole_entry_is_salvaged_and_no_other():
    record = Record()
    for path in ("/flash/a.py", '/flash/b "é" \\.py', "/rom/c"):
        record.adopt(path, Fingerprint.of(path.encode()))
    data = record.encode()
    for end in range(len(data)):
        whole = list(record.files.items())[: data[:end].count(b'"]')]
        assert Record.salvage(data[:end]) == Record(dict(whole), state=State.DAMAGED)


@pytest.mark.slow
def test_remove_takes_what_it_can_prove_and_replace_adopts_the_rest(board, deploy):
    truncate(board, 300)
    out = deploy("--remove", fails="again with --replace adopts them").out
    assert "up to date" not in out
    assert set(board.files()) == {RECORD, "/sdcard/app", "/sdcard/app/a.py", "/sdcard/mine.py"}
    assert "up to date" not in deploy("--remove", fails="was damaged").out
    deploy("--replace", "app")
    deploy("--remove")
    assert set(board.files()) == {"/sdcard/mine.py"}


@pytest.mark.slow
def test_replace_adopts_files_even_after_other_deploys(board, deploy):
    deploy("--rom", "app")
    truncate(board, 0)
    assert "was damaged" in deploy("app").err
    deploy("--replace", "app")
    assert "damaged" not in deploy("--replace", "--rom", "app").err
    Path("app/a.py").write_text("a = 2")
    deploy("app")
    deploy("--remove")
    assert set(board.files()) == {"/sdcard/mine.py"}


@pytest.mark.slow
def test_remove_with_replace_gives_up_what_was_lost(board, deploy):
    truncate(board, -10)
    deploy("--remove", "--replace")
    assert set(board.files()) == {"/sdcard/mine.py"}
