"""The references and roots that hold what is doomed, and which of them are one bug."""

from typing import NamedTuple

import numpy as np

from artdump.android.leaks.doomed import Doomed
from artdump.android.leaks.fingerprints import StableNames, hash_of, hashes_by
from artdump.android.leaks.machinery import BINDER, Grip, Machinery
from artdump.android.leaks.routes import Routes
from artdump.heap.slots import Member
from artdump.retention.levels import Level
from artdump.retention.path_tables import distinct_records
from artdump.retention.search import Search
from artdump.retention.view import TRANSIENT_ROOTS, View
from artdump_parsers.compute.columns import NULL, Bools, Ids, Indexes, Integers, Longs
from artdump_parsers.model.snapshot import RootKind

# The library whose name a running task shares with one that waits.
_THREADS = "threads"


class Cuts(NamedTuple):
    """The references of `Routes` come first, and then the roots."""

    targets: Indexes
    records: Longs
    """A root's place among the view's; NULL for a reference, and for an object that is never collected."""
    is_of_a_thread: Bools
    is_binder: Bools
    libraries: Longs
    """The one that knows how to let go, or NULL."""
    signatures: Ids
    """Equal for the cuts of one bug."""


def find_cuts(
    view: View, doomed: Doomed, routes: Routes, machinery: Machinery, words: StableNames, adopted: Indexes
) -> Cuts:
    roots, count = view.roots, len(routes.targets)
    records = np.flatnonzero(doomed.is_doomed[roots.objects])
    records = records[distinct_records(roots.take(records))]
    immortal = adopted[doomed.is_doomed[adopted]]
    targets = np.concatenate([routes.targets, roots.objects[records], immortal])
    kinds = np.concatenate([np.full(count, NULL), roots.kinds[records], view.roots_of(immortal).kinds])
    records = np.concatenate([np.full(count, NULL), records, np.full(len(immortal), NULL)])
    is_of_a_thread = np.isin(kinds, (*TRANSIENT_ROOTS, RootKind.THREAD_OBJECT))
    # Another process keeps a Binder's root until its own collector has run.
    is_binder = (kinds == RootKind.JNI_GLOBAL) & view.heap.classes.extending(BINDER)[
        view.objects.classes[targets]
    ]

    def padded(of_references: Integers | Bools, fill: int = NULL) -> Longs:
        return np.append(of_references.astype(np.int64), np.full(len(targets) - count, fill))

    libraries, heads = padded(routes.libraries), doomed.trails.seeds[targets].astype(np.int64)
    places = np.append(routes.hashes, hashes_by(lambda kind: RootKind(kind).name, kinds[count:]))
    places[libraries >= 0] += hashes_by(
        lambda place: machinery.libraries[place].name, libraries[libraries >= 0]
    )
    places[is_of_a_thread] = hash_of(_THREADS)
    threads = np.append(roots.threads, NULL)[records]
    pools = _pool_hashes(
        view, machinery, words, np.append(routes.holders, roots.thread_objects(threads[count:]))
    )
    is_task = is_of_a_thread | (padded(routes.hashes != 0) == 0) & (libraries >= 0)
    is_task &= ~np.append([each.restarts for each in machinery.libraries], False)[libraries]
    places += pools * is_task
    # One field is one bug, whoever wrote to it last, unless it is an element's.
    is_field = padded(routes.grips) == Grip.FIELD.value
    hosts = doomed.hosts_of(targets, words) * (~is_field | (padded(routes.is_in_an_element) == 1))
    is_callback = (kinds >= 0) & ~is_of_a_thread & (hosts == 0) & ~doomed.is_dead[targets]
    hosts[is_callback] = words.host_hashes(view.objects.classes[targets[is_callback]])

    # A running task is on its thread's stack too, and a Binder that the app keeps has a root too.
    joined = np.arange(len(targets))
    for is_root, may_own in ((is_of_a_thread, routes.is_of_a_thread), (is_binder, np.ones(count, np.bool_))):
        owners = np.flatnonzero(may_own)
        owners = owners[np.lexsort((hosts[owners], places[owners]))[::-1]]
        by_head = np.full(len(view.objects), NULL)
        by_head[heads[owners]] = owners
        joined = np.where(is_root & (by_head[heads] >= 0), by_head[heads], joined)
    by_holder = np.where(kinds < 0, padded(routes.holders) << 32 | heads, NULL)
    # An array's callbacks are apart, unless it also holds the leaked object itself, as a map's key.
    is_apart = (padded(routes.members) == Member.ELEMENT.value) & ~np.isin(by_holder, by_holder[hosts == 0])
    groups = _components(
        joined,
        np.where(is_apart, NULL, by_holder),
        # A singleton that was given the wrong context may have passed it on to its parts.
        np.where(is_field, padded(routes.anchors) << 32 | heads, NULL),
        np.where(libraries >= 0, libraries << 32 | targets, NULL),
        np.where(is_of_a_thread, threads, NULL),
        np.where(is_of_a_thread, heads, NULL),
    )
    counts = (kinds < 0) | ~np.isin(groups, groups[:count])
    signatures = sum((_sum_of_distinct(groups, each * counts) for each in (places, hosts)), np.uint64(0))
    return Cuts(targets, records, is_of_a_thread, is_binder, libraries[joined], np.asarray(signatures))


def _pool_hashes(view: View, machinery: Machinery, words: StableNames, objects: Integers) -> Ids:
    """Of the app's static whose executor or timer each object is a part or a thread of; 0 without one."""
    members, pools = machinery.static_pools()
    hashes = words.member_hashes(members, view.objects.classes[pools])
    if not len(pools):
        return np.zeros(len(objects), np.uint64)
    order, search = np.argsort(hashes), Search(view.graph, keeps_paths=True)
    is_part = machinery.is_machinery & ~view.heap.classes.named("java.lang.ThreadGroup")
    search.levels[~is_part[view.objects.classes]] = Level.STRONG
    search.start_from(pools[order])
    places = np.full(len(view.objects), NULL, np.int32)
    places[pools[order[::-1]]] = order[::-1]
    search.pass_down(places)
    # A running task has left the queue, for a worker's stack.
    locals_ = view.roots.take(np.flatnonzero(np.isin(view.roots.kinds, TRANSIENT_ROOTS)))
    of_threads = np.append(places, NULL)[view.roots.thread_objects(locals_.threads)]
    is_new = (of_threads >= 0) & (search.levels[locals_.objects] != Level.STRONG)
    places[locals_.objects[is_new]] = of_threads[is_new]
    search.start_from(locals_.objects[is_new])
    search.pass_down(places)
    found: Ids = np.append(hashes, np.uint64(0))[np.append(places, NULL)[objects]]
    return found


def _components(*keys: Longs) -> Longs:
    """A number for each row, the same for rows that a chain of equal keys joins. NULL equals nothing."""
    labels = np.arange(len(keys[0]))
    groupings = [
        (rows := np.flatnonzero(each >= 0), np.unique(each[rows], return_inverse=True)[1]) for each in keys
    ]
    while True:
        before = labels.copy()
        for rows, which in groupings:
            least = np.full(len(rows), len(labels))
            np.minimum.at(least, which, labels[rows])
            np.minimum.at(labels, labels[rows], least[which])
            labels = labels[labels]
        if np.array_equal(labels, before):
            return labels


def _sum_of_distinct(groups: Longs, hashes: Ids) -> Ids:
    """By row, for its group."""
    pairs, sums = (
        np.unique(np.array([groups.astype(np.uint64), hashes]), axis=1),
        np.zeros(len(groups), np.uint64),
    )
    np.add.at(sums, pairs[0].astype(np.int64), pairs[1])
    return sums[groups]
