"""Damaged labels, pictures, sounds, ROMFS images and board profiles, and what reads them."""

import functools
import io
from pathlib import Path, PurePosixPath

import numpy as np
import soundfile
from PIL import Image

import ml
from fuzz.damage import damaged
from host_sim.boards import load_board
from host_sim.emulator.heap import Heap
from host_sim.media.sound import Microphone, Recording
from host_sim.paths import BOARDS
from ml.model import labels
from mlcam.install import romimage

_ENCODINGS = "utf-8 utf-8 utf-8 utf-8-sig utf-16 utf-16-le utf-16-be utf-32 cp1252".split()
_MARKS = b"\xff\xfe \xfe\xff \xef\xbb\xbf \r \0 \xd8\0 \0\xdc \xed\xa0\x80".split(b" ")
_VALUES = r"""
    0 -1 1.5 nan inf true 0x100000000 1979-05-27 07:32:00 [] [[]] [0] [1,2] ["1K",{}] {} {a=1}
    {a=[0,0]} "" "0K" "4G" "5G" "9999999999.9G" "1:2" "\u0000" "a\nb" "uf2" "vela" "x64"
""".split()


def label_file(number, random):
    text = random.choice(["\n", "\r\n", "\r"]).join(["cat", "", "café", "猫", "🐈 x", " dog "])
    return damaged(text.encode(random.choice(_ENCODINGS), "replace"), random, _MARKS)


def read_labels(data, path):
    text = "".join(labels.read(path))
    assert not {"\n", "\r", "\ufeff"} & set(text)
    return "read" if text.encode() else "empty"


def picture_file(number, random):
    words = [b"#", b" ", b"\r\n", b"0", b"65535", b"999999999", b"\xff\xff\xff\x7f", b"\0\0\0\x80"]
    return damaged(random.choice(_pictures()), random, words)


@functools.cache
def _pictures():
    picture = Image.fromarray(np.random.default_rng(0).integers(0, 256, (5, 7, 3), np.uint8))
    files = [b"P2 3 2 # grey\n15\n0 1 2 13 14 15\n", b"P3 1 2 999 1 2 3 997 998 999\n"]
    files.append(b"P5 2 1 65535\n\x12\x34\xff\xff")
    for mode, kinds in {"RGB": 2, "L": 2, "1": 1, "P": 1, "RGBA": 1}.items():
        for kind in ("BMP", "PPM")[:kinds]:
            picture.convert(mode).save(file := io.BytesIO(), kind)
            files.append(file.getvalue())
    return files


def load_picture(data, path):
    frame = ml.Frame.load(path)
    frame.check()
    assert len(frame.buffer) <= 24 * len(data), "a small file must not take much memory"
    return "read"


def sound_file(number, random):
    samples = np.random.default_rng(0).uniform(-1, 1, (60, random.choice([1, 2, 6])))
    rate, kind = random.choice([8000, 16_000, 44_100]), random.choice(["WAV", "WAVEX", "RF64"])
    depth = random.choice(["PCM_U8", "PCM_16", "PCM_24", "FLOAT", "ULAW"])
    soundfile.write(file := io.BytesIO(), samples, rate, depth, format=kind)
    return damaged(file.getvalue(), random, [b"data", b"fmt ", b"\1\0\0\0", bytes(4)])


def read_sound(data, path):
    heard = Microphone([Recording(Path(path))]).read(512, 16_000, 1)
    assert heard is None or len(heard) == 1024
    return "read"


def rom_image(number, random):
    files = {"m.tflite": b"model", "a/b/é.txt": b"x" * 200, "a/c": b"", "empty/": b""}
    # A file whose data is a pointer to other bytes of the image, and folders within folders.
    words = [b"\x05\x06\x01p\x03\x02\x04\x00", b"\x04\x7f\x01d", b"..", b"/", b"\x80", b"\x03"]
    return damaged(romimage.build(files, random.choice([4, 16])), random, words)


def read_rom(data, path):
    files = romimage.read(data)
    for name in map(PurePosixPath, files):
        assert not name.is_absolute() and ".." not in name.parts
    assert romimage.read(romimage.build(files, 16)) == files
    return "read"


def board_file(number, random):
    lines = random.choice(sorted(BOARDS.glob("*.toml"))).read_text().splitlines()
    for _ in range(random.choice([1, 1, 2])):
        at = random.randrange(len(lines))
        key, value = lines[at].partition("=")[0], random.choice(_VALUES)
        lines[at] = random.choice([f"{key}= {value}"] * 5 + ["", f"[{key}]", random.choice(lines)])
    data = "\n".join(lines).encode(random.choice(_ENCODINGS), "replace")
    return data if number % 4 else damaged(data, random, _MARKS)


def read_board(data, path):
    board = load_board(path)
    assert Heap(board).largest_free >= 0 and hash(board) is not None
    return "read"
