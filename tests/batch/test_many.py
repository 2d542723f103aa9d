"""Mapping a function of one's own over dumps."""

import os
import zipfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from artdump.batch import workers
from artdump.batch.failures import Failure
from artdump.batch.many import map_dumps
from tests.support.built_device import process


@pytest.fixture
def threads(monkeypatch):
    monkeypatch.setattr(workers, "IsolatedProcesses", ThreadPoolExecutor)


def own_classes(dump):
    name = Path(dump.job.label).stem
    if name == "greedy":
        raise MemoryError
    if name == "fatal":
        os._exit(1)
    if name == "odd":
        raise KeyError(name)
    return dump.snapshot.origin.path, sum(
        each.startswith("com.example.") for each in dump.snapshot.classes.names
    )


def plain(outcome):
    return (outcome.file, outcome.notice.code) if isinstance(outcome, Failure) else outcome.value


def test_each_input_gives_its_value_or_its_failure_in_order(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("in").mkdir()
    Path("none").mkdir()
    for classes, name in enumerate(["z", "odd", "greedy", "fatal", "a"]):
        process(classes=classes).write(Path(f"in/{name}.hprof"))
    Path("in/empty.hprof").touch()
    with zipfile.ZipFile("more.zip", "w") as archive:
        archive.writestr("aux: b.hprof", process(classes=7).to_bytes())
    with map_dumps(own_classes, [["in"], ["none"], ["more.zip"]], workers=1) as batches:
        outcomes = [list(map(plain, batch)) for batch in batches]
    assert outcomes == [
        [
            ("in/a.hprof", 4),
            ("in/empty.hprof", "input_unreadable"),
            ("in/fatal.hprof", "worker_died"),
            ("in/greedy.hprof", "out_of_memory"),
            ("in/odd.hprof", "analysis_failed"),
            ("in/z.hprof", 0),
        ],
        [],
        [("more.zip/aux: b.hprof", 7)],
    ]


@pytest.mark.usefixtures("threads")
def test_only_a_few_jobs_run_ahead_of_the_caller(tmp_path, monkeypatch):
    for number in range(10):
        process().write(tmp_path / f"{number}.hprof")
    started, submit = [], ThreadPoolExecutor.submit
    monkeypatch.setattr(ThreadPoolExecutor, "submit", lambda *given: started.append(0) or submit(*given))
    with map_dumps(own_classes, [[str(tmp_path)]], workers=1) as batches:
        ahead = [len(started) - taken for taken, _ in enumerate(next(batches), 1)]
    assert ahead == [2] * 8 + [1, 0]
