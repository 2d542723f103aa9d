"""A size means the same in a flag and in a budget."""

import gzip

import pytest

from artdump.core.byte_sizes import parse_size
from dumpbuilder import Dump


@pytest.mark.parametrize(
    ("text", "size"),
    [
        ("12", 12),
        ("12 B", 12),
        ("40 MB", 40_000_000),
        ("40mb", 40_000_000),
        (" 1.5 MiB ", 1_572_864),
        ("2Ki", 2048),
        ("64G", 68_719_476_736),
        ("1 TB", 1_000_000_000_000),
        *((each, None) for each in ("", "MB", "-1", "1,5 MB", "1 Mbit", "1 iB", "1e9")),
    ],
)
def test_sizes(text, size):
    assert parse_size(text) == size


@pytest.mark.parametrize(("limit", "is_within"), [("1 MB", False), ("1 MiB", True), ("1M", True)])
def test_a_heap_of_just_over_a_million_bytes(run, tmp_path, limit, is_within):
    dump = Dump()
    dump.root(dump.array("byte", 1_001_000))
    (tmp_path / "app.gz").write_bytes(gzip.compress(dump.to_bytes()))
    (tmp_path / "budget.toml").write_text(f'version = 1\n[total]\nbytes = "{limit}"\n')
    statuses = [
        run("check", tmp_path / "app.gz", "--budget", tmp_path / "budget.toml").status,
        run("classes", tmp_path / "app.gz", "--max-unpacked", limit).status,
    ]
    assert statuses == ([0, 0] if is_within else [1, 3])
