"""Runs test files on MicroPython: `micropython run.py test_nms test_tensor`."""

import gc
import sys

passed = failed = 0
for name in sys.argv[1:]:
    module = __import__(name)
    for test in sorted(dir(module)):
        if test.startswith("test_"):
            gc.collect()
            try:
                getattr(module, test)()
                passed += 1
            except Exception as error:
                failed += 1
                print("FAILED", name, test)
                sys.print_exception(error)
print("%d passed, %d failed" % (passed, failed))
sys.exit(1 if failed or not passed else 0)
