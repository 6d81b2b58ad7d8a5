"""Keeps LiteRT and tflite-micro in processes of their own.

Both abort or crash on some files and even on some inputs, and both write to standard error from
C++. Out here that becomes a ValueError with their last words, and the caller lives on.
"""

import atexit
import os
import pickle
import subprocess
import sys
import tempfile
import weakref
from contextlib import suppress
from typing import Any

import numpy as np

from ml.openmv.arena import Arena
from ml.tflite import Graph

MAX_ARENA = 256 * 1024 * 1024

_MOST_IDLE = 2
_idle: list["_Worker"] = []  # starting one takes a fifth of a second, so they are used again


class IsolatedRuntime:
    """A model in a worker. If the worker is lost, the next `invoke` loads the model afresh."""

    def __init__(self, name: str, graph: Graph) -> None:
        ram = Arena(graph).ram
        if ram > MAX_ARENA:
            raise ValueError(f"the model needs {ram} bytes, and the limit is {MAX_ARENA}")
        inputs, outputs = (
            [graph.tensors[i] for i in end] for end in (graph.inputs, graph.outputs)
        )
        if any(tensor.dtype == "?" for tensor in inputs + outputs):
            raise ValueError("the model's inputs and outputs must be integers or float32")
        self.name = name
        self.inputs = [bytearray(tensor.nbytes) for tensor in inputs]
        self.outputs = [np.zeros(tensor.shape, tensor.dtype) for tensor in outputs]
        self._load_request = "load", name, bytes(graph.source.buffer), ram
        self._load()

    def invoke(self) -> None:
        """Run one inference."""
        if not self._worker.is_usable:
            self._load()
        for output, data in zip(self.outputs, self._ask("invoke", self.inputs)):
            if len(data) != output.nbytes:
                raise ValueError(
                    f"an output has {len(data)} bytes, and the file gives its shape as "
                    f"{output.shape}; export the model with every input dimension fixed"
                )
            output[...] = np.frombuffer(data, output.dtype).reshape(output.shape)

    def _load(self) -> None:
        self._worker = _hire()
        release = weakref.finalize(self, self._worker.release)
        try:
            self._ask(*self._load_request)
        except BaseException:
            release()
            raise

    def _ask(self, *request: Any) -> Any:
        try:
            return self._worker.ask(request)
        except ValueError as error:
            raise ValueError(f"{self.name} cannot run this model: {error}") from None


def crashes_litert(graph: Graph) -> bool:
    """Whether a run on zeros ends the process, so that a caller must not try it in its own."""
    worker = _hire()
    with suppress(ValueError):
        worker.ask(("load", "litert", bytes(graph.source.buffer), 0))
        worker.ask(("invoke", [bytearray(graph.tensors[i].nbytes) for i in graph.inputs]))
    has_crashed = not worker.is_usable
    worker.release()
    return has_crashed


class _Worker:
    """A process that holds one model at a time."""

    def __init__(self) -> None:
        self._owner = os.getpid()
        self._log = tempfile.TemporaryFile()
        self._process: Any = subprocess.Popen(
            [sys.executable, "-P", "-m", "host_sim.runtimes.worker"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._log,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path), "OMP_NUM_THREADS": "1"},
            start_new_session=True,  # Ctrl-C is for the script
        )

    @property
    def is_usable(self) -> bool:
        return self._owner == os.getpid() and self._process.poll() is None

    def ask(self, request: tuple[Any, ...]) -> Any:
        self._log.seek(0)
        self._log.truncate()
        try:
            pickle.dump(request, self._process.stdin)
            self._process.stdin.flush()
            answer, failure = pickle.load(self._process.stdout)
        except (EOFError, OSError, pickle.UnpicklingError):
            words = self._last_words()
            self.stop()
            outcome = "it ran out of time" if "Timeout" in words else f"it crashed. {words}"
            raise ValueError(outcome.strip(". ")) from None
        except BaseException:
            self.stop()  # interrupted, so its answer would be taken for the next one
            raise
        if failure:
            raise ValueError(" ".join(f"{failure}. {self._last_words()}".split()).strip(". "))
        return answer

    def release(self) -> None:
        if self.is_usable and len(_idle) < _MOST_IDLE:
            _idle.append(self)
        else:
            self.stop()

    def stop(self) -> None:
        if self.is_usable:
            self._process.kill()
            self._process.wait()
        for file in (self._process.stdin, self._process.stdout, self._log):
            with suppress(OSError):
                file.close()

    def _last_words(self) -> str:
        self._log.seek(0)
        lines = self._log.read(4096).decode(errors="replace").splitlines()
        if lines and lines[0].startswith("Traceback"):
            return lines[-1]
        return " ".join([line for line in lines if not line.startswith("INFO")][:2])[:300]


def _hire() -> _Worker:
    with suppress(IndexError):
        while not (worker := _idle.pop()).is_usable:
            worker.stop()
        return worker
    return _Worker()


@atexit.register
def _dismiss_idle() -> None:
    global _MOST_IDLE
    _MOST_IDLE = 0
    while _idle:
        _idle.pop().stop()
