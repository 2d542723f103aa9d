"""That the benchmarks run and report. How fast anything is, no test asks."""

import sys

from click.testing import CliRunner

from benchmarks.__main__ import benchmarks
from benchmarks.measure import peak_bytes
from dumpbuilder import Dump


def test_the_analyze_benchmark_reports_each_dump(tmp_path):
    dump = Dump()
    result = CliRunner().invoke(
        benchmarks, ["analyze", str(dump.write(tmp_path / "tiny.hprof")), "--runs", "1"]
    )
    assert result.exit_code == 0, result.output
    name, objects, *_ = [
        cell.strip() for cell in result.output.strip().splitlines()[-1].strip("|").split("|")
    ]
    assert (name, objects) == ("tiny.hprof", str(len(dump.objects)))


def test_memory_is_sampled():
    assert (
        peak_bytes([sys.executable, "-c", "import time; held = b'x' * 50_000_000; time.sleep(1)"])
        > 50_000_000
    )
