"""Each test fails if a page complains or uses the network.

All run in Chromium. Firefox runs those that are marked `both_browsers`, and with --full the rest.
"""

import importlib.util
import shutil

import pytest

from support.browser import Browser
from support.browser_chromium import start_chromium
from support.browser_firefox import start_firefox
from support.machine import CHECKOUT, needs_full
from support.programs import compile_program
from support.tool import Kerntide, Trace


def pytest_itemcollected(item):
    parameters = item.callspec.params if hasattr(item, "callspec") else {}
    if parameters.get("browser") == "firefox" and not item.get_closest_marker("both_browsers"):
        item.add_marker(needs_full)


def installed(*programs):
    paths = [shutil.which(program) for program in programs]
    if not (all(paths) and importlib.util.find_spec("selenium")):
        pytest.skip(f"needs {', '.join(programs)} and selenium; see scripts/test")
    return paths


@pytest.fixture(scope="session")
def chromium():
    with start_chromium(*installed("chromium", "chromedriver")) as started:
        yield started


@pytest.fixture(scope="session")
def firefox():
    with start_firefox(*installed("firefox-esr")) as started:
        yield started


@pytest.fixture(params=["chromium", "firefox"])
def browser(request):
    browser = Browser(request.getfixturevalue(request.param))
    browser.complaints()
    yield browser
    assert browser.complaints() == []


@pytest.fixture(scope="session")
def recorder(tmp_path_factory):
    with Kerntide(tmp_path_factory.mktemp("pages")) as tool:
        yield tool


@pytest.fixture(scope="session")
def paged(recorder):
    """Gives a trace, or the name of a fixture, the attribute `page`."""
    def with_page(trace, *options):
        if isinstance(trace, str):
            trace = Trace(recorder, CHECKOUT / "tests" / "fixtures" / trace)
        trace.page = recorder.folder / f"{trace.path.stem}-{len(options)}.html"
        trace.run("view", "-o", trace.page, *options)
        return trace
    return with_page


@pytest.fixture(scope="session")
def calls(recorder, programs, paged):
    """One leaf with three callers, and then two threads of another program."""
    return paged(recorder.record("sh", "-c", '"$0"; "$1" first 100 second 200',
                                 programs.build("calls.c"), programs.build("threads.c"),
                                 output="calls.tide"), "--embed-source")


@pytest.fixture(scope="session")
def system(paged):
    """The driver, with its interrupts."""
    return paged("system.tide")


@pytest.fixture(scope="session")
def events(paged):
    """Events, waits, probes and a counter."""
    return paged("events.tide")


@pytest.fixture(scope="session")
def script(recorder, programs, paged):
    """A shell runs programs that all work in `main`, and two threads, and then becomes `al,pha`.

    The source of `edited` gets two more lines at its top before the page is made.
    """
    for name in ("request_parser", "edited", "al,pha"):
        source = recorder.folder / f"{name}.c"
        source.write_text('#include "spin.h"\nint main(void)\n{\n'
                          f'    SPIN(40); // {"and so on " * 6}to the end of {name}\n}}\n')
        compile_program(source, recorder.folder / name)
    trace = recorder.record(
        "bash", "-c", './request_parser; ./edited; "$0" one 20 two 20; '
        "for ((i = 0; i < 30000; i++)); do :; done; exec ./al,pha", programs.build("threads.c"),
        output="script.tide")
    source = recorder.folder / "edited.c"
    source.write_text("// One more line.\n// And another.\n" + source.read_text())
    return paged(trace, "--embed-source")


@pytest.fixture(scope="session")
def shapes(recorder, programs, paged):
    """Long C++ names, inlined functions, and a stack 30 deep."""
    built = [programs.build(name) for name in ("long_names.cc", "inlined.c", "deep.c")]
    return paged(recorder.record("sh", "-c", '"$0"; "$1"; "$2" 30', *built, output="shapes.tide"))
