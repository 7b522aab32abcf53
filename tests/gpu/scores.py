"""Records each loop of twins.py and its twin, and holds the findings against their difference.

A recording is a folder NAME-SIZE-MODE, with what is true of its loop in NAME-SIZE-MODE.json.
"""

import json
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from device import measure
from twins import TWINS

HERE = Path(__file__).resolve().parent
MODES = {"plain": [], "timed": ["--device-time"], "stacks": ["--device-time", "--level", "stacks"]}
MODES["cupti"] = MODES["timed"]  # the only one in which the simulated GPU has a CUPTI
NOTHING = 0.05  # of the loop
FACTOR_WITH_TIMES, FACTOR_WITHOUT = 1.3, 1.5
STRAY_STEPS = 3  # beside the loop's and the warm-up's
HEADING = (
    f"{'loop':30}{'ms':>6}{'saved':>7}  {'first finding':20}{'claims':>7}{'ratio':>7}{'steps':>12}"
)


def on_this_machine(framework, mode):
    return sys.executable, {}


def on_simulator(framework, mode):
    sys.path.insert(0, str(HERE.parent / "system/support"))
    import frameworks

    return getattr(frameworks, framework)("loaded" if mode == "cupti" else None)


def path_of(folder, name, size, mode):
    return Path(folder, f"{name}-{size}-{mode}")


def is_recorded(folder, name, size, mode):
    return path_of(folder, f"{name}_fixed", size, mode).with_suffix(".json").exists()


def truth_of(recording):
    return json.loads(recording.with_suffix(".json").read_text())


def place_in_trace(truth, recording):
    """Adds where the loop lies on the clock of the trace with the most calls."""
    profiles = [json.loads(path.read_text()) for path in recording.rglob("profile.json")]
    if truth["start_ns"] and profiles:
        origin = max(profiles, key=lambda profile: profile["calls"])["start_unix_ns"]
        origin -= time.time_ns() - time.monotonic_ns()
        truth.update(from_ns=truth["start_ns"] - origin, to_ns=truth["end_ns"] - origin)


def record(command, machine, folder, name, size, mode, rounds):
    """Other work on the machine only ever adds time, so the fastest round of each loop is kept."""
    python, variables = machine(TWINS[name].framework, mode)
    Path(folder).mkdir(parents=True, exist_ok=True)
    fastest = {}
    for loop in [name, f"{name}_fixed"] * rounds:
        with tempfile.TemporaryDirectory(dir=folder, prefix=".") as spare:
            kept, fresh = path_of(folder, loop, size, mode), Path(spare, "traces")
            run = [command, "run", "--no-csv", *MODES[mode], "-o", fresh, "--"]
            truth = measure([*run, python, "-B", HERE / "twin_loop.py", loop, size], **variables)
            if truth["loop_ns"] < fastest.get(loop, float("inf")):
                fastest[loop] = truth["loop_ns"]
                place_in_trace(truth, fresh)
                shutil.rmtree(kept, ignore_errors=True)
                fresh.rename(kept)
                kept.with_suffix(".json").write_text(json.dumps(truth) + "\n")


def view(command, recording, by):
    words = [command, "report", "--by", by, "--format", "json", recording]
    return json.loads(subprocess.run(words, check=True, capture_output=True).stdout)


def findings_of(command, recording):
    """Those about the loop, largest first."""
    return [each for each in view(command, recording, "finding") if each["rule"] != "start-up"]


def claim_of(finding):
    return finding["saving_ns"] or 0


def is_upper_bound(finding):
    return finding["least_saving_ns"] < claim_of(finding) * 2 / 3


def faults_of_findings(rule, mode, loop_ns, saved_ns, findings, findings_when_fixed):
    if any(each["rule"] == rule and claim_of(each) for each in findings_when_fixed):
        yield f"{rule} when fixed"
    if saved_ns < NOTHING * loop_ns:
        for each in findings + findings_when_fixed:
            if claim_of(each) > NOTHING * loop_ns:
                yield f"{each['rule']} claims {claim_of(each) / loop_ns:.0%}"
    elif not findings or findings[0]["rule"] != rule:
        yield f"{rule} is not first"
    else:
        ratio = claim_of(findings[0]) / saved_ns
        factor = FACTOR_WITHOUT if mode == "plain" else FACTOR_WITH_TIMES
        may_exceed = mode == "plain" and is_upper_bound(findings[0])
        lowest = findings[0]["least_saving_ns"] / saved_ns if may_exceed else ratio
        if ratio < 1 / factor or lowest > factor:
            yield f"beyond {factor}x"


def steps_fit(found, truth):
    return abs(found - truth["steps"]) <= truth["warm_up_steps"] + STRAY_STEPS


def score(command, folder, name, size, mode):
    """A line under HEADING, and the bounds that do not hold."""
    recordings = [path_of(folder, loop, size, mode) for loop in (name, f"{name}_fixed")]
    truth, truth_when_fixed = map(truth_of, recordings)
    findings = [findings_of(command, recording) for recording in recordings]
    steps, steps_when_fixed = (len(view(command, recording, "step")) for recording in recordings)
    # A finding is about the program without the events of device times, which a graph also saves.
    if is_recorded(folder, name, size, "plain"):
        plain = (path_of(folder, loop, size, "plain") for loop in (name, f"{name}_fixed"))
        truth, truth_when_fixed = map(truth_of, plain)
    loop_ns, saved_ns = truth["loop_ns"], truth["loop_ns"] - truth_when_fixed["loop_ns"]

    faults = list(faults_of_findings(TWINS[name].rule, mode, loop_ns, saved_ns, *findings))
    if not steps_fit(steps, truth):
        faults.append("steps")
    if not steps_fit(steps_when_fixed, truth):
        faults.append(f"{steps_when_fixed} steps when fixed")

    first, claim, ratio = "-", "", ""
    if findings[0]:
        finding = findings[0][0]
        first = finding["rule"] + " up to" * is_upper_bound(finding)
        claim = f"{claim_of(finding) / 1e6:.0f}"
        ratio = f"{claim_of(finding) / saved_ns:.2f}" if saved_ns >= NOTHING * loop_ns else ""
    line = f"{recordings[0].name:30}{loop_ns / 1e6:6.0f}{saved_ns / 1e6:7.0f}  {first:20}"
    return f"{line}{claim:>7}{ratio:>7}{steps:7}/{truth['steps']:<4}", faults
