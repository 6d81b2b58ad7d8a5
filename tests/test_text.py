"""Text files as editors save them."""

import codecs
import itertools
import subprocess
import sys

import pytest

from host_sim.boards.toml_fields import read_toml
from host_sim.media.sources import SAMPLE_PHOTO
from host_sim.text import decode, read_text

WESTERN = ["a", "café", "é", "Ñu", "20 µm", "5°", "€", "“x”", "ÀÉÎ", "\x1b[0m", "+AGE-"]
FILES = ["%s", "cat\r\n%s\r\n", 'print("%s")\n', "x = 1 # %s\r\n\x1a", "# coding: gbk\n'%s'"]


@pytest.mark.parametrize(
    ("mark", "encoding"),
    [
        *((b"", encoding) for encoding in ("utf-8", "utf-8-sig", "utf-16", "utf-32", "cp1252")),
        (codecs.BOM_UTF16_BE, "utf-16-be"),
        (codecs.BOM_UTF8, "cp1252"),
    ],
)
def test_short_files_are_read_exactly(mark, encoding):
    for form, word in itertools.product(FILES, WESTERN):
        assert decode(mark + (form % word).encode(encoding)) == form % word


@pytest.mark.parametrize("text", ["", "кот", "猫\n狗\n", "a\n" * 150_000 + "é"], ids=len)
def test_utf8_is_never_taken_for_something_else(tmp_path, text):
    (tmp_path / "a.txt").write_bytes(text.encode())
    assert read_text(tmp_path / "a.txt") == text


def test_a_comment_in_an_unknown_encoding_spoils_nothing_else():
    assert decode("x = 1 # 亅摄像头\ny = 2".encode("gbk")).endswith("\ny = 2")


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be", "utf-8", "cp1252"])
def test_a_tiny_profile_needs_no_mark_and_may_end_as_in_dos(tmp_path, encoding):
    (tmp_path / "a.toml").write_bytes('title = "Caméra"\r\n\x1a'.encode(encoding))
    assert read_toml(tmp_path / "a.toml") == {"title": "Caméra"}


def test_a_picture_and_a_file_past_the_limit_are_refused():
    with pytest.raises(ValueError, match="not text"):
        read_text(SAMPLE_PHOTO)
    with pytest.raises(ValueError, match="limit of 100 bytes"):
        read_text(SAMPLE_PHOTO, 100)


def test_an_empty_file_is_read_without_a_word():
    code = "from host_sim.text import decode; print(repr(decode(b'')))"
    result = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert (result.stdout, result.stderr) == ("''\n", "")
