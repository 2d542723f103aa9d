"""A smallest set of references whose removal frees some objects: a minimum cut, by Dinic's algorithm."""

from typing import NamedTuple

import numpy as np

from artdump.heap.slots import CLASS_SLOT
from artdump.retention.graph import Graph, level_of, slot_count, target_of
from artdump_parsers.compute.columns import NULL, Bools, Indexes, Longs
from artdump_parsers.compute.kernels import helper, kernel

_UNCUTTABLE = 2**30


class Cut(NamedTuple):
    holders: Indexes
    slots: Indexes
    targets: Indexes
    roots: Longs
    """Positions among the roots that were given."""


class Rules(NamedTuple):
    is_held: Bools
    weakest: int
    is_pinned: Bools
    """Objects that stay alive whatever is cut."""


class _Network(NamedTuple):
    """Flow runs against the references, from the objects to free up to the roots.

    Arcs come in pairs: an even one for a reference, and the next for undoing flow along it.
    """

    last_arcs: Indexes
    earlier_arcs: Indexes
    heads: Indexes
    capacities: Indexes
    slots: Indexes
    """By pair; for a root, its position."""


def smallest_cut(graph: Graph, rules: Rules, roots: Indexes, targets: Indexes) -> Cut | None:
    """Of the smallest cuts, the one nearest the targets. None if nothing that can be cut frees them."""
    count = len(graph.class_of)
    pairs = len(graph.targets) + 2 * count + len(roots) + len(targets)
    earlier_arcs, heads, capacities = (np.empty(2 * pairs, np.int32) for _ in range(3))
    network = _Network(
        np.full(count + 2, NULL, np.int32), earlier_arcs, heads, capacities, np.empty(pairs, np.int32)
    )
    arcs = _connect(graph, rules, roots, targets, network)
    distances, queue, cursors = (np.empty(count + 2, np.int32) for _ in range(3))
    if _saturate(network, distances, queue, cursors) >= _UNCUTTABLE:
        return None
    holders, held = heads[:arcs:2], heads[1:arcs:2]
    crossing = np.flatnonzero((distances[held] >= 0) & (distances[holders] < 0))
    is_root = holders[crossing] >= count
    references = crossing[~is_root]
    return Cut(
        holders[references],
        network.slots[references],
        held[references],
        network.slots[crossing[is_root]].astype(np.int64),
    )


@helper
def _add_pair(network: _Network, arcs: int, held: int, holder: int, slot: int, capacity: int) -> int:
    network.slots[arcs >> 1] = slot
    network.heads[arcs], network.capacities[arcs] = holder, capacity
    network.earlier_arcs[arcs], network.last_arcs[held] = network.last_arcs[held], arcs
    network.heads[arcs + 1], network.capacities[arcs + 1] = held, 0
    network.earlier_arcs[arcs + 1], network.last_arcs[holder] = network.last_arcs[holder], arcs + 1
    return arcs + 2


@kernel
def _connect(graph: Graph, rules: Rules, roots: Indexes, targets: Indexes, network: _Network) -> int:
    count = len(graph.class_of)
    source, sink, arcs = count, count + 1, 0
    for target in targets:
        arcs = _add_pair(network, arcs, source, target, 0, _UNCUTTABLE)
    for position in range(len(roots)):
        arcs = _add_pair(network, arcs, roots[position], sink, position, 1)
    for holder in range(count):
        if rules.is_pinned[holder]:
            arcs = _add_pair(network, arcs, holder, sink, 0, _UNCUTTABLE)
        for slot in range(CLASS_SLOT, slot_count(graph, holder) if rules.is_held[holder] else CLASS_SLOT):
            held = target_of(graph, holder, slot)
            if held >= 0 and not rules.is_pinned[held] and level_of(graph, holder, slot) <= rules.weakest:
                arcs = _add_pair(network, arcs, held, holder, slot, 1)
    return arcs


@kernel
def _saturate(network: _Network, distances: Indexes, queue: Indexes, cursors: Indexes) -> int:
    """Returns the flow. Afterwards, what still has a distance is on the targets' side of the cut."""
    heads, capacities = network.heads, network.capacities
    source, sink, flow = len(distances) - 2, len(distances) - 1, 0
    for node in range(len(distances)):
        distances[node] = NULL
    while flow < _UNCUTTABLE:
        queue[0], distances[source], head, tail = source, 0, 0, 1
        # The sink is never queued, so paths of every length are found in one round.
        reaches_sink = False
        while head < tail:
            node = queue[head]
            head += 1
            arc = cursors[node] = network.last_arcs[node]
            while arc >= 0:
                if capacities[arc] > 0 and distances[heads[arc]] < 0:
                    if heads[arc] == sink:
                        reaches_sink = True
                    else:
                        distances[heads[arc]] = distances[node] + 1
                        queue[tail] = heads[arc]
                        tail += 1
                arc = network.earlier_arcs[arc]
        if not reaches_sink:
            break
        flow += _push_blocking_flow(network, distances, cursors, queue)
        for node in range(len(distances)):
            distances[node] = NULL
    return flow


@helper
def _push_blocking_flow(network: _Network, distances: Indexes, cursors: Indexes, path: Indexes) -> int:
    heads, capacities = network.heads, network.capacities
    source, sink = len(distances) - 2, len(distances) - 1
    node, depth, flow = source, 0, 0
    while flow < _UNCUTTABLE:
        if node == sink:
            pushed = _UNCUTTABLE
            for arc in path[:depth]:
                pushed = min(pushed, capacities[arc])
            for arc in path[:depth]:
                capacities[arc] -= pushed
                capacities[arc ^ 1] += pushed
            flow += pushed
            node, depth = source, 0
        arc = cursors[node]
        while arc >= 0 and not (
            capacities[arc] > 0 and (heads[arc] == sink or distances[heads[arc]] == distances[node] + 1)
        ):
            arc = network.earlier_arcs[arc]
        cursors[node] = arc
        if arc >= 0:
            path[depth] = arc
            depth += 1
            node = heads[arc]
        elif depth == 0:
            break
        else:
            distances[node] = NULL
            depth -= 1
            node = heads[path[depth] ^ 1]
    return flow
