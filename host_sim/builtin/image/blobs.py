"""Connected regions of a mask. Pixels that touch only at a corner are apart."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from host_sim.builtin.image.analysis import Record

Run = tuple[int, int, int]  # y, the first x, and the x after the last


class Blob(Record):
    """What `find_blobs` reports of a region."""

    ITEMS = ("x", "y", "w", "h", "pixels", "cx", "cy", "rotation", "code", "count")


@dataclass
class Region:
    """Runs of pixels. `code` has a bit for each threshold, and `count` is the blobs merged."""

    runs: list[Run]
    code: int
    count: int = 1

    def __post_init__(self) -> None:
        rows, starts, ends = zip(*self.runs)
        self.box = min(starts), min(rows), max(ends), max(rows) + 1
        self.area = (self.box[2] - self.box[0]) * (self.box[3] - self.box[1])
        self.pixels = sum(ends) - sum(starts)

    def is_near(self, other: "Region", margin: int) -> bool:
        """Whether the two boxes overlap once one has grown by the margin."""
        return all(
            self.box[i] - margin < other.box[i + 2] and other.box[i] < self.box[i + 2] + margin
            for i in (0, 1)
        )

    def blob(self) -> Blob:
        """The report."""
        x, y, right, bottom = self.box
        rows, starts, ends = np.array(self.runs, float).T
        lengths, middles = ends - starts, (starts + ends - 1) / 2
        cx, cy = float(lengths @ middles) / self.pixels, float(lengths @ rows) / self.pixels
        xx = float(lengths @ ((middles - cx) ** 2 + (lengths**2 - 1) / 12))
        yy = float(lengths @ (rows - cy) ** 2)
        xy = float(lengths @ ((middles - cx) * (rows - cy)))
        rotation = math.atan2(2 * xy, xx - yy) / 2 % math.pi
        spread = math.hypot(2 * xy, xx - yy)
        roundness = (xx + yy - spread) / (xx + yy + spread) if spread else 1.0
        return Blob(
            **self._axes(rotation),
            x=x,
            y=y,
            w=right - x,
            h=bottom - y,
            rect=(x, y, right - x, bottom - y),
            area=self.area,
            pixels=self.pixels,
            density=self.pixels / self.area,
            cx=round(cx),
            cy=round(cy),
            cxf=cx,
            cyf=cy,
            rotation=rotation,
            rotation_rad=rotation,
            rotation_deg=int(math.degrees(rotation)),
            roundness=roundness,
            elongation=1 - roundness,
            code=self.code,
            count=self.count,
        )

    def _axes(self, rotation: float) -> dict[str, tuple[object, ...]]:
        """The rectangle that holds the region and lies along it, and that rectangle's axes."""
        ends = np.array([(x, y) for y, start, end in self.runs for x in (start, end - 1)])
        cos, sin = math.cos(rotation), math.sin(rotation)
        turn = np.array([[cos, -sin], [sin, cos]])
        (first, top), (last, bottom) = (ends @ turn).min(axis=0), (ends @ turn).max(axis=0)
        along, across = (first + last) / 2, (top + bottom) / 2

        def points(*turned: tuple[float, float]) -> tuple[tuple[int, ...], ...]:
            return tuple(map(tuple, np.rint(np.array(turned) @ turn.T).astype(int).tolist()))

        return {
            "min_corners": points((first, top), (last, top), (last, bottom), (first, bottom)),
            "major_axis_line": sum(points((first, across), (last, across)), ()),
            "minor_axis_line": sum(points((along, top), (along, bottom)), ()),
        }


def regions(
    masks: list[np.ndarray], corner: tuple[int, int], strides: tuple[int, int]
) -> Iterator[Region]:
    """The regions that a scan at those strides meets, in its order. A pixel is in at most one."""
    left, top = corner
    x_stride, y_stride = strides
    taken = np.zeros_like(masks[0]) if masks else None
    for index, mask in enumerate(masks):
        assert taken is not None
        runs, groups = _connected(mask & ~taken)
        for number, (y, start, end) in enumerate(runs):
            first_probe = start + (y + top - start) % x_stride  # the scan staggers its rows
            if y % y_stride == 0 and first_probe < end and (group := groups[number]):
                for y, start, end in group:
                    taken[y, start:end] = True
                yield Region([(y + top, a + left, b + left) for y, a, b in group], 1 << index)
                group.clear()


def _connected(mask: np.ndarray) -> tuple[list[Run], list[list[Run]]]:
    """A mask's runs in reading order, and for each the list that it shares with its region."""
    rows, edges = np.nonzero(np.diff(mask, prepend=False, append=False))
    runs = list(zip(rows[::2].tolist(), edges[::2].tolist(), edges[1::2].tolist()))
    parents = list(range(len(runs)))

    def root(number: int) -> int:
        while parents[number] != number:
            parents[number] = parents[parents[number]]
            number = parents[number]
        return number

    first = 0  # the first run that can still touch one from below
    for number, (y, start, end) in enumerate(runs):
        while (runs[first][0], runs[first][2]) <= (y - 1, start):
            first += 1
        above = first
        while runs[above][:2] < (y - 1, end):
            parents[root(number)] = root(above)
            above += 1
    members: list[list[Run]] = [[] for _ in runs]
    for number, run in enumerate(runs):
        members[root(number)].append(run)
    return runs, [members[root(number)] for number in range(len(runs))]


def merged(
    found: list[Region], margin: int, approve: Callable[[Blob, Blob], object] | None
) -> list[Region]:
    """Join regions that are near each other, until none are."""
    result: list[Region] = []
    for region in found:
        for index, other in enumerate(result):
            if other.is_near(region, margin) and (
                not approve or approve(other.blob(), region.blob())
            ):
                result[index] = Region(
                    other.runs + region.runs, other.code | region.code, other.count + region.count
                )
                break
        else:
            result.append(region)
    return result if len(result) == len(found) else merged(result, margin, approve)
