"""Places blocks in an arena where TFLite Micro's greedy planner would, in near-linear time."""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


class Placement:
    """Which bytes are taken at which times.

    It is a segment tree over time. A node keeps the ranges that are taken throughout its span,
    and those taken at any time in it. So a lifetime's neighbours are in a few short lists.
    """

    def __init__(self, times: int) -> None:
        self.end = 0
        self._leaves = 1
        while self._leaves < times:
            self._leaves *= 2
        # Made whole now: on a board, small objects soon leave no long run for a table to grow in.
        self._throughout: list[Any] = [()] * (2 * self._leaves)
        self._sometimes: list[Any] = [()] * (2 * self._leaves)

    def place(self, nbytes: int, first: int, last: int, offset: int = -1) -> int:
        """Take `nbytes` from time `first` to `last`, at `offset` or else the lowest free one."""
        within, around = self._nodes(first, last)
        if offset < 0:
            taken: list[tuple[int, int]] = []
            for node in within:
                taken += self._sometimes[node]
            for node in around:
                taken += self._throughout[node]
            taken.sort()
            offset = 0
            for start, end in taken:
                if offset + nbytes <= start:
                    break
                offset = max(offset, end)
        span = offset, offset + nbytes
        for node in within:
            _merge(self._throughout, node, span)
        for node in within + around:
            _merge(self._sometimes, node, span)
        self.end = max(self.end, span[1])
        return offset

    def _nodes(self, first: int, last: int) -> "tuple[list[int], list[int]]":
        """The nodes that together span a lifetime, and those that hold either of its ends."""
        within: list[int] = []
        around: list[int] = []
        left, right = first + self._leaves, last + self._leaves
        low, high = left, right + 1
        while left:
            if low < high and low & 1:
                within.append(low)
                low += 1
            if low < high and high & 1:
                high -= 1
                within.append(high)
            low, high, left, right = low >> 1, high >> 1, left >> 1, right >> 1
            if left:
                around += (left,) if left == right else (left, right)
        return within, around


def _merge(tree: "list[Any]", node: int, span: "tuple[int, int]") -> None:
    """Add a span to a node's sorted ranges, joining those that it touches."""
    ranges = tree[node] = tree[node] or []
    low, high = 0, len(ranges)
    while low < high:
        middle = (low + high) // 2
        if ranges[middle][1] < span[0]:
            low = middle + 1
        else:
            high = middle
    while high < len(ranges) and ranges[high][0] <= span[1]:
        high += 1
    if low < high:
        span = min(span[0], ranges[low][0]), max(span[1], ranges[high - 1][1])
    ranges[low:high] = [span]
