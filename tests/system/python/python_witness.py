"""Gives a Python program calls of the mock runtime, and notes the interpreter's word on each.

`copy(*here())` is a copy whose size is a number, under which the caller's frames are logged.
"""

import ctypes
import itertools
import json
import os
import sys

runtime = ctypes.CDLL(os.environ["WITNESS_RUNTIME"])
copy = runtime.clEnqueueWriteBuffer
copy.argtypes = [ctypes.c_size_t] * 9
log = os.open("frames.jsonl", os.O_WRONLY | os.O_APPEND | os.O_CREAT)
numbers = itertools.count(1)


def numbered(number):
    return 1, 1, 0, 0, number, 0, 0, 0, 0


# The defaults keep it working while the interpreter ends.
def here(os=os, sys=sys, dumps=json.dumps, log=log, numbers=numbers, numbered=numbered):
    frame, frames, number = sys._getframe(1), [], os.getpid() << 24 | next(numbers)
    while frame:
        code = frame.f_code
        name = getattr(code, "co_qualname", code.co_name)
        frames.append([code.co_filename, frame.f_lineno, name])
        frame = frame.f_back
    os.write(log, (dumps([number, frames]) + "\n").encode())
    return numbered(number)
