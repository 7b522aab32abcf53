"""On NumPy with OpenBLAS and on Open MPI, ACCELTAP_HOOK counts what ltrace counts."""

import re
import subprocess
from collections import Counter
from pathlib import Path

import pytest

from sdk import installed

pytestmark = pytest.mark.native

NUMPY = """
import numpy
a = numpy.arange(64.0).reshape(8, 8) + 100 * numpy.eye(8)
b, v = a[::-1].copy(), a[0].copy()
print([(a @ b).sum() for _ in range(7)])
print([(a.astype("f") @ b.astype("f")).sum() for _ in range(5)])
print([v.dot(v) for _ in range(3)], (a @ v).sum(), numpy.vdot(v * 1j, v + 1j))
"""

# One machine, and no network beyond its loopback.
MPI_OPTIONS = (
    "--allow-run-as-root --oversubscribe -n 2 --mca plm isolated --mca pml ob1 --mca osc sm "
    "--mca btl self,vader --mca btl_vader_single_copy_mechanism none --mca oob_tcp_if_include lo"
).split()


def ltrace_counts(path, prefix):
    return dict(Counter(re.findall(rf"->({prefix}\w+)\(", Path(path).read_text())))


def test_numpy_on_openblas(tap):
    ltrace = installed("/usr/bin/ltrace", "ltrace")
    installed("/usr/lib/python3/dist-packages/numpy", "python3-numpy")
    folder = next(Path("/usr/lib").glob("*/openblas-pthread"), "/usr/lib/*/openblas-pthread")
    env = {"LD_LIBRARY_PATH": installed(folder, "libopenblas0-pthread"), "OMP_NUM_THREADS": 1}
    python = ["/usr/bin/python3", "-c", NUMPY]
    assert tap.unchanged(*python, env={**env, "ACCELTAP_HOOK": "libblas*:cblas_*"}).returncode == 0
    assert tap.bare(ltrace, "-o", "log", "-e", "cblas_*", *python, env=env).returncode == 0
    counts = tap.trace().counts
    assert counts == ltrace_counts(tap.folder / "log", "cblas_")
    assert (counts["cblas_dgemm"], counts["cblas_sgemm"], counts["cblas_ddot"]) == (7, 5, 3)


@pytest.mark.full
def test_open_mpi(tap, toolchain):
    ltrace = installed("/usr/bin/ltrace", "ltrace")
    mpirun = [installed("/usr/bin/mpirun.openmpi", "openmpi-bin"), *MPI_OPTIONS]
    mpicc = installed("/usr/bin/mpicc.openmpi", "openmpi-bin")
    installed(next(Path("/usr/lib").glob("*/libmpi.so"), "libmpi.so"), "libopenmpi-dev")
    flags = subprocess.check_output([mpicc, "--showme"], text=True).split()[1:]
    host = toolchain.compile("hook_mpi.c", *flags)
    result = tap.unchanged(*mpirun, host, env={"ACCELTAP_HOOK": "libmpi*:MPI_*"})
    assert (result.returncode, result.stdout) == (0, "sum 30, received 1\n")
    script = f'exec {ltrace} -o log$OMPI_COMM_WORLD_RANK -e "MPI_*" $0'
    assert tap.bare(*mpirun, "sh", "-c", script, host).returncode == 0
    counts = {trace.profile["rank"]: trace.counts for trace in tap.traces()}
    counts.pop(None, None)  # mpirun asks OpenCL for devices, where hwloc has the plugin
    assert counts == {rank: ltrace_counts(tap.folder / f"log{rank}", "MPI_") for rank in (0, 1)}
    assert [counts[rank]["MPI_Allreduce"] for rank in (0, 1)] == [20, 20]
    assert (counts[0]["MPI_Barrier"], counts[1]["MPI_Sendrecv"]) == (1, 1)
