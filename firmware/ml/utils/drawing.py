"""Draws results on an `image.Image` or an `ml.Frame`. Public through `ml.utils`."""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from ml.contracts import Array, Color, Picture, Region


def draw_predictions(
    image: "Picture",
    boxes: "Sequence[Sequence[float]]",
    labels: "Sequence[object]",
    colors: "Sequence[Color]",
    scores: "Sequence[float] | None" = None,
    format: "str | None" = "pascal_voc",
    font_width: int = 8,
    font_height: int = 10,
    text_color: "Color" = (255, 255, 255),
) -> None:
    """Outline each box, with its label on a strip above it, or as near as the edges allow.

    A "pascal_voc" box is (xmin, ymin, xmax, ymax) in fractions of the image. Any other is
    (x, y, w, h) in pixels, and "point" marks only its centre.
    """
    width, height = image.width(), image.height()
    zoom = max(1, min(width // 320, 4))
    for index, box in enumerate(boxes):
        if format == "pascal_voc":
            x, y = int(box[0] * width), int(box[1] * height)
            w, h = int(box[2] * width) - x, int(box[3] * height) - y
        else:
            x, y, w, h = [int(number) for number in box]
        color = colors[index]
        if format == "point":
            radius = max(4, min(width // 60, 16))
            x, y = x + w // 2, y + h // 2
            image.draw_circle((x, y, radius), color=color, fill=True)
            y -= radius
        else:
            thickness = max(1, min(width // 480, 3))
            image.draw_rectangle((x, y, w, h), color=color, thickness=thickness)
        text = str(labels[index]).upper()
        if scores is not None:
            text += " %.2f" % scores[index]
        strip_w, strip_h = len(text) * font_width * zoom, font_height * zoom
        corner = (x, y - strip_h)
        if x < width and y < height and x + w > 0 and y + h > 0:  # the box can be seen
            corner = moved_inside(corner, width - strip_w)
        image.draw_rectangle(corner + (strip_w, strip_h), color=color, fill=True)
        image.draw_string(corner, text, color=text_color, scale=zoom)


def moved_inside(corner: "tuple[int, int]", most_x: int) -> "tuple[int, int]":
    """Hook: the nearest place for a label at which no edge cuts it. Its start matters most."""
    return max(min(corner[0], most_x), 0), max(corner[1], 0)


def draw_keypoints(
    image: "Picture",
    keypoints: "Array",
    radius: int = 4,
    color: "Color" = (255, 0, 0),
    thickness: int = 1,
    fill: bool = False,
) -> None:
    """A circle at each row's (x, y). Radius 0 sets one pixel, and a negative one nothing."""
    for point in keypoints:
        x, y = int(point[0]), int(point[1])
        if radius > 0:
            image.draw_circle((x, y, radius), color=color, thickness=thickness, fill=fill)
        elif radius == 0:
            image.set_pixel((x, y), color)


def draw_skeleton(
    image: "Picture",
    keypoints: "Array",
    lines: "Sequence[Sequence[int]]",
    kp_radius: int = 4,
    kp_color: "Color" = (255, 0, 0),
    kp_thickness: int = 1,
    kp_fill: bool = False,
    line_color: "Color" = (0, 255, 0),
    line_thickness: int = 1,
) -> None:
    """The keypoints, then a line for each pair of their indices."""
    draw_keypoints(image, keypoints, kp_radius, kp_color, kp_thickness, kp_fill)
    for first, second in lines:
        start, end = keypoints[first], keypoints[second]
        line = (int(start[0]), int(start[1]), int(end[0]), int(end[1]))
        image.draw_line(line, color=line_color, thickness=line_thickness)


def draw_mask(
    image: "Picture", mask: "Array", colors: "Sequence[Color | None]", roi: "Region | None" = None
) -> None:
    """Stretch a mask of classes over `roi`, by default the whole image, on every other line.

    So the picture shows through. A class is left clear if its color is None or missing.
    """
    left, top, width, height = [int(n) for n in roi or (0, 0, image.width(), image.height())]
    rows, columns = mask.shape
    first_line = max(top, 0)
    for y in range(first_line + first_line % 2, min(top + height, image.height()), 2):
        classes, start = mask[(y - top) * rows // height].tolist(), 0
        for end in range(1, columns + 1):
            if end < columns and classes[end] == classes[start]:
                continue
            color = colors[classes[start]] if classes[start] < len(colors) else None
            x, after = left + start * width // columns, left + end * width // columns
            if color is not None and x < after:
                image.draw_line((x, y, after - 1, y), color=color)
            start = end
