"""Faults at any moment, on the M7. Prints how each one ended.

Its arguments are a function below, how many moments to try, and "warm" or "cold".
"""

import builtins
import gc
import sys

import faults
import machine

PATH = "/sdcard/m.tflite"
PIXELS = bytes(range(240))


def package():
    """A cold one is as after a reset, so faults also strike its imports. A warm one is quick."""
    is_warm = sys.argv[3] == "warm"
    for name in [name for name in sys.modules if name.split(".")[0] == "ml" and not is_warm]:
        del sys.modules[name]
    ml = __import__("ml")
    if is_warm:
        ml._platform.unload = lambda *paths: None
    return ml


def answer(ml, model, pixels=PIXELS):
    return model.predict([ml.Frame(pixels, 10, 8, "RGB888")])[0].tolist(), model.labels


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
        self.answer = answer(self.ml, self.model)

    def recover(self, expected):
        assert self.answer in (None, expected) and gc.threshold() == -1
        self.attempt()
        assert self.answer == expected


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
        interrupted(lambda: answer(trial.ml, trial.model, bytes(240)), moment)
        trial.recover(expected)


def scheduled_callbacks(count):
    """One that collects garbage, runs another model, and tries to run the same one."""
    trial = Trial(True)
    trial.attempt()
    ml, other, expected, results = trial.ml, trial.ml.Model(PATH), trial.answer, []
    black = answer(ml, other, bytes(240))
    assert black != expected

    def callback(_):
        gc.collect()
        for model in (other, trial.model):
            try:
                results.append(answer(ml, model, bytes(240)))
            except Exception as error:
                results.append(error)

    for moment in moments(instructions_of(trial.attempt), count):
        results.clear()
        faults.interrupt(moment, callback)
        trial.attempt()
        while not results:
            pass
        assert trial.answer == expected and results[0] == black, (moment, results)
        assert results[1] == black or "still running" in str(results[1]), (moment, results)
        print("ran" if results[1] == black else "RuntimeError")


def collections(count):
    """Garbage is collected after every so many bytes, and then written over."""
    sound = Trial(None)
    sound.attempt()
    for moment in moments(400, count):
        trial = Trial(moment % 2 or None)
        trial.model = trial.ml.Model(PATH, stream=trial.stream)
        frame = trial.ml.Frame(bytearray(PIXELS), 10, 8, "RGB888")
        gc.threshold(moment)
        trial.attempt()
        view = trial.model.predict([frame], callback=lambda model, inputs, outputs: outputs[0])
        gc.threshold(-1)
        assert trial.answer == sound.answer
        values, trial, frame = view.tolist(), None, None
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
Trial(None).attempt()
globals()[sys.argv[1]](int(sys.argv[2]))
