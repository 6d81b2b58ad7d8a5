"""The operators on bools and integers, and the one that ends an SSD."""

import numpy as np
from flatbuffers import flexbuffers

from support.random_graphs.rare.base import Base

COMPARISONS = "LESS LESS_EQUAL GREATER GREATER_EQUAL EQUAL NOT_EQUAL"


class Choices(Base):
    def mask(self, x, name="LESS"):
        """Against another scale, or against its own larger values, to which many are equal."""
        other = self.constant(x.shape[-1:], self.near(x.scale), self.zero_point())
        if self.chance(0.5):
            other = self.binary(x, self.constant(x.shape, x.scale, x.zero_point), "MAXIMUM")
        return self.plain(name, [x, other], x.shape, "bool")

    def choose(self, x, name):
        if name in COMPARISONS.split():
            return self.result(x, self.mask(x, name))
        is_old = name == "SELECT"
        other = self.constant(x.shape if is_old else x.shape[-1:], x.scale, x.zero_point)
        mask = self.mask(self.input(x.shape[:1]) if is_old and self.chance(0.5) else x)
        return self.emit(name, [mask, x, other], self.like(x, x.shape))

    def logic(self, x, name):
        if name.startswith("REDUCE"):
            axis = self.axis_of(x)
            shape = np.zeros(x.shape).sum(axis).shape
            y = self.plain(name, [self.mask(x), [axis]], shape, "bool", "ReducerOptions")
            return self.result(x, y)
        masks = [self.mask(x) for _ in range(1 if name == "LOGICAL_NOT" else 2)]
        return self.result(x, self.plain(name, masks, x.shape, "bool"))

    def cast(self, x, name):
        whole = self.plain("CAST", [x], x.shape, self.random.choice(["int32", "int64"]))
        if name == "ONE_HOT":
            depth, axis = self.random.choice([3, 70]), self.random.randint(-1, len(x.shape))
            shape = np.stack([np.empty(x.shape)] * depth, axis).shape
            values = [self.builder.constant(each, "float32") for each in (2.5, -1)]
            inputs = [whole, self.builder.constant(depth), *values]
            return self.emit(name, inputs, self.like(x, shape), "OneHotOptions", axis=axis)
        for dtype in self.random.sample(["int8", "uint8", "int32", "int64", "bool"], 2):
            whole = self.plain(name, [whole], x.shape, dtype)
        return self.emit(name, [whole], self.like(x, x.shape))

    def integers(self, x, name):
        """On data, and on a shape, which is worked out at load."""
        rank = len(x.shape)
        self.inputs.append(self.builder.tensor((rank,), "int32"))
        shape = self.plain("SHAPE", [x], (rank,), "int32", "ShapeOptions", outType=2)
        if name == "RANK":
            return self.result(x, self.plain(name, [x], (), "int32"))
        if name == "BROADCAST_ARGS":
            return self.result(x, self.plain(name, [shape, [3] + [1] * 4], (5,), "int32"))
        if name == "RANGE":
            bounds = self.random.choice([(2, 9, 3), (50, -200, -2), (0, 64, 1)])
            inputs = [self.builder.constant(bound) for bound in bounds]
            return self.result(x, self.plain(name, inputs, (len(range(*bounds)),), "int32"))
        for source, middle in ((shape, 6), (self.inputs[-1], 32768)):
            a = self.plain("SUB", [source, [middle]], (rank,), "int32", "SubOptions")
            if name == "SUM" or name.startswith("REDUCE"):
                a = self.plain("FLOOR_MOD", [a, [-90]], (rank,), "int32")
                y = self.plain(name, [a, [0]], (), "int32", "ReducerOptions")
            elif name in ("ABS", "NEG", "SIGN"):
                y = self.plain(name, [a], (rank,), "int32")
            else:
                dtype = "bool" if name == "LESS" else "int32"
                y = self.plain(name, [a, [[-4], [3], [-1]]], (3, rank), dtype)
            self.result(x, y)
        return x

    def detect(self, x, name):
        count, classes = self.random.randint(5, 60), self.random.randint(1, 4)
        is_regular, most = self.chance(0.5), self.random.randint(1, 12)
        listed = 1 if is_regular else self.random.randint(1, classes)
        codes = self.input((1, count, self.random.choice([4, 6])))
        scores = self.input((1, count, classes + self.random.randint(0, 1)))
        if listed == 1:  # the reference lists a box's tied classes in no set order
            scores = self.emit("FLOOR", [scores], self.like(scores, scores.shape))  # for many ties
        anchors = self.builder.constant(self.numbers.uniform(0.3, 0.6, (count, 4)), "float32")
        shapes = [(1, most * listed, 4), (1, most * listed), (1, most * listed), (1,)]
        outputs = [self.like(x, shape) for shape in shapes]
        self.emit(name, [codes, scores, anchors], outputs)
        options = {
            "num_classes": classes,
            "max_detections": most,
            "max_classes_per_detection": listed,
            "use_regular_nms": is_regular,
            "detections_per_class": self.random.randint(1, 5),
            "nms_score_threshold": self.random.choice([-1.0, 1.0, 3.3]),
            "nms_iou_threshold": self.random.uniform(0.1, 0.6),
            **{"y_scale": 10.0, "x_scale": 12.0, "h_scale": 5.0, "w_scale": 7.0},
        }
        self.builder.graph.operators[-1].customOptions = list(flexbuffers.Dumps(options))
        self.results += [y.index for y in outputs[1:]]
        return outputs[0]
