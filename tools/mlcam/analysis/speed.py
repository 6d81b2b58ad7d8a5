"""What `check` says about the time of an inference."""

from typing import Any

from host_sim.costs.estimate import Estimate
from mlcam.analysis.verdicts import Verdict

HEADING = ">estimate, ms"
_DIGITS = 2  # more would claim too much


def brief(result: Verdict) -> str:
    """The range for a table."""
    estimate = _estimate(result)
    return _range(estimate) if estimate else "-"


def as_json(result: Verdict) -> dict[str, Any] | None:
    """The estimate for the best way to run it."""
    if not (estimate := _estimate(result)):
        return None
    return {
        "ms": [_rounded(estimate.least_ms, 3), _rounded(estimate.most_ms, 3)],
        "instructions": estimate.instructions,
        "leaves_out": _left_out(result),
    }


def faster_engine(result: Verdict) -> str | None:
    """Ours, if the firmware's would be chosen, and ours should be faster."""
    if result.engine != "openmv" or "mlcam" not in result.engines:
        return None
    ours = result.only("mlcam")
    if not ours.ok or ours.best.streamed:  # reading the card may cost more than is gained
        return None
    return "mlcam" if result.subject.timing.favours_ours(result.board) else None


def remarks(result: Verdict) -> list[str]:
    """The estimate in words, with what it leaves out, and which engine to prefer."""
    subject, board = result.subject, result.board
    if not result.ok:
        return []
    if not (estimate := _estimate(result)):
        cause = "it runs on the NPU" if subject.is_opaque else subject.timing.obstacle(board)
        return [f"there is no estimate: {cause}; `mlcam verify` times it on the board"]
    *others, last = _left_out(result)
    found = [
        f"an estimate for {board.mhz} MHz is {_range(estimate)} ms per inference. It leaves out"
        f" {', '.join(others)}, and {last}; `mlcam verify` times it on the board"
    ]
    if faster_engine(result):
        ours = brief(result.only("mlcam"))
        found.append(
            f'engine="mlcam" should be faster, at an estimated {ours} ms;'
            " `mlcam verify` times both engines"
        )
    return found


def _estimate(result: Verdict) -> Estimate | None:
    if not result.ok or result.subject.is_opaque:
        return None
    return result.subject.timing.on(result.board, result.best.engine)


def _left_out(result: Verdict) -> list[str]:
    found = ["preprocessing", "postprocessing", "waits for external RAM or flash"]
    if any(result.at(in_rom).streamed for in_rom in (True, False)):
        found.append("streaming the weights")
    if result.board.npu:
        found.append("the NPU, which runs only a compiled model")
    return found


def _range(estimate: Estimate) -> str:
    ends = _rounded(estimate.least_ms, _DIGITS), _rounded(estimate.most_ms, _DIGITS)
    return "-".join(f"{ms:,f}".rstrip("0").removesuffix(".") for ms in ends)


def _rounded(ms: float, digits: int) -> float:
    return float(f"{ms:.{digits}g}")
