"""`mlcam demo`: the bundled BlazeFace on the bundled photo, through the emulator."""

import argparse

SCRIPT = """
import csi, ml
from ml.postprocessing.mediapipe import BlazeFace

detector = ml.Model("/rom/blazeface_front_128.tflite", postprocess=BlazeFace())
cam = csi.CSI()
cam.reset()
cam.pixformat(csi.RGB565)
cam.framesize((512, 512))
frame = cam.snapshot()
for box, score, points in detector.predict([frame]):
    print("face at %s, score %.2f" % (box, score))
    frame.draw_rectangle(box, color=(0, 255, 0), thickness=2)
    ml.utils.draw_keypoints(frame, points, radius=3, fill=True)
"""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the options."""
    parser.add_argument(
        "--save",
        default="demo.png",
        metavar="OUT",
        help="the picture to write (default: demo.png)",
    )


def run(args: argparse.Namespace) -> None:
    """Print the faces, and save the annotated picture."""
    from host_sim.emulator.session import Session
    from host_sim.media.sinks import open_saver

    with Session() as session:
        session.sinks.append(open_saver(args.save))
        session.run_source(SCRIPT)
    print(f"saved {args.save}")
