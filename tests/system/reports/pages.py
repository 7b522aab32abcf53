"""What the tests of the HTML report share: made-up runs, and the data in a page."""

import json
import re

from made_up import MadeUp

MS = 1_000_000
FUNCTIONS = {"launch": "launch", "copy": "memcpy", "inner_copy": "memcpy", "finish": "sync"}
FUNCTIONS |= {"allreduce": "collective", "query": "other"}
HOSTILE = ["</script><img src=x>", "<!--<script>", '"\\\u2028&lt;\x1b é', "{/* data */}"]


def write_job(folder, ranks=4, steps=20):
    """Each step begins with the kernel `forward`. Rank 1 copies slowly, and step 7 is slow."""
    for rank in range(ranks):
        place = {"rank": rank, "host": f"node{rank // 2}", "run": "job-1", "program": "train"}
        made, now = MadeUp(FUNCTIONS, 100 + rank, **place), MS
        for step in range(1, steps + 1):
            work, copying = (30 if step == 7 else 6) * MS, (3 if rank == 1 else 1) * MS
            device = {"device": rank % 2}
            made.call(
                "launch", now, now + 9000, (now + 9000, now + work), kernel="forward", **device
            )
            made.call("finish", now + 10_000, now + work)
            now += work
            copied = {"bytes": 8 << 20, "direction": "d2h", **device}
            made.call("copy", now, now + copying, (now + 100, now + copying), **copied)
            made.call("allreduce", now + copying, now + 4 * MS)
            now += 5 * MS
        made.write(folder / f"acceltap-{rank}", now)


def write_kernels(folder, names, **process):
    """Each is launched once, and runs a microsecond longer than the one before."""
    made, now = MadeUp(FUNCTIONS, **process), 0
    for number, name in enumerate(names, 1):
        made.call(
            "launch", now, now + 10, (now + 10, now + 10 + 1000 * number), kernel=name, device=0
        )
        now += 1000 * number + 100
    made.write(folder, now)


def write_page(tap, *words):
    result = tap.acceltap("report", "--format", "html", "-o", "page.html", *words)
    assert result.returncode == 0, result.stderr
    return tap.folder / "page.html"


def data_in(page):
    (text,) = re.findall(r'type="application/json">(.*?)</script>', page.read_text("utf-8"), re.S)
    assert "<" not in text
    return json.loads(text)


def rows_of(data, view):
    table = data["tables"][view]
    return [
        dict(zip((column["name"] for column in table["columns"]), row)) for row in table["rows"]
    ]
