# Freezes the ml package into MicroPython firmware. In your board's manifest.py:
#
#     include("path/to/mlcam/firmware/manifest.py", arch="armv7emdp")
#
# `arch` is the firmware's, as mpy-cross names it.
# ruff: noqa: F821

import pathlib
import runpy

cpus = runpy.run_path(str(pathlib.Path("..", "host_sim", "boards", "cpus.py")))
LABEL_AT, FILE_NAME_AT = 2, 6  # in a .mpy file

metadata(description="Run .tflite models, with the API of OpenMV's ml.")
options.defaults(arch="armv7emdp")
package("ml")

# The build takes a frozen .mpy's module name from inside it, and wants all machine code labelled
# with one architecture. So it gets copies of the kernels that this CPU can run, relabelled.
# It would put Thumb code at any even address, but the kernels need a word's. "armv6" gets that.
label = "armv6" if options.arch.startswith("armv") else options.arch
arch = cpus["ARCHITECTURES"].index(label)
targets = [target.name for target in cpus["targets_for"](options.arch)]
folder = pathlib.Path("..", "build", "frozen", options.arch).resolve()
for blob in sorted(pathlib.Path("ml", "blobs").glob("*.mpy")):
    if blob.stem.rpartition("_")[2] in targets:
        data = bytearray(blob.read_bytes())
        data[LABEL_AT] = arch << 2 | data[LABEL_AT] & 3
        name = blob.with_suffix(".py").as_posix().encode()
        name_end = FILE_NAME_AT + 1 + data[FILE_NAME_AT] // 2  # after twice its length, in a byte
        data[FILE_NAME_AT:name_end] = bytes([2 * len(name)]) + name
        copy = folder / blob
        copy.parent.mkdir(parents=True, exist_ok=True)
        copy.write_bytes(data)
        freeze_mpy(str(folder), blob.as_posix())
