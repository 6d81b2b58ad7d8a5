from helpers import GOLDEN
from ml.model import labels

CLEAN = ["caf\u00e9", "", "big dog"]


def wide(text, order):
    return b"".join([ord(character).to_bytes(2, order) for character in text])


def test_every_way_of_saving_gives_the_clean_list():
    text = "caf\u00e9\n\nbig dog"
    for data in (
        text.encode(),
        text.encode() + b"\n\n \n",
        text.replace("\n", "\r\n").encode() + b"\r\n",
        text.replace("\n", "\r").encode(),
        text.replace("\n", "\r\r\n").encode(),
        wide(text.replace("\n", "\r\r\r\n"), "little"),
        b"\xef\xbb\xbf" + text.encode(),
        b" caf\xe9\t\n \nbig dog\xa0\n",
        wide("\ufeff" + text.replace("\n", "\r\n"), "little"),
        wide("\ufeff" + text, "big"),
        wide(text, "little"),
        wide(text, "big"),
    ):
        assert labels.parse(data) == CLEAN, data


def test_a_line_that_is_not_utf8_is_windows_1252_and_spoils_no_other():
    data = b"caf\xc3\xa9\n\x93\x9cuf\x94 \x96 5\x80\n\xc0\xab\n\xed\xb0\xb0"
    lines = [
        "caf\u00e9",
        "\u201c\u0153uf\u201d \u2013 5\u20ac",
        "\u00c0\u00ab",
        "\u00ed\u00b0\u00b0",
    ]
    assert labels.parse(data) == lines


def test_characters_beyond_the_basic_plane():
    assert labels.parse(b"\xff\xfe\x3d\xd8\x08\xdc\n\0\x2b\x73") == ["\U0001f408", "\u732b"]


def test_an_empty_file_has_no_labels_and_a_missing_one_is_none():
    assert labels.parse(b"") == []
    assert labels.find(GOLDEN + "tiny_models/add_f32.tflite", ((1, 4),), False) is None


def test_numbered_lines_go_to_their_numbers():
    for form in ("%d  %s", "%d\t%s", "%d: %s", "%d,%s", "%d. %s", "%02d) %s"):
        cat, dog, fox = form % (0, "cat"), form % (1, "dog"), form % (3, "fox")
        assert labels.by_number([cat, dog, fox], [4]) == [cat, dog, "", fox]
        assert labels.by_number([fox, "", cat, dog], [4]) == [cat, dog, "", fox]
        assert labels.by_number([dog, fox], [4]) == ["", dog, "", fox]


def test_names_that_only_start_with_numbers_keep_their_order():
    for text in (
        "1 cat|2 dog|3 fox",
        "50 cents|1 euro|2 euros",
        "0 km/h|30 km/h|50 km/h",
        "1|0|2",
        "1.5 kg|0.5 kg|2.5 kg",
        "1st|0th|2nd",
        "1 cat|0 dog|other",
        "1 cat|0 dog|1 fox",
        "0 cat|1 dog|999999 fox",
    ):
        assert labels.by_number(text.split("|"), [3, 756]) == text.split("|")


def test_class_counts_follow_the_output():
    assert labels.class_counts(((1, 3),), False) == [3]
    assert 80 in labels.class_counts(((1, 84, 756),), False)
    assert 2 in labels.class_counts(((1, 2, 12, 12),), True)
    for shapes, right, wrong in (
        ([(1, 1)], 2, 3),
        ([(1, 60, 80, 1)], 2, 3),
        ([(1, 56, 756)], 1, 2),
        ([(1, 68, 756)], 1, 2),
        ([(1, 567, 6)], 1, 3),
        ([(1, 4, 756), (1, 3, 756)], 3, 2),
        ([(1, 6, 6, 21), (1, 12, 12, 21)], 2, 3),
    ):
        counts = labels.class_counts(shapes, False)
        assert right in counts and wrong not in counts, shapes
    for shapes in ([(1, 300, 6)], [(1, 10), (1, 10, 4), (1,), (1, 10)]):
        assert labels.fits(["a"] * 37, labels.class_counts(shapes, False))
