"""Imported as cv2 where a wheel does not fit the interpreter. It runs on Python 2.7 too.

The real cv2 makes each call in an interpreter that it fits. Its result or exception comes back.
"""

import json
import os
import pickle
import subprocess

import numpy as np

with open(os.path.join(os.path.dirname(__file__), "real.json")) as file:
    _REAL = json.load(file)
__version__ = _REAL["version"]

# Arrays come back as lists, since the two NumPys may differ.
_CALL = """
import pickle, sys
sys.path[:0] = sys.argv[1:]
import cv2, numpy
try:
    arrays = cv2.groupRectangles(*pickle.load(sys.stdin.buffer))
    answer = [numpy.array(each).tolist() for each in arrays]
except Exception as error:
    answer = error
pickle.dump(answer, sys.stdout.buffer, 2)
"""


class error(Exception):
    pass


def groupRectangles(*arguments):
    command = [_REAL["python"], "-Ic", _CALL, _REAL["cv2"], _REAL["numpy"]]
    process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    answer = pickle.loads(process.communicate(pickle.dumps(arguments, 2))[0])
    if isinstance(answer, Exception):
        raise answer
    return tuple(map(np.array, answer))
