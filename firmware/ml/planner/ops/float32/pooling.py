"""AVERAGE_POOL_2D and MAX_POOL_2D."""

from ml.planner.kinds.float32 import AVERAGE_POOL, MAX_POOL
from ml.planner.lowering import Lowering
from ml.planner.ops import pools
from ml.planner.ops.float32.operands import floats, read
from ml.planner.steps import Kind


def average_pool_2d(lowering: Lowering) -> None:
    _pool(lowering, AVERAGE_POOL)


def max_pool_2d(lowering: Lowering) -> None:
    _pool(lowering, MAX_POOL)


def _pool(lowering: Lowering, kind: Kind) -> None:
    x, y = pools.operands(lowering)
    floats(y)
    pools.pool(lowering, kind, read(lowering, x), x, y)
