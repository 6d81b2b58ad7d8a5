"""Faults at any moment, on the M7. Prints how each one ended.

Its arguments are a function below, how many moments to try, "warm" or "cold", and the name of the
method that predicts. The model may have state, which a fault must never leave half made.
"""

import builtins
import gc
import struct
import sys

import faults
import machine

from ml.engine.format import BUDGET_AT

PATH = "/sdcard/m.tflite"
PIXELS, BLACK = bytes(range(240)), bytes(240)
FAULT, COUNT, START, METHOD = sys.argv[1:]
CALLS = 2  # in an answer


class asyncio:
    """This port has none. `predict` below is its loop."""

    @staticmethod
    def sleep(_):
        yield


def package():
    """A cold one is as after a reset, so faults also strike its imports. A warm one is quick."""
    is_warm = START == "warm"
    for name in [name for name in sys.modules if name.split(".")[0] == "ml" and not is_warm]:
        del sys.modules[name]
    ml = __import__("ml")
    if is_warm:
        ml._platform.unload = lambda *paths: None
    return ml


def predict(ml, model, pixels, **keywords):
    if len(model.input_shape[0]) == 4:
        input = ml.Frame(pixels, 10, 8, "RGB888")
    else:
        input = [pixel / 20 - 0.5 for pixel in pixels[: ml.tensor.count(model.input_shape[0])]]
    if METHOD == "predict":
        return model.predict([input], **keywords)
    task = model.predict_async([input], **keywords)
    try:
        while True:
            task.send(None)
    except StopIteration as end:
        return end.value
    finally:
        task.close()  # as when it is cancelled


def answer(ml, model, pixels=PIXELS, calls=CALLS):
    model.reset()
    return [predict(ml, model, pixels)[0].tolist() for _ in range(calls)], model.labels


def after_whole_calls():
    """What a model may say to PIXELS, wherever in an answer a fault has stopped it."""
    trial, found = Trial(None), []
    trial.attempt()
    for pixels in (PIXELS, BLACK):
        for calls in range(CALLS + 1):
            answer(trial.ml, trial.model, pixels, calls)
            found.append(predict(trial.ml, trial.model, PIXELS)[0].tolist())
    return found


def moments(total, count):
    """Evenly spread, and every one of them if `count` allows."""
    return sorted({1 + total * index // count for index in range(count)})


class Trial:
    """A load and a first prediction. Whatever stops them, both must work at the next try."""

    def __init__(self, stream):
        self.stream = stream
        self.ml, self.model, self.answer = package(), None, None

    def attempt(self):
        self.model = self.model or self.ml.Model(PATH, stream=self.stream)
        # A fault can only strike where the kernels pause, so they do that after every row.
        struct.pack_into("<i", self.model._engine._block, BUDGET_AT, 1)
        self.answer = answer(self.ml, self.model)

    def recover(self, expected):
        assert self.answer in (None, expected) and gc.threshold() == -1
        assert not self.model or predict(self.ml, self.model, PIXELS)[0].tolist() in WHOLE
        self.attempt()
        assert self.answer == expected


def forget_unmade_modules():
    """MicroPython lists any module before it allocates it, and leaves the name if that fails."""
    for name in list(sys.modules):
        if sys.modules.get(name) is None:
            sys.modules.pop(name, None)


def allocations(count):
    for stream in (None, True):
        sound = Trial(stream)
        faults.fail_allocation(1 << 29)
        sound.attempt()
        total = (1 << 29) - faults.fail_allocation(0)
        for moment in moments(total, count // 2):
            trial = Trial(stream)
            faults.fail_allocation(moment)
            try:
                trial.attempt()
                print("survived")
            except MemoryError:
                print("MemoryError")
            except ValueError as error:
                assert "not enough memory" in str(error), (moment, error)
                print("ValueError")
            faults.fail_allocation(0)
            forget_unmade_modules()
            trial.recover(sound.answer)


def instructions_of(function):
    start = machine.instructions()
    function()
    return machine.instructions() - start


def interrupted(function, moment):
    try:
        faults.interrupt(moment, None)
        function()
        print("finished")
        while True:
            pass
    except KeyboardInterrupt:
        print("KeyboardInterrupt")


def ctrl_c_in_a_load(count):
    sound = Trial(None)
    for moment in moments(instructions_of(sound.attempt), count):
        trial = Trial(None)
        interrupted(trial.attempt, moment)
        trial.recover(sound.answer)


def ctrl_c_in_predict(count):
    trial = Trial(True)
    trial.attempt()
    expected = trial.answer
    for moment in moments(instructions_of(trial.attempt), count):
        interrupted(lambda: answer(trial.ml, trial.model, BLACK), moment)
        trial.recover(expected)


def scheduled_callbacks(count):
    """One that collects garbage, runs another model, and tries to run the same one."""
    trial = Trial(True)
    trial.attempt()
    ml, other, expected, results = trial.ml, trial.ml.Model(PATH), trial.answer, []
    black = answer(ml, other, BLACK)
    assert black != expected

    def callback(_):
        gc.collect()
        for model in (other, trial.model):
            try:
                results.append(answer(ml, model, BLACK))
            except Exception as error:
                results.append(error)

    for moment in moments(instructions_of(trial.attempt), count):
        results.clear()
        faults.interrupt(moment, callback)
        trial.attempt()
        while not results:
            pass
        has_moved_state = results[1] == black and WHOLE[0] != WHOLE[1]
        assert (trial.answer == expected or has_moved_state) and results[0] == black, moment
        assert results[1] == black or "still running" in str(results[1]), (moment, results)
        print("ran" if results[1] == black else "RuntimeError")


def first_output(model, inputs, outputs):
    return outputs[0]


def collections(count):
    """Garbage is collected after every so many bytes, and then written over."""
    sound = Trial(None)
    sound.attempt()
    for moment in moments(400, count):
        trial = Trial(moment % 2 or None)
        trial.model = trial.ml.Model(PATH, stream=trial.stream)
        gc.threshold(moment)
        trial.attempt()
        view = predict(trial.ml, trial.model, bytearray(PIXELS), callback=first_output)
        gc.threshold(-1)
        assert trial.answer == sound.answer
        values, trial = view.tolist(), None
        gc.collect()
        litter = [b"\xff" * size for size in range(16, 1200, 16) for _ in "12"]
        assert view.tolist() == values
        litter.clear()
        print("kept")


class Card:
    """Stands in for a file on a card that is taken out after some operations."""

    left = 1 << 29

    def __init__(self, *arguments):
        self._use()
        self._file = real_open(*arguments)

    def _use(self):
        Card.left -= 1
        if Card.left <= 0:
            raise OSError(5)

    def __getattr__(self, name):
        self._use()
        return getattr(self._file, name)

    def close(self, *_):
        self._file.close()

    def __enter__(self):
        return self

    __exit__ = close


def removed_card(count):
    builtins.open = Card
    for stream in (None, True):
        sound, before = Trial(stream), Card.left
        sound.attempt()
        for moment in moments(before - Card.left, count // 2):
            trial = Trial(stream)
            Card.left = moment
            try:
                trial.attempt()
            except OSError as error:
                assert error.args[0] == 5 and (not trial.model or "card" in str(error)), error
                print("in predict" if trial.model else "in the load")
            Card.left = 1 << 29
            trial.recover(sound.answer)


real_open = open
sys.modules["asyncio"] = asyncio
WHOLE = after_whole_calls()
globals()[FAULT](int(COUNT))
