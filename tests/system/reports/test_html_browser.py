"""The HTML report in real Chromium."""

import shutil

import pytest

from chromium import Chromium
from made_up import MadeUp
from made_up_loops import Program
from pages import FUNCTIONS, HOSTILE, MS, write_job, write_kernels, write_page

pytestmark = [pytest.mark.full, pytest.mark.native]

KERNELS = "#kernel tbody td:first-child"


@pytest.fixture(scope="module")
def chromium(tmp_path_factory):
    program = shutil.which("chromium") or pytest.skip("Chromium is not installed")
    started = Chromium(program, tmp_path_factory.mktemp("profile"))
    yield started
    started.close()


@pytest.fixture
def browser(chromium, tap):
    """Whatever a test does, the page asks for nothing and reports no error."""
    yield chromium
    assert (
        chromium.value("/NaN|undefined|Infinity/.test(document.querySelector('main').innerHTML)")
        is False
    )
    assert chromium.requests == [(tap.folder / "page.html").as_uri()]
    assert chromium.complaints == []


def open_kernels(browser, tap, names, **process):
    write_kernels(tap.folder / "out", names, **process)
    browser.open(write_page(tap, "out"))


@pytest.mark.parametrize("width", [360, 1280])
def test_a_job_has_every_section_and_fits_the_window(browser, tap, width):
    write_job(tap.folder / "out")
    browser.open(write_page(tap, "--step-mark", "forward", "out"), width)
    assert ", ".join(browser.texts("h2")) == (
        "Summary, Findings, Wall time, Over time, Steps, Ranks, Functions, Kernels, Copies, Devices"
    )
    assert browser.value("document.documentElement.scrollWidth") <= width
    assert "Device opencl 1 on node0" in browser.texts("#time h3")
    assert "device to host 640 MiB" in browser.texts("#time .readings span")


def test_a_long_name_is_shown_short_and_whole_under_the_pointer(browser, tap):
    whole = "void at::fill<at::FillFunctor<float> >(int)"
    open_kernels(browser, tap, [whole])
    assert browser.texts(KERNELS) == ["fill<FillFunctor<float>>"]
    assert browser.value(f"document.querySelector('{KERNELS} div').title") == whole


def test_hostile_names_stay_text(browser, tap):
    devices = [f"opencl\t0\t\t\t\t{HOSTILE[0]}"]
    open_kernels(browser, tap, HOSTILE, program=HOSTILE[0], host=HOSTILE[1], devices=devices)
    assert browser.texts(KERNELS) == HOSTILE[::-1]
    assert browser.texts("h1") == HOSTILE[:1]
    assert browser.texts("#time h3")[1].endswith(HOSTILE[0])
    assert browser.value("[document.images.length, document.scripts.length]") == [0, 2]


def test_filtering_and_sorting_from_the_keyboard(browser, tap):
    open_kernels(browser, tap, [f"{'Blur' if n % 10 else 'scan'}_{n}" for n in range(1, 31)])
    assert browser.texts("#kernel [role=status]") == ["12 of 30 rows"]
    browser.focus("#kernel input")
    browser.type("blur 9")
    assert browser.texts(KERNELS) == ["Blur_29", "Blur_19", "Blur_9"]
    for key in "Tab", "Tab", "Enter":
        browser.press(key)
    assert browser.texts(KERNELS) == ["Blur_19", "Blur_29", "Blur_9"]
    for key in "Tab", "Tab", "Tab", "Enter", "Enter":
        browser.press(key)
    assert browser.texts("#kernel [aria-sort=ascending]") == ["total"]
    assert browser.texts("#kernel tbody td:nth-child(4)") == ["9.00 µs", "19.0 µs", "29.0 µs"]


def test_more_rows_are_shown_and_those_left_out_are_told(browser, tap):
    open_kernels(browser, tap, [f"k{n}" for n in range(3000)])
    browser.focus("#kernel .more")
    browser.press("Enter")
    assert len(browser.texts(KERNELS)) == 212
    assert "first 2,048 of 3,000 rows" in browser.texts("#kernel .note")[0]


def test_charts_are_read_from_the_keyboard(browser, tap):
    write_job(tap.folder / "out")
    browser.open(write_page(tap, "--step-mark", "forward", "out"))
    browser.focus("#step .lanes")
    for key in "Home", *["ArrowRight"] * 6:
        browser.press(key)
    assert browser.texts("#step output") == ["step 7"]
    assert "max 35.0 ms" in browser.texts("#step .readings span")
    browser.focus("#function tbody tr:last-child .spark")
    browser.press("Enter")
    assert browser.texts("#function h3") == ["launch"]


def test_the_theme_follows_the_system_and_the_button(browser, tap):
    def is_dark():
        colour = browser.value("getComputedStyle(document.body).backgroundColor")
        return int(colour.removeprefix("rgb(").split(",")[0]) < 128

    open_kernels(browser, tap, ["k"])
    assert not is_dark()
    browser.open(tap.folder / "page.html", theme="dark")
    assert is_dark()
    browser.focus("#theme")
    browser.press("Enter")
    assert not is_dark()


def test_findings_are_shown(browser, tap):
    made = MadeUp(FUNCTIONS, device_time=False)
    for start in range(0, 50 * MS, 10_000):
        made.call("copy", start, start + 9000, bytes=64, direction="h2d", device=0)
    made.write(tap.folder / "out", 50 * MS)
    browser.open(write_page(tap, "out"))
    assert browser.texts("#finding .rule") == ["small-copies"]
    assert "Only host times" in browser.texts("#summary .note")[0]


@pytest.mark.parametrize("level", ["totals", "calls", "stacks"])
@pytest.mark.parametrize("host", ["header_calls.c", "named_kernels.c"])
def test_recorded_programs_at_each_level(browser, tap, toolchain, host, level):
    tap.preloaded(toolchain.host(host), "k", env={"ACCELTAP_LEVEL": level})
    browser.open(write_page(tap, "."))
    assert ("Ranges" if host == "header_calls.c" else "Functions") in browser.texts("h2")
    assert len(browser.texts("footer")) == 1


@pytest.mark.parametrize("length, wall_ns", [(0, 0), (1, 3), (1 << 61, 1 << 62), (MS, 5)])
def test_times_at_the_extremes(browser, tap, length, wall_ns):
    made = MadeUp(FUNCTIONS)
    made.call("launch", 0, length, (0, length), kernel="k", device=0)
    made.call("copy", length, 2 * length, (length, 2 * length), bytes=1 << 62, device=0)
    made.write(tap.folder / "out", wall_ns)
    browser.open(write_page(tap, "--step-mark", "k", "out"))
    assert browser.texts(KERNELS) == ["k"]
    assert browser.texts("#time .readings span")[-1].startswith("direction not known")


@pytest.mark.parametrize("kernel_ns, has_lane", [(500, True), (50_000, False)])
def test_work_after_the_window_is_not_drawn_as_idleness(browser, tap, kernel_ns, has_lane):
    Program(kernel_ns=kernel_ns).run("up a b " * 30 + "wait").write(tap.folder / "out")
    browser.open(write_page(tap, "--steps", "11-20", "out"))
    assert any(title.startswith("Device") for title in browser.texts("#time h3")) == has_lane
