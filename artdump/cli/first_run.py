"""Shares a first run's compiling with a second process, since Numba compiles on one core.

That process takes the kernels which the command is expected to need, from the last one back, and puts them
in the cache. If it fails, or the list is out of date, the command only takes longer.
"""

import gc
import json
import subprocess
import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from importlib import import_module
from pathlib import Path

from artdump_parsers.compute import progress

EXPECTED_KERNELS = Path(__file__).with_name("expected_kernels.json")


@contextmanager
def compiling_ahead(command: str) -> Iterator[None]:
    report, workers = progress.listener(), list[subprocess.Popen[bytes] | None]()

    def listen(label: str, total: int | None) -> AbstractContextManager[progress.Advance]:
        if label == progress.COMPILING and not workers:
            workers.append(_start(command))
        return report(label, total)

    try:
        with progress.reported_to(listen):
            yield
    finally:
        for worker in filter(None, workers):
            worker.kill()
            worker.wait()


def _start(command: str) -> subprocess.Popen[bytes] | None:
    from artdump_parsers.compute.blocks import usable_cores

    with suppress(OSError):
        if usable_cores() > 1 and command in json.loads(EXPECTED_KERNELS.read_bytes())["commands"]:
            nowhere = subprocess.DEVNULL
            # -P keeps the user's folder out of the import path.
            line = [sys.executable, "-P", "-m", __name__, command]
            return subprocess.Popen(line, stdin=nowhere, stdout=nowhere, stderr=nowhere)
    return None


def compile_expected(command: str) -> None:
    from artdump_parsers.compute.kernels.arguments import example_of
    from artdump_parsers.compute.kernels.loading import compile_ahead

    expected = json.loads(EXPECTED_KERNELS.read_bytes())
    for place in reversed(expected["commands"][command]):
        module, name, signature = expected["kernels"][place]
        compile_ahead(getattr(import_module(module), name).__wrapped__, example_of(signature))


if __name__ == "__main__":
    gc.disable()
    compile_expected(sys.argv[1])
