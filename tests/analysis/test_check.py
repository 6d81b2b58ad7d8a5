"""`mlcam check` and `mlcam inspect`, against the recorded firmware and against the emulator."""

import json
import shutil
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest

import ml
from host_sim.costs.layers import layers
from mlcam.analysis.subject import Subject
from mlcam.cli import main
from support import GOLDEN, corpus
from support.graphs import GraphBuilder, identity, long_model
from support.one_operator import one_operator, one_operator_model

RECORDED = {
    name: record
    for file in sorted(GOLDEN.glob("models_*.json"))
    for name, record in json.loads(file.read_text()).items()
}
TRUE_CAUSES = {
    "coral_mobilenet_v1_025_128_uint8.tflite": "CONV_2D does not take uint8",
    "made_resnet_int16x8.tflite": "FULLY_CONNECTED has per-channel",
    "made_resnet_int8_perchannel_fc.tflite": "FULLY_CONNECTED has per-channel",
    "mlperf_kws_hybrid.tflite": "CONV_2D is hybrid",
    "tflm_dtln_lstm_int8.tflite": "planner lacks",
    "tflm_keyword_scrambled_svdf.tflite": "SVDF crashes",
    "tflm_person_detect_vela.tflite": "compiled for an Ethos-U",
}


def model(name):
    return corpus(f"models/{name}.tflite")


@pytest.fixture
def mlcam(capsys):
    def run(*arguments):
        status = main([str(each) for each in arguments])
        output, errors = capsys.readouterr()
        return status, json.loads(output) if "--json" in arguments else output, errors

    return run


@pytest.fixture
def check(mlcam, tmp_path):
    """The JSON for one model, which may be given as bytes, on one board."""

    def check(path, board="openmv-rt1062", *options):
        if isinstance(path, bytes):
            (tmp_path / "m.tflite").write_bytes(path)
            path = tmp_path / "m.tflite"
        status, (record,), _ = mlcam("check", path, "--board", board, "--json", *options)
        assert status == (not record["ok"]) == bool(record["problems"])
        return record

    return check


@pytest.mark.slow
def test_verdicts_agree_with_the_recorded_firmware(mlcam):
    paths = [corpus(f"models/{name}") for name in RECORDED]
    status, records, _ = mlcam(
        "check", *paths, "--board=openmv-rt1062", "--engine=openmv", "--json"
    )
    assert status == 1
    for (name, recorded), record in zip(RECORDED.items(), records, strict=True):
        assert record["ok"] == (recorded["load"] == "ok") == (name not in TRUE_CAUSES)
        if record["ok"]:
            assert record["ram"] == recorded["values"]["ram"]
        else:
            assert TRUE_CAUSES[name] in record["problems"][0]
            assert "memory" not in record["problem_kinds"]


def test_each_engine_has_its_own_verdict(check):
    record = check(model("blazeface_front_128"), "openmv-h7")
    firmware = record["engines"]["openmv"]
    assert (firmware["ok"], firmware["ram"]) == (False, 470_864)
    assert firmware["problem_kinds"] == ["memory", "flash"]
    assert "operator 8 (ADD)" in firmware["problems"][0]
    assert (record["ok"], record["engine"], record["needs_package"]) == (True, "mlcam", True)
    assert (record["rom"]["ok"], record["card"]["streamed"]) == (False, True)

    record = check(model("fomo_face_detection"), "openmv-h7", "--engine", "openmv")
    assert (record["rom"]["ok"], record["card"]["ok"], record["ram"]) == (True, False, 237_936)
    assert not record["needs_package"]


def test_with_no_board_it_is_a_plain_table_of_all(mlcam):
    status, output, _ = mlcam("check", model("mlperf_ic_resnet_float"))
    rows = {line.split()[0]: line.split()[1] for line in output.splitlines()[3:18]}
    assert (status, rows["openmv-rt1062"], rows["pico2"], len(rows)) == (0, "yes", "yes", 15)
    assert "\x1b" not in output and " \n" not in output and output.isascii()
    records = mlcam("check", model("mlperf_ic_resnet_float"), "--json")[1]
    assert {each["board"]: "yes" if each["ok"] else "no" for each in records} == rows


def test_a_failure_has_every_cause_with_remedies_and_other_boards(mlcam):
    status, output, _ = mlcam("check", model("yolov8n_192"), "--board", "openmv-h7")
    assert status == 1
    for words in ("does not run", "521360 bytes", "/rom holds 131072", "peak", "openmv-h7-plus"):
        assert words in output


def test_a_file_that_is_no_model_does_not_stop_the_rest(mlcam, tmp_path):
    (page := tmp_path / "[bold]page.tflite").write_text("<html></html>")
    status, records, errors = mlcam(
        "check", page, tmp_path / "gone", model("micro_speech"), "--board=unix", "--json"
    )
    assert (status, [each["ok"] for each in records]) == (1, [False, False, True])
    assert "an HTML page" in errors and "No such file" in errors and errors.count("\n") == 2


def test_npus(check, mlcam, tmp_path):
    vela = check(model("tflm_person_detect_vela"), "openmv-ae3")
    assert vela["ok"] and "already compiled" in str(vela["notes"])
    assert "needs to be compiled with vela" in str(check(model("micro_speech"), "openmv-ae3"))
    plain = check(model("micro_speech"), "openmv-n6")
    assert plain["engine"] == "mlcam"
    assert "stedgeai generate" in plain["engines"]["openmv"]["problems"][0]
    compiled = check(bytes(range(256)), "openmv-n6")
    assert compiled["ok"] and "nothing inside it was checked" in str(compiled["notes"])
    assert "is not a .tflite" in mlcam("check", tmp_path / "m.tflite")[2]


@pytest.mark.parametrize(
    ("shape", "scale", "zero_point", "words"),
    [
        ((1, 8, 8, 3), 1 / 255, -128, None),
        ((1, 8, 8, 3), 2 / 255, -1, None),
        ((1, 8, 8, 1), 1.0, -128, None),
        ((1, 64), 0.0186, -14, None),
        ((1, 8, 8, 3), 0.0186, -14, "black as -2.12 and white as 2.62"),
        ((1, 3, 8, 8), 1 / 255, -128, "is NCHW"),
        ((1, 3, 8, 3), 1 / 255, -128, "pass layout="),
    ],
)
def test_notes_on_inputs(check, shape, scale, zero_point, words):
    record = check(identity(shape, "int8", scale=scale, zero_point=zero_point))
    notes = [note for note in record["notes"] if note.startswith("input 0")]
    assert [words in note for note in notes] == [True] * bool(words)
    assert record["needs_package"] == (words == "is NCHW")


def test_notes_on_labels(check, tmp_path):
    def notes():
        return [note for note in check(identity((1, 3)))["notes"] if "labels" in note]

    assert "it has no labels" in notes()[0]
    (tmp_path / "LABELS.txt").write_text("a\nb\n")
    assert "so it is ignored: 2, where the outputs suggest 3" in notes()[0]
    (tmp_path / "m.txt").write_text("a\nb\nc\nd\n")
    assert "m.txt has the wrong count of labels: 4" in notes()[0]
    (tmp_path / "m.txt").write_text("猫\n狗\n狐\n", "gbk")
    assert "m.txt is not UTF-8, so its labels were read as Windows-1252" in notes()[0]
    (tmp_path / "m.txt").write_text("0 猫\n2 狐\n", "utf-8")
    assert notes() == []
    (tmp_path / "m.txt").write_text("a\r\nb\r\nc\r\n\r\n", "utf-16")
    assert notes() == []


def test_notes_on_bytes_moved_and_run_time_shapes(check):
    g = GraphBuilder()
    x = g.tensor((1, 20, 30), "float32", shapeSignature=[1, -1, 30])
    same, moved, y = (g.tensor(s, "float32") for s in ((20, 1, 30), (30, 1, 20), (1, 20, 30)))
    shape = g.tensor((3,), "int32")
    g.operator("TRANSPOSE", [x, g.constant([1, 0, 2])], [same])
    g.operator("TRANSPOSE", [same, g.constant([2, 1, 0])], [moved])
    g.operator("SHAPE", [x], [shape])
    g.operator("RESHAPE", [moved, shape], [y])
    notes = "\n".join(check(g.build([x], [y]))["notes"])
    assert "TRANSPOSE moves 2,400 bytes: operator 1 " in notes
    assert "a reshape would do: operator 0 " in notes
    assert "RESHAPE copies 2,400 bytes" in notes
    assert "known only at run time (operator 3)" in notes and "(1, 20, 30), so export" in notes
    assert "ram is an estimate: it was not measured for SHAPE" in notes


def test_a_silent_fault_is_a_warning(check):
    record = check(one_operator_model("FULLY_CONNECTED", "int16", bias="int32"))
    assert record["ok"] and "int32 bias gives wrong values" in record["warnings"][0]


def test_a_tight_fit_must_be_deployed_with_its_plan(check):
    def notes(board):
        record = check(model("edgeimpulse_speed_sign"), board)
        assert record["ok"] and not record["warnings"]
        return [note for note in record["notes"] if "copied by hand" in note]

    assert "`mlcam deploy`" in notes("pico")[0] and not notes("pico2")


def test_outputs_that_do_not_fit_as_floats_are_a_warning(check):
    (warning,) = check(model("blazeface_int8_unit"), "pico")["warnings"]
    assert "60928 bytes, so predict needs a postprocessor" in warning
    assert not check(model("blazeface_int8_unit"), "pico2")["warnings"]


def test_the_package_and_the_plan_count_against_flash(check, tmp_path):
    board = tmp_path / "b.toml"
    board.write_text(
        "format=1\nfirmware='micropython'\nmpy_arch='armv6m'\nflash_size='400K'\nmemory.heap='1M'"
    )
    record = check(model("person_detect"), board)
    assert record["len"] < record["card"]["volume_size"] < record["card"]["stored"]
    assert "with its stored plan and the ml package" in str(record["problems"])


def test_a_frame_comes_off_a_stock_boards_heap(check):
    def card(name, board, *options):
        return check(model(name), board, *options)["card"]

    without, within = card("person_detect", "pico"), card("person_detect", "pico", "--frame=96X96")
    assert within["ok"] and without["free"] - within["free"] == within["frame"] == 96 * 96 * 2
    (problem,) = card("person_detect", "pico", "--frame", "320x200")["problems"]
    assert "beside a frame of 128000" in problem and "bytes smaller" in problem
    assert "smaller frame" in card("person_detect", "pico2", "--frame", "640x480")["problems"][0]
    assert card("person_detect", "openmv-h7", "--frame=640x480") == card(
        "person_detect", "openmv-h7"
    )


@pytest.mark.parametrize("size", ["QVGA", "320", "0x240", "320x-1", "1x2x3", "9" * 20 + "x1"])
def test_a_frame_needs_a_width_and_a_height(size, capsys):
    with pytest.raises(SystemExit) as caught:
        main(["check", "m.tflite", f"--frame={size}"])
    assert caught.value.code == 2 and "as in 320x240" in capsys.readouterr().err


@pytest.mark.parametrize("shape", [(1, 8, 8, 3, 6), ()])
def test_an_output_that_ulab_cannot_hold_goes_to_our_engine(check, mlcam, tmp_path, shape):
    record, path = check(identity(shape)), tmp_path / "m.tflite"
    assert (record["engine"], record["engines"]["openmv"]["ok"]) == ("mlcam", False)
    assert mlcam("inspect", path, "--json")[1]["engine"] == "mlcam"
    values = np.random.default_rng(0).random(shape, "f")
    result = ml.Model(path).predict([values])
    np.testing.assert_array_equal(result[0], values)
    assert ml.Model(path, engine="openmv").engine == "openmv"


def test_such_an_output_stays_with_the_firmware_if_our_engine_refuses(check, tmp_path):
    g = GraphBuilder()
    x, y = (g.tensor((1, 8, 8, 3, 6), "int16", 0.1) for _ in range(2))
    g.operator("ABS", [x], [y])
    assert "shape" in check(g.build([x], [y]))["problem_kinds"]
    assert ml.Model(tmp_path / "m.tflite").engine == "openmv"


def test_a_model_that_fails_only_in_the_firmwares_predict_is_pointed_to_our_engine(check):
    g = GraphBuilder()
    x, y = g.tensor((1, 400), "float32"), g.tensor((1, 400), "uint8", 0.1)
    g.operator("QUANTIZE", [x], [y])
    record = check(g.build([x], [y]))
    assert not record["ok"] and 'engine="mlcam"' in record["notes"][0]


def test_a_malformed_model_is_a_verdict(check, mlcam, tmp_path):
    g, inputs, outputs = one_operator("CONV_2D")
    g.graph.operators[0].builtinOptions.strideW = 0
    assert check(g.build(inputs, outputs))["problem_kinds"] == ["malformed"]
    assert mlcam("check", tmp_path / "m.tflite", "--plot", tmp_path / "empty.png")[0] == 1
    assert "a stride, window or dilation" in mlcam("inspect", tmp_path / "m.tflite")[2]


@pytest.mark.parametrize("board, kind", [("openmv-h7", "operator"), ("pico", "unsupported")])
def test_a_malformed_model_still_gets_its_other_causes(check, board, kind):
    g = GraphBuilder()
    x, middle, y = (g.tensor(s, "int8", 0.1) for s in ((1, 7, 1, 4), (1, 7, 2, 4), (1, 1, 4)))
    g.operator("SCATTER_ND", [x], [middle])
    g.operator("RESHAPE", [middle], [y])
    record = check(g.build([x], [y]), board)
    assert record["problem_kinds"][:2] == ["malformed", kind]
    assert "SCATTER_ND" in record["problems"][1]


@pytest.mark.parametrize("name", ["unet_nearest_int8", "dilated_int8", "transformer_int8"])
def test_an_open_batch_size_runs_on_our_engine_and_is_not_malformed(check, mlcam, name):
    path = Path(__file__).parents[1] / "cases" / "exports" / f"{name}.tflite"
    for board in ("pico", "openmv-h7"):
        record = check(path.read_bytes(), board)
        assert record["ok"] and record["engine"] == "mlcam" and "malformed" not in str(record)
    (record,) = mlcam("check", path, "--board", "openmv-h7", "--engine", "openmv", "--json")[1]
    assert record["problem_kinds"][0] == "open-shape"
    assert "batch size of 1" in record["problems"][0]


@pytest.mark.parametrize("arch, heap", [("armv7emsp", "350K"), ("x64", "600K")])
def test_many_small_operators_need_room_to_plan(check, tmp_path, arch, heap):
    board = tmp_path / "b.toml"
    board.write_text(f"format=1\nfirmware='micropython'\nmpy_arch='{arch}'\nromfs.size='1M'\n")
    with board.open("a") as file:
        file.write(f"memory.heap='{heap}'")
    assert "so it may fail" in check(long_model("line", 400), board)["notes"][0]
    assert "so it may fail" not in str(check(long_model("line", 100), board)["notes"])


def test_the_plot_marks_the_peak_and_the_limit(mlcam, tmp_path):
    import matplotlib

    path = shutil.copy(model("fomo_face_detection"), tmp_path / "$_$.tflite")
    with matplotlib.rc_context({"svg.fonttype": "none"}):
        assert mlcam("check", path, "--board=openmv-h7", "--plot", tmp_path / "p.SVG")[0] == 0
    text = "".join(ElementTree.parse(tmp_path / "p.SVG").getroot().itertext())
    assert "peak: 225,840 bytes at 4, PAD" in text and "limit, 264,144 bytes" in text
    assert "$_$.tflite runs" in text
    assert "end its name in .png" in mlcam("check", path, "--plot", tmp_path / "p")[2]


@pytest.mark.parametrize("name", ["fomo_face_detection", "made_resnet_int8_perchannel_fc"])
def test_inspect_gives_the_attributes_of_the_model(mlcam, name):
    status, facts, _ = mlcam("inspect", model(name), "--json")
    rows, macs, loaded = facts.pop("layers"), facts.pop("macs"), ml.Model(model(name))
    assert (status, len(facts)) == (0, 13)
    assert facts == json.loads(json.dumps({key: getattr(loaded, key) for key in facts}))
    assert macs == sum(row["macs"] for row in rows) > 5e6
    assert 0.5 * loaded.ram < max(row["live_bytes"] for row in rows) < loaded.ram


def test_inspect_shows_a_model_that_nothing_loads(mlcam):
    status, output, _ = mlcam("inspect", model("tflm_keyword_scrambled_svdf"))
    assert status == 0 and "('int32',)" in output and "SVDF" in output and "refuses" in output


def test_macs_are_the_recorded():
    recorded = json.loads((GOLDEN / "instructions.json").read_text())
    found = [sum(each.macs for each in layers(Subject(model(name)).graph)) for name in recorded]
    np.testing.assert_array_equal(found, [each["macs"] for each in recorded.values()])
