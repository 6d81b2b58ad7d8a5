import json
import struct
from pathlib import Path

import numpy
import pytest

from host_sim.builtin import ulab
from host_sim.builtin.ulab import numpy as np
from support import GOLDEN

HERE = Path(__file__).parent
RECORDED = json.loads((GOLDEN / "ulab.json").read_text())
START = "from ulab import numpy as np\n"


@pytest.mark.parametrize("case", RECORDED, ids=lambda case: case["name"])
def test_prints_what_the_firmware_printed(camera, case):
    assert camera.run_source(case["code"]).output == case["stdout"]


@pytest.mark.filterwarnings("error")
def test_follows_the_rules_of_another_build_of_ulab(camera):
    lines = (HERE / "ulab_rules.txt").read_text().splitlines()
    expected = dict(line.split(" => ") for line in lines if not line.startswith("#"))
    script = (HERE / "ulab_probe.py").read_text() + f"for e in {list(expected)}: print(probe(e))"
    assert dict(zip(expected, camera.run_source(script).lines, strict=True)) == expected


@pytest.mark.parametrize(
    "name",
    "abs reshape transpose squeeze expand_dims stack vstack hstack pad tile repeat round power "
    "matmul cumsum unique isnan zeros_like newaxis float32 int32 complex".split(),
)
def test_has_no_function_that_the_camera_lacks(name):
    with pytest.raises(AttributeError, match=name):
        getattr(np, name)


def test_an_array_shows_nothing_of_numpys():
    array = np.zeros((2, 3))
    public = {name for name in dir(numpy.ndarray) if name[0] != "_" and hasattr(array, name)}
    assert public == set(
        "copy flatten reshape transpose tolist tobytes byteswap sort "
        "shape size dtype T itemsize strides flat ndim".split()
    )


@pytest.mark.parametrize(
    "make",
    [
        lambda: np.zeros((1, 1, 1, 1, 2)),
        lambda: np.array([[[[[1, 2]]]]]),
        lambda: np.arange(2).reshape((1, 1, 1, 1, 2)),
    ],
)
def test_five_dimensions_are_refused(make):
    with pytest.raises((TypeError, ValueError), match="dimensions"):
        make()


def test_four_dimensions_agree_with_numpy():
    values = numpy.random.default_rng(4).normal(size=(2, 3, 4, 5)).astype("f")
    array = np.array(values.tolist())
    for axis in range(-4, 4):
        for name in ("max", "min", "argmax", "sum", "mean", "std", "median", "sort", "argsort"):
            ours = getattr(np, name)(array, axis=axis)
            theirs = getattr(numpy, name)(values, axis=axis)
            numpy.testing.assert_allclose(ulab.unwrap(ours), theirs, rtol=1e-5, atol=1e-6)


def test_a_result_is_dense_whatever_its_operands_were():
    turned = np.arange(6).reshape((2, 3)).T
    assert list((turned + 1).tobytes()[::2]) == [1, 4, 2, 5, 3, 6]


def test_a_number_on_the_left_of_an_ordering_is_refused_however_hot_the_loop():
    array = np.array([1, 3])
    for _ in range(100):
        assert (array > 2).tolist() == [False, True]
        assert (array < array[::-1]).tolist() == [True, False]
        with pytest.raises(TypeError, match="put the array on the left"):
            _ = 2 < array


def test_an_array_lends_its_memory():
    array = np.array([1, -2, 300], dtype=np.int16)
    assert struct.unpack("<3h", array) == (1, -2, 300)
    np.frombuffer(array, dtype=np.uint8)[0] = 9
    assert array[0] == 9


def test_wrap_and_unwrap_share_memory():
    values = numpy.array([[1, 2], [3, 4]], "b")
    array = ulab.wrap(values)
    array[1, 0] = 7
    ulab.unwrap(array)[0, 1] = 8
    assert values.tolist() == array.tolist() == [[1, 8], [7, 4]]
    with pytest.raises(ValueError, match="int32"):
        ulab.wrap(values.astype("i"))


def test_floats_print_with_the_digits_of_a_float32():
    assert str(np.array([0.1, 53.78332, 2])) == "array([0.1, 53.78332, 2.0], dtype=float32)"


def test_the_spectrum_comes_as_two_arrays():
    real, imaginary = np.fft.fft(np.array([1, 2, 0, -1]))
    assert (real.tolist(), imaginary.tolist()) == ([2, 1, 0, 1], [0, -3, 0, 3])
    assert np.fft.ifft(real, imaginary)[0].tolist() == [1, 2, 0, -1]


def test_arrays_take_the_boards_memory_until_they_are_dropped(camera):
    run = camera.run_source(
        START + "import gc\nbefore = gc.mem_free()\na = np.ones(10000)[5:]\n"
        "print(before - gc.mem_free())\ndel a\nprint(before - gc.mem_free())"
    )
    assert run.lines == ["40000", "0"]
    with pytest.raises(MemoryError):
        camera.run_source(START + "np.zeros((40000, 40000))")


def test_print_options_end_with_the_run(camera):
    show = "print(np.arange(12))"
    assert (
        "..." not in camera.run_source(START + "np.set_printoptions(threshold=20)\n" + show).output
    )
    assert "..." in camera.run_source(START + show).output


def test_integer_division_follows_the_board(camera):
    from host_sim.boards import all_boards

    script = START + "print((np.array([250], dtype=np.uint8) / 100)[0])"
    seen = {
        (board.ulab_true_division, camera.run_source(script, board=board.name).output)
        for board in all_boards()
        if board.is_openmv
    }
    assert seen == {(False, "2.0\n"), (True, "2.5\n")}


@pytest.mark.parametrize("expression", ["a.ndim", "a % 2", "a.transpose((0,))"])
def test_what_came_with_5_0_fails_on_4_7(camera, expression):
    script = START + f"a = np.arange(3)\n{expression}"
    camera.run_source(script, stock="5.0")
    with pytest.raises((AttributeError, TypeError), match=r"try --stock 5\.0"):
        camera.run_source(script, stock="4.7")


def test_taking_minus_128_from_int8_wraps_only_since_5_0(camera):
    script = START + "print((np.array([7], dtype=np.int8) - (-128))[0])"
    assert camera.run_source(script).output == "-121\n"
    assert camera.run_source(script, stock="4.7").output == "135\n"
