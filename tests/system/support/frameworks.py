"""The CUDA builds of real frameworks, from conda-forge, set up to run on the simulated GPU.

Each function returns a Python and the variables with which that runs the framework.
Its argument `cupti` is that of Simulator.environment.
"""

import contextlib
import functools
import os
import sys
from unittest import mock

import sdk
from harness import ROOT

sys.path.insert(0, str(ROOT / "tests/gpu"))
from simulated import Simulator  # noqa: E402

FOLDER = sdk.DOWNLOADS / "simulator"
HEADERS = ["cuda-cudart-dev_linux-64=12.9", "cuda-crt-dev_linux-64=12.9"]
INCLUDE = "targets/x86_64-linux/include"
STAND_INS = {
    "libcudart.so.12": "runtime/*.c",
    "libcublas.so.12": "libraries/cublas.c",
    "libcublasLt.so.12": "libraries/cublasLt.c",
    "libcudnn.so.9": "libraries/cudnn.c",
    "libnccl.so.2": "libraries/nccl.c",
}


def with_cuda(*specs, with_dependencies=True):
    with mock.patch.dict(os.environ, CONDA_OVERRIDE_CUDA="12.9"):
        return sdk.conda(*specs, with_dependencies=with_dependencies)


def headers():
    return with_cuda(*HEADERS, with_dependencies=False) / INCLUDE


def cupti_headers():
    return with_cuda("cuda-cupti-dev=12.9", with_dependencies=False) / INCLUDE


def variables_for(prefix, cupti, **more):
    simulator = Simulator(FOLDER, headers())
    for name, sources in STAND_INS.items():
        if (prefix / "lib" / name).exists():
            simulator.replace(prefix / "lib" / name, sources)
    simulator.add("libnvidia-ml.so.1", "libraries/nvml.c")
    path = f"{prefix / 'bin'}:{os.environ['PATH']}"
    variables = simulator.environment(cupti, cupti and cupti_headers())
    return {**variables, "PATH": path, **{k: str(v) for k, v in more.items()}}


@functools.cache
def pytorch(cupti=None):
    prefix = with_cuda("pytorch=2.10.0=cuda129*", "python=3.13")
    return prefix / "bin/python", variables_for(
        prefix,
        cupti,
        CONDA_PREFIX=prefix,
        CPATH=headers(),
        TRITON_CACHE_DIR=FOLDER / "triton",
        OMP_NUM_THREADS=1,
        TORCHINDUCTOR_CACHE_DIR=FOLDER / "inductor",
        TORCHINDUCTOR_COMPILE_THREADS=1,
    )


@functools.cache
def jax(cupti=None):
    """conda cannot resolve JAX's own packages, so they lie apart from what they need."""
    libraries = ["python=3.12", "numpy", "scipy", "ml_dtypes", "opt_einsum", "libgrpc=1.78.1"]
    libraries += ["onednn=3.13.4=threadpool*", "flatbuffers=25.9.23", "cuda-version=12.9"]
    libraries += ["cuda-nvvm-impl", "cuda-cupti", "cuda-nvtx", "cuda-nvrtc", "libcudnn", "nccl"]
    libraries += ["libcublas", "libcufft", "libcusolver", "libcusparse", "cuda-cudart"]
    libraries += ["cuda-nvcc-tools"]
    prefix = with_cuda(*libraries)
    packages = with_cuda("jaxlib=0.10.2=cuda129_py312*", "jax=0.10.2", with_dependencies=False)
    with contextlib.suppress(FileExistsError):  # so that its files are not taken for the user's
        (packages / "site-packages").symlink_to(".")
    # Tuning compares what kernels compute, and only cuBLAS's products have a realistic length.
    flags = "--xla_gpu_autotune_level=0 --xla_gpu_enable_triton_gemm=false"
    variables = variables_for(
        prefix,
        cupti,
        PYTHONPATH=f"{packages}/lib/python3.12/site-packages:{packages}/site-packages",
        JAX_SKIP_CUDA_CONSTRAINTS_CHECK=1,
        XLA_FLAGS=f"{flags} --xla_gpu_cuda_data_dir={prefix}",
    )
    variables["LD_LIBRARY_PATH"] += f":{prefix / 'lib'}"
    return prefix / "bin/python", variables


@functools.cache
def llama_cpp(cupti=None):
    return sys.executable, variables_for(with_cuda("llama.cpp=7880=cuda129*"), cupti)
