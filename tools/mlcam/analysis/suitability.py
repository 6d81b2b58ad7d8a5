"""Whether a model that is about to be deployed will run on the board."""

import tempfile
from dataclasses import replace
from pathlib import Path

from host_sim.boards import Board
from mlcam.errors import CommandError
from mlcam.install.payload import Item


def verdict(model: Item, board: Board, in_rom: bool, why_no_package: str | None) -> str:
    """A line that says how the model will run. It is an error if it will not."""
    from mlcam.analysis import notes, verdicts

    with tempfile.TemporaryDirectory() as folder:
        path = model.path
        if path.read_bytes() != model.data:  # compiled, or taken out of a C array
            path = Path(folder, Path(model.name).name)
            path.write_bytes(model.data)
        # A deploy counts the flash for itself, from what is really free.
        result = verdicts.verdict(path, replace(board, flash_size=None))
    outcome = result.at(in_rom)
    reason = str(outcome.problems[0]) if outcome.problems else ""
    if outcome.ok and outcome.engine == "mlcam" and why_no_package:
        reason = f"it needs mlcam's engine, but {why_no_package}"
    elif outcome.ok and outcome.ram is None:
        return f"{model.path}: compiled for the NPU, so only the board can tell whether it fits"
    elif outcome.ok:
        how = ", streaming its weights" if outcome.streamed else ""
        line = f"{model.path}: runs on the {outcome.engine} engine in {outcome.ram:,} bytes{how}"
        needs = notes.needs_package(result.only(outcome.engine)) if why_no_package else []
        lacks = [f"it needs the ml package for {need}" for need in needs]
        return "; but ".join([line, *notes.warnings(result, outcome), *lacks])
    raise CommandError(
        f"{model.path} will not run on {board.name}: {reason}"
        " (`mlcam check` tells more; --no-check copies it anyway)"
    )
