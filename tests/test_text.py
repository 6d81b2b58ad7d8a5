"""Text files as editors save them."""

import pytest

from host_sim.media.sources import SAMPLE_PHOTO
from host_sim.text import read_text

TEXT = 'title = "Caméra à 5 €"\r\nsize = "20 µm"\n'


@pytest.mark.parametrize(
    "encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"]
)
def test_each_encoding_gives_the_same_text(tmp_path, encoding):
    (tmp_path / "a.txt").write_bytes(TEXT.encode(encoding))
    assert read_text(tmp_path / "a.txt") == TEXT


@pytest.mark.parametrize("text", ["", "a", "ÀÉÎ", "猫\n狗\n", "a\n" * 150_000 + "é"], ids=len)
def test_utf8_is_never_taken_for_something_else(tmp_path, text):
    (tmp_path / "a.txt").write_bytes(text.encode())
    assert read_text(tmp_path / "a.txt") == text


def test_a_picture_and_a_file_past_the_limit_are_refused():
    with pytest.raises(ValueError, match="not text"):
        read_text(SAMPLE_PHOTO)
    with pytest.raises(ValueError, match="limit of 100 bytes"):
        read_text(SAMPLE_PHOTO, 100)
