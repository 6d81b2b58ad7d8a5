import struct
from array import array

from helpers import Random, raises
from ml import Tensor, layout
from ml.native import imaging
from ml.postprocessing.outputs import Output

PIXELS = [1, 10, 100, 2, 20, 200, 3, 30, 300, 4, 40, 400]


def counting(*shape, dtype="h"):
    size = 1
    for length in shape:
        size *= length
    return Tensor(bytearray(struct.pack("%d%s" % (size, dtype), *range(size))), shape, dtype)


def weigh_planes(tensor):
    values = tensor.flatten().tolist()
    return [values[i] + 2 * values[4 + i] + 3 * values[8 + i] for i in range(4)]


def test_transposing_moves_channels_and_reshaping_does_not():
    nhwc = Tensor(array("h", PIXELS), (1, 2, 2, 3), "h")
    nchw = layout.to_nchw(nhwc)
    assert nhwc.strides == (24, 12, 6, 2)
    assert nchw.strides == (24, 2, 12, 6) and nchw.buffer is nhwc.buffer
    assert nchw.contiguous().strides == (24, 8, 4, 2)
    assert weigh_planes(nchw) == [321, 642, 963, 1284]
    assert weigh_planes(nhwc.reshape((1, 3, 2, 2))) == [941, 422, 226, 1262]
    assert layout.to_nhwc(nchw.contiguous()).flatten().tolist() == PIXELS


def test_to_nchw_agrees_with_index_arithmetic():
    random = Random(1)
    for _ in range(20):
        n, h, w, c = [1 + random.below(4) for _ in range(4)]
        planes = layout.to_nchw(counting(n, h, w, c)).flatten().tolist()
        for at, value in enumerate(planes):
            batch, channel, y, x = at // (c * h * w), at // (h * w) % c, at // w % h, at % w
            assert value == ((batch * h + y) * w + x) * c + channel


def test_contiguous_copies_only_when_it_must():
    tensor = counting(2, 1, 3)
    assert tensor.contiguous() is tensor
    assert tensor.transpose(1, 0, 2).contiguous().buffer is tensor.buffer
    assert tensor.T.contiguous().buffer is not tensor.buffer


def test_padding_between_rows_never_leaks():
    padded = Tensor(bytes([9, 1, 2, 3, 99, 4, 5, 6]), (2, 3), "B", strides=(4, 1), offset=1)
    assert padded.tolist() == [[1, 2, 3], [4, 5, 6]]
    assert bytes(padded.contiguous().buffer) == bytes([1, 2, 3, 4, 5, 6])
    assert padded.reshape((3, 2)).tolist() == [[1, 2], [3, 4], [5, 6]]


def test_indexing_and_slicing():
    tensor = counting(2, 3, 4, dtype="f")
    assert tensor[1, 2, 3] == tensor[-1][-1][-1] == 23.0
    assert tensor[1, ::-2, 1:3].tolist() == [[21, 22], [13, 14]]
    assert tensor[:, 5:].shape == (2, 0, 4) and tensor[:, 5:].flatten().tolist() == []
    tensor[:, 1][0, 2] = -7
    assert [list(row) for row in tensor[0]][1] == [4, 5, -7, 7]
    with raises(IndexError, "(2, 3, 4)"):
        tensor[2]
    with raises(IndexError, "too many"):
        tensor[0, 0, 0, 0]


def test_a_tensor_stays_inside_its_buffer():
    with raises(ValueError, "needs bytes 0 to 8", "has 6"):
        Tensor(array("h", [1, 2, 3]), (4,), "h")
    with raises(ValueError, "needs bytes -1"):
        Tensor(bytes(4), (3,), "B", (-1,), 1)
    with raises(ValueError, "dtype"):
        Tensor(bytes(4), (1,), "d")
    with raises(ValueError, "not an order"):
        counting(2, 3).transpose(0, 0)


def test_a_plan_names_the_core_and_the_kind():
    for old, new, core_from, core_to, kind in (
        ((2, 3, 4), (2, 3, 4), (), (), "same"),
        ((1, 6), (6, 1, 1), (1, 6), (6, 1, 1), "same"),
        ((2, 12, 5), (2, 3, -1, 5), (12,), (3, 4), "split"),
        ((2, 3, 4, 5), (2, 12, 5), (3, 4), (12,), "merge"),
        ((7, 4, 6, 5), (7, 3, 8, 5), (4, 6), (3, 8), "regroup"),
    ):
        plan = layout.plan_reshape(counting(*old), new)
        assert (plan.core_from, plan.core_to, plan.kind) == (core_from, core_to, kind)
        assert plan.is_view and plan.bytes_moved == 0


def test_strides_decide_between_a_view_and_a_copy():
    turned = counting(4, 6).T
    assert turned.reshape((2, 3, 1, 4), copy=False).buffer is turned.buffer
    assert layout.plan_reshape(turned, -1).bytes_moved == 48
    assert turned.reshape(-1).tolist()[:5] == [0, 6, 12, 18, 1]
    assert turned.reshape((6, 4), copy=True).buffer is not turned.buffer


def test_each_refusal_has_its_own_message_with_both_shapes():
    turned = counting(4, 6).T
    for shape, words in (
        ((5, 5), "counts differ"),
        ((5, -1), "a multiple of 5"),
        ((24, 0), "invalid dimension"),
        ((-2, 12), "invalid dimension"),
        ((2.0, 12), "invalid dimension"),
        ((-1, -1), "only one"),
        ((65536, 32768), "overflows 31 bits"),
        ((24,), "cannot express"),
    ):
        with raises(ValueError, "(6, 4)", str(shape), words):
            turned.reshape(shape, copy=False)


def test_numbers_that_c_could_not_hold_are_refused():
    for shape, strides, offset in (
        ((1, 4), (1 << 32, 1), 0),
        (((1 << 32) + 1,), (0,), 0),
        ((2,), (1.5,), 0),
        ((2,), None, 0.5),
        ((0,), None, -(1 << 20)),
    ):
        with raises(ValueError, "invalid"):
            Tensor(bytearray(8), shape, "b", strides, offset)


def test_an_empty_tensor_takes_no_work_however_long_its_other_axes():
    empty = Tensor(b"", (1 << 30, 1 << 30, 0), "b", (1 << 30, 1 << 30, 1))
    assert imaging.Converter(empty, "f", (1, 0), 0).copy() == b""
    assert Output(empty[0]).above(-200) == []
