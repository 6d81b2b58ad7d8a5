import numpy as np
import pytest

from mlcam.formats import rows

VALUES = [[1.5, -2, 30], [0.25, 4e-3, 6]]


def read(tmp_path, text, shape=(1, 3)):
    path = tmp_path / "rows.csv"
    path.write_bytes(text.encode())
    return rows.read([path], shape, 500).values


@pytest.mark.parametrize(
    "text",
    [
        "1.5,-2,30\n.25,4e-3,6",
        "\ufeffx, y, z\r\n1.5, -2, 30,\r\n\r\n0.25, 0.004, 6,\r\n",
        "Session one\nx;y;z;label\n1,5;-2;30;walk\n0,25;0,004;6;run\n",
        "0\t1\t2\n1.5\t-2\t30\n0.25\t0.004\t6\n",
    ],
)
def test_as_people_save_them(tmp_path, text):
    assert read(tmp_path, text)[:, 0].tolist() == VALUES


def test_a_row_for_each_step_in_time(tmp_path):
    text = "".join(f"{step},{-step}\n" for step in range(1, 8))
    assert read(tmp_path, text, (1, 3, 2))[:, 0, :, 0].tolist() == [[1, 2, 3], [4, 5, 6]]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("x,y,z\n", "no rows of numbers"),
        ("1,2,3\n4,,6\n", "line 2 has '' for a number"),
        ("1,2,3\n4,nan,6\n", "line 2 has 'nan'"),
        ("1,2,3,0\n4,5,6,1\n", "4 columns of numbers, and the model takes 3"),
        ("1,234;2;3\n4;5;6\n", "the comma in 1,234 is ambiguous"),
    ],
)
def test_a_bad_table_is_named_with_its_cause(tmp_path, text, cause):
    with pytest.raises(ValueError, match=f"rows.csv cannot be read as rows: .*{cause}"):
        read(tmp_path, text)


@pytest.mark.parametrize(
    ("array", "cause"),
    [
        (np.zeros((3, 2)), r"its shape is \(3, 2\); the model needs \(N, 3\)"),
        (np.array([[1, np.inf, 2]]), "NaN or infinity"),
        (np.array([{}]), "holds objects"),
        (np.zeros((0, 3)), "holds nothing"),
    ],
)
def test_a_bad_array_is_named_with_its_cause(tmp_path, array, cause):
    np.save(tmp_path / "a.npy", array)
    with pytest.raises(ValueError, match=f"a.npy cannot be read as rows: .*{cause}"):
        rows.read([tmp_path / "a.npy"], (1, 3), 500)


@pytest.mark.parametrize("shape", [b"(2, 3,", b"(-1,3)", b"(2,\0 3"])
def test_a_damaged_header_is_named(tmp_path, shape):
    np.save(path := tmp_path / "a.npy", np.zeros((2, 3)))
    path.write_bytes(path.read_bytes().replace(b"(2, 3)", shape))
    with pytest.raises(ValueError, match="cannot be read as rows: it is damaged"):
        rows.read([path], (1, 3), 500)


def test_many_rows_are_sampled_from_first_to_last(tmp_path):
    np.save(tmp_path / "a.npy", np.arange(1000))
    found = rows.read([tmp_path / "a.npy"], (1, 1), 4)
    assert (found.values.ravel().tolist(), found.total) == ([0, 250, 500, 750], 1000)
