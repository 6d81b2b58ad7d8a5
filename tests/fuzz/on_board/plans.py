"""For MicroPython: loads models by plans that may not match, and says how each load went.

For each case N there is /rom/N.tflite or /sdcard/N.tflite, with its N.plan.
"""

import sys

import ml


class Tripwire:
    """Stands in for the planner, to show whether a load turns to it."""

    def __init__(self):
        self.was_called = False
        self.program_for = self._call

    def _call(self, source, stream):
        self.was_called = True
        del sys.modules["ml.planner"]
        from ml.planner import program_for

        return program_for(source, stream)


def pattern(buffer, shape, dtype):
    for at in range(len(buffer)):
        buffer[at] = at * 37 % 61


def outcome(path, stream):
    """The bytes of the outputs, and all else that a plan could have got wrong."""
    try:
        model = ml.Model(path, stream=stream, engine="mlcam")
    except ValueError:
        return "refused"
    outputs = model.predict([pattern] * len(model.input_shape), callback=lambda *all: all[2])
    values = [bytes(each.tobytes()).hex() for each in outputs]
    return "%s %d %s" % (" ".join(values), model.ram, model.output_zero_point)


if __name__ == "__main__":
    for number in range(int(sys.argv[1])):
        sys.modules["ml.planner"] = ml.planner = planner = Tripwire()  # a load unloads it again
        path = "%s/%d.tflite" % ("/rom" if number % 3 == 0 else "/sdcard", number)
        answer = outcome(path, number % 3 == 2)
        print("planned" if planner.was_called else "stored", answer)
