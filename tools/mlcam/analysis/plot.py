"""Draws a model's memory against its layers, with the board's limit and the peak."""

from pathlib import Path
from typing import TYPE_CHECKING

from mlcam.analysis.verdicts import Outcome, Verdict
from mlcam.errors import CommandError

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_COLOURS = {"openmv": "#d55e00", "mlcam": "#0072b2"}
_MOST_HEADROOM = 3  # a limit further above the peak than this would flatten the curves


def check_target(path: str) -> None:
    """Refuse a name that no plot can be saved under."""
    from matplotlib.backend_bases import FigureCanvasBase

    if Path(path).suffix[1:].lower() not in FigureCanvasBase.get_supported_filetypes():
        raise CommandError(f"cannot tell the format of {path}; end its name in .png, .svg or .pdf")
    if not Path(path).parent.is_dir():
        raise CommandError(f"cannot save {path}: its folder does not exist; make that first")


def save(results: list[Verdict], path: str) -> None:
    """A panel for each verdict. The file's extension chooses the format."""
    from matplotlib.figure import Figure  # slow to import

    check_target(path)
    figure = Figure(figsize=(10, 4.6 * len(results)), layout="constrained")
    for axes, result in zip(figure.subplots(len(results), squeeze=False)[:, 0], results):
        _draw(axes, result)
    figure.savefig(path, dpi=110)


def _draw(axes: "Axes", result: Verdict) -> None:
    runs = "runs" if result.ok else "does not run"
    title = f"{Path(result.subject.path).name} {runs} on {result.board.name}"
    axes.set_title(title, loc="left", parse_math=False)
    axes.set(xlabel="layer (operator number)", ylabel="memory, KiB")
    axes.spines[["top", "right"]].set_visible(False)
    outcomes = [result.only(engine).best for engine in result.engines]
    outcomes = [outcome for outcome in outcomes if outcome.live]
    if not outcomes:
        axes.text(0.5, 0.5, "no engine can plan it", ha="center", transform=axes.transAxes)
        return
    tallest = max(_total(outcome) for outcome in outcomes)
    top = max(tallest, *(o.free for o in outcomes if o.free <= _MOST_HEADROOM * tallest), 0)
    for outcome in outcomes:
        _draw_engine(axes, result, outcome, top)
    axes.set(xlim=(-0.5, len(outcomes[0].live) - 0.5), ylim=(0, 1.12 * top / 1024))
    axes.locator_params(axis="x", integer=True)
    axes.legend(
        loc="upper center", bbox_to_anchor=(0.5, -0.14), ncols=len(outcomes), frameon=False
    )


def _draw_engine(axes: "Axes", result: Verdict, outcome: Outcome, top: int) -> None:
    colour, name = _COLOURS[outcome.engine], outcome.engine
    live = [nbytes / 1024 for nbytes in outcome.live]
    edges = [index - 0.5 for index in range(len(live) + 1)]
    if outcome.ok:
        axes.stairs(live, edges, color=colour, fill=True, alpha=0.15)
        label, style = f"{name}: tensors in use", "-"
    else:
        kinds = ", ".join(dict.fromkeys(problem.kind for problem in outcome.problems))
        label, style = f"{name} refuses the model ({kinds}): tensors it would use", "-."
    axes.stairs(live, edges, color=colour, baseline=None, linestyle=style, label=label)

    held = f"{name}: ram{' and file' if outcome.copied else ''}, {_total(outcome):,} bytes"
    axes.axhline(_total(outcome) / 1024, color=colour, linestyle=":", label=held)
    limit = f"{name}: the board's limit, {outcome.free:,} bytes"
    if outcome.free > top:
        limit += " (above the chart)"
    axes.axhline(outcome.free / 1024, color=colour, linestyle="--", linewidth=2, label=limit)

    peak = live.index(max(live))
    operator = result.subject.graph.operators[peak].name
    on_left = peak < len(live) / 2
    axes.plot(peak, live[peak], "o", color=colour, clip_on=False)
    axes.annotate(
        f"peak: {outcome.live[peak]:,} bytes at {peak}, {operator}",
        (peak, live[peak]),
        xytext=(10 if on_left else -10, -4),
        textcoords="offset points",
        ha="left" if on_left else "right",
        va="top",
        color=colour,
        bbox={"facecolor": "white", "edgecolor": "none", "alpha": 0.85, "pad": 2},
        parse_math=False,
    )


def _total(outcome: Outcome) -> int:
    return (outcome.ram or 0) + outcome.copied
