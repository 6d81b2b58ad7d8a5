"""For the M7: the heap that the package's code takes. Prints a dict."""

import gc


def used():
    gc.collect()
    return gc.mem_alloc()


def measure():
    pixels = bytearray(64 * 64)
    empty = used()
    import ml

    package = used() - empty
    import ml.engine
    import ml.native
    import ml.native.imaging
    from ml.postprocessing.mediapipe import BlazeFace

    ml.native.load("engine")
    ml.native.load("int8")
    imported = used() - empty
    model = ml.Model("/rom/blazeface_front_128.tflite", postprocess=BlazeFace())
    model.predict([ml.Frame(pixels, 64, 64, "GRAYSCALE")])
    print({"package": package, "imported": imported, "running": used() - empty - model.ram})


measure()
