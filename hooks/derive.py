"""What the runtimes' derive_rows.py scripts share: reading headers, libraries and tables.

A script derives the columns of each row that come before its category. The category and the
members after it say what the function means; they are written by hand and kept.
"""

import json
import re
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Iterable, Optional

CATEGORIES = "OTHER|LAUNCH|MEMCPY|MEMSET|MEMORY|SYNC|COLLECTIVE|BUILD"
ROW = re.compile(rf"(\w+)\((\w+), (?:[\w.]+, )*?(\w+), ((?:{CATEGORIES})\b.*)\)")
DERIVED_MEMBERS = re.compile(r', \.(label = "[^"]*"|since = \w+|is_per_thread = \w+)')


@dataclass(frozen=True)
class Parameter:
    name: str
    type: str
    underlying: str  # the type with its typedefs resolved


@dataclass(frozen=True)
class Prototype:
    result: str
    parameters: list[Parameter]

    def position(self, type_pattern: str) -> int:
        """The first argument of this type, counted in words from 1, or 0."""
        word = 1
        for parameter in self.parameters:
            if re.fullmatch(rf"(const )?({type_pattern})", parameter.type):
                return word
            word += words_of(parameter) or 1
        return 0

    def words(self) -> str:
        sizes = [words_of(parameter) for parameter in self.parameters]
        return str(sum(sizes)) if all(sizes) else "UNKNOWN"


@dataclass(frozen=True)
class Row:
    macro: str
    name: str
    arguments: str
    status: str
    stream: int = 0
    version: Optional[str] = None
    members: str = ""  # those of DERIVED_MEMBERS, each with its comma


def words_of(parameter: Parameter) -> int:
    """0 for a structure passed by value, whose place differs between architectures."""
    if re.fullmatch(r"(const )?(struct )?dim3", parameter.type):
        return 2
    return 0 if re.fullmatch(r"(const )?(struct|union) [^*]*", parameter.underlying) else 1


def prototypes(source: str, flags: Iterable[str]) -> dict[str, Prototype]:
    """The functions that this C source declares, by symbol, as clang sees them."""
    command = ["clang", "-xc", "-w", "-fsyntax-only", "-Xclang", "-ast-dump=json", *flags, "-"]
    tree = subprocess.run(command, input=source, check=True, stdout=subprocess.PIPE, text=True)
    found = {}
    for node in json.loads(tree.stdout)["inner"]:
        if node["kind"] != "FunctionDecl" or node.get("storageClass") == "static":
            continue
        inner = [part for part in node.get("inner", []) if part["kind"] == "ParmVarDecl"]
        parameters = [
            Parameter(
                part.get("name", ""),
                part["type"]["qualType"],
                part["type"].get("desugaredQualType", part["type"]["qualType"]),
            )
            for part in inner
        ]
        result = node["type"]["qualType"].split("(")[0].strip()
        found[node.get("mangledName", node["name"])] = Prototype(result, parameters)
    return found


def exports(library: str) -> dict[str, Optional[str]]:
    """The functions that a library defines, each with its symbol version if it has one."""
    symbols = subprocess.run(["nm", "-D", library], check=True, capture_output=True, text=True)
    pairs = re.findall(r" [TW] (\w+)(?:@@(\S+))?$", symbols.stdout, flags=re.M)
    return {name: version or None for name, version in pairs}


def updated(table: Path, rows: Iterable[Row]) -> str:
    """The table with these rows in it. Those of other functions stay as they are."""
    other_lines: list[str] = []
    old: dict[str, list[re.Match[str]]] = {}
    for line in table.read_text().splitlines():
        match = ROW.fullmatch(line)
        if match:
            old.setdefault(match[2], []).append(match)
        else:
            other_lines.append(line)

    new: dict[str, list[str]] = {}
    for row in rows:
        start = f"{row.macro}({row.name}, " + (f"{row.version}, " if row.version else "")
        before = sorted(old.get(row.name, []), key=lambda match: not match[0].startswith(start))
        meaning = DERIVED_MEMBERS.sub("", before[0][4]) if before else "OTHER"
        stream = row.stream or (before[0][3] if before else 0)
        line = f"{start}{row.arguments}, {row.status}, {stream}, {meaning}{row.members})"
        new.setdefault(row.name, []).append(line)

    lines = {**{name: [match[0] for match in old[name]] for name in old}, **new}
    at = other_lines.index("#undef RUNTIME")
    body = [line for name in sorted(lines) for line in lines[name]]
    return "\n".join(other_lines[:at] + body + other_lines[at:])
