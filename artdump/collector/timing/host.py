"""The name of the processor that a timing was taken on."""

import platform
import re
import subprocess
import sys
from contextlib import suppress
from pathlib import Path


def cpu_name() -> str:
    # The model's name is often vague in a virtual machine, so add the one that the compiler tunes for.
    from artdump_parsers.compute.kernels.machine_code import processor

    return f"{_model_name() or platform.processor() or platform.machine()} ({processor()})"


def _model_name() -> str | None:
    with suppress(OSError, subprocess.CalledProcessError):
        if sys.platform == "darwin":
            return subprocess.check_output(["sysctl", "-n", "machdep.cpu.brand_string"], text=True).strip()
        if match := re.search(
            r"^model name\s*: (.+)$", Path("/proc/cpuinfo").read_text("utf-8"), re.MULTILINE
        ):
            return match[1].strip()
    return None
