"""The `camera` fixture. pytest loads this for every project, so it imports nothing until used."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import pytest

if TYPE_CHECKING:
    from host_sim.testing import Camera


def pytest_configure(config: pytest.Config) -> None:
    """Make the marker known."""
    config.addinivalue_line(
        "markers", "camera(**options): the board, stock, rom and so on of the camera fixture"
    )


@pytest.fixture
def camera(request: pytest.FixtureRequest) -> Iterator["Camera"]:
    """An emulated camera: `camera.feed(picture).run("main.py")` tells what the script did."""
    from host_sim.testing import Camera

    options = {}
    for marker in reversed(list(request.node.iter_markers("camera"))):
        options.update(marker.kwargs)
    with Camera(**options) as emulated:
        yield emulated
