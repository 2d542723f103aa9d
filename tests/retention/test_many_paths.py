"""Heaps with more paths than there is room for at first, or than are named. The limits are made small."""

import random

import numpy as np
import pytest

import artdump
from artdump.android.heap import AndroidHeap
from artdump.core.cache import Cache
from artdump.retention.diff import digest
from artdump.retention.dominators import DominatorTree
from artdump.retention.levels import Level
from artdump.retention.owners import naming, sharers, trie
from artdump.retention.owners.tables import owners_table
from dumpbuilder import Dump
from tests.support import SAMPLE

SMALL = 16


def android(heap):
    return AndroidHeap(heap._session.flagged, Cache())


def codes(notices):
    return [each.code for each in notices]


def paths(owners):
    for owner in owners:
        yield owner
        yield from paths(owner.children)


def crowded(count=60, large=4000):
    """Many small statics, and then a large array that is farther from the roots than anything else."""
    dump = Dump()
    dump.define("app.Many", statics={f"s{n}": dump.array("byte", 20 + 8 * n) for n in range(count)})
    held = dump.array("byte", large - 12)
    for name in "cba":
        held = dump.new(dump.define(f"app.Link{name}", {name: "object"}), **{name: held})
    dump.define("app.Last", statics={"sHeld": held})
    return dump


def tangled(seed):
    dump, chance = Dump(), random.Random(seed)
    classes = [dump.define(f"app.C{n}", dict.fromkeys("pqr", "object")) for n in range(12)]
    nodes = [dump.new(chance.choice(classes)) for _ in range(300)]
    arrays = [dump.array("byte", int(20 * chance.paretovariate(0.8)) % 100_000) for _ in range(200)]
    lists = [dump.array("java.lang.Object", chance.sample(nodes + arrays, 5)) for _ in range(20)]
    for node in nodes:
        for field in "pqr":
            node[field] = chance.choice(nodes + arrays + lists + [None] * 300)
    dump.define("app.H", statics={f"s{n}": chance.choice(nodes) for n in range(30)})
    return dump


def test_a_large_owner_that_is_reached_last_keeps_its_row(load, monkeypatch):
    monkeypatch.setattr(naming, "_MOST_NAMED", 10)
    heap = load(crowded())
    tree = android(heap).owners(Level.SOFT)
    rows = owners_table(tree).set_index("path").retained_bytes
    assert rows["Last.sHeld → a → b → c"] == 4000
    assert ("Many.s59" in rows, "Many.s0" in rows) == (True, False)
    assert rows.sum() == heap.reachability().bytes[0]
    assert codes(tree.notices) == ["paths_folded"]
    assert digest(android(heap).retention(Level.SOFT), tree, "a").notices == tree.notices


@pytest.mark.parametrize("seed", range(6))
def test_a_trie_with_one_bucket_gives_the_same_paths(load, monkeypatch, seed):
    def tables(heap):
        return heap.owners().to_csv(), heap.path("byte[]").paths.to_csv()

    roomy = tables(load(tangled(seed)))
    monkeypatch.setattr(trie, "_ENTRIES_A_BUCKET", 10**9)
    assert tables(load(tangled(seed))) == roomy


@pytest.mark.parametrize("seed", range(6))
def test_only_the_smallest_paths_are_folded(load, monkeypatch, seed):
    def heaviest(tree):
        found = [(each.java_bytes, each.instances, each.key) for each in paths(tree.starts)]
        return sorted(found, reverse=True)

    heap = load(tangled(seed))
    whole = android(heap).owners(Level.SOFT)
    monkeypatch.setattr(naming, "_MOST_NAMED", SMALL)
    capped = android(heap).owners(Level.SOFT)
    first_folded = heaviest(whole)[SMALL][0]
    large = [each for each in heaviest(whole) if each[0] > first_folded]
    assert heaviest(capped)[: len(large)] == large != []
    assert owners_table(capped).retained_bytes.sum() == heap.reachability().bytes[0]
    assert (codes(whole.notices), codes(capped.notices)) == ([], ["paths_folded"])


def test_the_least_used_ways_into_shared_objects_are_left_out(load, monkeypatch):
    monkeypatch.setattr(sharers, "_MOST_WAYS", 4)
    dump = Dump()
    photo = dump.define("app.Photo")
    photos, buffer = [dump.new(photo) for _ in range(9)], dump.array("byte", 9000)
    dump.define("app.M", statics={f"s{n}": dump.array(photo, photos[:n]) for n in range(1, 10)})
    dump.define("app.Z", statics={name: dump.array("byte[]", [buffer]) for name in "ab"})
    tree = android(load(dump)).owners(Level.SOFT)
    assert set(owners_table(tree).shared_by.dropna()) == {"M.s8 → []; M.s9 → []", "Z.a → []; Z.b → []"}
    assert codes(tree.notices) == ["paths_folded"]


@pytest.mark.parametrize(
    ("owner", "measure", "actual"),
    [
        ("Many.s0", "bytes", 32),
        ("app.Many.s1", "instances", 1),
        ("Last.sHeld -> a -> b -> c", "bytes", 24),
        ("Last.sHeld", "growth_bytes", 8),
    ],
)
def test_a_budget_sees_an_owner_too_small_to_be_named(load, monkeypatch, tmp_path, owner, measure, actual):
    monkeypatch.setattr(naming, "_MOST_NAMED", 5)
    budget = tmp_path / "artdump.toml"
    budget.write_text(f'version = 1\n[owner."{owner}"]\n{measure} = 0\n[leaks]\ncheck = false')
    baseline = load(crowded(large=16)) if measure == "growth_bytes" else None
    result = load(crowded(large=24)).check(budget, baseline=baseline)
    assert result.checks[["actual", "status"]].to_numpy().tolist() == [[actual, "failed"]]
    assert codes(result.notices) == ["paths_folded"] * (2 if baseline else 1)


def test_a_difference_keeps_its_total(load, monkeypatch):
    monkeypatch.setattr(naming, "_MOST_NAMED", 10)
    result = artdump.diff([load(crowded()), load(crowded(large=9000))])
    assert result.owners[["path", "bytes_delta"]].to_numpy().tolist() == [["Last.sHeld → a → b → c", 5000]]
    assert codes(result.notices) == ["paths_folded"] * 2


def test_labels_read_the_same_in_bulk_as_one_by_one():
    folded = android(artdump.load(SAMPLE)).folded(Level.SOFT)
    labels, words = folded.labels[1:], folded.words
    assert words.texts(labels).tolist() == [str(words.step(each)) for each in labels.tolist()]
    assert words.are_own_code(labels).tolist() == list(map(words.is_own_code, labels.tolist()))


def test_sums_past_two_gibibytes_do_not_wrap_around():
    tree = DominatorTree(np.array([-1, 0, 1], np.int32), np.array([0, 0, 1], np.int32), 2)
    assert tree.retained(np.array([2**30, 2**30])).tolist() == [2**31, 2**31, 2**30]
    assert tree.retained(np.array([8, 8]), np.array([1]), np.array([2**31])).tolist()[1:] == [
        2**31 + 16,
        2**31 + 8,
    ]
