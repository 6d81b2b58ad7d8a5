"""A seeded share of `make fuzz`, and proof that a campaign notices what it is there to find."""

import struct

import pytest

from fuzz import on_micropython
from fuzz.campaign import TARGETS, Campaign, Target, case
from fuzz.targets import plans
from support import machines, sanitized


@pytest.mark.parametrize("name", TARGETS)
def test_every_case_runs_or_is_refused_cleanly(name, tmp_path):
    campaign = Campaign(name, tmp_path)
    for number in range(0, TARGETS[name].cases, 101)[:150]:
        campaign.attempt(case(name, number))
    assert not campaign.findings
    assert set(campaign.outcomes) - {"refused"}, "no case got past the first check"


@pytest.mark.slow
@pytest.mark.parametrize("name", [name for name in TARGETS if TARGETS[name].allocator])
def test_the_kernels_stay_in_bounds(name, tmp_path):
    options = "--here", "mutated", "--share", "0.01", "--folder", tmp_path
    printed = sanitized.run("-m", "fuzz", name, *options, allocator=TARGETS[name].allocator)
    assert "reached the kernels" in printed


@pytest.mark.slow
@machines.every_machine
@pytest.mark.parametrize("target", on_micropython.CASES)
def test_micropython_comes_to_the_same_end(machine, target):
    on_micropython.compare(machine, target, 0, 40)


@pytest.mark.parametrize("machine, count", [("unix", 120), ("m7", 24)])
def test_only_the_true_plan_is_used_and_every_answer_is_right(machine, count):
    assert set(plans.check(machine, 0, count)) == {"stored", "planned"}


def refuse(data, path):
    raise ValueError("it is damaged")


def pass_on_an_accident(data, path):
    try:
        1 << -len(data)
    except ValueError as error:
        raise ValueError(f"it is damaged: {error}") from None


@pytest.mark.parametrize(
    "attempt, outcome",
    [
        (refuse, "refused"),
        (lambda data, path: data[9], "FINDINGS"),
        (lambda data, path: struct.unpack("<Q", data), "FINDINGS"),
        (lambda data, path: int(data), "FINDINGS"),
        (pass_on_an_accident, "FINDINGS"),
    ],
)
def test_only_a_refusal_that_was_meant_is_clean(attempt, outcome, tmp_path, monkeypatch):
    monkeypatch.setitem(TARGETS, "planted", Target(None, attempt, 1))
    campaign = Campaign("planted", tmp_path)
    campaign.attempt(b"abc")
    assert campaign.outcomes == {outcome: 1}
    kept = [path.read_bytes() for path in campaign.findings.values()]
    assert kept == [b"abc"] * (outcome == "FINDINGS")
