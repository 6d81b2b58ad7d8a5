import pytest

from mlcam import cli


@pytest.fixture
def mlcam(tmp_path, monkeypatch, capsys):
    """Runs a command in a scratch folder, checks its exit status, and gives what it printed."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments, status=0):
        actual = cli.main([str(each) for each in arguments])
        printed = capsys.readouterr()
        assert actual == status, printed
        return printed

    return run
