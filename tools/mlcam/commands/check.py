"""`mlcam check`: whether a model runs on a board, and if not, why."""

import json
import re
import sys
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from typing import Any

from host_sim.boards import DEFAULT_BOARD, Board, all_boards, load_board
from ml.model.choice import ENGINES
from mlcam.analysis.subject import Subject
from mlcam.analysis.verdicts import Outcome, Verdict, verdict
from mlcam.bundled import MODEL_HELP, model_path
from mlcam.formats.labels import add_labels_option

__all__ = ["Outcome", "Verdict", "add_arguments", "run", "verdict"]


def add_arguments(parser: ArgumentParser) -> None:
    """Declare the command's arguments."""
    parser.add_argument("models", nargs="+", type=model_path, metavar="MODEL", help=MODEL_HELP)
    parser.add_argument(
        "--board",
        metavar="B",
        help=f"a name or a TOML file; by default a table of all, then {DEFAULT_BOARD} in full",
    )
    parser.add_argument("--engine", choices=ENGINES, help="judge this engine alone")
    parser.add_argument(
        "--frame",
        type=_frame_size,
        metavar="WxH",
        help="count an RGB565 frame of this size, which a script holds on a stock board's heap",
    )
    parser.add_argument("--json", action="store_true", help="print an object per model and board")
    parser.add_argument("--plot", metavar="FILE", help="draw memory against layers")
    add_labels_option(parser)


def run(args: Namespace) -> int:
    """Check each model. Returns 1 if any does not run on the board."""
    from mlcam.analysis import notes, plot, report
    from mlcam.terminal import show

    board = load_board(args.board or DEFAULT_BOARD)
    results: list[Verdict] = []
    records: list[dict[str, Any]] = []
    for path in args.models:
        try:
            result = verdict(Subject(path, args.labels), board, args.engine, args.frame)
        except (OSError, ValueError) as error:  # the other models still get their answers
            problem = f"{path}: {error.strerror}" if isinstance(error, OSError) else str(error)
            print(f"mlcam: {problem}", file=sys.stderr)
            records.append(report.unreadable(path, board, problem))
            continue
        subject = result.subject
        wanted = args.json or not (args.board and result.ok)
        everywhere = _on_all_boards(subject, args) if wanted else []
        runs_on = [each.board.name for each in everywhere if each.ok]
        model_notes = notes.model_notes(subject)
        if args.json:
            shown = [result] if args.board else everywhere
            records += [report.as_json(each, model_notes, runs_on) for each in shown]
        else:
            heading = [] if args.board else [path, "", report.overview(everywhere), ""]
            if results:
                show("")
            show(*heading, *report.details(result, model_notes, runs_on))
        results.append(result)
    if args.json:
        print(json.dumps(records, indent=2))
    if args.plot and results:
        plot.save(results, args.plot)
    all_run = len(results) == len(args.models) and all(each.ok for each in results)
    return 0 if all_run else 1


def _on_all_boards(subject: Subject, args: Namespace) -> list[Verdict]:
    boards: list[Board] = [] if subject.is_opaque else all_boards()
    return [verdict(subject, board, args.engine, args.frame) for board in boards]


def _frame_size(text: str) -> tuple[int, int]:
    found = re.fullmatch(r"\s*([1-9][0-9]{0,4})\s*[xX\u00d7]\s*([1-9][0-9]{0,4})\s*", text)
    if not found:
        raise ArgumentTypeError(f"{text!r} is no size; give a width and a height, as in 320x240")
    return int(found[1]), int(found[2])
