"""Each way of reaching the CUDA driver is recorded, and none finds a driver that is not there."""

import re
import subprocess

import pytest

import cuda_driver
import sdk
from cuda_driver import rows
from harness import MOCKS, ROOT, host_source

MISSING = ["weak: -1", "default: -1, error", "program: -1, error"]


@pytest.fixture
def resolving(tap, toolchain):
    """Runs a part of cuda_driver_resolving.c. Returns its output, and its calls of the answers."""

    def run(part, *columns, **options):
        host = cuda_driver.host(toolchain, "cuda_driver_resolving.c")
        result = tap.unchanged(host, part, **options)
        assert result.returncode == 0
        calls = [row for row in rows(tap.trace(), *columns) if "cuGetProcAddress" not in row]
        return result.stdout.splitlines(), calls

    return run


@pytest.fixture
def findable(toolchain):
    return {"LD_LIBRARY_PATH": cuda_driver.mock(toolchain).parent}


@pytest.fixture
def importing(tap, toolchain):
    def run(*modules, **options):
        result = tap.unchanged(toolchain.compile("cuda_driver_importer.c"), *modules, **options)
        assert result.returncode == 0
        return result.stdout.splitlines()

    return run


def framework(toolchain, *flags, name=None):
    return toolchain.library("cuda_driver_frameworks.c", cuda_driver.include(), *flags, name=name)


def test_the_resolver_asked_for_itself(tap, resolving):
    assert resolving("itself")[1] == ["cuInit"]
    assert tap.trace().counts["cuGetProcAddress"] == 3


def test_release_and_flags_choose_the_form(resolving):
    output, calls = resolving("flavours", "stream", "bytes")
    symbols = "cuStreamQuery cuStreamQuery_ptsz cuLaunchGridAsync cuMemcpyHtoD cuMemcpyHtoD_v2"
    assert output[5:] == symbols.split()
    assert calls == [
        "cuStreamQuery 0 -",
        "cuStreamQuery 1 -",
        "cuLaunchGridAsync 0 -",
        "cuMemcpyHtoD 0 5",
        "cuMemcpyHtoD 0 4294967301",
    ]


def test_no_answer_stays_no_answer(resolving):
    assert resolving("nothing")[0] == [
        ": 0 1 null",
        "cuNoSuchFunction: 0 1 null",
        "cuLaunchKernelEx: 0 1 null",
        "cuInit: 1 9 untouched",
        "no name: 1 9 untouched",
        "1",
    ]


def test_a_newer_release_is_decoded_only_where_the_form_is_the_same(tap, resolving):
    output, calls = resolving("newer", "bytes", "status")
    assert (output[2], output[4]) == ("42", "15")
    assert calls == ["cuMemcpyHtoD 77 0", "cuMemcpy2D - -"]
    unseen = "calls through pointers from a newer form of cuGetProcAddress"
    assert tap.trace().profile["unseen"] == [unseen]


def test_a_function_newer_than_the_table_is_timed_by_link_resolver_and_dlsym(resolving):
    output, calls = resolving("unknown", "api", "depth")
    assert output[1:] == ["650"] * 3
    assert calls == ["cuNewerThanTable cuda_driver 0"] * 3


@pytest.mark.parametrize("symbolic", [True, False])
def test_a_pointer_that_is_already_ours_is_not_wrapped_again(toolchain, resolving, symbolic):
    folder = cuda_driver.mock(toolchain, symbolic=False).parent if not symbolic else ""
    output, calls = resolving("ours", "depth", env={"LD_LIBRARY_PATH": folder})
    assert (output[-1], calls) == ("1 1", ["cuInit 0"])


def test_each_answer_leads_to_the_pointer_that_the_driver_gave(resolving):
    assert resolving("redirected", "status")[1] == ["cuInit 123", "cuInit 0"]


def test_triton(tap, toolchain, importing):
    assert importing(framework(toolchain, "-DTRITON", cuda_driver.mock(toolchain))) == ["no error"]
    assert rows(tap.trace(), "kernel", "grid", "depth") == [
        "cuModuleGetFunction - - 0",
        "cuLaunchKernelEx add_kernel 97x1x1 0",
        "cuLaunchKernel add_kernel 98x1x1 0",
    ]
    assert tap.trace().profile["unseen"] == []


@pytest.mark.parametrize("binding", ["hidden", "exported", "symbolic"])
def test_xla_trampolines_count_each_call_once(tap, toolchain, importing, findable, binding):
    script = toolchain.folder / "only_module_run.map"
    script.write_text("{ global: module_run; local: *; };")
    flags = {"hidden": [f"-Wl,--version-script={script}"], "symbolic": ["-Wl,-Bsymbolic"]}
    module = framework(toolchain, "-DXLA", *flags.get(binding, []))
    assert importing(module, env=findable) == ["0", "0"]
    assert rows(tap.trace(), "kernel", "grid", "depth") == [
        "cuModuleGetFunction - - 0",
        "cuLaunchKernelEx fusion 1x1x1 0",
        "cuLaunchKernelEx fusion 2x1x1 0",
    ]


def assert_trace_has_what_the_driver_got(trace, output):
    got = [re.sub(r"(_v\d)?(_pt..)?$", "", line) for line in output if line.startswith("cu")]
    assert [call["function"] for call in trace.calls if call["api"] == "cuda_driver"] == got
    assert got.count("cuGetProcAddress") > 400 and "cuGetExportTable" in got


@pytest.mark.native
def test_cupy_modules_each_with_a_static_cudart(tap, toolchain, importing, findable):
    cudart = sdk.cuda_toolkit() / "lib64/libcudart_static.a"
    modules = [framework(toolchain, "-DCUPY", cudart, name=f"cupy_{n}.so") for n in (1, 2)]
    output = importing(*modules, env={**findable, "MOCK_LOG": "names"})
    assert_trace_has_what_the_driver_got(tap.trace(), output)
    assert rows(tap.trace(), "kernel", "grid").count("cuLaunchKernel cupy_add 8x1x1") == 2


@pytest.fixture(scope="module")
def nvcc_object(toolchain):
    output = toolchain.folder / "cuda_driver_nvcc.o"
    nvcc = sdk.cuda_toolkit() / "bin/nvcc"
    subprocess.run([nvcc, "-c", "-o", output, host_source("cuda_driver_nvcc.cu")], check=True)
    return output


@pytest.mark.native
@pytest.mark.parametrize("cudart", ["static", "shared"])
def test_nvcc_output_with_the_real_cudart(tap, nvcc_object, findable, cudart):
    toolkit = sdk.cuda_toolkit()
    program = tap.folder / "program"
    flags = ["-cudart", cudart, "-Xlinker", f"-rpath={toolkit / 'lib64'}"]
    subprocess.run([toolkit / "bin/nvcc", *flags, "-o", program, nvcc_object], check=True)
    result = tap.unchanged(program, env={**findable, "MOCK_LOG": "names"})
    assert result.returncode == 0
    assert_trace_has_what_the_driver_got(tap.trace(), result.stdout.splitlines())
    if cudart == "static":
        assert all(row.endswith(" cuda_driver 0") for row in rows(tap.trace(), "api", "depth"))


@pytest.mark.parametrize("level", ["calls", "off"])
@pytest.mark.parametrize("flags", [["-fPIE", "-pie"], ["-fPIC", "-no-pie"]])
def test_a_program_finds_no_driver_that_is_not_there(tap, toolchain, flags, level):
    program = toolchain.compile("module_main.c", host_source("cuda_driver_prober.c"), *flags)
    assert tap.unchanged(program, env={"ACCELTAP_LEVEL": level}).stdout.splitlines() == MISSING
    assert tap.traces() == []


def test_a_late_module_finds_no_driver_that_is_not_there(tap, toolchain, importing):
    assert importing(toolchain.library("cuda_driver_prober.c")) == MISSING
    assert tap.traces() == []


def test_a_late_modules_constructor_finds_no_driver_that_is_not_there(toolchain, importing):
    module = toolchain.library("cuda_driver_prober.c", "-DIN_CONSTRUCTOR")
    assert importing(module) == ["not usable", *MISSING]


def test_probes_find_a_driver_that_is_there(tap, toolchain):
    prober = host_source("cuda_driver_prober.c")
    program = cuda_driver.host(toolchain, "module_main.c", prober, "-Wl,--no-as-needed")
    output = tap.unchanged(program).stdout.splitlines()
    assert output == ["weak: 0", "default: 0, no error", "program: 0, no error"]
    assert tap.trace().counts == {"cuInit": 3}


def test_the_benchmark_loop_makes_decoded_launches(tap, toolchain):
    driver = toolchain.library(MOCKS / "cuda_driver_idle.c", name="libcuda.so.1")
    loop = toolchain.compile(ROOT / "tests/bench/cuda_loop.c", driver)
    assert tap.preloaded(loop, "CUDA launch", 3, 1).returncode == 0
    launches = rows(tap.trace(), "device", "stream", "kernel", "grid", "block")[-3:]
    assert launches == ["cuLaunchKernel 0 1 ka 1x8x1 64x4x1"] * 3


@pytest.mark.parametrize("opened", [False, True], ids=["linked", "opened"])
def test_a_variable_named_like_a_function(tap, toolchain, findable, opened):
    module = toolchain.library("cuda_driver_wrangler.c")
    words = (
        [toolchain.compile("module_opener.c"), module]
        if opened
        else [toolchain.compile("module_main.c", module)]
    )
    assert tap.unchanged(*words, env=findable).stdout == "driver\n"
    assert tap.trace().counts == {"cuInit": 1}


@pytest.mark.parametrize("binding", [[], ["now"]], ids=["lazy", "now"])
def test_dlsym_in_a_deep_bound_module(tap, toolchain, findable, binding):
    module = toolchain.library("cuda_driver_wrangler.c")
    tap.unchanged(toolchain.compile("module_opener.c"), "deep", *binding, module, env=findable)
    assert tap.trace().counts == {"cuInit": 1}


def test_a_global_driver_stays_loaded_for_a_module_that_does_not_list_it(tap, toolchain, findable):
    module = toolchain.library("cuda_driver_underlinked.c")
    result = tap.unchanged(toolchain.compile("cuda_driver_closer.c"), module, env=findable)
    assert result.returncode == 0
    assert tap.trace().counts == {"cuInit": 2}


@pytest.mark.parametrize("binding", [[], ["now"]], ids=["lazy", "now"])
def test_a_module_fails_for_want_of_the_driver(tap, toolchain, binding):
    module = toolchain.library("cuda_driver_underlinked.c")
    result = tap.unchanged(toolchain.compile("module_opener.c"), *binding, module)
    assert "undefined symbol: cuInit" in result.stdout + result.stderr


def test_a_weak_probe_does_not_find_another_modules_local_driver(tap, toolchain):
    module = toolchain.library("cuda_driver_underlinked.c", "-DWEAK")
    opener = toolchain.compile("module_opener.c")
    assert tap.unchanged(opener, cuda_driver.mock(toolchain), module).stdout == "0\n"


def test_a_shim_for_one_function_hides_no_other(tap, toolchain, findable):
    shim = toolchain.library("cuda_driver_underlinked.c", "-DSHIM")
    tap.unchanged(toolchain.compile("cuda_driver_closer.c", "-DLINKED_TO_SHIM", shim), env=findable)
    assert tap.trace().counts == {"cuInit": 1, "cuCtxSynchronize": 1}
