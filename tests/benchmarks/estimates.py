"""The cost model of `check`, against the instructions that each CPU is counted to take."""

from benchmarks.figures import engine_runs, model_path
from host_sim.costs.ours import cost_model
from host_sim.costs.tasks import tasks_of
from ml import planner, tflite
from ml.source import Source
from mlcam.bench.cpu import Cpu
from mlcam.bench.measure import measure
from support import corpus
from support.cpus import need_cpu


def corpus_models():
    names = sorted(path.stem for path in corpus("models").glob("*.tflite"))
    return list(filter(engine_runs, names))


def error(name, cpu):
    """By what share the estimate for a corpus model is too high."""
    need_cpu(cpu)
    path = model_path(name)
    program = planner.plan(tflite.read(Source.of(path.read_bytes()))).program()
    estimate = cost_model(cpu).instructions(tasks_of(program))
    return estimate / measure(path, Cpu(cpu)).instructions - 1
