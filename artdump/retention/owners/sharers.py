"""Names the paths that hold shared objects from outside.

Shared objects that hold one another, as an activity and its views do, are one structure. Its own links
explain nothing, so each part is named after the nearest ways into it.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

import numpy as np

from artdump.core.paths import ARROW
from artdump.retention.owners import trie
from artdump.retention.owners.folded_heap import FoldedHeap
from artdump_parsers.compute.columns import Longs, starts_from_counts
from artdump_parsers.notices import Notice, warning

_MOST_WAYS = 1 << 17
# Each takes a row as long as the deepest path.
_WAYS_AT_ONCE = 1 << 14
_FEWEST_SHARERS = 2
_FARTHEST_WAY_IN = 16


class Way(NamedTuple):
    words: tuple[str, ...]
    """Its steps as they read. Ways that read alike count as one."""
    is_own_code: bool
    through: int | None
    """The node of other shared objects that it comes from."""


class Sharers:
    def __init__(self, folded: FoldedHeap, shared: Longs) -> None:
        self._ways: dict[int, Counter[Way]] = defaultdict(Counter)
        ways = folded.ways_into(shared)
        self.notices: tuple[Notice, ...] = ()
        if len(ways) > _MOST_WAYS:
            cause = (
                f"shared objects are held in {len(ways):,} ways, and only the {_MOST_WAYS:,} most used are"
                " listed, so some have more sharers than they show"
            )
            ways, self.notices = _most_used(ways), (warning("paths_folded", cause),)

        for first in range(0, len(ways), _WAYS_AT_ONCE):
            for node, way, count in _traced(folded, ways[first : first + _WAYS_AT_ONCE]):
                self._ways[node][way] = self._ways[node].get(way, 0) + count

    def ranked(self, instances: Mapping[int, int]) -> dict[int, list[Way]]:
        """The ways into each node of shared objects, the most telling first. `instances` is by node."""
        ways = {shared: _most_telling_first(counts) for shared, counts in self._ways.items()}
        structures = _cycles(
            {
                shared: [way.through for way in own if way.through is not None and way.through in ways]
                for shared, own in ways.items()
            }
        )
        outside: dict[int, list[Way]] = {shared: [] for shared in ways}
        inside: dict[int, list[int]] = {}
        for shared, own in ways.items():
            links = Counter[int]()
            for way in own:
                if way.through is not None and structures.get(way.through) == structures[shared]:
                    links[way.through] += self._ways[shared][way]
                else:
                    outside[shared].append(way)
            # If only some objects of a part hold these, a way into it may lead to the others.
            inside[shared] = [part for part, count in links.items() if count >= instances[part]]
        return {shared: _ways_in(shared, outside, inside, own) for shared, own in ways.items()}


def texts_of(ways: Iterable[Way]) -> tuple[str, ...]:
    return tuple(map(ARROW.join, dict.fromkeys(way.words for way in ways)))


def _most_used(ways: Longs) -> Longs:
    """The most used ways. Each node has an equal claim, so only those with very many ways lose any."""
    shared, counts = ways[:, 0], ways[:, -1]
    order = np.lexsort((-counts, shared))
    ranks = np.arange(len(order)) - np.searchsorted(shared[order], shared[order])
    return ways[np.sort(order[np.argsort(ranks, kind="stable")[:_MOST_WAYS]])]


def _traced(folded: FoldedHeap, ways: Longs) -> Iterator[tuple[int, Way, int]]:
    """Each way, between its node and its count.

    Within an owner or other shared objects, a way is cut short to its last field.
    """
    shared, holders, last_labels, counts = ways[(ways[:, 2] >= 0) | (ways[:, 0] != ways[:, 1])].T
    rows, nodes, around = np.arange(len(shared)), folded.lineages(holders), folded.parents[shared]
    labels, ends = folded.labels[nodes], folded.depths[holders]
    is_other = (labels >= trie.SHARED_LABEL_BASE) & (nodes != folded.lineages(around))
    through = np.where(is_other.any(axis=1), nodes[rows, is_other.argmax(axis=1)], trie.ROOT)
    is_short = (around != trie.ROOT) | (through != trie.ROOT)
    labels[rows, ends] = last_labels
    ends = ends + (last_labels >= 0)
    places = np.arange(labels.shape[1], dtype=np.uint8)
    last_fields = (places * ((places < ends[:, None]) & ~trie.is_contents(labels))).max(axis=1)
    firsts = last_fields * is_short
    steps = labels[(places >= firsts[:, None]) & (places < ends[:, None])]
    bounds = starts_from_counts(ends - firsts)
    is_qualified = np.zeros(len(steps), np.bool_)
    is_qualified[bounds[:-1][is_short]] = True
    texts = folded.words.texts(steps, is_qualified).tolist()
    words = map(tuple, map(texts.__getitem__, map(slice, bounds[:-1].tolist(), bounds[1:].tolist())))
    is_own_code = folded.words.are_own_code(labels[rows, last_fields]).tolist()
    found = map(Way, words, is_own_code, [each or None for each in through.tolist()])
    return zip(shared.tolist(), found, counts.tolist(), strict=True)


def _most_telling_first(counts: Counter[Way]) -> list[Way]:
    return sorted(
        counts, key=lambda way: (way.through is not None, not way.is_own_code, -counts[way], way.words)
    )


def _ways_in(
    shared: int, outside: Mapping[int, list[Way]], inside: Mapping[int, list[int]], own: list[Way]
) -> list[Way]:
    found: list[Way] = []
    seen, nearest = {shared}, {shared}
    for _ in range(_FARTHEST_WAY_IN):
        ways = (way for part in nearest for way in outside[part])
        found += outside[shared] if shared in nearest else _most_telling_first(Counter(ways))
        if len({way.words for way in found}) >= _FEWEST_SHARERS:
            return found
        nearest = {holder for part in nearest for holder in inside[part]} - seen
        seen |= nearest
    # Without a second way in, the structure's own links are all there is to name.
    return found + own


def _cycles(edges: Mapping[int, list[int]]) -> dict[int, int]:
    """A number for each node's strongly connected component, by Kosaraju's algorithm."""
    backwards: dict[int, list[int]] = {node: [] for node in edges}
    for node, targets in edges.items():
        for target in targets:
            backwards[target].append(node)
    seen: set[int] = set()
    finished = [node for start in edges for node in _postorder(edges, start, seen)]
    seen.clear()
    return {node: start for start in reversed(finished) for node in _postorder(backwards, start, seen)}


def _postorder(edges: Mapping[int, list[int]], start: int, seen: set[int]) -> Iterable[int]:
    stack = [] if start in seen else [(start, iter(edges[start]))]
    seen.add(start)
    while stack:
        target = next((each for each in stack[-1][1] if each not in seen), None)
        if target is None:
            yield stack.pop()[0]
        else:
            seen.add(target)
            stack.append((target, iter(edges[target])))
