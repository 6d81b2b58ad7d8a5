"""Models and labels in other tools' forms reach a board in the plain ones."""

import io
import zipfile
from pathlib import Path

import pytest

from support.virtual import dense_model


@pytest.mark.slow
def test_a_c_array_arrives_as_its_model_with_the_names_inside_it(board, mlcam):
    model = io.BytesIO(dense_model())
    with zipfile.ZipFile(model, "a") as archive:
        archive.writestr("metadata.json", '{"names": {"0": "cat", "1": "dog", "2": "hen"}}')
    numbers = ", ".join(map(hex, model.getvalue()))
    Path("model_data.cc").write_text(f"const unsigned char model[] = {{{numbers}}};")
    Path("data.yaml").write_text("names: [ant, bee, fly]")
    labels = "ml.Model('model_data.tflite').labels"

    mlcam("deploy", "--port", board.port, "model_data.cc")
    assert board.value(labels, "import ml") == ["cat", "dog", "hen"]
    mlcam("deploy", "--port", board.port, "model_data.cc", "--labels", "data.yaml")
    assert board.value(labels, "import ml") == ["ant", "bee", "fly"]
