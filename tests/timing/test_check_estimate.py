"""What `mlcam check` says about time."""

import json
import re

import pytest

from benchmarks.figures import BLAZEFACE, model_path
from host_sim.paths import BOARDS
from mlcam import cli
from support.one_operator import one_operator_model


@pytest.fixture
def check(capsys):
    def check(*arguments):
        cli.main(["check", *map(str, arguments)])
        out = capsys.readouterr().out
        return json.loads(out) if "--json" in arguments else " ".join(out.split())

    return check


def test_each_board_that_runs_it_has_a_range(check):
    boards = {each["board"]: each for each in check(BLAZEFACE, "--json")}
    assert boards["unix"]["estimate"] is boards["esp32-c3"]["estimate"] is None
    least, most = boards["pico"]["estimate"]["ms"]
    assert boards["pico2"]["estimate"]["ms"][1] < least < most
    assert "streaming the weights" in boards["pico"]["estimate"]["leaves_out"]
    assert "NPU" in boards["openmv-n6"]["estimate"]["leaves_out"][-1]

    text = check(BLAZEFACE)
    shown = re.search(r"estimate, ms .* pico yes .*? ([\d,]+)-([\d,]+) pico2", text).groups()
    assert [int(ms.replace(",", "")) for ms in shown] == pytest.approx([least, most], rel=0.05)
    assert "It leaves out preprocessing, postprocessing, and waits for external RAM" in text


def test_it_says_when_our_engine_should_be_faster(check, tmp_path):
    (record,) = check(BLAZEFACE, "--board", "openmv-rt1062", "--json")
    ours, theirs = (record["engines"][name]["estimate"] for name in ("mlcam", "openmv"))
    assert record["estimate"] == theirs and ours["ms"][1] < theirs["ms"][0]
    assert record["faster_engine"] == "mlcam"
    advice = 'engine="mlcam" should be faster'
    assert advice in check(BLAZEFACE, "--board", "openmv-rt1062")
    assert advice not in check(BLAZEFACE, "--board", "openmv-rt1062", "--engine", "openmv")
    assert advice not in check(BLAZEFACE, "--board", "openmv-h7")  # where ours is chosen anyway
    close = tmp_path / "close.tflite"
    close.write_bytes(one_operator_model("DEPTHWISE_CONV_2D", "float32"))
    assert advice not in check(close, "--board", "openmv-rt1062")


def test_a_profile_without_a_clock_gets_no_estimate(check, tmp_path):
    profile = tmp_path / "mine.toml"
    profile.write_text(re.sub(r"mhz = \d+", "", (BOARDS / "pico2.toml").read_text()))
    assert "no estimate: the profile of mine lacks the key mhz" in check(
        BLAZEFACE, "--board", profile
    )


def test_a_model_for_the_npu_gets_none(check):
    text = check(model_path("tflm_person_detect_vela"), "--board", "openmv-ae3")
    assert "no estimate: the model runs on the NPU" in text
