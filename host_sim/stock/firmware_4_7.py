"""How the `ml` of firmware 4.7 differs from that of 4.8."""

import math
from types import ModuleType
from typing import TYPE_CHECKING, Any

from host_sim.builtin import uml
from host_sim.builtin.image import Image

if TYPE_CHECKING:
    from host_sim.emulator.session import Session


class ml_model(uml.Model):
    """The built-in model, which has no postprocessor, and gives a callback float copies."""

    __slots__ = ()

    def __init__(self, path: str, load_to_fb: Any) -> None:
        super().__init__(path, None)

    def predict(self, inputs: list[Any], /, *, callback: Any = None) -> Any:
        """Run the model on a list with one array or callable per input."""
        outputs = super().predict(inputs)
        return callback(self, inputs, outputs) if callback else outputs


def install(session: "Session") -> None:
    """Patch a session that already has the `ml` of 4.8."""
    session.load("uml").Model = ml_model
    utils = session.load("ml.utils")
    darknet = session.load("ml.postprocessing.darknet")
    ultralytics = session.load("ml.postprocessing.ultralytics")
    _replace(session, "utils", NMS=utils.NMS, draw_predictions=utils.draw_predictions)
    _replace(
        session,
        "postprocessing",
        fomo_postprocess=_fomo(utils.NMS),
        yolo_v2_postprocess=darknet.YoloV2,
        yolo_lc_postprocess=darknet.YoloLC,
        yolo_v5_postprocess=ultralytics.YoloV5,
        yolo_v8_postprocess=ultralytics.YoloV8,
    )


def _replace(session: "Session", leaf: str, **names: Any) -> None:
    """Put a module with only these names, and no submodules, in the place of one of ours."""
    name, modules = f"ml.{leaf}", session.importer.modules
    for submodule in [key for key in modules if key.startswith(f"{name}.")]:
        del modules[submodule]
    modules[name] = ModuleType(name)
    vars(modules[name]).update(names)
    setattr(modules["ml"], leaf, modules[name])


def _fomo(nms_class: type) -> type:
    class fomo_postprocess:
        """Each blob of confident cells is a box, in every class: the background too."""

        def __init__(self, threshold: float = 0.4) -> None:
            self.threshold_list = [(math.ceil(threshold * 255), 255)]

        def __call__(self, model: Any, inputs: list[Any], outputs: list[Any]) -> Any:
            _, rows, columns, classes = model.output_shape[0]
            nms, limits = nms_class(columns, rows, inputs[0].roi), self.threshold_list
            for label in range(classes):
                heat = Image(outputs[0][0, :, :, label] * 255)
                for blob in heat.find_blobs(
                    limits, x_stride=1, area_threshold=1, pixels_threshold=1
                ):
                    x, y, w, h = rect = blob[:4]
                    score = heat.get_statistics(thresholds=limits, roi=rect).l_mean() / 255
                    nms.add_bounding_box(x, y, x + w, y + h, score, label)
            return nms.get_bounding_boxes()

    return fomo_postprocess
