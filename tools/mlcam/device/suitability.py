"""Whether a model that is about to be deployed will run on the board."""

import tempfile
from pathlib import Path

from host_sim.boards import Board
from mlcam.device.payload import Item
from mlcam.errors import CommandError


def verdict(model: Item, board: Board, in_rom: bool, has_package: bool) -> str:
    """A line that says how the model will run. It is an error if it will not."""
    from mlcam import check
    from mlcam.check import notes

    with tempfile.TemporaryDirectory() as folder:
        path = model.path
        if path.read_bytes() != model.data:  # compiled since it was read
            path = Path(folder, path.name)
            path.write_bytes(model.data)
        result = check.verdict(path, board)
    outcome = result.at(in_rom)
    reason = str(outcome.problems[0]) if outcome.problems else ""
    if outcome.ok and outcome.engine == "mlcam" and not has_package:
        reason = "it needs mlcam's engine, which this firmware cannot load"
    elif outcome.ok and outcome.ram is None:
        return f"{model.path}: compiled for the NPU, so only the board can tell whether it fits"
    elif outcome.ok:
        how = ", streaming its weights" if outcome.streamed else ""
        line = f"{model.path}: runs on the {outcome.engine} engine in {outcome.ram:,} bytes{how}"
        return "; but ".join([line, *notes.warnings(result, outcome)])
    raise CommandError(
        f"{model.path} will not run on {board.name}: {reason}"
        " (`mlcam check` tells more; --no-check copies it anyway)"
    )
