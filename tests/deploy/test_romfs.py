import random
import subprocess
from pathlib import Path

import pytest
from mpremote.romfs import VfsRomWriter
from openmv_ota.romfs import container

from mlcam.errors import CommandError
from mlcam.install import folders, romimage
from support import need
from support.virtual import dense_model

LIST_WITH_VFSROM = """
import binascii, sys, uctypes, vfs
image = open(sys.argv[1], "rb").read()
rom = vfs.VfsRom(image)
def show(folder):
    for name, kind, *_ in rom.ilistdir(folder or "/"):
        if kind == 0x4000:
            show(folder + "/" + name)
        else:
            data = memoryview(rom.open(folder + "/" + name, "rb"))
            offset = uctypes.addressof(data) - uctypes.addressof(image)
            print(folder + "/" + name, offset, binascii.hexlify(data).decode(), sep="|")
show("")
"""


def random_files(seed):
    rng = random.Random(seed)
    return {
        rng.choice(["", "a/", "a/b b/", "é/"])
        + "n" * rng.randrange(1, 140)
        + rng.choice([".tflite", ".v2.TFLITE", ".txt"]): rng.randbytes(
            rng.randrange(300) ** 2 // 4
        )
        for _ in range(25)
    }


def record(kind, payload):
    return bytes([kind]) + VfsRomWriter()._encode_uint(len(payload)) + payload


def entry(kind, name, inside):
    return record(kind, bytes([len(name)]) + name + inside)


def image_of(body):
    return b"\xd2\xcd" + record(0x31, body)


def test_the_layout_is_openmvs():
    assert romimage.build({"m.tflite": b"ABCD"}, 16) == bytes.fromhex(
        "d2cd31" + "80" * 12 + "24" + "05" + "80" * 6 + "1c" + "08" + b"m.tflite".hex()
    ) + bytes.fromhex("02" + "80" * 13 + "04" + "41424344")

    files = {"a.tflite": b"x" * 70001, "b.txt": b"one\n", "c.tflite": b"yz"}
    writer = container.VfsRomWriter([{"extension": "tflite", "alignment": 32}])
    for name, data in files.items():
        writer.mkfile(name, data)
    assert romimage.build(files, 32) == writer.finalize()


@pytest.mark.parametrize(("board", "alignment"), [("openmv-rt1062", 16), ("openmv-n6", 32)])
def test_vfsrom_mounts_an_image_with_every_model_aligned(mlcam, board, alignment):
    files = random_files(alignment)
    folders.write(Path("rom"), files | {".DS_Store": b"x", "__pycache__/a.pyc": b"x"}, False)
    mlcam("romfs", "rom", "--board", board, "-o", "rom.img")

    command = [need("micropython"), "-X", "heapsize=8M", "-c", LIST_WITH_VFSROM, "rom.img"]
    rows = [row.split("|") for row in subprocess.check_output(command, text=True).splitlines()]
    assert {path[1:]: bytes.fromhex(data) for path, _, data in rows} == files
    offsets = [int(offset) for path, offset, _ in rows if path.lower().endswith(".tflite")]
    assert len(offsets) > 10 and all(offset % alignment == 0 for offset in offsets)


@pytest.mark.parametrize("seed", range(10))
def test_an_image_is_even_and_reads_back(seed):
    files = random_files(seed) | {"empty/": b"", "nothing": b""}
    image = romimage.build(files, 16)
    assert len(image) % 2 == 0
    assert romimage.read(image + b"\xff" * 9) == files


def test_mpremotes_images_read_with_shared_data():
    writer = VfsRomWriter()
    at = writer.mkdata(b"shared bytes")
    writer.opendir("lib")
    writer.mkfile("plain.py", b"x = 1")
    writer.closedir()
    writer.mkfile("tail", (5, at + 7))
    assert romimage.read(writer.finalise()) == {"lib/plain.py": b"x = 1", "tail": b"bytes"}


def test_an_image_that_does_not_fit_or_has_no_place_is_refused(mlcam):
    folders.write(Path("rom"), {"big.bin": bytes(128 * 1024)}, False)
    mlcam("romfs", "rom", "--board", "openmv-h7", "-o", "rom.img", fails="holds 131,072")
    mlcam("romfs", "rom", "--board", "pico2", "-o", "rom.img", fails="pico2 has no ROMFS")
    mlcam("romfs", "absent", "-o", "rom.img", fails="absent: No such file")
    assert not Path("rom.img").exists()


def test_the_n6_gets_the_command_for_sts_compiler(mlcam):
    folders.write(Path("rom"), {"my net.tflite": dense_model()}, False)
    out = mlcam("romfs", "rom", "--board", "openmv-n6", "-o", "rom.img").out
    assert "stedgeai generate --model 'rom/my net.tflite' --target stm32n6 --relocatable" in out
    assert "stm32n6.mpool are in lib/stai/scripts/" in out


def test_vela_that_fails_or_is_missing(mlcam, monkeypatch, tmp_path):
    vela = b"#!/bin/sh\necho Error: no room; exit 1"
    folders.write(Path(), {"rom/net.tflite": dense_model(), "vela": vela}, False)
    monkeypatch.setenv("PATH", str(tmp_path))
    command = ["romfs", "rom", "--board", "openmv-ae3", "-o", "rom.img"]
    with monkeypatch.context() as patch:
        patch.setattr("importlib.util.find_spec", lambda name: None)
        mlcam(*command, fails="pip install ethos-u-vela")
    Path("vela").chmod(0o755)
    mlcam(*command, fails="could not compile rom/net.tflite (Error: no room)")
    mlcam(*command, "--no-compile")
    assert romimage.read(Path("rom.img").read_bytes())["net.tflite"] == dense_model()


@pytest.mark.parametrize("name", [b"..", b".", b"", b"../x", b"/etc/x", b"a\0b", b"\xff\xfe"])
@pytest.mark.parametrize("kind", [4, 5])
def test_a_name_that_is_not_a_files_is_damage(kind, name):
    with pytest.raises(romimage.DamagedImage, match="not that of a file"):
        romimage.read(image_of(entry(kind, name, record(2, b"x"))))


@pytest.mark.parametrize("name", ["..\\x", "a/../../x", "link/x"])
def test_no_name_leads_out_of_the_folder(tmp_path, name):
    Path("out").mkdir()
    Path("out/link").symlink_to(tmp_path)
    with pytest.raises(CommandError, match="leads out of"):
        folders.write(Path("out"), {"first": b"1", name: b"2"}, True)
    assert not Path("x").exists() and not Path("out/first").exists()


def test_images_made_to_exhaust_the_reader_are_refused():
    nested = b""
    for _ in range(3000):
        nested = entry(4, b"d", nested)
    pointer = record(3, b"\xc0\x80\x00\x00")  # to the first MiB
    shared = record(2, bytes(1 << 20)) + b"".join(entry(5, b"%d" % n, pointer) for n in range(999))
    for image, cause in [
        (image_of(nested), "nest more than"),
        (image_of(shared), "add up to more than"),
        (romimage.MAGIC + b"\xff" * (1 << 20), "does not end"),
        (image_of(entry(5, b"a", record(3, b"\x7f\x7f"))), "data of 'a' is missing"),
        (image_of(entry(5, b"a", record(2, b"")) + entry(4, b"a", b"")), "holds 'a' twice"),
    ]:
        with pytest.raises(romimage.DamagedImage, match=cause):
            romimage.read(image)


@pytest.mark.slow
def test_a_mutated_image_reads_or_is_refused():
    rng = random.Random(8)
    sound = romimage.build({"a/b/m.tflite": b"model", "a/c.txt": b"text", "d/": b""}, 16)
    refused = 0
    for _ in range(20_000):
        image = bytearray(sound)
        for _ in range(rng.randint(1, 3)):
            at = rng.randrange(len(image))
            image[at : at + rng.choice([0, 1, 1, 1, 7])] = rng.choice(
                [rng.randbytes(1), bytes([rng.randrange(8)]), b"\x80", b"/", b"..", b""]
            )
        try:
            paths = romimage.read(bytes(image))
        except romimage.DamagedImage:
            refused += 1
        else:
            assert not any(
                {"", ".", ".."} & {*path.removesuffix("/").split("/")} for path in paths
            )
    assert 10_000 < refused < 19_900
