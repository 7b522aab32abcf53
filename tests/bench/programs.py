"""How much longer real programs take on PoCL, from start to exit with the CSV files written."""

import json
import random
import shutil
import statistics
import time

from bench import Bench

PROGRAMS = {
    "clpeak": "clpeak --kernel-latency",
    # The word is the mask's last, so that the search is whole and the status is 0.
    "hashcat": "hashcat -m0 -a3 -O -D1 -n256 -u256 --force --potfile-disable --restore-disable"
    " --logfile-disable --quiet --markov-disable 453e41d218e071ccfb2d1c99ce23906a ?l?l?l?l?l?l",
    "ffmpeg": "ffmpeg -nostdin -v error -init_hw_device opencl=cl:0.0 -filter_hw_device cl"
    " -f lavfi -i testsrc=size=320x240 -frames:v 100"
    " -vf format=rgba,hwupload,avgblur_opencl=3,hwdownload,format=rgba -f null -",
}

# For each program in a round, so that a short one gets more runs.
SECONDS = 10


class Programs(Bench):
    def __init__(self, build, folder):
        super().__init__(build, folder)
        self.programs, self.calls = {}, {}
        for name, line in PROGRAMS.items():
            if not shutil.which(line.split()[0]):
                print(f"{name} is not installed, so it is left out.\n")
                continue
            self.programs[name] = line.split()
            self.seconds(name, "calls")  # also fills the kernel caches
            (profile,) = self.work.glob("*/profile.json")
            self.calls[name] = json.loads(profile.read_text())["calls"]

    def seconds(self, name, variant):
        self.clean()
        variables = {} if variant == "bare" else self.tapped(csv="on")
        return self.run(*self.programs[name], **variables).seconds

    def round(self):
        for name in self.programs:
            end = time.monotonic() + SECONDS
            while time.monotonic() < end:
                for variant in random.sample(("bare", "calls"), 2):
                    self.samples[name, variant].append(self.seconds(name, variant))

    def slowdown(self, name):
        return 100 * (self.median(name, "calls") / self.median(name, "bare") - 1)

    def noise(self, name):
        return 100 * statistics.stdev(self.samples[name, "bare"]) / self.median(name, "bare")

    def print_costs(self):
        print("| Program | Calls | Seconds, bare | At calls | Slowdown, % | Noise, % |")
        print("|---" * 6 + "|")
        for name, calls in self.calls.items():
            seconds = " | ".join(f"{self.median(name, each):.3f}" for each in ("bare", "calls"))
            shares = f"{self.slowdown(name):.1f} | {self.noise(name):.1f}"
            print(f"| {name} | {calls:,} | {seconds} | {shares} |")

    def targets(self, large):
        for name in self.programs:
            reason = "1, or the standard deviation of the bare runs"
            yield f"Slowdown of {name}, %", self.slowdown(name), max(1, self.noise(name)), reason
