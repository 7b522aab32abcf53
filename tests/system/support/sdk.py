"""Finds the vendors' headers and libraries for a test, or skips it aloud."""

import fcntl
import hashlib
import os
import shutil
import subprocess
from pathlib import Path

import pytest

from harness import CUDA_HOME, ROOT

DOWNLOADS = Path(os.environ.get("TEST_DOWNLOADS", ROOT / "build-tests"))


def skip_unless_strict(reason):
    if os.environ.get("TEST_STRICT"):
        pytest.fail(f"{reason}, and a strict run may not skip this test", pytrace=False)
    pytest.skip(reason)


def installed(path, package):
    if not Path(path).exists():
        is_of_cuda = CUDA_HOME.resolve() in Path(path).parents or CUDA_HOME in Path(path).parents
        skip = skip_unless_strict if is_of_cuda else pytest.skip
        skip(f"{path} is missing: it comes with {package}")
    return Path(path)


def cuda_toolkit():
    """The folder that holds bin/nvcc, include and lib64."""
    installed(CUDA_HOME / "bin/nvcc", "the CUDA toolkit")
    return CUDA_HOME.resolve()


def conda(*specs, with_dependencies=False):
    """A folder with these conda-forge packages, fetched once."""
    prefix = DOWNLOADS / "conda" / hashlib.sha256(repr(specs).encode()).hexdigest()[:12]
    prefix.parent.mkdir(parents=True, exist_ok=True)
    with open(prefix.parent / "lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (prefix / "complete").exists():
            if not shutil.which("micromamba"):
                pytest.skip(f"micromamba is needed to fetch {' '.join(specs)}")
            options = ["--quiet", "--yes", "--prefix", prefix, "--channel", "conda-forge"]
            options += [] if with_dependencies else ["--no-deps"]
            shutil.rmtree(prefix, ignore_errors=True)
            subprocess.run(["micromamba", "create", *options, *specs], check=True)
            (prefix / "complete").touch()
    return prefix


def unpacked_program(name, package):
    """A program of a Debian package that is not installed, because it would start a service."""
    if found := shutil.which(name):
        return Path(found)
    folder = DOWNLOADS / "debian" / package
    if not (folder / "complete").exists():
        if not shutil.which("apt-get"):
            pytest.skip(f"{name} is not installed")
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True)
        fetch = subprocess.run(["apt-get", "download", package], cwd=folder, capture_output=True)
        if fetch.returncode:
            pytest.skip(f"{package} could not be fetched: {fetch.stderr.decode().strip()}")
        subprocess.run(["dpkg", "-x", *folder.glob("*.deb"), folder], check=True)
        (folder / "complete").touch()
    return folder / "usr/bin" / name


def nvtx_headers():
    """The folder that holds nvtx3/."""
    return installed(cuda_toolkit() / "include/nvtx3/nvToolsExt.h", "the CUDA toolkit").parents[1]
