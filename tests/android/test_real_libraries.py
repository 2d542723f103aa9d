"""A real JVM runs `leaky/`, which has a bug for each of its screens, against Debian's libraries."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

import artdump

SOURCES = Path(__file__).with_name("leaky")
LIBRARIES = ["guava", "rxjava", "reactive-streams", "kotlin-stdlib", "kotlinx-coroutines-core", "atomicfu"]
JARS = [Path(f"/usr/share/java/{name}.jar") for name in LIBRARIES]
FIXES = {
    "List": "remove the element",
    "Deque": "remove the element",
    "Tree": "remove the element",
    "Weak": "remove the entry, whose value is held strongly",
    "Scheduled": "cancel the task",
    "Pool": "cancel the task",
    "Thread": "stop the thread, or have it let go",
    "Timer": "cancel the timer's task",
    "Local": "remove the thread-local value",
    "Bus": "unregister it from the event bus",
    "Ticker": "dispose of the subscription",
    "Subject": "dispose of the subscription",
    "Poll": "cancel the job",
}


@pytest.mark.skipif(
    not (shutil.which("javac") and shutil.which("kotlinc") and all(map(Path.exists, JARS))),
    reason="needs a JDK, and Debian's kotlin, librx-java, libguava-java and libkotlinx-coroutines-java",
)
def test_each_bug_has_one_fingerprint_and_a_healthy_run_has_none(tmp_path):
    options = ["-cp", os.pathsep.join(map(str, [tmp_path, *JARS]))]
    subprocess.run(["javac", *options, "-d", tmp_path, *SOURCES.rglob("*.java")], check=True)
    subprocess.run(["kotlinc", *options, "-d", tmp_path, SOURCES / "Jobs.kt"], check=True)

    def leaks(seed, health):
        path = tmp_path / f"{health}-{seed}.hprof"
        subprocess.run(["java", *options, "shop.Main", path, str(seed), health], check=True)
        return artdump.load(path).leaks()

    fingerprints = set()
    for seed in (1, 2, 3):
        result = leaks(seed, "leaky")
        causes = result.causes.assign(screen=result.causes["class"].str.extract(r"shop\.(\w+)Screen")[0])
        fixes = result.cuts.groupby("leak").fix.first()
        assert sorted(zip(causes.screen, fixes[causes.leak], strict=True)) == sorted(FIXES.items())
        assert set(causes.origin) == {"app"}
        fingerprints |= set(zip(causes.screen, causes.fingerprint, strict=True))
        healthy = leaks(seed, "healthy")
        assert (healthy.causes.suspect.tolist(), healthy.complete) == ([], True)
    assert len(fingerprints) == len(FIXES)
