"""`python -m sample_dumps.list_kernels` rewrites the list of the kernels that each command needs."""

import io
import json
import lzma
import tempfile
from contextlib import chdir, redirect_stderr, redirect_stdout
from pathlib import Path
from typing import Any
from unittest import mock

from artdump.cli.first_run import EXPECTED_KERNELS
from artdump.cli.main import run
from artdump_parsers.compute.kernels.arguments import signature_of
from artdump_parsers.compute.kernels.decorators import Kernel

_SAMPLE = Path(__file__).with_name("phone.hprof.xz")
_COMMAND_LINES = [
    *(
        f"{name} app.hprof"
        for name in ("analyze", "check", "classes", "duplicates", "leaks", "objects", "owners", "triage")
    ),
    "diff app.hprof app.hprof",
    "path app.hprof GalleryActivity",
    "report app.hprof -o report.html",
]


def listing() -> str:
    """A kernel a line, and then each command's kernels in the order in which it first calls them."""
    calls = {line.split()[0]: _calls(line) for line in _COMMAND_LINES}
    kernels = sorted({each for own in calls.values() for each in own})
    commands = [f'"{name}": {[kernels.index(each) for each in own]}' for name, own in calls.items()]
    return '{"kernels": [\n' + ",\n".join(kernels) + '\n], "commands": {\n' + ",\n".join(commands) + "\n}}\n"


def _calls(line: str) -> list[str]:
    calls, call = dict[str, None](), Kernel.__call__

    def note(kernel: Any, *arguments: Any) -> Any:
        calls[
            json.dumps([kernel.__module__, kernel.__name__, signature_of(arguments)], separators=(",", ":"))
        ] = None
        return call(kernel, *arguments)

    with (
        tempfile.TemporaryDirectory() as folder,
        chdir(folder),
        mock.patch.object(Kernel, "__call__", note),
        # Threads would make the order vary.
        mock.patch("artdump_parsers.compute.blocks._most_threads", 1),
        redirect_stdout(io.StringIO()),
        redirect_stderr(io.StringIO()),
    ):
        Path("app.hprof").write_bytes(lzma.decompress(_SAMPLE.read_bytes()))
        run(line.split())
    return list(calls)


if __name__ == "__main__":
    EXPECTED_KERNELS.write_text(listing(), "utf-8", newline="\n")
