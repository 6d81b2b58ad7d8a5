"""What the postprocessors cost on the M7, beside OpenMV's own on its firmware."""

from typing import NamedTuple

from benchmarks.figures import Figure, centre_square, model_path, on_m7

USUAL, CROWDED = 0.6, 0.25  # the most that we may take of the peer's instructions


class Scene(NamedTuple):
    postprocessor: str
    model: str
    photo: str  # its centre square
    threshold: float
    found: int
    peer: int  # the median of 9 on firmware 5.0 under QEMU, in the RT1062's heap
    share: float = USUAL
    roi: tuple = ()


SCENES = [
    Scene("edgeimpulse.Fomo", "fomo_face_detection", "faces", 0.4, 3, 268_000),
    Scene("mediapipe.BlazeFace", "blazeface_front_128", "faces", 0.4, 4, 1_326_000),
    Scene("darknet.YoloLC", "yolo_lc_192", "person", 0.4, 0, 69_000),
    Scene("darknet.YoloLC", "yolo_lc_192", "faces", 0.2, 17, 6_086_000, CROWDED),
    Scene("ultralytics.YoloV8", "yolov8n_192", "person", 0.4, 1, 489_000),
    Scene("ultralytics.YoloV8", "yolov8n_192", "faces", 0.2, 13, 8_465_000, CROWDED),
    Scene("mediapipe.MoveNet", "movenet_singlepose_192", "person", 0.4, 1, 956_000),
    Scene(
        "mediapipe.FaceLandmarks",
        "face_landmarks_192",
        "faces",
        0.4,
        1,
        387_000,
        USUAL,
        (52, 0, 96, 96),
    ),
]


def figure(scene):
    frame = centre_square(f"{scene.photo}.bmp")
    arguments = map(str, (scene.postprocessor, scene.threshold, *frame.shape, *scene.roi))
    files = {
        "rom": {"model.tflite": model_path(scene.model)},
        "sdcard": {"frame": frame.tobytes()},
    }
    ours = on_m7("on_board_postprocessing.py", *arguments, **files)
    assert ours["found"] == scene.found, "this is not the scene that the peer was measured on"
    name = f"{scene.postprocessor}, {scene.found} found (first frame: {ours['first']:,})"
    return Figure(name, ours["median"], round(scene.share * scene.peer), scene.peer)
