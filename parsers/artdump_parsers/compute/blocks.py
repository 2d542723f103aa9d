"""Spreads work over the cores. Kernels and most of NumPy run without the GIL."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextvars import ContextVar, copy_context
from threading import Event
from typing import Any, TypeVar

import numpy as np
from numpy.typing import DTypeLike, NDArray

from artdump_parsers.compute import progress
from artdump_parsers.compute.columns import Bools, Indexes, Integers, offset_type

First = TypeVar("First")
Second = TypeVar("Second")

BLOCK_LENGTH = 1 << 18
# The kernels wait for memory, so more threads than this gain little.
_most_threads = 8
_abandonments = ContextVar[tuple[Event, ...]]("abandonments", default=())


def limit_threads(most: int) -> None:
    """For a process that shares the cores with others of its kind."""
    global _most_threads
    _most_threads = most


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def for_each_block(
    label: str, length: int, work: Callable[[int, int], object], block_length: int | None = None
) -> None:
    """Calls `work(first, end)` for blocks that cover `range(length)`, in any order."""
    block_length = block_length or BLOCK_LENGTH
    if length <= block_length:
        work(0, length)
        return

    context = copy_context()

    def run(first: int) -> int:
        end = min(first + block_length, length)
        # Only one thread at a time can be in a context.
        context.copy().run(work, first, end)
        return end - first

    pool = ThreadPoolExecutor(_threads())
    try:
        with progress.stage(label, length) as advance:
            for done in pool.map(run, range(0, length, block_length)):
                advance(done)
                give_up_if_abandoned()
    finally:
        pool.shutdown(cancel_futures=True)


def gathered(column: NDArray[Any], rows: Integers, dtype: DTypeLike) -> NDArray[Any]:
    """`column[rows]`, on every core."""
    found = np.empty(len(rows), dtype)

    def gather(first: int, end: int) -> None:
        found[first:end] = column.take(rows[first:end])

    for_each_block("Gathering", len(rows), gather)
    return found


def by_blocks(
    label: str, length: int, columns_of: Callable[[slice], Sequence[NDArray[Any]]]
) -> list[NDArray[Any]]:
    """Joins each block's columns. What is needed only on the way is then small, and stays in the cache."""
    found = {}
    for_each_block(label, length, lambda first, end: found.update({first: columns_of(slice(first, end))}))
    return list(map(np.concatenate, zip(*(found[first] for first in sorted(found)), strict=True)))


def rows_where(is_wanted: Bools, column: Integers) -> Indexes:
    """`np.flatnonzero(is_wanted[column])`, on every core."""

    def select(block: slice) -> list[Integers]:
        return [
            (block.start + np.flatnonzero(is_wanted.take(column[block]))).astype(offset_type(len(column)))
        ]

    return by_blocks("Selecting", len(column), select)[0]


def side_by_side(first: Callable[[], First], second: Callable[[], Second]) -> tuple[First, Second]:
    """If the first fails or is interrupted, the second gives up at its next kernel."""
    if _threads() == 1:
        return first(), second()
    abandoned = Event()
    with ThreadPoolExecutor(1) as pool:
        try:
            other = pool.submit(copy_context().run, until_abandoned, abandoned, second)
            return first(), other.result()
        finally:
            abandoned.set()


def until_abandoned(abandoned: Event, work: Callable[[], First]) -> First:
    """Once that is set, the work gives up at its next kernel."""
    context = copy_context()
    context.run(_abandonments.set, (*_abandonments.get(), abandoned))
    return context.run(work)


def give_up_if_abandoned() -> None:
    if any(each.is_set() for each in _abandonments.get()):
        raise CancelledError


def _threads() -> int:
    return min(usable_cores(), _most_threads)
