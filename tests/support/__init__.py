"""Helpers that tests in several folders share."""

from pathlib import Path

ROOT = Path(__file__).parents[2]
SAMPLE = ROOT / "sample_dumps" / "phone.hprof.xz"
