"""The code that `deploy` and `verify` send to a board, on 32 bits: the virtual board has 64."""

import ast
import random
from importlib import resources

import pytest

from host_sim.runtimes import open_runtime, seeded
from mlcam.device.link import encode
from support.graphs import identity
from support.machines import run
from support.virtual import dense_model

MIB = 1 << 20
PARTITION_BYTES = 24 * MIB  # as on the AE3 and N6

# The M7 has none of these modules. A "digest" here is all the bytes, so that a test can see them.
FIRMWARE = f"""
import sys, uctypes
DIGITS = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/"

class binascii:
    hexlify = lambda data: data.hex().encode()
    b2a_base64 = lambda data: bytes(data).hex().encode() + b"\\n"

    def a2b_base64(text):
        bits = "".join("{{:06b}}".format(DIGITS.index(bytes([c]))) for c in text.rstrip(b"="))
        return bytes(int(bits[at : at + 8], 2) for at in range(0, len(bits) - 7, 8))

class hashlib:
    class sha256:
        seen = b""
        def update(self, piece): self.seen += bytes(piece)
        def digest(self): return self.seen

class vfs:
    # The partition ends where the M7's memory does, and only its last 8 MiB are free to use.
    START = 0x61000000 - {PARTITION_BYTES}
    def umount(path): pass
    def rom_ioctl(operation, partition, offset=0, data=b""):
        if operation == 2:
            return memoryview(uctypes.bytearray_at(vfs.START, {PARTITION_BYTES}))
        if operation == 4:
            uctypes.bytearray_at(vfs.START + offset, len(data))[:] = data
        return {{3: 4, 6: 4096}}.get(operation, 0)

sys.modules.update(binascii=binascii, hashlib=hashlib, vfs=vfs)
"""


def on_m7(modules, *calls, setup="", **files):
    """What each call returns, once those modules of mlcam.device.onboard are defined."""
    sources = [
        resources.files("mlcam.device.onboard").joinpath(f"{name}.py") for name in modules.split()
    ]
    script = [FIRMWARE, *(source.read_text() for source in sources), setup]
    output = run("m7", "\n".join([*script, f"print([{', '.join(calls)}])"]), **files)
    return ast.literal_eval(output.splitlines()[-1])


def sent(data):
    return "{!r}, {}".format(*encode(data, deflate=False))


def test_files_are_written_read_swapped_and_removed():
    data = random.Random(1).randbytes(1500)
    *_, found, part, names, _, left = on_m7(
        "files",
        f"write('/sdcard/part', 0, {sent(data[:700])})",
        f"write('/sdcard/part', 700, {sent(data[700:])})",
        "rename('/sdcard/part', '/sdcard/new/deep/a')",
        "duplicate('/sdcard/new/deep/a', '/sdcard/new/b')",
        f"write('/sdcard/ml/stale', 0, {sent(b'old')})",
        "swap('/sdcard/new', '/sdcard/ml', '/sdcard/old')",
        "fingerprints('/sdcard/ml', ['b', 'stale'])",
        "read('/sdcard/ml/deep/a', 690, 20)",
        "walk('/sdcard')",
        "remove('/sdcard/ml')",
        "kind('/sdcard/ml')",
    )
    assert found == [(len(data), data.hex()), None] and part == data[690:710].hex()
    assert (sorted(names), left) == (["ml/b", "ml/deep/a"], None)


@pytest.mark.parametrize("offset", [16 * MIB, PARTITION_BYTES - 4096])
def test_rom_is_written_and_read_beyond_16_mib(offset):
    data = random.Random(offset).randbytes(96)
    geometry, _, _, found = on_m7(
        "files partition",
        "rom_geometry()",
        f"rom_erase({offset}, 4096, True)",
        f"rom_write({offset}, {sent(data)})",
        f"rom_read({offset + 5}, 80)",
    )
    assert (geometry, found) == ((PARTITION_BYTES, 4096, True), data[5:85].hex())


def test_the_digest_of_a_large_image_covers_each_byte_once():
    follow = """
def digest(pieces):
    end = vfs.START
    for piece in pieces:
        assert uctypes.addressof(piece) == end
        end += len(piece)
    return end - vfs.START
"""
    size = 20 * MIB + 6
    assert on_m7("files partition", f"rom_digest({size})", setup=follow) == [size]


FAR = 20 * MIB + 3
FAR_BYTES = random.Random(2).randbytes(700)
LARGE_BUFFER = f"""
large = uctypes.bytearray_at(vfs.START, {PARTITION_BYTES})
uctypes.bytearray_at(vfs.START + {FAR}, {len(FAR_BYTES)})[:] = {FAR_BYTES!r}
"""


def test_verify_reads_an_output_that_lies_beyond_16_mib():
    output = f"import ml; state['outputs'] = [ml.Tensor(large, (1, 700), 'B', None, {FAR})]"
    found = on_m7(
        "files measure", "select_output(0)", "read_output(600, 50)", setup=LARGE_BUFFER + output
    )
    assert found == [(700, FAR_BYTES.hex()), FAR_BYTES[600:650].hex()]


def test_a_model_in_rom_is_read_beyond_16_mib():
    setup = LARGE_BUFFER + "from ml.source import Source"
    assert on_m7("", f"Source('m', large).read({FAR}, 700)", setup=setup) == [FAR_BYTES]


def test_a_block_that_was_not_erased_is_an_error():
    stuck = "class device:\n ioctl = lambda operation, block: {5: 4096, 6: 1}[operation]"
    with pytest.raises(AssertionError, match=r"OSError.*EIO"):
        on_m7("files partition", "rom_erase(0, 4096, True)", setup=stuck)


@pytest.mark.parametrize("dtype, letter", [("int32", "i"), ("int64", "q")])
def test_verify_gives_both_sides_the_same_indices_that_suit_any_table(dtype, letter):
    indices = seeded.seeded_input(1, (12,), letter)
    assert set(indices.tolist()) == {0, 1}
    *_, found = on_m7(
        "files measure",
        "load_model('/sdcard/net.tflite', None, None)",
        f"infer([1], {seeded.MULTIPLIER}, {seeded.INCREMENT})",
        "select_output(0)",
        sdcard={"net.tflite": identity((12,), dtype)},
    )
    assert found == (indices.nbytes, indices.tobytes().hex())


def test_verify_gets_the_references_bytes():
    model, seed = dense_model(classes=40), seeded.seed(0, 0)
    reference = open_runtime(model, "litert")
    reference.inputs[0][:] = seeded.seeded_input(seed, (1, 24), "b").tobytes()
    reference.invoke()
    (_, version), *_, found = on_m7(
        "probe files measure",
        "imported_ml()",
        "load_model('/sdcard/net.tflite', None, None)",
        f"infer([{seed}], {seeded.MULTIPLIER}, {seeded.INCREMENT})",
        "select_output(0)",
        sdcard={"net.tflite": model},
    )
    assert version and found == (40, reference.outputs[0].tobytes().hex())
