"""Builds the simulated GPU's libraries, and gives the environment in which a program uses them."""

import contextlib
import fcntl
import hashlib
import os
import re
import subprocess
from collections import defaultdict
from pathlib import Path

SOURCES = Path(__file__).resolve().parent / "simulator"
ROOT = SOURCES.parents[2]
COMPLAINT = "is not simulated"
RELEASE = re.compile(r"_v\d{4,}$")  # ends the name of a runtime function's callback

# A function that nobody wrote says so and fails, in place of passing for one that works.
MISSING = f"""#include <stdio.h>
#define MISSING(name) __attribute__((weak)) int name(void) \\
    {{ fputs(#name " {COMPLAINT}\\n", stderr); return 801; }}
"""


def missing(symbols):
    return MISSING + "".join(f"MISSING({symbol})\n" for symbol in symbols)


def driver_table(include):
    """NVIDIA declares a type for each form of a function. The second form's symbol ends in _v2."""
    releases = defaultdict(set)
    text = (include / "cudaTypedefs.h").read_text()
    for name, release in re.findall(r"\*\s*PFN_(\w+)_v(\d+)\)", text):
        releases[name].add(int(release))
    forms = [
        (name, release, f"{name}_v{number}" if number > 1 else name)
        for name in releases
        for number, release in enumerate(sorted(releases[name]), 1)
    ]
    rows = "".join(f'{{"{name}", {release}, {symbol}}},\n' for name, release, symbol in forms)
    table = "const struct form { const char *name; int since; int (*function)(void); } forms[]"
    return f"{missing(symbol for _, _, symbol in forms)}{table} = {{{rows}{{0}}}};\n"


def cupti_tables(include):
    """The names of CUPTI's functions, results and callbacks."""

    def constants(header, prefix):
        text = (include / header).read_text()
        found = re.findall(rf"^\s*{prefix}(\w+)\s*=\s*(\d+),", text, re.M)
        return [(name, number) for name, number in found if name != "SIZE"]

    def callbacks(api):
        found = constants(f"cupti_{api}_cbid.h", f"CUPTI_{api.upper()}_TRACE_CBID_")
        rows = ('[%s] = {"%s", "%s"},\n' % (n, name, RELEASE.sub("", name)) for name, n in found)
        return "{" + "".join(rows) + "}"

    text = "".join(path.read_text() for path in include.glob("cupti*.h"))
    results = (f'[{n}] = "{name}",\n' for name, n in constants("cupti_result.h", "(?=CUPTI_)"))
    functions = sorted(set(re.findall(r"CUPTIAPI\s+(cupti\w+)", text)))
    return f"""{missing(functions)}
const char *const result_names[1000] = {{{"".join(results)}}};
const struct {{ const char *name, *function; }} callback_names[2][1024] =
    {{{callbacks("driver")}, {callbacks("runtime")}}};
"""


def exports(library):
    listing = subprocess.check_output(["nm", "-D", "--defined-only", library], text=True)
    return re.findall(r" [TW] (\w+)", listing)


class Simulator:
    """`include` holds the CUDA headers. Each version of the sources is built once."""

    def __init__(self, folder, include, cc=("cc",)):
        texts = [path.read_bytes() for path in [Path(__file__), *sorted(SOURCES.rglob("*.[ch]"))]]
        self.folder = Path(folder, hashlib.sha256(repr((texts, include)).encode()).hexdigest()[:12])
        self.include, self.cc, self.libraries = include, cc, []
        self.folder.mkdir(parents=True, exist_ok=True)
        release = re.search(r"define CUDA_VERSION (\d+)", (include / "cuda.h").read_text())
        self.driver = self.add("libcuda.so.1", "driver/*.c", lambda: driver_table(include))
        self.runtime_name = f"libcudart.so.{int(release[1]) // 1000}"

    def build(self, path, pattern, generate, version, *flags):
        name, partial = path.name, self.folder / "partial"
        with open(self.folder / "lock", "w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not path.exists():
                generated, script = Path(f"{path}.c"), Path(f"{path}.map")
                script.write_text(f"{version} {{ global: *; }};\n")
                generated.write_text(generate())
                words = [*self.cc, "-O1", "-g", "-D_GNU_SOURCE", f"-I{ROOT}", f"-I{self.include}"]
                words += [*flags, "-shared", "-fPIC", "-pthread", f"-Wl,-Bsymbolic,-soname,{name}"]
                words += [f"-Wl,--version-script={script},-rpath,$ORIGIN"]
                sources = [*sorted(SOURCES.glob(pattern)), generated]
                subprocess.run([*words, "-o", partial, *sources, "-ldl"], check=True)
                partial.rename(path)
                path.with_name(re.sub(r"\.\d+$", "", name)).symlink_to(name)
        return path

    def add(self, name, pattern, generate=lambda: "", version=""):
        path = self.build(self.folder / name, pattern, generate, version)
        if path not in self.libraries:
            self.libraries.append(path)
        return path

    def cupti(self, include=None):
        """It lies apart, so that no program finds it unasked. `include` holds its headers."""
        include, name = include or self.include, self.runtime_name.replace("cudart", "cupti")
        path = self.folder / "with-cupti" / name
        path.parent.mkdir(exist_ok=True)
        return self.build(path, "cupti/*.c", lambda: cupti_tables(include), name, f"-I{include}")

    def replace(self, real, pattern):
        """Adds a stand-in with all of a real library's functions, under their symbol version."""
        return self.add(real.name, pattern, lambda: missing(exports(real)), real.name)

    def environment(self, cupti=None, cupti_include=None):
        """CUPTI is absent, "loaded", or "beside" the runtime and on the library path.

        Preloading is what beats the run paths of conda's programs.
        """
        assert cupti in (None, "loaded", "beside")
        folder, libraries = self.folder, list(self.libraries)
        if cupti == "loaded":
            libraries.append(self.cupti(cupti_include))
        elif cupti == "beside":
            folder = self.cupti(cupti_include).parent
            libraries = [folder / library.name for library in libraries]
            for library in self.folder.glob("*.so*"):
                with contextlib.suppress(FileExistsError):
                    os.link(library, folder / library.name, follow_symlinks=False)
        paths = [str(folder), os.environ.get("LD_LIBRARY_PATH")]
        return {
            "LD_PRELOAD": " ".join(map(str, libraries)),
            "TRITON_LIBCUDA_PATH": str(folder),
            "LD_LIBRARY_PATH": ":".join(filter(None, paths)),
        }
