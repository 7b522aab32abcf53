"""Mocks of the CUDA runtime and HIP, written from their headers, and a short form for calls.

Each mock function prints all its arguments, so a host's output shows any that was not forwarded.
"""

import functools
import re
import shutil
import sys
from dataclasses import dataclass

import sdk
from harness import MOCKS, ROOT

sys.path.insert(0, str(ROOT / "hooks"))
from derive import prototypes  # noqa: E402

HEADER = '#include "tests/mocks/gpu_runtime.h"\n'
GIVES_HANDLE = re.compile(
    r"Malloc|Alloc$|Create|LoadData|Get(Kernel|Function|Current|SymbolAddress)$"
)
# acceltap asks these itself, so printing them would change a host's output.
IDENTIFIES = re.compile(r"hip(DeviceGet(PCIBusId|Uuid|Name)|StreamGetCaptureInfo_v2|GraphGetNodes)")


@dataclass(frozen=True)
class Api:
    name: str
    soname: str
    flags: tuple


def cuda_release(version):
    """The folder with include and lib of a CUDA runtime from conda-forge."""
    compiler = {"12.9.79": "12.9.86"}.get(version, version)
    packages = [f"cuda-cudart{part}_linux-64={version}" for part in ("-dev", "")]
    return sdk.conda(*packages, f"cuda-crt-dev_linux-64={compiler}") / "targets/x86_64-linux"


def api_named(name):
    if name.startswith("rocm"):
        sdk.installed("/usr/include/hip/hip_runtime_api.h", "libamdhip64-dev")
        flags = ("-D__HIP_PLATFORM_AMD__", "-idirafter/usr/include")
        return Api("hip", "libamdhip64.so", flags + (("-DROCM_7",) if name == "rocm7" else ()))
    folder = cuda_release("12.9.79") if name == "cuda12" else sdk.cuda_toolkit()
    return Api("cuda", f"libcudart.so.{name[-2:]}", (f"-I{folder}/include",))


def definition(name, prototype):
    names = [f"a{i}" for i in range(len(prototype.parameters))]
    listed = ", ".join(f"__typeof__({p.type}) {a}" for p, a in zip(prototype.parameters, names))
    logs = "".join(f"mock_log(&{a}, sizeof({a})); " for a in names)
    gives = GIVES_HANDLE.search(name) and prototype.parameters[0].type.endswith("*")
    finish = f'mock_finish("{name}", {"(void *)a0" if gives else "NULL"});'
    body = logs + (finish if prototype.result == "void" else f"return {finish}")
    return f"{prototype.result} {name}({listed or 'void'}) {{ {body} }}\n"


@functools.cache
def mock(toolchain, api, soname=None):
    if not shutil.which("clang"):
        sdk.skip_unless_strict("clang is needed to read the headers")
    table = (ROOT / f"hooks/{api.name}/functions.def").read_text()
    source = HEADER
    for name, prototype in prototypes(HEADER, [f"-I{ROOT}", *api.flags]).items():
        is_ours = api.name in name and not name.endswith("_spt") and not IDENTIFIES.match(name)
        if is_ours and prototype.result in (f"{api.name}Error_t", "void"):
            forms = [name + end for end in ("_ptds", "_ptsz", "_spt") if f"({name}{end}," in table]
            source += "".join(definition(form, prototype) for form in [name, *forms])

    nodes = {api.soname: ["*"]} if api.name == "cuda" else {"hip_99": ["hipNewer*"]}
    for name, node in re.findall(r"^VERSIONED\((\w+), ([\w.]+)", table, re.M):
        nodes.setdefault(node, []).append(name)
    script = "".join(f"{node} {{ {'; '.join(names)}; }};\n" for node, names in nodes.items())

    stem = toolchain.folder / f"mock{abs(hash(api))}"
    stem.with_suffix(".c").write_text(source)
    stem.with_suffix(".map").write_text(script)
    parts = [MOCKS / "gpu_runtime.c", *([MOCKS / "cudart_compiled.c"] * (api.name == "cuda"))]
    flags = [*api.flags, "-w", "-O0", f"-Wl,--version-script={stem}.map", *parts]
    return toolchain.library(stem.with_suffix(".c"), *flags, name=soname or api.soname)


def host(toolchain, api, source, *flags):
    return toolchain.compile(source, "-w", *api.flags, *flags, mock(toolchain, api))


def short(call):
    """function category device/stream bytes direction kernel grid block !status, where present."""
    place = f"{call['device']}/{call['stream']}".rstrip("/")
    details = [call[key] for key in ("bytes", "direction", "kernel", "grid", "block")]
    status = {"0": "", "": "!?"}.get(call["status"], f"!{call['status']}")
    words = [call["function"], call["category"], place, *details, status]
    return " ".join(word for word in words if word)


def calls(tap, *words):
    """The calls of a run that the preload does not change."""
    assert tap.unchanged(*words).returncode == 0
    return [short(call) for call in tap.trace().calls]


def part(tap, toolchain, api, source, name, *flags):
    """The calls of one part of a host, without the API's prefix."""
    found = calls(tap, host(toolchain, api, source, *flags), name)
    assert {call["api"] for call in tap.trace().calls} == {api.name}
    found = [call.removeprefix(api.name) for call in found]
    assert found[:2] == ["Malloc memory 0 4096", "StreamCreate other 0/1"]
    return found[2:]
