"""What a launch and a copy cost on each runtime, and how that grows with what a program has."""

from bench import MIB, Bench
from harness import Trace
from idle_runtimes import ENDING, SONAMES, TIMED, hook_for, loop_for

LEVELS = ("totals", "calls", "stacks", "timed")
CALLS = 400_000

# A shape, at what level and on which runtimes it runs, and the larger of its two sizes.
GROWTH = [
    ("threads", "calls", ["cuda_driver"], 5_000_000),
    ("threads", "timed", ["opencl", "cuda_driver"], 1_000_000),
    ("kernels", "calls", ["opencl", "cuda_driver", "hip"], 100_000),
    ("allocations", "calls", ["opencl", "cuda_driver"], 1_000_000),
    ("streams", "timed", ["opencl", "cuda_driver"], 10_000),
    ("graphs", "calls", ["cuda_driver"], 100_000),
]
LIVES = 100_000


class Runtimes(Bench):
    def __init__(self, build, folder):
        super().__init__(build, folder)
        self.programs = {name: loop_for(self.toolchain, name) for name in SONAMES}

    def variables(self, name, level):
        if level == "bare":
            return {}
        timed = {"ACCELTAP_DEVICE_TIME": "on"} if level == "timed" else {}
        return self.tapped("calls" if timed else level) | timed | hook_for(name)

    def levels(self, name):
        return LEVELS if name in TIMED else LEVELS[:-1]

    def measure(self, name, shape, level, count):
        key = (name, shape, level, count)
        self.loop(key, self.programs[name], shape, count, **self.variables(name, level))
        if level != "bare":
            (folder,) = self.work.iterdir()
            profile = Trace(folder).profile
            assert profile["calls"] >= 0.99 * count, f"{key} was not recorded"
            assert level != "timed" or profile["device_operations"], f"{key} was not timed"
            self.samples[("lost", *key)].append(profile["device_uncollected"] or 0)

    def grown(self):
        for shape, level, names, count in GROWTH:
            for name in names:
                yield name, shape, level, count

    def round(self):
        for name in SONAMES:
            for shape in ("launch", "copy"):
                for level in ("bare", *self.levels(name)):
                    self.measure(name, shape, level, CALLS)
        for name, shape, level, count in self.grown():
            for size in (count // 10, count):
                self.measure(name, shape, "bare", size)
                self.measure(name, shape, level, size)

    def cost(self, name, shape, level, count):
        return self.median(name, shape, level, count) - self.median(name, shape, "bare", count)

    def peak_of(self, name, shape, level, count):
        """The MiB that recording adds."""
        self.clean()
        words = self.programs[name], shape, count
        return (self.peak(*words, **self.variables(name, level)) - self.peak(*words)) / MIB

    def print_costs(self):
        print("| Added ns, on a mock | Totals | Calls | Stacks | With device times |")
        print("|---|---|---|---|---|")
        for name in SONAMES:
            for shape in ("launch", "copy"):
                cells = [f"{self.cost(name, shape, at, CALLS):.0f}" for at in self.levels(name)]
                print(f"| {name} {shape} | {' | '.join((cells + [''])[:4])} |")
        print("\n| Shape | Count | Added ns each | At a tenth | Added MiB | Times lost |")
        print("|---|---|---|---|---|---|")
        for name, shape, level, count in self.grown():
            large, small = (self.cost(name, shape, level, size) for size in (count, count // 10))
            peak = self.peak_of(name, shape, level, count)
            lost = self.median("lost", name, shape, level, count)
            print(
                f"| {name} {shape}, {level} | {count:,} | {large:.0f} | {small:.0f} "
                f"| {peak:.0f} | {lost:.0f} |"
            )

    def targets(self, large):
        for name, shape, level, count in self.grown():
            ratio = self.cost(name, shape, level, count) / self.cost(
                name, shape, level, count // 10
            )
            yield f"Cost of 10x: {name} {shape}, {level}", 10 * ratio, 20, "caches are outgrown"
        for name in ENDING:
            level = "timed" if name in TIMED else "calls"
            few, many = (self.peak_of(name, "short lives", level, n) for n in (LIVES // 10, LIVES))
            yield f"MiB more after 10x as many short lives: {name}", many - few, 1, ""
