"""AVERAGE_POOL_2D and MAX_POOL_2D."""

from ml.planner.checks import quantized
from ml.planner.kinds.int8 import AVERAGE_POOL, MAX_POOL
from ml.planner.lowering import Lowering
from ml.planner.ops import pools
from ml.planner.steps import Kind


def average_pool_2d(lowering: Lowering) -> None:
    _pool(lowering, AVERAGE_POOL)


def max_pool_2d(lowering: Lowering) -> None:
    _pool(lowering, MAX_POOL)


def _pool(lowering: Lowering, kind: Kind) -> None:
    x, y = pools.operands(lowering)
    quantized(x, y)
    scratch = 4 * x.shape[3] if kind is AVERAGE_POOL else 0
    pools.pool(lowering, kind, lowering.read(x), x, y, scratch=scratch)
