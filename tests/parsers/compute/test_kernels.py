"""Kernels: their bounds checks, arguments and results, and those that look up and sort ids."""

import threading
from concurrent.futures import CancelledError

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from artdump_parsers.compute import blocks
from artdump_parsers.compute.columns import MISSING, NULL
from artdump_parsers.compute.kernels import kernel
from artdump_parsers.hprof.numbers import read_each
from artdump_parsers.hprof.ordering import sort_by_id
from artdump_parsers.hprof.scan import Scan
from artdump_parsers.model.address_map import find_by_address, map_addresses
from artdump_parsers.model.id_index import index_ids


def test_the_tests_run_with_bounds_checks():
    with pytest.raises(IndexError):
        read_each(np.frombuffer(b"abc", np.uint8), np.array([2]), 4)


@kernel
def _describe(table, pair, flag, absent):
    small, large = pair
    return table[1, 2] + (flag if absent is None else 100), np.int8(small), large, table.shape[0] / 4


@pytest.mark.parametrize(
    "table",
    [np.arange(12).reshape(3, 4), np.arange(12).reshape(4, 3).T, np.arange(48).reshape(6, 8)[::2, ::2]],
)
def test_arguments_and_results_of_every_kind_arrive_whole(table):
    found = _describe(table, (np.int16(-3), 2**64 - 1), True, None)
    assert found == (table[1, 2] + 1, -3, 2**64 - 1, 0.75)


ids = st.one_of(st.integers(0, 200), st.integers(0, 2**64 - 1), st.integers(2**64 - 50, 2**64 - 1))


@given(st.sets(ids), st.lists(ids))
def test_id_lookup_equals_a_dictionary(present, others):
    rows = {each: row for row, each in enumerate(sorted(present))} | {0: NULL}
    wanted = [*present, *others]
    found = index_ids(np.array(sorted(present), np.uint64)).find_all(np.array(wanted, np.uint64))
    assert found.tolist() == [rows.get(each, MISSING) for each in wanted]


@given(st.lists(st.lists(st.integers(0, 30)).map(sorted)))
def test_sorting_keeps_the_first_record_of_each_id(runs):
    listed = [each for run in runs for each in run]
    places = np.arange(len(listed), dtype=np.int32)
    scan = Scan(places, np.array(listed, np.uint64), (places % 3).astype(np.uint8), places, places, 0)
    expected = [(each, listed.index(each), listed.index(each) % 3) for each in sorted(set(listed) - {0})]
    assert sort_by_id(scan) == len(listed) - len(expected)
    assert list(zip(scan.ids, scan.offsets, scan.spaces, strict=True)) == expected


@given(st.sets(st.integers(0, 300), min_size=20), st.sampled_from([8, 2**32 + 4, 2**64 - 2**12]))
def test_lookup_by_address_equals_a_dictionary(cells, lowest):
    rows = {lowest + 8 * each: row for row, each in enumerate(sorted(cells))}
    addresses = map_addresses(np.array(list(rows), np.uint64))
    wanted = [0, 2**64 - 1, *range(lowest - 7, lowest + 3000)]
    found = np.empty(len(wanted), np.int32)
    _find_each(addresses, np.array(wanted, np.uint64), found)
    assert found.tolist() == [NULL, *(rows.get(each, MISSING) for each in wanted[1:])]


@kernel
def _find_each(addresses, wanted, found):
    for row in range(len(wanted)):
        found[row] = find_by_address(addresses, wanted[row])


@pytest.mark.parametrize("listed", [[8, 20], [8, 2**40]])
def test_ids_that_are_unaligned_or_far_apart_get_no_address_map(listed):
    assert len(map_addresses(np.array(listed, np.uint64)).cells) == 0


def test_work_beside_a_failure_gives_up(monkeypatch):
    monkeypatch.setattr(blocks, "usable_cores", lambda: 2)
    has_begun, ends = threading.Event(), []

    def fail():
        has_begun.wait()
        raise KeyboardInterrupt

    def work_on():
        has_begun.set()
        try:
            for _ in range(1_000_000):
                read_each(np.frombuffer(b"abcd", np.uint8), np.array([0]), 4)
        except CancelledError:
            ends.append("gave up")

    with pytest.raises(KeyboardInterrupt):
        blocks.side_by_side(fail, work_on)
    assert ends == ["gave up"]
