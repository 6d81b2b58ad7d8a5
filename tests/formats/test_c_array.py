import json
import textwrap
from pathlib import Path

import pytest

from mlcam import cli
from mlcam.formats import c_array
from mlcam.install import payload
from support import ROOT

MODEL = ROOT / "examples/colours.tflite"
DATA = MODEL.read_bytes()


def items(form, data=DATA):
    return textwrap.fill(", ".join(map(form, data)))


XXD = (
    f"unsigned char m[] = {{\n{items('0x{:02x}'.format)}\n}};\nunsigned int m_len = {len(DATA)};\n"
)
FORMS = {
    "xxd": XXD,
    "tutorial": f"""/* Made by xxd -i {{ "m.tflite" }}. Don't edit. */
#include "model.h"
namespace {{
const char* url = "https://example.org/{{";
const float means[] = {{0.5f, 0.25f}};
alignas(16) const unsigned char g_model[] DATA_ALIGN_ATTRIBUTE = {{ // 0x00, 0x01
{items("0X{:02X}U".format)},
}};
}}""",
    "signed": f"const int8_t m[{len(DATA)}]{{{items(lambda byte: str((byte ^ 128) - 128))}}};",
    "string": 'const char m[] = "'
    + '"\n  "'.join(
        "".join(
            chr(byte) if chr(byte).isupper() and byte < 128 else f"\\{byte:03o}" for byte in row
        )
        for row in (DATA[at : at + 16] for at in range(0, len(DATA), 16))
    )
    + '";',
}


@pytest.fixture(autouse=True)
def in_scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])  # as PowerShell's > writes it
@pytest.mark.parametrize("form", FORMS)
def test_the_bytes_come_back(form, encoding):
    Path("m.h").write_text(FORMS[form], encoding, newline="\r\n")
    assert c_array.read("m.h") == DATA


def test_inspect_and_check_take_it_as_the_model(capsys):
    Path("model_data.CC").write_text(XXD)
    Path("model_data.txt").write_bytes(MODEL.with_suffix(".txt").read_bytes())
    shown = []
    for path in (str(MODEL), "model_data.CC"):
        assert cli.main(["inspect", path, "--json"]) == 0
        shown.append(json.loads(capsys.readouterr().out))
    assert shown[0] == shown[1]
    assert cli.main(["check", "model_data.CC", "--board", "pico2"]) == 0


def test_deploy_turns_it_back_and_leaves_other_c_alone():
    Path("net.tflite.cpp").write_text(XXD)
    Path("labels.txt").write_bytes(names := MODEL.with_suffix(".txt").read_bytes())
    Path("table.h").write_bytes(table := b"int table[] = {1, 2};")
    found = payload.gather([Path("net.tflite.cpp"), Path("table.h")])
    assert {item.name: (item.data, item.is_model) for item in found} == {
        "net.tflite": (DATA, True),
        "net.txt": (names, False),
        "table.h": (table, False),
    }


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("extern const unsigned char g_model[];", "has no array that holds a .tflite model"),
        (XXD[: len(XXD) // 2], "it ends in the middle"),
        (XXD.replace("\n}", ", 0x100}"), "'0x100' in the model is not a byte"),
        (XXD + XXD.replace("\n}", ", 0}"), "holds 2 models"),
        (f"char m[] = {{{items(str, DATA[:200])}}};", "is truncated or damaged"),
    ],
    ids=range(5),
)
def test_a_bad_file_is_named_with_its_cause(text, cause, capsys):
    Path("m.cc").write_text(text)
    assert cli.main(["check", "m.cc"]) == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert line.startswith("mlcam: m.cc ") and cause in line
