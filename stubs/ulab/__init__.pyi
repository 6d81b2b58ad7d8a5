# Made from mlcam's emulator by tools/make_stubs.py. Do not edit.

from . import numpy as numpy
from . import utils as utils
