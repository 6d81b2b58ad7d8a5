"""How the `ml` of firmware 4.8, and of all before it, differs from that of 5.0.

Its centre crop is in `normalization` and `boxes`. `image` and `ulab` ask for the version too.
"""

from types import SimpleNamespace
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from host_sim.emulator.session import Session


def install(session: "Session") -> None:
    """Patch a session that already has the `ml` of 5.0."""
    utils = session.load("ml.utils")
    utils.draw_predictions = _drawing(utils.draw_predictions)


def _drawing(ours: Any) -> Any:
    def draw_predictions(
        image: Any,
        boxes: Any,
        labels: Any,
        colors: Any,
        format: str | None = "pascal_voc",
        font_width: int = 8,
        font_height: int = 10,
        text_color: Any = (255, 255, 255),
    ) -> None:
        if format == "pascal_voc":
            sizes = (image.width(), image.height()) * 2
            corners = [[int(edge * size) for edge, size in zip(box, sizes)] for box in boxes]
            boxes = [(x, y, right - x, bottom - y) for x, y, right, bottom in corners]
        # Lines and text do not grow with the image, so ours is told of a tiny one.
        tiny = SimpleNamespace(width=lambda: 1, height=lambda: 1)
        tiny.draw_rectangle, tiny.draw_string = image.draw_rectangle, image.draw_string
        ours(tiny, boxes, labels, colors, None, None, font_width, font_height, text_color)

    return draw_predictions
