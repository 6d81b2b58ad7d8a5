"""`deploy` adds the `tf` module for a script that imports it."""

from pathlib import Path

import pytest

from mlcam.install import payload
from support.virtual import dense_model

SCRIPT = """import gc, tf
labels, net = tf.load_builtin_model("trained")
print(labels, len(net.regression(list(range(24)))))
"""


@pytest.mark.slow
def test_tf_goes_only_to_a_board_that_needs_it(board, mlcam):
    Path("trained.tflite").write_bytes(dense_model())
    Path("trained.txt").write_text("cat\ndog\nhen\n")
    Path("app.py").write_text(SCRIPT)
    before = board.files()
    mlcam("deploy", "--port", board.port, "trained.tflite")
    assert not [path for path in board.files() if path.endswith("/tf.mpy")]
    assert "/flash/lib/tf.mpy" in mlcam("deploy", "--port", board.port, "app.py").out
    assert board.mpremote("run", "app.py") == "['cat', 'dog', 'hen'] 3\n"
    mlcam("deploy", "--port", board.port, "--remove")
    assert board.files() == before


@pytest.mark.parametrize(
    ("files", "needed"),
    [
        ({"a.py": "import sensor, \\\n  tf as old".encode("utf-16")}, True),
        ({"lib/A.PY": b"def f():\n\tfrom tf import load"}, True),
        ({"a.py": b"# import tf\nimport tfmini\nimport numpy as tf"}, False),
        ({"a.py": b"import tf", "tf.py": b""}, False),
        ({"a.py": b"import tf ("}, False),
    ],
)
def test_which_scripts_need_it(files, needed):
    items = [payload.Item(name, Path(name), data) for name, data in files.items()]
    assert payload.lacks_module(items, "tf") == needed
