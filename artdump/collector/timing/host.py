"""The name of the processor that a timing was taken on."""

import platform
import re
import subprocess
import sys
from contextlib import suppress
from pathlib import Path


def cpu_name() -> str:
    # The model's name is often vague in a virtual machine, so add the one that the compiler tunes for.
    from numba.core.codegen import ll

    return f"{_model_name() or platform.processor() or platform.machine()} ({ll.get_host_cpu_name()})"


def _model_name() -> str | None:
    with suppress(OSError, subprocess.CalledProcessError):
        if sys.platform == "darwin":
            return subprocess.check_output(["sysctl", "-n", "machdep.cpu.brand_string"], text=True).strip()
        if match := re.search(r"^model name\s*: (.+)$", Path("/proc/cpuinfo").read_text(), re.MULTILINE):
            return match[1].strip()
    return None
