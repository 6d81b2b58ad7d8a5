"""Fuzz each target in a process of its own. Exits with 1 if there is any finding."""

import argparse
import itertools
import os
import random
import subprocess
import sys
from pathlib import Path

from support import ROOT, sanitized

_CORPUS = 300  # the cases that atheris starts from


def main():
    parser = argparse.ArgumentParser(prog="python -m fuzz", description=__doc__)
    parser.add_argument("targets", nargs="*", help="by default all, and `micropython`")
    parser.add_argument("--share", type=float, default=1, help="of the full number of cases")
    parser.add_argument("--first", type=int, default=0, help="the first case; try a new number")
    parser.add_argument("--folder", type=Path, default=ROOT / "build" / "fuzz")
    parser.add_argument("--here", choices=["mutated", "guided"], help="run in this process")
    args = parser.parse_args()
    return {"mutated": mutated, "guided": guided, None: everything}[args.here](args)


def everything(args):
    from fuzz import on_micropython
    from fuzz.campaign import TARGETS

    status, names = 0, args.targets or [*TARGETS, "micropython"]
    if unknown := set(names) - {*TARGETS, "micropython"}:
        return f"no target {unknown.pop()}; there are {', '.join(TARGETS)} and micropython"
    here = [name for name in names if name in TARGETS]
    for name, way in itertools.product(here, ["mutated", "guided"]):
        if way == "guided" and not TARGETS[name].guided:
            continue
        command = ["-m", "fuzz", name, "--here", way, "--folder", args.folder]
        command += ["--share", str(args.share), "--first", str(args.first)]
        try:
            print(_run(command, TARGETS[name].allocator), end="")
        except AssertionError as report:
            print(f"{report}\n{name} failed. Its last case is in {args.folder}.")
            status = 1
        sys.stdout.flush()
    if "micropython" in names:
        for line in on_micropython.campaign(args.share, args.first):
            print(line, flush=True)
    return status


def _run(arguments, allocator):
    if allocator:
        return sanitized.run(*arguments, timeout=None, allocator=allocator)
    result = subprocess.run([sys.executable, *arguments], capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr[-6000:]
    return result.stdout


def mutated(args):
    from fuzz.campaign import TARGETS, Campaign, case

    status = 0
    for name in args.targets or TARGETS:
        campaign = Campaign(name, args.folder)
        for number in range(round(args.share * TARGETS[name].cases)):
            campaign.attempt(case(name, args.first + number))
        print(f"{name}, mutated: {campaign.summary()}")
        status |= bool(campaign.findings)
    return status


def guided(args):
    import atheris

    parsers = ["ml", "host_sim.boards", "host_sim.boards.toml_fields", "mlcam.install.romimage"]
    with atheris.instrument_imports(include=parsers):
        from fuzz.campaign import TARGETS, Campaign, case

        (name,) = args.targets
        campaign, corpus = Campaign(name, args.folder), args.folder / f"{name}-corpus"
        count, fresh = round(args.share * TARGETS[name].guided), random.Random(args.first)

        def attempt(data):
            campaign.attempt(data)
            if campaign.outcomes.total() >= count:  # libFuzzer never returns
                print(f"{name}, guided: {campaign.summary()}", flush=True)
                os._exit(bool(campaign.findings))

        def mutate(data, most_bytes, seed):
            # Bytes that move would break every offset after them, so most mutants keep their size.
            changed = atheris.Mutate(data, most_bytes)
            for _ in range(4 * (TARGETS[name].suffix == ".tflite")):
                if len(changed) != len(data):
                    changed = atheris.Mutate(data, most_bytes)
            return changed

        corpus.mkdir(exist_ok=True)
        for file in corpus.iterdir():
            file.unlink()
        for number in fresh.sample(range(1 << 30), min(_CORPUS, count // 4)):
            (corpus / str(number)).write_bytes(case(name, number))
        options = ["-max_len=8192", "-verbosity=0", f"-seed={args.first + 1}", "-rss_limit_mb=0"]
        options.append(f"-artifact_prefix={args.folder}/")
        atheris.Setup([sys.argv[0], str(corpus), *options], attempt, custom_mutator=mutate)
        atheris.Fuzz()


sys.exit(main())
