"""A PyOpenCL loop with the mistake that the argument names."""

import queue
import sys
import threading
import time

import numpy
import pyopencl as cl

mistake = sys.argv[1]
SOURCE = "kernel void fill(global float *a) { a[get_global_id(0)] = 1; }"

if mistake == "loader":
    time.sleep(0.5)  # line: start
context = cl.create_some_context(interactive=False)
commands = cl.CommandQueue(context)
fill = cl.Program(context, SOURCE).build().fill
field = cl.Buffer(context, cl.mem_flags.READ_WRITE, 1 << 20)  # line: field
row, history, batches = numpy.empty(256, numpy.float32), [], queue.Queue(1)


def load():
    while True:
        time.sleep(0.02)
        batches.put(None)


threading.Thread(target=load, daemon=True).start()
for step in range(60):
    if mistake == "loader":
        batches.get()  # line: loader
    if mistake == "leak":
        history.append(cl.Buffer(context, cl.mem_flags.READ_WRITE, 1 << 20))  # line: leak
    fill(commands, (1 << 18,), None, field)  # line: fill
    if mistake == "copies":
        for at in range(0, 1 << 18, 1024):
            cl.enqueue_copy(commands, row, field, device_offset=at)  # line: copies
    commands.finish()  # line: finish
if mistake == "hang":
    print(flush=True)
    threading.Event().wait()  # line: hang
