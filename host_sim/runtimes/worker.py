"""The process in which LiteRT or tflite-micro runs. It ends when its standard input does."""

import faulthandler
import os
import pickle
import sys
from typing import Any

from host_sim.runtimes.interpreters import LiteRT, TFLiteMicro

MAX_SECONDS = 30  # for one load or inference; a WHILE need never end
MAX_BYTES = 2 << 30  # LiteRT works out shapes anew, and a damaged file can make them vast


def serve() -> None:
    """Answer each pickled request with (answer, failure)."""
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    _limit_resources()
    interpreter: Any = None
    while sys.stdin.buffer.peek(1):  # type: ignore[union-attr]
        action, *arguments = pickle.load(sys.stdin.buffer)
        faulthandler.dump_traceback_later(MAX_SECONDS, exit=True)
        answer = failure = None
        try:
            if action == "load":
                name, data, ram = arguments
                interpreter = None
                interpreter = LiteRT(data) if name == "litert" else TFLiteMicro(data, ram)
            else:
                answer = interpreter.invoke(*arguments)
        except Exception as error:  # each runtime and version raises its own kinds
            failure = str(error) or type(error).__name__
        faulthandler.cancel_dump_traceback_later()
        pickle.dump((answer, failure), answers)
        answers.flush()


def _limit_resources() -> None:
    if sys.platform == "linux":
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        if not 0 <= resource.getrlimit(resource.RLIMIT_DATA)[0] <= MAX_BYTES:
            resource.setrlimit(resource.RLIMIT_DATA, (MAX_BYTES, MAX_BYTES))


if __name__ == "__main__":
    serve()
