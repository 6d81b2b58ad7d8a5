"""Every name, flag and JSON key that release 0.1.0 documented works as it did."""

import re
from pathlib import Path

import pytest

from release import surface
from support.release import RECORDED, unpack

BLOCK = re.compile(r"(?:<!-- runs: (\w+) -->\n)?```python\n(.*?)```", re.DOTALL)
NUMBER = re.compile(r"-?\d+\.\d+")


@pytest.fixture(scope="module")
def release(tmp_path_factory):
    folder = tmp_path_factory.mktemp("release")
    unpack(folder)
    return folder


@pytest.fixture(autouse=True)
def _in_the_release(release, monkeypatch):
    monkeypatch.chdir(release)


def assert_takes_the_same_calls(old, new, name):
    by_name = {each["name"]: each for each in new}
    for place, parameter in enumerate(old):
        if parameter["kind"].startswith("VAR_"):
            assert parameter["kind"] in [each["kind"] for each in new], name
            continue
        now = by_name.pop(parameter["name"], None)
        assert now, f"{name} has lost {parameter['name']}"
        assert parameter["default"] in ("required", now["default"]), (name, parameter, now)
        if parameter["kind"] != "KEYWORD_ONLY":
            assert (new.index(now), now["kind"]) == (place, parameter["kind"]), (name, now)
    added = [each for each in by_name.values() if not each["kind"].startswith("VAR_")]
    assert all(each["default"] != "required" for each in added), name


def test_names_are_there_and_take_the_same_arguments():
    now = surface.names({word for words in RECORDED["names"].values() for word in words})
    for owner, words in RECORDED["names"].items():
        for word, parameters in words.items():
            assert word in now[owner], f"{owner} has lost {word}"
            if parameters is not None:
                assert_takes_the_same_calls(parameters, now[owner][word], f"{word} of {owner}")


def test_the_emulated_firmware_has_its_names():
    now = surface.emulated_names({word for each in RECORDED["emulated"].values() for word in each})
    for owner, words in RECORDED["emulated"].items():
        assert set(words) <= set(now[owner]), owner


def required(flags):
    """argparse calls a list of operands required even if it may be empty."""
    return {flag for flag, each in flags.items() if each["required"] and each["count"] != "*"}


def test_commands_take_the_same_flags():
    now = surface.flags()
    for command, flags in RECORDED["flags"].items():
        for flag, old in flags.items():
            new = now[command][flag]
            assert new["count"] == old["count"], (command, flag)
            assert not new["choices"] or set(old["choices"]) <= set(new["choices"]), flag
        assert required(now[command]) <= required(flags), command


@pytest.mark.parametrize("command", RECORDED["keys"])
def test_json_has_the_same_keys_and_types(command):
    now = surface.keys(surface.printed_json(command))
    was_null = {key for key in RECORDED["keys"][command] if key.endswith(": NoneType")}
    assert set(RECORDED["keys"][command]) - was_null <= now
    assert {key.split(":")[0] for key in was_null} <= {key.split(":")[0] for key in now}


@pytest.mark.parametrize("profile", sorted(RECORDED["verdicts"]))
def test_a_profile_gives_the_same_verdict(profile):
    assert surface.verdict(profile) == RECORDED["verdicts"][profile]


def test_the_documented_profile_opens(tmp_path):
    (text,) = re.findall(r"```toml\n(.*?)```", Path("docs/boards.md").read_text(), re.DOTALL)
    (tmp_path / "mine.toml").write_text(text)
    assert surface.verdict(tmp_path / "mine.toml") == [
        "mine",
        True,
        "mlcam",
        "/flash",
        None,
        3 << 20,
    ]


@pytest.mark.parametrize("script", RECORDED["printed"])
def test_an_example_prints_the_same(script, camera):
    old, new = RECORDED["printed"][script], camera.run(Path("examples", script)).output
    assert NUMBER.split(new) == NUMBER.split(old)
    old_numbers = [float(number) for number in NUMBER.findall(old)]
    assert [float(number) for number in NUMBER.findall(new)] == pytest.approx(old_numbers, 1e-4)


def blocks(release, kind):
    """A block is a camera script, unless a comment before it says "pc" or "pytest"."""
    pages = sorted(release.rglob("*.md"))
    found = [
        code for page in pages for runs, code in BLOCK.findall(page.read_text()) if runs == kind
    ]
    assert found
    return found


def test_the_documented_code_runs(release, camera):
    for code in blocks(release, ""):
        assert camera.run_source(code, frames=2).status == 0
    for code in blocks(release, "pc"):
        exec(code, {})


@pytest.mark.slow
def test_the_documented_tests_pass(release, pytester):
    (documented,) = blocks(release, "pytest")
    tests = pytester.makepyfile(documented), release / "examples" / "test_doorbell.py"
    pytester.runpytest_subprocess(*tests).assert_outcomes(passed=4)
