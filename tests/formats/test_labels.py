import io
import json
import zipfile
from pathlib import Path

import pytest

import ml
from host_sim import metadata
from mlcam import cli
from mlcam.errors import CommandError
from mlcam.formats import labels
from mlcam.formats.models import read_graph
from mlcam.install import payload
from support import corpus
from support.graphs import identity

NAMES = ["no", "café, noir", "007"]
TEXT = "no\ncafé, noir\n007\n".encode()
FORMS = {
    "list.json": json.dumps(NAMES),
    "by_number.json": '{"2": "007", "0": "no", "1": "café, noir"}',
    "keras.json": '{"007": 2, "café, noir": 1, "no": 0}',
    "hugging_face.json": json.dumps({"size": 3, "id2label": dict(enumerate(NAMES))}),
    "teachable_machine.JSON": json.dumps({"modelName": "tm", "labels": NAMES}),
    "imagenet.json": json.dumps({at: [f"n0{at}", name] for at, name in enumerate(NAMES)}),
    "coco.json": json.dumps(
        {"categories": [{"id": id, "name": name} for id, name in zip((1, 2, 7), NAMES)][::-1]}
    ),
    "ultralytics.yaml": "path: x\nnames:\n  0: no\n  1: café, noir\n  2: 007\n",
    "roboflow.yml": "nc: 3\nnames: [no, 'café, noir', 007]\n",
    "column.csv": 'no\n"café, noir"\n007\n',
    "headed.csv": 'Label\nno\n"café, noir"\n007\n',
    "row.csv": 'no,"café, noir",007\n',
    "yamnet.csv": 'index,mid,display_name\n0,/m/a,no\n1,/m/b,"café, noir"\n2,/m/c,007\n',
    "excel.csv": "sep=;\nMy classes;\n;\nKlasse;Nr\ncafé, noir;1\nno;0\n007;2\n;\n",
    "counted.tsv": "name\tphotos\tid\nno\t50\t1\ncafé, noir\t9\t2\n007\t31\t3\n",
}


@pytest.fixture(autouse=True)
def in_scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def model_with(files=None):
    data = io.BytesIO(identity((1, 3)))
    if files:
        with zipfile.ZipFile(data, "a", zipfile.ZIP_DEFLATED) as archive:
            for name, text in files.items():
                archive.writestr(name, text)
    Path("net.tflite").write_bytes(data.getvalue())
    return Path("net.tflite")


def gathered(*arguments):
    return {item.name: item.data for item in payload.gather(*arguments)}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("name", FORMS)
def test_every_form_gives_the_same_names(name, encoding):
    Path(name).write_text(FORMS[name], encoding, newline="\r\n")
    assert labels.read(name, [3]) == NAMES


def test_numbers_keep_their_gaps_where_the_model_has_those_classes():
    Path("coco.json").write_text(FORMS["coco.json"])
    assert labels.read("coco.json", [8]) == ["", "no", "café, noir", "", "", "", "", "007"]


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("a.json", '["cat",\n "dog"', "line 2 is not JSON"),
        ("a.json", '{"epochs": 3, "optimizer": "adam"}', "no class names"),
        ("a.json", '{"cat": 0, "dog": 0}', "class 0 has two names"),
        ("a.json", '{"4000000000": "cat"}', "the limit is 100,000"),
        ("a.json", '["cat", null]', "has no name"),
        ("a.json", "[" * 5000, "recursion"),
        ("a.yaml", "names: [cat\nnc: 1", "line 2 is not YAML"),
        ("a.yaml", r'names: ["\U99999999"]', "too large"),
        ("a.yaml", "#" * (2**20 + 1), "limit"),
        ("a.csv", "index,name\n0,\n1,\n", "numbers but no names"),
        ("a.csv", "", "no class names"),
        ("a.csv", "cat,Katze\ndog,Hund\n", "put `name` above"),
        ("a.csv", "0,cat\n1,dog,small\n", "line 2 has 3 cells"),
        ("a.csv", "cat,1,0\ndog,0,1\n", "put `index` above"),
    ],
    ids=lambda value: value[:20],
)
def test_a_bad_file_is_named_with_its_cause(name, text, cause):
    Path(name).write_text(text)
    with pytest.raises(ValueError, match=f"^{name} cannot be read as labels: .*{cause}.*$"):
        labels.read(name)


@pytest.mark.parametrize(("name", "write"), [("metadata.json", json.dumps), ("meta.txt", str)])
def test_ultralytics_names_are_shown_and_deployed(name, write, capsys):
    settings = {"task": "classify", "nms": False, "names": dict(enumerate(NAMES))}
    model = model_with({name: write(settings)})
    assert metadata.read(read_graph(model)).settings["task"] == "classify"
    assert cli.main(["inspect", str(model), "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["labels"] == NAMES
    assert gathered([model])["net.txt"] == TEXT

    Path("labels.txt").write_bytes(b"a\nb\nc\n")
    assert gathered([model])["net.txt"] == b"a\nb\nc\n"


def test_a_model_on_the_pc_has_the_names_inside_it(camera):
    model = model_with({"metadata.json": json.dumps({"names": NAMES})})
    assert ml.Model(model).labels == NAMES
    script = "import ml; print(ml.Model('/rom/net.tflite').labels)"
    assert camera.run_source(script, rom=Path.cwd()).lines == [str(NAMES)]
    assert camera.run_source(script, rom=Path.cwd(), stock="5.0").lines == ["None"]


def test_tflite_metadata_of_a_published_model():
    path = corpus("models/coral_mobilenet_v1_025_128_uint8.tflite")
    found = metadata.read(read_graph(path))
    assert found.labels == zipfile.ZipFile(path).read("imagenet_labels.txt").decode().splitlines()
    assert (found.mean, found.stdev) == ((127.5,), (127.5,))


def test_damaged_metadata_is_a_warning(capsys):
    model = model_with({"metadata.json": json.dumps({"names": NAMES})})
    model.write_bytes(model.read_bytes().replace(b"PK\x03\x04", b"PK\x03\x05"))
    assert list(gathered([model])) == ["net.tflite"]
    assert "the metadata in net.tflite cannot be read" in capsys.readouterr().err


def test_an_entry_that_could_unpack_to_any_size_is_passed_over():
    with zipfile.ZipFile(model := model_with(), "a", zipfile.ZIP_BZIP2) as archive:
        archive.writestr("metadata.json", json.dumps({"names": NAMES}))
    assert metadata.labels_in(model) == []


def test_given_labels_come_first_and_belong_to_one_model():
    model, given = model_with(), Path("data.yaml")
    given.write_text(FORMS["ultralytics.yaml"], "utf-8")
    Path("net.txt").write_bytes(b"a\nb\nc\n")
    assert gathered([model], given) == {"net.tflite": model.read_bytes(), "net.txt": TEXT}
    with pytest.raises(CommandError, match="--labels is for one model, and there are 0"):
        gathered([], given)
    with pytest.raises(CommandError, match="both give labels"):
        gathered([model, Path("net.txt")], given)
