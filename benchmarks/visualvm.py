"""VisualVM's heap library as a peer: Debian's `visualvm` package, or the jar in VISUALVM_HEAP_JAR."""

import os
import shutil
import tempfile
from pathlib import Path

import click

from benchmarks.measure import output_of, seconds_of

_DEBIAN_JAR = "/usr/share/visualvm/visualvm/modules/org-graalvm-visualvm-lib-jfluid-heap.jar"


def heap_library() -> Path | None:
    jar = Path(os.environ.get("VISUALVM_HEAP_JAR", _DEBIAN_JAR))
    return jar if jar.is_file() and shutil.which("javac") else None


def visualvm_seconds(task: str, dump: Path) -> float:
    """One run, without the index that an earlier one would have left."""
    jar = heap_library()
    if jar is None:
        raise click.ClickException("install VisualVM and a JDK, or set VISUALVM_HEAP_JAR")
    with tempfile.TemporaryDirectory() as folder:
        output_of(["javac", "-cp", jar, "-d", folder, Path(__file__).with_name("VisualVmPeer.java")])
        # The library writes its index beside the dump.
        link = Path(folder, dump.name)
        link.symlink_to(dump.resolve())
        return seconds_of(["java", "-cp", f"{jar}{os.pathsep}{folder}", "VisualVmPeer", task, link])
