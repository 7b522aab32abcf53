#!/usr/bin/env python3
"""Prints functions.def brought up to date with the CUDA toolkit's headers.

Usage: derive_rows.py /usr/local/cuda
"""

import re
import sys
import tempfile
from collections import defaultdict
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))
from derive import Parameter, Prototype, Row, prototypes, updated  # noqa: E402

HEADERS = ["cuda", "cudaProfiler", "cudaGL", "cudaEGL", "cudaVDPAU"]

# Stand-ins for the graphics headers: each of their types takes one word, whatever it is.
GRAPHICS = {
    "GL/gl.h": "GLuint GLenum",
    "EGL/egl.h": "EGLint",
    "EGL/eglext.h": "EGLImageKHR EGLStreamKHR EGLSyncKHR",
    "vdpau/vdpau.h": "VdpDevice VdpGetProcAddress VdpVideoSurface VdpOutputSurface",
}

SYMBOL = re.compile(r"(cu[A-Z]\w*?)(?:_v(\d+))?(_ptds|_ptsz)?")
TYPEDEF = re.compile(r"\*\s*PFN_(cu\w+?)_v(\d+)(_ptds|_ptsz)?\)")

Family = tuple[str, bool]  # the name that cuGetProcAddress takes, and whether it is per thread


def declared(include: Path) -> dict[str, Prototype]:
    """Every form of every function, by symbol. The driver's own macro uncovers the old ones."""
    with tempfile.TemporaryDirectory() as folder:
        for header, types in GRAPHICS.items():
            path = Path(folder, header)
            path.parent.mkdir(exist_ok=True)
            path.write_text("".join(f"typedef long {name};\n" for name in types.split()))
        headers = [*GRAPHICS, *(f"{header}.h" for header in HEADERS)]
        source = "".join(f"#include <{header}>\n" for header in headers)
        found = prototypes(source, [f"-I{folder}", f"-I{include}", "-D__CUDA_API_VERSION_INTERNAL"])
    return {name: prototype for name, prototype in found.items() if SYMBOL.fullmatch(name)}


def releases(include: Path) -> dict[Family, list[int]]:
    """The releases that brought a form of each function, oldest first."""
    found: dict[Family, set[int]] = defaultdict(set)
    for header in HEADERS:
        text = (include / f"{header}Typedefs.h").read_text()
        for label, release, suffix in TYPEDEF.findall(text):
            found[label, bool(suffix)].add(int(release))
    return {family: sorted(numbers) for family, numbers in found.items()}


def row(name: str, prototype: Prototype, family: Family, since: int) -> Row:
    # A location is a structure, but small enough for one register everywhere.
    word = Parameter("", "long", "long")
    parameters = [word if each.type == "CUmemLocation" else each for each in prototype.parameters]
    prototype = Prototype(prototype.result, parameters)
    label, is_per_thread = family
    members = f', .label = "{label}"' if label != name else ""
    members += f", .since = {since}" + (", .is_per_thread = true" if is_per_thread else "")
    stream = prototype.position("CUstream")
    return Row("FUNCTION", name, prototype.words(), "RETURNED", stream, members=members)


def main(toolkit: str) -> None:
    include = Path(toolkit, "include")
    functions = declared(include)
    forms: dict[Family, list[tuple[int, str]]] = defaultdict(list)
    for match in filter(None, map(SYMBOL.fullmatch, functions)):
        forms[match[1], bool(match[3])].append((int(match[2] or 1), match[0]))
    known = releases(include)
    rows = []
    for family, symbols in forms.items():
        if len(symbols) != len(known.get(family, [])):
            sys.exit(f"the symbols {symbols} do not pair with the releases {known.get(family)}")
        for (_, name), since in zip(sorted(symbols), known[family]):
            rows.append(row(name, functions[name], family, since))
    print(updated(Path(__file__).with_name("functions.def"), rows))


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(sys.argv[1])
