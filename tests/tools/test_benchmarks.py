"""That the benchmarks run and report. How fast anything is, no test asks."""

import sys
from collections import defaultdict
from pathlib import Path

import pytest

from artdump.cli.main import cli
from benchmarks import scaling, targets
from benchmarks.measure import objects_in, peak_bytes
from benchmarks.workloads import Workloads
from dumpbuilder import Dump

NAMED = Workloads(*map(Path, Workloads._fields))


def test_the_table_holds_each_time_to_its_own_yardstick():
    seconds = defaultdict(lambda: 1.0)
    seconds |= {("diff", NAMED.large): 11.0, ("objects", NAMED.large): 4.0, ("md5sum", NAMED.large): 0.5}
    seconds["VisualVM's histogram", NAMED.large] = 2.0
    seconds["export of 6eaec0d", NAMED.phone] = 2.5
    rows = {
        (row.work, row.yardstick): row.cells()
        for row in targets.target_rows(NAMED, seconds, defaultdict(lambda: 70))
    }
    for key, expected in {
        ("`diff`, per dump, large", "`objects`"): ("1.50", "yes"),
        ("`export`, phone", "Times as fast as 6eaec0d"): ("2.50", "yes"),
        ("`objects`, large", "`md5sum`"): ("8.00", "**no**"),
        ("`objects`, large", "Bytes an object"): ("70.00", "**no**"),
        ("`classes`, large", "Times as fast as VisualVM's histogram"): ("2.00", "**no**"),
    }.items():
        assert (rows[key]["Measured"], rows[key]["Met"]) == expected
    assert not any("retained" in yardstick for _, yardstick in rows)


def test_every_time_that_the_table_needs_is_taken(monkeypatch):
    monkeypatch.setattr(targets, "median_seconds", lambda commands, _runs: dict.fromkeys(commands, 1.0))
    monkeypatch.setattr(targets, "heap_library", lambda: Path("heap.jar"))
    seconds = targets.time_all(NAMED, Path("release"), ["peer {}"], runs=1)
    assert len(list(targets.target_rows(NAMED, seconds, defaultdict(int)))) == 33
    assert ("peer {}", NAMED.large) in seconds


def test_scaling_covers_every_command_that_analyses_a_heap():
    assert {line[0] for line in scaling.COMMAND_LINES} == set(cli.commands) - {
        "capture",
        "layout",
        "explore",
        "mcp",
    }


def test_objects_are_counted(tmp_path):
    dump = Dump()
    assert objects_in(dump.write(tmp_path / "tiny.hprof")) == len(dump.objects)


def test_memory_is_sampled():
    holding = "import time; held = b'x' * 50_000_000; time.sleep(1)"
    assert peak_bytes([sys.executable, "-c", holding]) > 50_000_000


def test_a_command_that_fails_gives_no_figure():
    with pytest.raises(SystemExit, match="status 3"):
        peak_bytes([sys.executable, "-c", "raise SystemExit(3)"])
