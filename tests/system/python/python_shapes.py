"""Makes calls from one kind of place in Python, which the argument names."""

import asyncio
import atexit
import contextlib
import ctypes
import os
import random
import sys
import threading
import time

from python_witness import copy, here, numbered, runtime


def wander(depth, choose):
    if not depth:
        return copy(*here())
    if choose() < 0.3:
        return wander(depth - 1, choose)
    if choose() < 0.5:
        return list(map(lambda left: wander(left, choose), [depth - 1]))
    return [wander(left, choose) for left in [depth - 1]]


def walks(seed=0):
    choose = random.Random(seed).random
    for _ in range(150):
        wander(int(choose() * 9), choose)


def threads():
    for first in (0, 4):
        workers = [threading.Thread(target=walks, args=[first + seed]) for seed in range(4)]
        [worker.start() for worker in workers]
        [worker.join() for worker in workers]


def generators():
    def inner():
        try:
            while True:
                yield copy(*here())
        except KeyError:
            yield copy(*here())
        finally:
            copy(*here())

    def outer():
        yield from inner()

    for _ in range(100):
        shared = outer()
        next(shared)
        for _ in zip(range(2), shared):
            sum(copy(*here()) for _ in range(2))
        shared.close()


def coroutines():
    async def leaf(turns):
        for _ in range(turns):
            await asyncio.sleep(0)
            copy(*here())

    async def branch(turns):
        await leaf(turns)
        await asyncio.get_running_loop().run_in_executor(None, lambda: copy(*here()))

    async def trunk():
        await asyncio.gather(*map(branch, range(15)))

    asyncio.run(trunk())


def classes():
    class Größe:
        def __init__(self):
            copy(*here())

        def __getitem__(self, key):
            return copy(*here())

        @property
        def 長さ(self):
            return copy(*here())

        @contextlib.contextmanager
        def held(self):
            yield
            copy(*here())

    # Often enough for the interpreter to specialise them.
    for _ in range(100):
        with Größe().held():
            Größe()[Größe().長さ]


def compiled():
    """Each code object takes the address of the last, with the call at the same instruction."""
    for number in range(400):
        name = ["a b.py", 'q"u,o.py', "é€😀.py", "<string>"][number // 100]
        exec(compile("\n" * (number % 50 * 9) + "copy(*here())", name, "exec"))
    exec("for _ in 1, 2:\n" + "    x = [len('a') + 1, here]\n    copy(*here())\n" * 600)


def traced():
    def follow(frame, event, argument):
        return follow

    walks()
    sys.settrace(follow)
    sys.setprofile(follow)
    walks()


def callbacks():
    @ctypes.CFUNCTYPE(None, ctypes.c_char_p)
    def inside(name):
        if name == b"clFinish":
            copy(*here())
            copy(*here())

    runtime.mock_on_call(inside)
    for _ in range(60):
        runtime.clFinish(1)
    runtime.mock_on_call(None)


def forks():
    for _ in range(3):
        child = os.fork()
        walks()
        if not child:
            threads()
            os._exit(0)
        assert os.wait() == (child, 0)


def deep():
    def down(left):
        return down(left - 1) if left else copy(*here())

    for depth in range(0, 400, 3):
        down(depth)


def greenlets():
    from greenlet import getcurrent, greenlet

    def work(seed):
        for _ in range(20):
            wander(5, lambda: getcurrent().parent.switch() or random.random())

    alive = [greenlet(work) for _ in range(8)]
    while alive := [each for each in alive if not each.dead]:
        random.choice(alive).switch(0)
        copy(*here())


def ends():
    """Daemon threads are in calls while their frames are freed."""

    def forever(left, copy=copy, arguments=numbered(1)):
        while not left:
            copy(*arguments)
        forever(left - 1)

    walks()
    for _ in range(4):
        threading.Thread(target=forever, args=[100], daemon=True).start()
    time.sleep(0.02)
    atexit.register(lambda: copy(*here()))


globals()[sys.argv[1]]()
