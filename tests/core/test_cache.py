"""The session's cache."""

from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import pytest

from artdump.core.cache import Cache


def test_only_the_large_items_that_were_used_longest_ago_are_evicted():
    cache = Cache()
    cache.get("small", list)
    for number in range(100):
        cache.get(number, list, is_large=True)
        cache.get("in use", list, is_large=True)
    assert [key in cache for key in ("small", "in use", 99, 0)] == [True, True, True, False]


def test_one_key_is_computed_once_while_another_does_not_wait_for_it():
    cache, both_computing, computed = Cache(), Barrier(2, timeout=30), []

    def compute(key):
        computed.append(key)
        both_computing.wait()
        return key

    with ThreadPoolExecutor(6) as pool:
        assert list(pool.map(lambda key: cache.get(key, lambda: compute(key)), "ababab")) == list("ababab")
    assert sorted(computed) == ["a", "b"]


def test_a_failure_is_not_kept():
    cache = Cache()
    with pytest.raises(ZeroDivisionError):
        cache.get("key", lambda: 1 / 0)
    assert cache.get("key", lambda: 7) == 7
