import pytest

import ml
from support.graphs import identity


@pytest.fixture
def labels_of(tmp_path, monkeypatch):
    folder = tmp_path / "mes modèles v1.0"
    folder.mkdir()
    monkeypatch.chdir(folder)

    def labels_of(model, **files):
        (folder / model).write_bytes(identity((1, 3)))
        for name, data in files.items():
            (folder / name.replace("_", ".")).write_bytes(data)
        assert ml.Model(folder / model).labels == ml.Model("./" + model).labels
        return ml.Model(model).labels

    return labels_of


def test_the_sibling_wins_whatever_its_length_or_case(labels_of):
    assert labels_of("m.v2.tflite", m_V2_TXT=b"own", m_txt=b"x", labels_txt=b"a\nb\nc") == ["own"]


def test_a_file_named_for_openmvs_rule_is_still_found(labels_of):
    assert labels_of("m.v2.tflite", m_txt=b"a\r\nb\r\n") == ["a", "b"]


def test_labels_txt_needs_a_line_per_class(labels_of):
    assert labels_of("trained.tflite", Labels_txt=b"a\nb\nc\n\n") == ["a", "b", "c"]
    assert labels_of("trained.tflite", Labels_txt=b"a\nb\n") is None


def test_a_labels_txt_with_a_gap_in_its_numbers_has_a_line_per_class(labels_of, capsys):
    assert labels_of("m.tflite", labels_txt=b"2  fox\n0  cat\n") == ["0  cat", "", "2  fox"]
    assert capsys.readouterr().err == ""


def test_a_huge_labels_file_names_the_limit(labels_of):
    with pytest.raises(ValueError, match=r"m\.txt.*1 MiB"):
        labels_of("m.tflite", m_txt=b"a\n" * (512 * 1024 + 1))
