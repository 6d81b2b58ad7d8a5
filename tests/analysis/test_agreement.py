"""`check` and the emulator come to the same end, and what they advise can work."""

import functools
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pytest

import ml
from host_sim.boards import all_boards, load_board
from host_sim.emulator.session import Session
from host_sim.runtimes import open_runtime
from mlcam.analysis import notes
from mlcam.analysis.subject import Subject
from mlcam.analysis.verdicts import verdict
from mlcam.cli import main
from support import ROOT, corpus
from support.graphs import GraphBuilder, identity

ODD = ROOT / "tests/cases/odd"
PICO, H7, AE3, N6 = map(load_board, ("pico", "openmv-h7", "openmv-ae3", "openmv-n6"))
NO_KERNELS = replace(load_board("pico2"), name="no-kernels", mpy_arch="xtensa")
SMALL_FLASH = replace(PICO, name="small-flash", flash_size=128 * 1024)
BOARDS = [*all_boards(), NO_KERNELS, SMALL_FLASH]


def model(name):
    return corpus(f"models/{name}.tflite")


def emulated(path, board, volume, engine=None):
    """(engine, ram); or the error, or the warning that a board could not hold the file."""
    rom = path.parent if volume == "/rom" else None
    with Session(board=board, home=path.parent, rom=rom) as session:
        try:
            loaded = session.load("ml").Model(f"{volume}/{path.name}", engine=engine)
        except (OSError, ValueError) as error:
            return str(error)
        too_large = [each for each in session.warnings if "would not fit" in each]
        return too_large[0] if too_large else (loaded.engine, loaded.ram)


subject_of = functools.cache(Subject)


def assert_agree(path, boards):
    subject = subject_of(path)
    for board in boards:
        for engine in (None, "openmv") if board.is_openmv else (None,):
            result = verdict(subject, board, engine)
            for in_rom in (True, False) if board.romfs else (False,):
                expected = result.at(in_rom)
                found = emulated(path, board, expected.volume, engine)
                case = board.name, engine, expected.volume, found
                if expected.room and subject.size <= expected.room < expected.stored:
                    continue  # the emulator holds only the model to the size of the flash
                if not expected.loads:
                    assert isinstance(found, str) and "no PC can run" not in found, case
                elif subject.compiled_as:
                    assert "no PC can run" in found, case
                else:
                    assert found == (expected.engine, expected.ram), case


@pytest.mark.parametrize("name", ["fomo_face_detection", "mlperf_ic_resnet_float"])
def test_they_agree_on_the_boards_that_refuse_most(name):
    assert_agree(model(name), [H7, N6, NO_KERNELS, SMALL_FLASH])


def test_they_agree_where_program_and_arena_lie_in_different_blocks():
    assert_agree(model("fomo_face_detection"), [load_board("esp32-c3")])


def test_a_model_larger_than_the_flash_runs_with_a_warning(camera):
    script = "import ml; print(ml.Model('mlperf_vww_int8.tflite').engine)"
    run = camera.run_source(script, board=SMALL_FLASH, flash=corpus("models"))
    (warning,) = run.warnings
    assert run.lines == ["mlcam"] and "/flash on small-flash has 131072" in warning


@pytest.mark.parametrize("path", sorted(ODD.glob("*.tflite")), ids=lambda path: path.stem)
def test_they_agree_on_odd_models(path):
    assert_agree(path, [H7, AE3, N6, PICO])


@pytest.mark.slow
@pytest.mark.parametrize("board", BOARDS, ids=lambda board: board.name)
def test_they_agree_on_every_board_and_model(board):
    paths = sorted(corpus().glob("*/*.tflite"))
    assert paths
    for path in paths:
        assert_agree(path, [board])


def test_the_firmwares_rules_are_not_held_against_our_engine(tmp_path):
    g = GraphBuilder()
    x, y = g.tensor((1, 40, 60, 2), "int8", 0.1), g.tensor((1, 60, 40), "int8", 0.1)
    g.operator("MEAN", [x, g.constant([3])], [y], "ReducerOptions")
    (path := tmp_path / "m.tflite").write_bytes(g.build([x], [y]))
    assert_agree(path, [H7, PICO])
    assert verdict(path, H7).engine == "mlcam"
    assert main(["check", str(path), "--plot", str(tmp_path / "p.png")]) == 0


@pytest.mark.parametrize("dtype, engine", [("int8", "mlcam"), ("int16", "openmv")])
def test_they_choose_alike_for_an_output_that_ulab_cannot_hold(dtype, engine, tmp_path):
    g = GraphBuilder()
    shape = (1, 2, 3, 4, 50)
    x, inner, y = (g.tensor(shape, each, 0.1) for each in ("int8", dtype, "int8"))
    for source, target in ((x, inner), (inner, y)):
        g.operator("RESHAPE" if dtype == "int8" else "CAST", [source], [target])
    (path := tmp_path / "m.tflite").write_bytes(g.build([x], [y]))
    assert verdict(path, H7).at(in_rom=True).engine == emulated(path, H7, "/rom")[0] == engine


@pytest.mark.parametrize("name", ["concat_scales", "edgetpu_shell"])
def test_a_board_gives_the_remedy_that_check_gives(name):
    (problem,) = verdict(ODD / f"{name}.tflite", PICO).problems
    assert emulated(ODD / f"{name}.tflite", PICO, "/flash").endswith(problem.remedy)


def test_an_ethos_u_takes_only_what_was_compiled_for_it():
    (problem,) = verdict(ODD / "vela_u55_64.tflite", AE3, "openmv").problems
    assert problem.kind == "npu"
    assert "ethos-u55-64" in problem.cause and "ethos-u55-256" in problem.cause
    assert problem.cause in emulated(ODD / "vela_u55_64.tflite", AE3, "/rom")
    smaller = replace(AE3.npu, options=("--accelerator-config=ethos-u55-64",))
    assert verdict(ODD / "vela_u55_64.tflite", replace(AE3, npu=smaller)).ok
    other = replace(AE3.npu, options=("--accelerator-config", "ethos-u65-256"))
    assert not verdict(model("tflm_person_detect_vela"), replace(AE3, npu=other)).ok


@pytest.mark.parametrize("name", ["vela_u55_64", "edgetpu_shell"])
def test_a_compiled_model_is_told_to_use_its_original(name):
    subject = Subject(ODD / f"{name}.tflite")
    for board in all_boards():
        result = verdict(subject, board)
        remedies = [each.remedy for each in result.problems if each.kind != "flash"]
        assert remedies and all("file from before" in remedy for remedy in remedies)
        assert "needs to be compiled" not in str(notes.board_notes(result))


def test_a_pico_is_not_sent_to_openmvs_engine():
    problems = verdict(model("made_resnet_int16x8"), PICO).problems
    assert problems and "openmv" not in str([each.remedy for each in problems]).lower()


@pytest.mark.parametrize(
    "name, runs", [("mlperf_vww_int8", 1), ("coral_mobilenet_v1_025_128_uint8", 0)]
)
def test_our_engine_is_advised_only_where_it_runs(name, runs):
    no_pool = replace(H7, memory=replace(H7.memory, pools=()))
    for board in (no_pool, PICO):
        problems = verdict(model(name), board, "openmv").problems
        assert problems and any("mlcam engine" in each.remedy for each in problems) == runs


def test_another_volume_is_advised_only_where_there_is_one():
    def remedy(board):
        result = verdict(model("mlperf_vww_int8"), board, "mlcam")
        return result.attempts[0].problems[-1].remedy

    assert "/sdcard" in remedy(H7) and "put it" not in remedy(SMALL_FLASH)


@pytest.mark.parametrize(
    "shape, is_picture",
    [((1, 49, 10, 1), 0), ((1, 1, 49, 40), 0), ((1, 24, 32, 1), 1), ((1, 49, 10, 3), 1)],
)
def test_only_a_picture_gets_the_note_on_pixels(shape, is_picture, tmp_path):
    (path := tmp_path / "m.tflite").write_bytes(identity(shape, "int8", scale=0.58, zero_point=83))
    assert ("black as" in str(notes.model_notes(Subject(path)))) == is_picture


def test_the_plot_says_which_engine_refuses(tmp_path):
    import matplotlib

    path, picture = model("made_resnet_int8_perchannel_fc"), tmp_path / "p.svg"
    with matplotlib.rc_context({"svg.fonttype": "none"}):
        assert main(["check", str(path), "--plot", str(picture)]) == 0
    text = "".join(ElementTree.parse(picture).getroot().itertext())
    assert "openmv refuses the model (per-channel)" in text and "mlcam refuses" not in text


def test_a_stock_model_is_said_to_come_only_with_its_boards(tmp_path):
    path = tmp_path / "movenet_singlepose_192.tflite"
    assert "mlcam pull" in emulated(path, AE3, "/rom")
    on_h7 = emulated(path, H7, "/rom")
    assert "comes with" not in on_h7 and "openmv-ae3, openmv-n6" in on_h7


@pytest.mark.parametrize("board", [H7, PICO], ids=["openmv", "mlcam"])
def test_an_operator_that_never_rescales_is_warned_of(board, tmp_path):
    def warnings(path):
        result = verdict(path, board)
        assert result.ok
        return notes.warnings(result, result.best)

    assert "RELU6 gives wrong values" in warnings(ODD / "relu6_deq.tflite")[0]
    for scale, count in ((0.1, 0), (0.2, 1)):
        g = GraphBuilder()
        x, y = g.tensor((1, 400), "int8", 0.1), g.tensor((1, 400), "int8", scale)
        g.operator("RELU6", [x], [y])
        (path := tmp_path / "m.tflite").write_bytes(g.build([x], [y]))
        assert len(warnings(path)) == count


def test_the_firmware_is_not_given_a_join_of_unlike_scales():
    path = ODD / "concat_scales.tflite"
    assert [each.kind for each in verdict(path, H7, "openmv").problems] == ["scale"]
    assert "both sides have one scale" in verdict(path, PICO).problems[0].remedy
    with pytest.raises(ValueError, match="CONCATENATION joins tensors of unlike scales"):
        ml.Model(path, engine="openmv")


def test_a_negative_alpha_on_the_firmwares_engine_is_the_references():
    path = ODD / "leaky_neg.tflite"
    reference = open_runtime(path.read_bytes(), "litert")
    values = np.random.default_rng(0).bytes(len(reference.inputs[0]))
    reference.inputs[0][:] = values
    reference.invoke()

    def fill(buffer, *_):
        buffer[:] = values

    (raw,) = ml.Model(path, engine="openmv").predict([fill], callback=lambda m, i, raw: raw)
    np.testing.assert_array_equal(raw, reference.outputs[0])
