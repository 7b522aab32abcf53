"""Steps an argon gas in OpenMM on OpenCL, and prints as JSON how long the loop took.

Usage: openmm_loop.py ATOMS STEPS each|once
With `each`, every step's positions are read back; with `once`, only the last.
"""

import hashlib
import json
import math
import sys
import time

import openmm

SPACING_NM = 0.4
WARM_UP_STEPS = 3


def gas(atoms):
    system, force = openmm.System(), openmm.NonbondedForce()
    for _ in range(atoms):
        system.addParticle(39.9)
        force.addParticle(0, 0.34, 1.0)
    system.addForce(force)
    platform = openmm.Platform.getPlatformByName("OpenCL")
    context = openmm.Context(system, openmm.VerletIntegrator(0.002), platform)
    side = math.ceil(atoms ** (1 / 3))
    places = [(at % side, at // side % side, at // side**2) for at in range(atoms)]
    context.setPositions([openmm.Vec3(*place) * SPACING_NM for place in places])
    return context


def main(atoms, steps, reading):
    context = gas(atoms)
    integrator = context.getIntegrator()
    integrator.step(WARM_UP_STEPS)
    context.getState(positions=True)
    start = time.monotonic_ns()
    for step in range(1, steps + 1):
        integrator.step(1)
        if reading == "each" or step == steps:
            state = context.getState(positions=True)  # line: read-back
    end = time.monotonic_ns()
    result = hashlib.sha256(state.getPositions(asNumpy=True)._value.tobytes()).hexdigest()
    truth = {"steps": steps, "warm_up_steps": WARM_UP_STEPS, "result": result}
    print(json.dumps(truth | {"loop_ns": end - start, "start_ns": start, "end_ns": end}))


if __name__ == "__main__":
    main(int(sys.argv[1]), int(sys.argv[2]), sys.argv[3])
