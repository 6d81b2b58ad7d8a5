"""Faults at moments spread over a load and a prediction, on the M7. The board script asserts."""

import pytest

from fuzz.on_micropython import strike

pytestmark = pytest.mark.slow


@pytest.mark.parametrize(
    "fault, count, state, ends",
    [
        ("allocations", 60, "warm", {"MemoryError", "ValueError"}),
        ("allocations", 16, "cold", {"MemoryError"}),
        ("ctrl_c_in_a_load", 16, "cold", {"KeyboardInterrupt"}),
        ("ctrl_c_in_predict", 40, "warm", {"KeyboardInterrupt"}),
        ("scheduled_callbacks", 40, "warm", {"ran", "RuntimeError"}),
        ("collections", 2, "warm", {"kept"}),
        ("removed_card", 60, "warm", {"in the load", "in predict"}),
    ],
)
def test_the_model_works_afterwards(fault, count, state, ends):
    assert ends <= set(strike(fault, count, state))


@pytest.mark.parametrize("model, method", [("variables", "predict_async"), ("lstm", "predict")])
@pytest.mark.parametrize(
    "fault, count, ends",
    [
        ("allocations", 8, {"MemoryError"}),
        ("ctrl_c_in_predict", 30, {"KeyboardInterrupt"}),
        ("scheduled_callbacks", 20, {"ran", "RuntimeError"}),
        ("removed_card", 16, {"in predict"}),
    ],
)
def test_state_is_never_left_half_made(model, method, fault, count, ends):
    assert ends <= set(strike(fault, count, "warm", model, method))
