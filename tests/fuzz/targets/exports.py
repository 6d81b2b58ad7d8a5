"""Damaged files of the kinds that training tools export, and their readers on the PC."""

import contextlib
import copy
import io
import json
import math
import zipfile
from pathlib import Path

import flatbuffers
import numpy as np
import yaml

from fuzz.damage import damaged
from host_sim import metadata
from ml import tflite
from ml.source import Source
from mlcam.errors import CommandError
from mlcam.evaluation.sets import Dataset, coco, yolo
from mlcam.formats import c_array, labels, rows
from support import graphs

_NAMES = ["cat", "café, noir", "007"]
_LISTS = [
    _NAMES,
    {"names": dict(enumerate(_NAMES)), "task": "pose", "kpt_shape": [17, 3]},
    {name: at for at, name in enumerate(_NAMES)},
    {"categories": [{"id": 2 * at, "name": name} for at, name in enumerate(_NAMES)]},
]
_COCO = {
    "images": [{"id": n, "file_name": f"{n}.jpg", "width": 8, "height": 6} for n in (1, 2)],
    "categories": [{"id": n, "name": _NAMES[n], "supercategory": "cat"} for n in range(3)],
    "annotations": [
        {"image_id": n, "category_id": n, "bbox": [1, 2, 3.5, 4], "iscrowd": 0} for n in (1, 2)
    ],
}
_VALUES = [None, True, 0, -1, 1.5, 99_999, 10**400, 1e308, 1e-320, math.inf, math.nan]
_VALUES += ["", " ", "1", "²", "٣", "a\nb", "\0", "\ud800", "/", "9" * 400]
_VALUES += [[], [[]], [1, 2], [None] * 4, {}, {"0": {}}, {"id": 1}]
_WORDS = [each.encode() for each in "\"'\\,;\t\r\n\0#-.[]{}:&*!²٣\ufeff"]
_WORDS += [b"1e999", b"nan", b"9" * 400, b"[" * 2000, b"\xff\xfe"]
_MODEL = graphs.identity((1, 3))


def _refuses_with(kind):
    """For a reader that passes on the words of a library, such as json, after the file's name."""

    def decorate(read):
        def attempt(data, path):
            try:
                return read(data, path)
            except kind as error:
                assert "\n" not in str(error) and path in str(error)
                return "refused"

        return attempt

    return decorate


def _bent(document, random):
    """With one or two of its values replaced or lost."""
    holder = [copy.deepcopy(document)]
    for _ in range(random.choice([1, 1, 2])):
        parent, key = random.choice(list(_places(holder)))
        if parent is not holder and random.random() < 0.2:
            del parent[key]
        else:
            parent[key] = copy.deepcopy(random.choice(_VALUES))
    return holder[0]


def _places(parent):
    for key in parent if isinstance(parent, dict) else range(len(parent)):
        yield parent, key
        if isinstance(parent[key], dict | list):
            yield from _places(parent[key])


def _saved(text, random, words=()):
    encoding = random.choice(["utf-8"] * 5 + ["utf-8-sig", "utf-16", "cp1252"])
    return damaged(text.encode(encoding, "replace"), random, [*_WORDS, *words])


def _document(document, write, random, words=()):
    if random.random() < 0.7:
        return write(_bent(document, random)).encode(errors="replace")
    return _saved(write(document), random, words)


def json_labels(number, random):
    return _document(random.choice(_LISTS), json.dumps, random)


def yaml_labels(number, random):
    words = [b"&a ", b"*a", b"!!python/x ", b"? ", b"---\n", b"%YAML 9", b'"\\U99999999"']
    return _document(random.choice(_LISTS), yaml.safe_dump, random, words)


def csv_labels(number, random):
    tables = ['id,name\n0,cat\n2,"a, b"\n1,007\n', "cat\ndog\n7\n", "sep=;\nT;\na;1\nb;0\n", "a,b"]
    return _saved(random.choice(tables), random)


@_refuses_with(ValueError)
def read_labels(data, path):
    return _checked(labels.read(path, [3]))


def _checked(names):
    assert labels.Labels(names, Path()).as_text().count(b"\n") == len(names)
    return "read" if names else "empty"


def with_metadata(number, random):
    """One of its three parts is damaged: the FlatBuffer, the settings, or the archive."""
    description, files = _description(), {"labels.txt": b"a\nb\nc\n"}
    if number % 3 == 0:
        description = damaged(description, random)
    elif number % 3 == 1:
        files["metadata.json"] = _document(_LISTS[1], random.choice([json.dumps, str]), random)
    model, entry = graphs.unpack(_MODEL), graphs.schema.MetadataT()
    entry.name, entry.buffer = metadata.KEY, len(model.buffers)
    model.metadata, model.buffers = [entry], [*model.buffers, graphs.schema.BufferT()]
    model.buffers[-1].data = np.frombuffer(description, np.uint8)
    ways = [zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED, zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA]
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        for name, content in files.items():
            archive.writestr(zipfile.ZipInfo(name), content, random.choice(ways))
    packed = file.getvalue()
    if number % 3 == 2:  # an archive's headers come last
        packed = damaged(packed[::-1], random)[::-1]
    return graphs.pack(model) + packed


def _description():
    """TFLite metadata, with an input's mean and deviation, and an output's label file."""
    builder = flatbuffers.Builder()

    def table(offsets, kind_at=None, kind=0):
        builder.StartObject(8)
        for field, offset in offsets.items():
            builder.PrependUOffsetTRelativeSlot(field, offset, 0)
        if kind:
            builder.PrependInt8Slot(kind_at, kind, 0)
        return builder.EndObject()

    def only(item):
        builder.StartVector(4, 1, 4)
        builder.PrependUOffsetTRelative(item)
        return builder.EndVector()

    mean, stdev = (builder.CreateNumpyVector(np.float32([each])) for each in (127.5, 64))
    input = table({4: only(table({1: table({0: mean, 1: stdev})}, kind_at=0, kind=1))})
    output = table({6: only(table({0: builder.CreateString("labels.txt")}, kind_at=2, kind=2))})
    builder.Finish(table({3: only(table({2: only(input), 3: only(output)}))}))
    return bytes(builder.Output())


@_refuses_with(metadata.Damaged)
def read_metadata(data, path):
    return _checked(metadata.read(tflite.read(Source.of(data, path))).labels)


def c_file(number, random):
    numbers = "{" + ", ".join(map(random.choice([hex, str]), _MODEL)) + "}"
    string = '"' + "".join(f"\\{byte:o}" for byte in _MODEL) + '"'
    text = f"#include <a.h>\n/* A */ const char m[] = {random.choice([numbers, string])}; // b\n"
    return _saved(text, random, [b"/*", b"//", b"\\x", b"\\777", b"(char)", b"0x", b"09"])


def read_c(data, path):
    assert c_array.read(path)[4:8] == b"TFL3"
    return "read"


def csv_rows(number, random):
    tables = ["x,y,z\n1,2.5,-3\n4,5e2,6\n", "1,5;2;3;up\n4;5,25;6;down\n", "1\n2\n3\n4\n"]
    return _saved(random.choice(tables), random)


def npy_rows(number, random):
    array = np.arange(6).reshape(2, 3).astype(random.choice(["<f4", ">f8", "u1", "?", "<f2"]))
    np.save(file := io.BytesIO(), random.choice([array, np.asfortranarray(array), array[0]]))
    data = file.getvalue()
    if number % 2:
        return damaged(data, random, _WORDS)
    shape = str(tuple(random.choices([0, 1, 3, 3, -1, 2**40, 2**70], k=random.randrange(4))))
    return data.replace(b"(2, 3), }".ljust(len(shape) + 3), f"{shape}, }}".encode().ljust(9))


def read_rows(data, path):
    values = rows.read([Path(path)], (1, 3), 10).values
    assert values.shape[1:] == (1, 3) and len(values) and np.isfinite(values).all()
    return "read"


def coco_file(number, random):
    return _document(_COCO, json.dumps, random)


@_refuses_with(CommandError)
def read_coco(data, path):
    pictures = [Path("1.jpg"), Path("2.jpg")]
    return _scored(lambda dataset: coco.read(dataset, pictures, Path(path)))


def yolo_file(number, random):
    return _saved("0 0.5 0.5 0.25 0.4\n2 0.1 0.1 0.9 0.2 0.5 0.8 # outline\n", random)


def read_yolo(data, path):
    folder = Path(path).with_suffix("")
    folder.mkdir(exist_ok=True)
    (folder / "a.txt").write_bytes(data)
    return _scored(lambda dataset: yolo.read(dataset, [folder / "a.jpg"], None), folder)


def _scored(read, folder=Path()):
    """Whatever is not named as a fault must be fit to score."""
    dataset = Dataset(folder)
    with contextlib.redirect_stderr(io.StringIO()):
        read(dataset)
    for example in dataset.examples:
        with contextlib.suppress(ValueError):  # its size is not the picture's
            boxes = [each.box for each in example.truth_in(np.zeros((6, 8))).findings]
            assert np.isfinite(boxes).all()
    return "named a fault" if dataset.faults else "read"
