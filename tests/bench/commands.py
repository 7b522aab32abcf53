"""Every way in and out of a trace, on shapes other than the plain loop, at three sizes."""

import resource
import shlex
import shutil
import subprocess
import sys
import time
from collections import namedtuple
from fnmatch import fnmatch

from bench import HERE, Bench

TINY = 2_000

# A task is repeated until it has had this long, and its best time counts.
ENOUGH_SECONDS = 0.5

# Below this, a process's start hides how the time grows.
MEASURABLE_SECONDS = 0.05

LEVELS = {f"record-{level}": level for level in ("off", "totals", "calls", "stacks")}
VIEWS = "function thread kernel copy device caller range step model rank finding".split()
VIEWS += ["operator", "idle", "memory"]
COMMANDS = {
    "summary": "report .",
    **{f"by-{view}": f"report . --by {view}" for view in VIEWS},
    **{f"report-{kind}": f"report . --format {kind}" for kind in ("csv", "json", "html")},
    **{f"export-{kind}": f"export . --format {kind}" for kind in ("csv", "perfetto", "chrome")},
    **{f"export-{kind}": f"export . --records {kind}" for kind in ("ranges", "operators")},
    "export-device": "export . --records device",
    "export-stacks": "export . --records stacks",
    "export-folded": "export . --format folded",
    "check": "check . --partial --max launch.calls=1000000000000",
    "check-range": "check . --partial --max sync.calls@forward=1000000000000",
    "diff": "diff --before . --after ../twin",
    "monitor": "monitor . --format jsonl",
}
TASKS = [*LEVELS, "recover", *COMMANDS]

# `tasks` are those timed unless others are asked for: the ones that the shape could trouble.
Shape = namedtuple("Shape", "load tasks variables", defaults=[{}])
TIMED = {"ACCELTAP_DEVICE_TIME": "on"}
COMMON = "record-calls summary export-csv export-perfetto"
SHAPES = {
    "plain": Shape("plain", f"record-* {COMMON} report-html export-chrome"),
    "threads": Shape("threads", f"recover {COMMON} by-thread monitor"),
    "kernels": Shape("kernels", f"{COMMON} by-kernel report-html diff monitor"),
    "long-names": Shape("long-names", f"{COMMON} by-kernel export-chrome monitor"),
    "requests": Shape("requests", f"{COMMON} by-range report-html export-ranges"),
    "nested": Shape("nested", f"{COMMON} by-range export-ranges"),
    "mixed": Shape("mixed", "record-* summary"),
    "timed": Shape(
        "mixed", f"record-stacks recover {' '.join(COMMANDS)}", TIMED | {"ACCELTAP_LEVEL": "stacks"}
    ),
    "ranks": Shape("ranks", f"{COMMON} by-rank by-step", TIMED),
}

Cost = namedtuple("Cost", "seconds mib")


def matching(names, patterns):
    return [name for name in names if any(fnmatch(name, pattern) for pattern in patterns)]


def children_cpu_seconds():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


class Commands(Bench):
    """Unlike the other parts, it has no rounds: one at full size takes minutes."""

    def __init__(self, build, folder):
        super().__init__(build, folder)
        self.load = self.toolchain.host(HERE / "commands_load.c", "-O2")
        self.figures = folder / "figures"

    def cost(self, *words, status=0, **variables):
        """None if the task refuses this trace."""
        settings = [f"{name}={value}" for name, value in variables.items()]
        timed = ["time", "-qo", self.figures, "-f", "%M", "env", *settings, *words]
        options = {"cwd": self.work, "stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE}
        clock = children_cpu_seconds if self.choice.cpu else time.perf_counter
        start = clock()
        result = subprocess.run(list(map(str, timed)), **options)
        seconds = clock() - start
        if result.returncode != status:
            print(shlex.join(map(str, words)), result.stderr.decode(), file=sys.stderr)
            return None
        return Cost(seconds, int(self.figures.read_text()) / 1024)

    def record(self, shape, calls, *ending, **variables):
        self.clean()
        variables = self.tapped() | shape.variables | variables
        status = 128 + 9 if ending else 0
        return self.cost(self.load, shape.load, calls, *ending, status=status, **variables)

    def pass_through(self, task, shape, calls):
        if task in LEVELS:
            return self.record(shape, calls, ACCELTAP_LEVEL=LEVELS[task])
        if task == "recover":
            self.record(shape, calls, "killed")
            return self.cost(self.command, "recover", ".")
        return self.cost(self.command, *COMMANDS[task].split())

    def best(self, *passage):
        costs = [self.pass_through(*passage)]
        start = time.perf_counter() - (costs[0].seconds if costs[0] else ENOUGH_SECONDS)
        while len(costs) < self.choice.rounds and time.perf_counter() - start < ENOUGH_SECONDS:
            costs.append(self.pass_through(*passage))
        return min(costs)

    def time_tasks(self, tasks, shape, calls):
        costs = {task: self.best(task, shape, calls) for task in tasks if task not in COMMANDS}
        if "diff" in tasks:
            self.record(shape, calls)
            shutil.rmtree(self.work.with_name("twin"), ignore_errors=True)
            self.work.rename(self.work.with_name("twin"))
        if len(costs) < len(tasks):
            self.record(shape, calls)
        return costs | {task: self.best(task, shape, calls) for task in tasks if task in COMMANDS}

    def compare(self, name, tasks):
        """Both commands read one trace in turn."""
        self.record(SHAPES[name], self.choice.large)
        commands = (self.choice.beside.resolve() / "bin/acceltap", self.command)
        print(f"| Task, on {name} | The other, s | MiB | This, s | MiB | Times as fast |")
        print(f"|{'---|' * 6}")
        for task in (task for task in tasks if task in COMMANDS and task != "diff"):
            words = COMMANDS[task].split()
            rounds = [[self.cost(c, *words) for c in commands] for _ in range(self.choice.rounds)]
            if all(rounds[0]):
                other, own = map(min, zip(*rounds))
                cells = " | ".join(f"{c.seconds:.2f} | {c.mib:.0f}" for c in (other, own))
                print(f"| {task} | {cells} | {other.seconds / own.seconds:.1f} |", flush=True)
        print()

    def measure(self, choice):
        """`choice` has the arguments of the command line."""
        self.choice = choice
        sizes = (TINY, choice.large // 10, choice.large)
        heads = " | ".join(f"{calls:,} calls, s | MiB" for calls in sizes)
        steepest = (0, "none that is measurable")
        for name in matching(SHAPES, choice.shape or ["*"]):
            tasks = matching(TASKS, choice.task or SHAPES[name].tasks.split())
            if choice.beside:
                self.compare(name, tasks)
                continue
            by_size = [self.time_tasks(tasks, SHAPES[name], calls) for calls in sizes]
            print(f"| Task, on {name} | {heads} | Growth |\n|{'---|' * 8}")
            for task in tasks:
                _, tenth, whole = costs = [costs[task] for costs in by_size]
                cells = [f"{c.seconds:.3f} | {c.mib:.0f}" if c else "refused |" for c in costs]
                is_measurable = tenth and whole and whole.seconds > MEASURABLE_SECONDS
                growth = whole.seconds / tenth.seconds if is_measurable else 0
                steepest = max(steepest, (growth, f"{task} on {name}, {growth:.1f}x"))
                print(f"| {task} | {' | '.join(cells)} | {f'{growth:.1f}x' if growth else ''} |")
            print(flush=True)
        if not choice.beside:
            print(f"The steepest growth for ten times the calls: {steepest[1]}.\n")
