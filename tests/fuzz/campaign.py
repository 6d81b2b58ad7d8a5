"""Runs the cases of each target. A case is its target and its number, so any can be made again."""

import collections
import faulthandler
import os
import random
import signal
import time
import traceback
from collections.abc import Callable
from dataclasses import dataclass

from fuzz.oracle import is_clean
from fuzz.targets import arguments, exports, files, heads, models

MOST_SECONDS = 40  # for one case; a runtime's worker is given up after 30


@dataclass
class Target:
    make: Callable  # (number, random) -> bytes
    attempt: Callable  # (bytes, the path of a file that holds them) -> a word for the outcome
    cases: int  # in the full campaign
    guided: int = 0  # more cases, which atheris steers by coverage
    suffix: str = ".tflite"
    allocator: str | None = None  # Python's, if it is to run under the sanitizers
    refusals: tuple = (ValueError,)


TARGETS = {
    "reader": Target(models.broken, models.read, 850_000, 150_000),
    "engine": Target(
        models.senseless_runnable, models.run_engine, 200_000, 5000, allocator="pymalloc"
    ),
    "diagnosis": Target(models.senseless, models.diagnose, 20_000, 10_000),
    "commands": Target(models.senseless, models.command, 3000),
    "model": Target(models.senseless, models.predict, 2000),
    "imaging": Target(
        arguments.seed,
        arguments.call,
        20_000,
        allocator="malloc",
        refusals=(ValueError, TypeError, OSError),
    ),
    "postprocessors": Target(arguments.seed, heads.call, 40_000, allocator="malloc"),
    "labels": Target(files.label_file, files.read_labels, 20_000, 20_000, ".txt"),
    "json_labels": Target(exports.json_labels, exports.read_labels, 10_000, suffix=".json"),
    "yaml_labels": Target(exports.yaml_labels, exports.read_labels, 10_000, suffix=".yaml"),
    "csv_labels": Target(exports.csv_labels, exports.read_labels, 10_000, suffix=".csv"),
    "metadata": Target(exports.with_metadata, exports.read_metadata, 20_000),
    "c_arrays": Target(exports.c_file, exports.read_c, 10_000, suffix=".cc"),
    "csv_rows": Target(exports.csv_rows, exports.read_rows, 10_000, suffix=".csv"),
    "npy_rows": Target(exports.npy_rows, exports.read_rows, 10_000, suffix=".npy"),
    "coco": Target(exports.coco_file, exports.read_coco, 10_000, suffix=".json"),
    "yolo": Target(exports.yolo_file, exports.read_yolo, 5000, suffix=".txt"),
    "sounds": Target(files.sound_file, files.read_sound, 10_000, suffix=".wav"),
    "pictures": Target(files.picture_file, files.load_picture, 30_000, 30_000, ".bmp"),
    "romfs": Target(files.rom_image, files.read_rom, 30_000, 30_000, ".img"),
    "boards": Target(files.board_file, files.read_board, 10_000, 5000, ".toml"),
}


def case(name, number):
    return TARGETS[name].make(number, random.Random(number))


class Campaign:
    """Tries cases on one target. `folder` keeps the last, and one for each kind of finding."""

    def __init__(self, name, folder):
        self.name, self.target, self.folder = name, TARGETS[name], folder
        self.outcomes = collections.Counter()
        self.findings = {}
        self._started = time.process_time()
        folder.mkdir(parents=True, exist_ok=True)
        self._path = str(folder / f"{name}{self.target.suffix}")
        self._file = os.open(self._path, os.O_RDWR | os.O_CREAT, 0o644)
        # A hang, even in C, ends the process with a traceback.
        faulthandler.register(signal.SIGPROF, chain=True)

    def attempt(self, data):
        os.pwrite(self._file, data, 0)
        os.ftruncate(self._file, len(data))
        signal.setitimer(signal.ITIMER_PROF, MOST_SECONDS)
        try:
            outcome = self.target.attempt(data, self._path)
        except Exception as error:
            outcome = "refused"
            if not (isinstance(error, self.target.refusals) and is_clean(error)):
                outcome = "FINDINGS"
                self._record(error, data)
        signal.setitimer(signal.ITIMER_PROF, 0)
        self.outcomes[outcome] += 1

    def _record(self, error, data):
        first = error
        while first.__context__:
            first = first.__context__
        place = traceback.extract_tb(first.__traceback__)[-1]
        kind = type(first), place.filename, place.lineno
        if kind not in self.findings:
            path = self.folder / f"{self.name}-{len(self.findings)}{self.target.suffix}"
            path.write_bytes(data)
            self.findings[kind] = path
            print("Finding:", path, *traceback.format_exception(error, limit=-4), flush=True)

    def summary(self):
        counts = ", ".join(f"{n:,} {outcome}" for outcome, n in sorted(self.outcomes.items()))
        seconds = time.process_time() - self._started
        return f"{self.outcomes.total():,} cases in {seconds:.0f} s: {counts}"
