"""For each rule, a made-up program that it objects to."""

from rule_subjects import MIB, MS, US, Program, savings


def small_copies(program):
    for _ in range(1000):
        program.copy(10)


def churn(program):
    for _ in range(101):
        program.allocate(MIB)
        program.free(MIB)


def sync_per_launch(program):
    for _ in range(1001):
        program.launch(2 * US)
        program.wait()


def launch_bound(program):
    for _ in range(1004):
        program.launch(US)
    program.wait(US)


def repeated_build(program):
    for _ in range(5):
        program.call("build", MS)
        program.launch(US)
        program.wait()
        program.call("unload", US)


def polling(program):
    program.launch(5 * MS)
    for _ in range(5000):
        program.call("query", US)


def idle(program):
    for _ in range(6):
        program.launch(MS)
        program.wait()
        program.now += 10 * MS


def leak(program):
    for _ in range(20):
        program.allocate(MIB)
        program.launch(MS)
        program.wait()


def saved(tap, *parts, **options):
    program = Program(**options)
    for part in parts:
        part(program)
    return savings(tap, program.write(tap))
