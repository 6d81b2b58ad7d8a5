"""The step that ends an SSD."""

from collections.abc import Iterator
from typing import Annotated

from host_sim.program.common import Access, Operand, Role, Scratch, Step, Use
from host_sim.program.structs import WORD, Float32, Int32

Input = Annotated[Operand, Use(Role.READ, "f")]
Output = Annotated[Operand, Use(Role.WRITE, "f", WORD)]

_BOX_BYTES = 4 * WORD


class Detect(Step):
    """TFLite_Detection_PostProcess: decodes the best boxes, but for those that overlap a better.

    Each of `count` anchors has `code_size` codes and `score_size` scores, of which the last
    `class_count` are those of classes. With a `most_per_class`, only boxes of one class suppress
    each other. Without, all do, and each box that is kept is listed for its `listed` best classes.
    """

    effort = 20

    boxes: Output
    classes: Output
    scores: Output
    found: Output
    codes: Input
    predictions: Input
    anchors: Input
    scratch: Scratch
    count: Int32
    code_size: Int32
    score_size: Int32
    class_count: Int32
    most: Int32
    most_per_class: Int32
    listed: Int32
    least_score: Float32
    most_overlap: Float32
    y_scale: Float32
    x_scale: Float32
    height_scale: Float32
    width_scale: Float32

    def reach(self, row: int) -> Iterator[Access]:
        yield self.boxes.first(_BOX_BYTES * self.most * self.listed)
        yield self.classes.first(WORD * self.most * self.listed)
        yield self.scores.first(WORD * self.most * self.listed)
        yield self.found.first(WORD)
        yield self.codes.first(WORD * self.count * self.code_size)
        yield self.predictions.first(WORD * self.count * self.score_size)
        yield self.anchors.first(_BOX_BYTES * self.count)
        yield self.scratch.first(WORD * self.count)


KINDS = (Detect,)
