from array import array

import ml
from helpers import GOLDEN, raises
from ml.model.edges import Input

VALUES = list(range(3, 19))


def predicted(value, name="id_i8_half"):
    model = ml.Model(GOLDEN + "tiny_models/%s.tflite" % name)
    return model.predict([value])[0].flatten().tolist()


def filled(shape, value):
    from ml.model import arrays

    floats = array("f", range(12))
    input = Input(shape, "f", ((1, 0), 0))
    input.array_fill(arrays.tensor_of(value, input))(floats, shape, 0)
    return list(floats)


def test_an_array_of_any_type_holds_real_values():
    for typecode in "bBhHiIlLfd":
        assert predicted(array(typecode, VALUES)) == VALUES
    assert predicted(array("h", [-value for value in VALUES])) == [-value for value in VALUES]


def test_lists_may_be_flat_or_nested():
    halves = [value / 2 for value in VALUES]
    for value in (halves, [halves], (tuple(halves),), [array("f", halves)]):
        assert predicted(value) == halves


def test_an_array_may_lack_its_batch_axis():
    every_other = ml.Tensor(bytearray(range(33)), (16,), "B", (2,), 1)
    assert predicted(every_other) == list(range(1, 33, 2))
    assert predicted([every_other]) == list(range(1, 33, 2))


def test_a_flat_list_is_in_the_models_order_and_a_nested_one_in_either_layout():
    pixels = [[[1, 2, 3], [4, 5, 6]], [[7, 8, 9], [10, 11, 12]]]
    planes = [1, 4, 7, 10, 2, 5, 8, 11, 3, 6, 9, 12]
    assert filled((1, 2, 2, 3), pixels) == sorted(planes)
    assert filled((1, 3, 2, 2), pixels) == filled((1, 3, 2, 2), planes) == planes


def test_what_does_not_fit_is_named():
    endless = []
    endless.append(endless)
    for value, words in (
        (VALUES[1:], "(1, 16) or a flat 16 values, got (15,)"),
        ([], "got (0,)"),
        (endless, "got (1, 1, 1,"),
        ([VALUES[:8], VALUES[8:]], "expected (1, 16), got (2, 8)"),
        ([VALUES[:8], VALUES[9:]], "uneven"),
        ([VALUES[:8], 5], "uneven"),
        (VALUES[1:] + ["7"], "a str where a number goes"),
        (VALUES[1:] + [None], "a NoneType where a number goes"),
        (bytes(16), "Unsupported input type bytes"),
    ):
        with raises(ValueError, words):
            predicted(value)
    with raises(ValueError, "expected (2, 6), got (6,)"):
        Input((2, 6), "f").array_fill(ml.Tensor(bytes(6), (6,), "B"))
