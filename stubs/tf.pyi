# Made from mlcam's emulator by tools/make_stubs.py. Do not edit.
from ml.tf import *
