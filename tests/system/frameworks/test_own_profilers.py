"""JAX's and PyTorch's own profilers get the same with acceltap, on the simulated GPU."""

import pytest

import frameworks
from annotating import columns, names
from harness import ROOT

pytestmark = [pytest.mark.native, pytest.mark.full]

# jax.profiler names each kernel by what XLA's annotation stack holds at its launch. That needs
# CUPTI and a real GPU, so this turns the stack on and reads it from inside an operator.
JAX = r"""
import ctypes, os, re, subprocess
from workloads import jax_on_gpu
jax = jax_on_gpu()
base, plugin = re.search(r"(\w+)-.* (\S+cuda_plugin.so)", open("/proc/self/maps").read()).groups()
symbols = subprocess.check_output(["nm", "-p", plugin], env={"PATH": os.defpath}, text=True)

def of_stack(name, *types):
    offset = re.search(rf"^(\w+) t _ZN3tsl8profiler15AnnotationStack{name}", symbols, re.M)[1]
    return ctypes.CFUNCTYPE(*types)(int(base, 16) + int(offset, 16))

get = of_stack("3GetB", ctypes.POINTER(ctypes.c_char_p))
of_stack("6EnableEb", None, ctypes.c_bool)(True)

def tell(value):
    print(get()[0].decode())
    return value

@jax.jit
def operator(value):
    return jax.pure_callback(tell, value, value)

nvtx = ctypes.CDLL("libnvtx3interop.so.1")
nvtx.nvtxRangePushA(b"mine")
operator(jax.numpy.ones(4)).block_until_ready()
nvtx.nvtxRangePop()
"""

TORCH = """
import torch
values = torch.ones(8, 8, device="cuda")

def work():
    with torch.profiler.record_function("mine"):
        (values @ values).relu()

work()
with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CPU]) as profile:
    work()
print(*(event.name for event in profile.events()))
with torch.autograd.profiler.emit_nvtx():
    work()
"""


def run(tap, framework, script, preload, **more):
    python, env = framework()
    if preload:
        env = {**env, "LD_PRELOAD": f"{tap.library} {env['LD_PRELOAD']}"}
    script = f"import sys; sys.path.append({str(ROOT / 'tests/gpu')!r}){script}"
    result = tap.bare(python, "-B", "-c", script, env={**env, **more})
    assert result.returncode == 0, result.stderr
    return result.stdout


def test_jax_keeps_its_operators_names_and_the_user_their_ranges(tap):
    alone = run(tap, frameworks.jax, JAX, False)
    assert "jit_operator" in alone and "hlo_op=" in alone
    assert run(tap, frameworks.jax, JAX, True) == alone
    assert names(tap.trace()) == ["mine"]


def test_jax_s_operators_are_ranges_instead_if_the_tool_is_named(tap):
    assert run(tap, frameworks.jax, JAX, True, NVTX_INJECTION64_PATH=tap.library) == "\n"
    found = columns(tap.trace(), "name", "domain")
    assert [name for name, domain in found if domain == "TSL" and "jit_operator" in name]


def test_torch_s_profiler_lists_the_same_and_emit_nvtx_gives_those_as_ranges(tap):
    alone = run(tap, frameworks.pytorch, TORCH, False)
    assert {"mine", "aten::mm", "aten::relu"} <= set(alone.split())
    assert run(tap, frameworks.pytorch, TORCH, True) == alone
    assert [name.split(",")[0] for name in names(tap.trace())] == alone.split()
