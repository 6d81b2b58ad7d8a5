"""`mlcam examples`, whose copies must work far from the checkout."""

import subprocess
import sys

import pytest

from mlcam import cli


@pytest.mark.slow
def test_the_copies_pass_their_own_tests(tmp_path, capsys):
    folder = tmp_path / "my examples"
    assert cli.main(["examples", str(folder)]) == 0
    assert cli.main(["run", str(folder / "classification.py")]) == 0
    result = subprocess.run([sys.executable, "-m", "pytest"], cwd=folder, capture_output=True)
    assert result.returncode == 0, result.stdout.decode()


def test_an_edited_copy_is_kept_unless_asked(tmp_path, capsys):
    script = tmp_path / "doorbell.py"
    script.write_text("mine")
    assert cli.main(["examples", str(tmp_path)]) == 1
    assert "give --replace" in capsys.readouterr().err
    assert list(tmp_path.iterdir()) == [script] and script.read_text() == "mine"
    assert cli.main(["examples", str(tmp_path), "--replace"]) == 0
    assert "BlazeFace" in script.read_text()
