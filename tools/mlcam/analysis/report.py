"""Verdicts as text and as JSON."""

from typing import Any

from rich.table import Table
from rich.text import Text

from host_sim.boards import Board
from ml.openmv.support import Problem
from mlcam.analysis import notes, speed
from mlcam.analysis.verdicts import Outcome, Verdict
from mlcam.terminal import table


def as_json(result: Verdict, model_notes: list[str], runs_on: list[str]) -> dict[str, Any]:
    """One model on one board. These keys are stable."""
    return {
        "model": result.subject.path,
        "board": result.board.name,
        "len": result.subject.size,
        "engine": result.engine,
        **_summary(result),
        "engines": {engine: _summary(result.only(engine)) for engine in result.engines},
        "needs_package": bool(notes.needs_package(result)),
        "faster_engine": speed.faster_engine(result),
        "warnings": notes.warnings(result, result.best),
        "notes": notes.board_notes(result) + model_notes,
        "runs_on": runs_on,
    }


def unreadable(path: str, board: Board, problem: str) -> dict[str, Any]:
    """In place of `as_json`, for a file that is not a model."""
    verdict = {"ok": False, "ram": None, "problems": [problem], "problem_kinds": ["file"]}
    return {"model": path, "board": board.name, **verdict}


def overview(results: list[Verdict]) -> Table:
    """A row for each board."""
    places = "from /rom", "from the card or /flash"
    rows = table("board", "runs", *places, ">ram", ">free block", speed.HEADING)
    for result in results:
        best = result.best
        rom = _brief(result.at(in_rom=True)) if result.board.romfs else "-"
        card = _brief(result.at(in_rom=False))
        figures = _number(best.ram), _number(best.free), speed.brief(result)
        rows.add_row(result.board.name, _yes(result.ok), rom, card, *figures)
    return rows


def details(result: Verdict, model_notes: list[str], runs_on: list[str]) -> list[object]:
    """The headline, a row for each engine and volume, then causes, remedies and notes."""
    subject, best = result.subject, result.best
    headline = f"runs on {result.board.name}, from {best.volume}, on the {best.engine} engine"
    if not result.ok:
        headline = f"does not run on {result.board.name}"
    rows = table("engine", "from", "runs", ">ram", ">+ file", ">free block", ">flash used", ">of")
    for attempt in result.attempts:
        rows.add_row(
            attempt.engine,
            attempt.volume,
            _yes(attempt.ok),
            _number(attempt.ram),
            "streamed" if attempt.streamed else _number(attempt.copied or None),
            *map(_number, (attempt.free, attempt.stored, attempt.room)),
        )
    remarks = table("", "")
    for engine in result.engines:
        _add_problems(remarks, result.only(engine))
    if not result.ok:
        others = ", ".join(runs_on)
        remarks.add_row("boards", f"it runs on {others}" if others else "it runs on none of them")
    for remark in speed.remarks(result):
        remarks.add_row("time", remark)
    for warning in notes.warnings(result, result.best):
        remarks.add_row(Text("warning", "yellow"), warning)
    for note in notes.board_notes(result) + model_notes:
        remarks.add_row("note", note)
    return [Text(f"{subject.path} {headline}", "bold"), "", rows, "", remarks]


def _add_problems(remarks: Table, result: Verdict) -> None:
    """Causes that share a remedy give it once."""
    problems = result.problems or [p for each in result.attempts for p in each.problems]
    by_remedy: dict[str, list[Problem]] = {}
    for problem in problems:
        by_remedy.setdefault(problem.remedy, []).append(problem)
    failed = [attempt.volume for attempt in result.attempts if not attempt.ok]
    label = result.engines[0] + (f" from {failed[0]}" if result.ok and failed else "")
    for remedy, causes in by_remedy.items():
        for problem in causes:
            remarks.add_row(Text(label, "red"), problem.message)
        remarks.add_row("  remedy", remedy)


def _summary(result: Verdict) -> dict[str, Any]:
    return {
        "ok": result.ok,
        "ram": result.best.ram,
        "estimate": speed.as_json(result),
        **_problems(result.problems),
        "rom": _outcome(result, in_rom=True) if result.board.romfs else None,
        "card": _outcome(result, in_rom=False),
    }


def _outcome(result: Verdict, in_rom: bool) -> dict[str, Any]:
    outcome = result.at(in_rom)
    return {
        "ok": outcome.ok,
        "volume": outcome.volume,
        "engine": outcome.engine if outcome.ok else None,
        "ram": outcome.ram,
        "copied": outcome.copied,
        "streamed": outcome.streamed,
        "free": outcome.free,
        "volume_size": outcome.room,
        "stored": outcome.stored,
        "frame": outcome.frame,
        **_problems(outcome.problems),
    }


def _problems(problems: list[Problem]) -> dict[str, list[str]]:
    return {"problems": [str(p) for p in problems], "problem_kinds": [p.kind for p in problems]}


def _brief(outcome: Outcome) -> str:
    if outcome.ok:
        return outcome.engine + (", streamed" if outcome.streamed else "")
    return "no: " + ", ".join(dict.fromkeys(problem.kind for problem in outcome.problems))


def _yes(ok: bool) -> Text:
    return Text("yes", "green") if ok else Text("no", "red")


def _number(value: int | None) -> str:
    return "-" if value is None else f"{value:,}"
