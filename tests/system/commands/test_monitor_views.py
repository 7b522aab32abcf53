"""acceltap monitor's top and its Prometheus file, on the mock runtime and on made-up traces."""

import fcntl
import os
import pty
import re
import signal
import socket
import struct
import subprocess
import termios
import urllib.request

import pytest

import monitoring
from harness import TIMEOUT
from made_up import MadeUp
from monitoring import end, tell
from sampling import wait_for
from sdk import unpacked_program

scene = monitoring.scene

HOSTILE = 'a"b\\c\nd\x1b[2J\u00e9'


def series(text):
    rows = [line.rpartition(" ") for line in text.splitlines() if not line.startswith("#")]
    found = {name: float(value) for name, _, value in rows}
    assert len(found) == len(rows)
    return found


def value(path, name, *labels):
    found = series(path.read_text()) if path.exists() else {}
    return sum(
        number
        for key, number in found.items()
        if key.partition("{")[0] == f"acceltap_{name}" and all(label in key for label in labels)
    )


def make_up(tap, names=("copy", HOSTILE)):
    trace = MadeUp({name: "memcpy" for name in names}, origin=10**18)
    for number, name in enumerate(names):
        for call in range(100 if number == 0 else 1):
            start = call * 10**7 + number + 10
            ns = 5 * 10**6 if call >= 98 else 2000
            trace.call(name, start, start + ns, bytes=10**7, direction="h2d", device=2)
    trace.write(tap.folder / "out/made-up", wall_ns=10**9)


def test_the_file_is_replaced_whole_and_its_counters_only_grow(tap, scene):
    file = tap.folder / "a.prom"
    first, second = scene.host("write 3"), scene.host("write 4", "fail 2", level="totals")
    monitor = scene.monitor("-o", file, interval="1ms")
    write = 'function="clEnqueueWriteBuffer"'
    wait_for(lambda: value(file, "calls_total", write) == 9)
    assert value(file, "call_errors_total", write) == 2
    assert value(file, "operation_bytes_total", 'device="0"', 'direction="h2d"') == 70
    assert tap.acceltap("stop", f"out/acceltap-monitored-{first.pid}").returncode == 0
    wait_for(lambda: value(file, "processes", "paused") == 1)
    end(first)
    second.stdin.write("mix 200000\n")
    second.stdin.flush()
    before = {}
    while value(file, "calls_total", write) < 400009:
        text = file.read_text()
        assert text.endswith("acceltap_device_temperature_celsius gauge\n")
        now = {k: v for k, v in series(text).items() if "function=" in k or "kind=" in k}
        assert all(now[key] >= number for key, number in before.items())
        before = now
    end(second)
    end(monitor)
    assert value(file, "call_duration_seconds_bucket", write, 'le="10"') == 400009
    assert value(file, "processes", "ended") == 2
    assert sorted(path.name for path in tap.folder.iterdir()) == ["a.prom", "out"]


def test_histograms_have_the_calls_in_their_buckets(tap):
    make_up(tap)
    tap.acceltap("monitor", "out", "-o", "a.prom")
    file, copy = tap.folder / "a.prom", 'function="copy"'
    bounds = ("1e-06", "1e-05", "0.001", "0.01", "+Inf")
    buckets = [value(file, "call_duration_seconds_bucket", copy, f'le="{le}"') for le in bounds]
    assert buckets == [0, 98, 98, 100, 100]
    assert value(file, "call_duration_seconds_sum", copy) == pytest.approx(0.010196)
    assert value(file, "calls_total", r'function="a\"b\\c\\x0ad\\x1b[2J' + '\u00e9"') == 1


def test_the_number_of_series_is_bounded(tap):
    make_up(tap, [f"f{number}" for number in range(700)])
    tap.acceltap("monitor", "out", "-o", "a.prom")
    file = tap.folder / "a.prom"
    assert file.read_text().count("\nacceltap_calls_total") == 513
    assert value(file, "calls_total") == 799


@pytest.mark.full
@pytest.mark.native
def test_promtool_and_the_node_exporter_accept_the_file(tap, scene):
    promtool = unpacked_program("promtool", "prometheus")
    node_exporter = unpacked_program("prometheus-node-exporter", "prometheus-node-exporter")
    make_up(tap)
    host = scene.host("mix 10", "finish 1", "range 1", device_time="on")
    file = tap.folder / "a.prom"
    scene.monitor("--all", "-o", file)
    wait_for(lambda: value(file, "timed_operations_total", "Kernel"))
    check = subprocess.run([promtool, "check", "metrics"], input=file.read_bytes(), stderr=-1)
    assert (check.returncode, check.stderr) == (0, b"")
    with socket.create_server(("127.0.0.1", 0)) as probe:
        address = f"127.0.0.1:{probe.getsockname()[1]}"
    flags = ["--collector.disable-defaults", "--collector.textfile"]
    flags += [f"--collector.textfile.directory={tap.folder}", f"--web.listen-address={address}"]
    exporter = scene.start(node_exporter, *flags, preload=False)
    assert any("Listening on" in line for line in exporter.stderr)
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    for _ in range(20):
        tell(host, "write 1")
        scraped = series(opener.open(f"http://{address}/metrics", timeout=TIMEOUT).read().decode())
        assert scraped["node_textfile_scrape_error"] == 0
        assert sum(key.startswith("acceltap_") for key in scraped) == len(series(file.read_text()))


def test_top_has_rates_and_percentiles_and_keeps_names_as_text(tap):
    make_up(tap)
    text = tap.acceltap("monitor", "out", "--format", "top").stdout
    assert "\x1b" not in text and r'a"b\c\x0ad\x1b[2J' in text
    assert "1 ended; over all 1.00 s" in text
    assert re.search(r"^copy +100 +1\.0% +[12]\.\d\d us +[45]\.\d\d ms +100$", text, re.M)
    assert re.search(r"^2 +1\.01 GB/s ", text, re.M)


class Terminal:
    def __init__(self):
        self.master, self.slave = pty.openpty()
        self.text = ""

    def resize(self, rows, columns):
        fcntl.ioctl(self.master, termios.TIOCSWINSZ, struct.pack("4H", rows, columns, 0, 0))

    def frame(self):
        while "\x1b[?7h" not in self.text:
            self.text += os.read(self.master, 65536).decode()
        frame, _, self.text = self.text.partition("\x1b[?7h")
        return re.sub(r"\x1b\[[?\d;]*[a-zA-Z]", "", frame).splitlines()


def test_top_is_the_default_on_a_terminal_fits_it_and_shows_a_hung_thread(scene):
    terminal = Terminal()
    terminal.resize(24, 80)
    modes = termios.tcgetattr(terminal.slave)
    host = scene.host("mix 10", "hang")
    monitor = scene.acceltap(
        "monitor", "out", "--interval", "50ms", stdout=terminal.slave, env={"TERM": "xterm"}
    )
    hung = re.compile(rf"clFinish +[\d.]+ s +{host.pid} +\d+ +monitored")
    frame = wait_for(lambda: any(map(hung.match, lines := terminal.frame())) and lines)
    assert max(map(len, frame)) <= 80 and len(frame) > 12
    terminal.resize(8, 50)
    frame = wait_for(lambda: len(lines := terminal.frame()) < 8 and lines)
    assert max(map(len, frame)) <= 50
    monitor.send_signal(signal.SIGINT)
    assert monitor.wait(TIMEOUT) == -signal.SIGINT
    assert termios.tcgetattr(terminal.slave) == modes
    os.close(terminal.master)
    os.close(terminal.slave)
