"""`make costs`: counts the samples on every build of the kernels, and writes the rates."""

import json
import re
from collections import defaultdict
from statistics import median
from typing import NamedTuple

import numpy as np
from scipy.optimize import nnls

from host_sim.boards.cpus import CPUS, targets_for
from host_sim.costs.features import features_of
from host_sim.costs.ours import RATES_FILE, Fit
from host_sim.costs.tasks import Task
from timing.counting import Counter, Planned
from timing.samples import samples

_GRAINS = 1, 2, 4, 8, 16
_SAMPLES_PER_CPU = 12  # an emulated CPU keeps every buffer, and QEMU copies them at each call
_LAYERS = ".Conv", ".Depthwise"
_LINE_STARTS = re.compile(r' ("\w+\.\w+"|"\w+": \{"budget")')  # each CPU, and each kind


class Count(NamedTuple):
    task: Task
    budget: int
    instructions: int


def planned_samples():
    for sample in samples():
        try:
            yield Planned(sample.data, sample.row_by_row)
        except ValueError:  # the engine lacks some operators for one of the types
            continue


def count_all(cpu, planned, budget):
    counts = defaultdict(list)
    for number, each in enumerate(planned):
        if number % _SAMPLES_PER_CPU == 0:
            counter = Counter(cpu)
        for task, instructions in zip(each.tasks, counter.count(each)):
            counts[task.kind].append(Count(task, budget, instructions))
    return counts


def fit(counts, grain):
    """(error, fit), by the least squares of the relative errors, with no rate below zero."""
    features = [features_of(each.task, each.budget, grain) for each in counts]
    names = list(dict.fromkeys(name for each in features for name in each))
    if len(counts) < len(names) and "work" in names:  # too few to tell the features apart
        names = ["work"]
    shares = np.array([[each.get(name, 0) for name in names] for each in features], float)
    shares /= np.array([[each.instructions] for each in counts])
    rates, error = nnls(shares, np.ones(len(counts)))
    rounded = {name: float(f"{rate:.3g}") for name, rate in zip(names, rates) if rate > 1e-6}
    return round(error / len(counts) ** 0.5, 4), Fit(grain, rounded)


def per_cost(counts):
    """What a unit of cost usually takes, by blob, in the kinds that nobody has tuned hard."""
    rates = defaultdict(list)
    for kind, found in counts.items():
        if not kind.endswith(_LAYERS):
            cost = sum(each.task.cost for each in found)
            for group in "any", found[0].task.family:
                rates[group].append(sum(each.instructions for each in found) / cost)
    return {group: round(median(found), 2) for group, found in sorted(rates.items())}


def cost_model(cpu, planned):
    budget = Counter(cpu).usual_budget()
    counts = count_all(cpu, planned, budget)
    fits = {kind: min(fit(counts[kind], grain) for grain in _GRAINS) for kind in sorted(counts)}
    errors = [f"{kind} {error:.0%}" for kind, (error, _) in fits.items() if kind.endswith(_LAYERS)]
    print(f"{cpu}: {len(fits)} kinds; typical errors: {', '.join(errors)}", flush=True)
    kinds = {kind: found for kind, (_, found) in fits.items()}
    return {"budget": budget, "per_cost": per_cost(counts), "kinds": kinds}


def main():
    planned, by_builds, models = list(planned_samples()), {}, {}
    for cpu in CPUS.values():
        builds = tuple(targets_for(cpu.architecture, cpu.features))
        if builds not in by_builds:
            by_builds[builds] = cost_model(cpu.name, planned)
        models[cpu.name] = by_builds[builds]
    RATES_FILE.write_text(_LINE_STARTS.sub(r"\n\1", json.dumps(models)) + "\n")


if __name__ == "__main__":
    main()
