"""Models with loops and state, deployed with their plans and verified over two calls."""

from pathlib import Path

import pytest

from support import ROOT, recurrent

CASES = ROOT / "tests" / "cases" / "recurrent"


@pytest.mark.slow
def test_verify_agrees_with_the_board(serve, mlcam):
    board = serve("--board", "pico")
    Path("lstm.tflite").write_bytes(recurrent.lstm(2, "int8"))
    judges = {
        CASES / "keras3_stacked.tflite": "LiteRT",
        CASES / "keras3_stateful.tflite": "LiteRT",
        "lstm.tflite": "identical to TFLite Micro",
    }
    mlcam("deploy", "--port", board.port, *judges)
    for path, judge in judges.items():
        assert judge in mlcam("verify", "--port", board.port, path).out.splitlines()[-1]
