"""Runs a kernel over a long range in blocks, on every core."""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

from artdump_parsers import progress

BLOCK_LENGTH = 1 << 18
# The kernels wait for memory, so more threads than this gain little.
_most_threads = 8


def limit_threads(most: int) -> None:
    """For a process that shares the cores with others of its kind."""
    global _most_threads
    _most_threads = most


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def for_each_block(label: str, length: int, work: Callable[[int, int], object]) -> None:
    """Calls `work(first, end)` for blocks that cover `range(length)`, in any order."""
    if length <= BLOCK_LENGTH:
        work(0, length)
        return

    def run(first: int) -> int:
        end = min(first + BLOCK_LENGTH, length)
        work(first, end)
        return end - first

    pool = ThreadPoolExecutor(min(usable_cores(), _most_threads))
    try:
        with progress.stage(label, length) as advance:
            for done in pool.map(run, range(0, length, BLOCK_LENGTH)):
                advance(done)
    finally:
        pool.shutdown(cancel_futures=True)
