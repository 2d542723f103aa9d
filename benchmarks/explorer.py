"""How long the explorer keeps its user waiting."""

import html
import re
import statistics
import subprocess
import time
import urllib.request
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import psutil

from benchmarks.measure import artdump, warm_up

_LINKS_OF_A_KIND = 3
_SECONDS_OF_QUIET = 0.5


def first_screen_seconds(dump: Path) -> float:
    warm_up(dump)
    started = time.perf_counter()
    with _explorer(dump) as (get, _):
        get("/")
        return time.perf_counter() - started


def later_view_seconds(dump: Path) -> float:
    """The median over the objects, owners and classes that the menu's views list first, each opened once.

    The user has read the first screen for as long as the explorer works ahead.
    """
    with _explorer(dump) as (get, process):
        pages = [get(each) for each in ("/", "/owners", "/classes")]
        while process.cpu_percent(_SECONDS_OF_QUIET) > 20:
            pass
        seconds = []
        for page, view in zip(pages, ("show", "objects", "class"), strict=True):
            for link in list(dict.fromkeys(re.findall(rf'href="(/{view}\?[^"]*)"', page)))[
                1 : 1 + _LINKS_OF_A_KIND
            ]:
                started = time.perf_counter()
                get(html.unescape(link))
                seconds.append(time.perf_counter() - started)
        return statistics.median(seconds)


@contextmanager
def _explorer(dump: Path) -> Iterator[tuple[Callable[[str], str], psutil.Process]]:
    line, direct = (
        artdump("explore", dump, "--no-browser"),
        urllib.request.build_opener(urllib.request.ProxyHandler({})),
    )
    with psutil.Popen(line, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as process:
        origin, token = process.stdout.readline().strip().split("/?")

        def get(link: str) -> str:
            with direct.open(origin + link + f"?{token}" * (token not in link)) as response:
                return str(response.read().decode())

        try:
            yield get, process
        finally:
            process.terminate()
