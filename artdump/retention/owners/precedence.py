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
from artdump_parsers.compute.columns import Bytes, Indexes, Integers, Longs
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

    holders, held = _strong_references(graph, np.append(pools, late))

    def entered(barred: Integers) -> Indexes:
        """Those that something with a rank holds."""
        return np.intersect1d(barred, held[(ranks[holders] != Rank.NONE) & ~np.isin(holders, lists)]).astype(
            np.int32
        )

    def spread(rank: Rank, starts: Integers, barred: Integers) -> None:
        unseen = search.levels[barred]
        search.levels[barred] = Level.STRONG
        search.start_from(starts)
        if rank is Rank.THREAD and view.immortal_as is not None:
            search.adopt(view.immortal)
        search.levels[barred] = unseen
        _rank_the_new(search.levels, rank.value, ranks)

    lasting = roots.objects[~is_thread & ~is_passing]
    spread(Rank.STATIC, lasting, np.append(pools, late))
    spread(Rank.POOL, np.append(lasting, entered(pools)), late)
    named = entered(threads)
    spread(Rank.THREAD, np.append(threads, entered(cleanables)), threads[:0])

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

    of_lists = graph.places_of(lists)
    cut = np.append(of_lists[np.isin(graph.targets[of_lists], threads)], _downward(graph, ranks))
    return Settled(replace(view, graph=graph.without(cut), roots=roots.take(np.flatnonzero(is_kept))), ranks)


def _held_by(graph: Graph, holders: Integers) -> Indexes:
    targets = graph.targets_at(graph.places_of(holders))
    return np.unique(targets[targets >= 0])


def _strong_references(graph: Graph, wanted: Integers) -> tuple[Longs, Indexes]:
    """The holders and the targets of those that lead to these objects."""
    # The spare cells are for the targets that are negative.
    is_wanted = np.zeros(len(graph.class_of) + 2, np.bool_)
    is_wanted[wanted] = True
    places = rows_where(is_wanted, graph.targets)
    holders, targets = graph.holders_of(places), graph.targets_at(places)
    is_strong = (targets >= 0) & (
        places - graph.starts[holders] != graph.referent_slots[graph.class_of[holders]]
    )
    return holders[is_strong], targets[is_strong]


@kernel
def _rank_the_new(levels: Bytes, rank: int, ranks: Bytes) -> None:
    for each in range(len(ranks)):
        ranks[each] = min(ranks[each], rank if levels[each] == Level.STRONG.value else Rank.NONE.value)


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
