"""Settles who owns what several holders share: a static before a pool, a thread and a local variable."""

from dataclasses import replace
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from artdump.retention.graph import Graph
from artdump.retention.levels import Level
from artdump.retention.owners.conventions import Conventions, pool_classes
from artdump.retention.search import Search
from artdump.retention.stacks import Stacks
from artdump.retention.view import STACK_ROOTS, TRANSIENT_ROOTS, View
from artdump_parsers.compute.blocks import rows_where
from artdump_parsers.compute.columns import NULL, Bytes, Indexes, Integers, Longs, concatenated_ranges
from artdump_parsers.compute.kernels import kernel
from artdump_parsers.model.snapshot import RootKind

_THREAD_GROUP = "java.lang.ThreadGroup"
_CLEANABLE = "jdk.internal.ref.PhantomCleanable"


class Rank(IntEnum):
    """Of the most lasting holder that leads to an object strongly."""

    STATIC = 0
    POOL = 1
    THREAD = 2
    OWN_LOCAL = 3
    """In a method of the app's."""
    LOCAL = 4
    NONE = 5


class Settled(NamedTuple):
    view: View
    """Without the references and roots that lead to a more lasting rank. As much is reachable."""
    ranks: Bytes


def settle(view: View, stacks: Stacks, conventions: Conventions) -> Settled:
    roots, graph, classes = view.roots, view.graph, view.heap.classes
    is_thread, is_passing = roots.kinds == RootKind.THREAD_OBJECT, np.isin(roots.kinds, TRANSIENT_ROOTS)
    threads = np.unique(roots.objects[is_thread])
    pools = np.setdiff1d(rows_where(pool_classes(classes, conventions), graph.class_of), threads)
    search, ranks = Search(graph, keeps_paths=False), np.full(len(view.objects), Rank.NONE, np.uint8)
    # A thread's group holds every thread, and so explains none.
    groups = _held_by(graph, rows_where(classes.extending(_THREAD_GROUP), graph.class_of))
    lists = groups[classes.is_array[graph.class_of[groups]]]

    # Nor does the cleaner's list, whose actions share whatever they will clean up.
    cleanables = rows_where(classes.extending(_CLEANABLE), graph.class_of)
    late = np.append(threads, cleanables)

    def spread(rank: Rank, starts: Integers, barred: Integers) -> None:
        unseen = search.levels[barred]
        search.levels[barred] = Level.STRONG
        search.start_from(starts)
        if rank is Rank.THREAD and view.immortal_as is not None:
            search.adopt(view.immortal)
        search.levels[barred] = unseen
        ranks[(search.levels == Level.STRONG.value) & (ranks == Rank.NONE.value)] = rank

    lasting = roots.objects[~is_thread & ~is_passing]
    spread(Rank.STATIC, lasting, np.append(pools, late))
    spread(Rank.POOL, np.append(lasting, _entered(graph, ranks, pools, lists)), late)
    named = _entered(graph, ranks, threads, lists)
    spread(Rank.THREAD, np.append(threads, _entered(graph, ranks, cleanables, lists)), threads[:0])

    is_kept = ~is_passing & ~(is_thread & np.isin(roots.objects, named))
    is_own = stacks.is_own_code(roots) & np.isin(roots.kinds, STACK_ROOTS)
    for rank, is_local in ((Rank.OWN_LOCAL, is_own), (Rank.LOCAL, is_passing & ~is_own)):
        # Of locals that lead to one another, that of the outermost frame is the one that a reader knows.
        records = np.flatnonzero(is_local)
        records = records[np.lexsort((-roots.frames[records], ~np.isin(roots.kinds[records], STACK_ROOTS)))]
        records = records[np.sort(np.unique(roots.objects[records], return_index=True)[1])]
        needed = search.needed_roots(roots.objects[records])
        is_kept[records[np.isin(roots.objects[records], needed)]] = True
        spread(rank, needed, needed[:0])

    slots = np.append(
        _slots_of(graph, lists)[np.isin(graph.targets[_slots_of(graph, lists)], threads)],
        _downward(graph, ranks),
    )
    if len(slots):
        graph = graph._replace(targets=np.array(graph.targets))
        graph.targets[slots] = NULL
    return Settled(replace(view, graph=graph, roots=roots.take(np.flatnonzero(is_kept))), ranks)


def _slots_of(graph: Graph, holders: Integers) -> Longs:
    return concatenated_ranges(graph.starts[holders], graph.starts[holders + 1] - graph.starts[holders])


def _held_by(graph: Graph, holders: Integers) -> Indexes:
    targets = graph.targets[_slots_of(graph, holders)]
    return np.unique(targets[targets >= 0])


def _entered(graph: Graph, ranks: Bytes, barred: Integers, ignored: Integers) -> Indexes:
    """Those of the barred objects that something with a rank holds strongly."""
    marks = np.zeros(len(ranks), np.uint8)
    marks[barred], marks[ignored] = _BARRED, _IGNORED
    _mark_entered(graph, ranks, marks)
    return np.extract(marks[barred] == _ENTERED, barred).astype(np.int32)


_BARRED, _ENTERED, _IGNORED = 1, 2, 3


@kernel
def _mark_entered(graph: Graph, ranks: Bytes, marks: Bytes) -> None:
    for holder in range(len(ranks)):
        if ranks[holder] != Rank.NONE.value and marks[holder] != _IGNORED:
            first = np.int64(graph.starts[holder])
            for place in range(first, np.int64(graph.starts[holder + 1])):
                target = graph.targets[place]
                if (
                    target >= 0
                    and marks[target] == _BARRED
                    and place - first != graph.referent_slots[graph.class_of[holder]]
                ):
                    marks[target] = _ENTERED


def _downward(graph: Graph, ranks: Bytes) -> Longs:
    """The slots that lead to an object of a more lasting rank than their holder's."""
    found = np.empty(_find_downward(graph, ranks, np.empty(0, np.int64)), np.int64)
    _find_downward(graph, ranks, found)
    return found


@kernel
def _find_downward(graph: Graph, ranks: Bytes, found: Longs) -> int:
    count = 0
    for holder in range(len(ranks)):
        if Rank.STATIC.value < ranks[holder] < Rank.NONE.value:
            for place in range(np.int64(graph.starts[holder]), np.int64(graph.starts[holder + 1])):
                if graph.targets[place] >= 0 and ranks[graph.targets[place]] < ranks[holder]:
                    if count < len(found):
                        found[count] = place
                    count += 1
    return count
