# Freezes the ml package into MicroPython firmware. In your board's manifest.py:
#
#     include("path/to/mlcam/firmware/manifest.py", arch="armv7emdp")
#
# `arch` is the firmware's, as mpy-cross names it.
# ruff: noqa: F821

import pathlib

ARCHES = "x86 x64 armv6 armv6m armv7m armv7em armv7emsp armv7emdp xtensa xtensawin rv32imc".split()

metadata(description="Run .tflite models, with the API of OpenMV's ml.")
options.defaults(arch="armv7emdp")
package("ml")

# The build takes a frozen .mpy's module name from inside it, and wants all machine code labelled
# with one architecture. So it gets copies of the kernels that this CPU can run, relabelled.
arch = ARCHES.index(options.arch) + 1
lowest = ARCHES.index("armv6m") + 1 if options.arch.startswith("armv7") else arch
folder = pathlib.Path("..", "build", "frozen", options.arch).resolve()
for blob in sorted(pathlib.Path("ml", "blobs").glob("*.mpy")):
    data = bytearray(blob.read_bytes())
    if lowest <= data[2] >> 2 <= arch:
        name = blob.with_suffix(".py").as_posix().encode()
        data[2] = arch << 2 | data[2] & 3
        data[6 : 7 + data[6] // 2] = bytes([2 * len(name)]) + name
        copy = folder / blob
        copy.parent.mkdir(parents=True, exist_ok=True)
        copy.write_bytes(data)
        freeze_mpy(str(folder), blob.as_posix())
