"""Names the paths that hold shared objects from outside.

Shared objects that hold one another, as an activity and its views do, are one structure. Its own links
explain nothing, so each part is named after the nearest ways into it.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from artdump.core.paths import Path
from artdump.retention.owners import trie
from artdump.retention.owners.labels import Labels

_FEWEST_SHARERS = 2
_FARTHEST_WAY_IN = 16


class Way(NamedTuple):
    words: tuple[str, ...]
    """Its steps as they read. Ways that read alike count as one."""
    is_own_code: bool
    through: int | None
    """The node of other shared objects that it comes from."""


class Sharers:
    def __init__(self, paths: trie.Trie, labels: Labels) -> None:
        self._trie, self._labels = paths, labels
        self._ways: dict[int, Counter[Way]] = defaultdict(Counter)
        self._paths: dict[tuple[str, ...], Path] = {}

    def add(self, shared: int, holder: int, label: int, count: int) -> None:
        """`shared` and `holder` are nodes, and `label` leads on from the holder."""
        if label < 0 and holder == shared:
            return
        nodes, around = self._ancestry(holder), self._ancestry(shared)[1:]
        through = next(
            (
                each
                for each in reversed(nodes)
                if self._trie.labels[each] >= trie.SHARED_LABEL_BASE and each not in around
            ),
            None,
        )
        labels = [label] * (label >= 0) + [int(self._trie.labels[each]) for each in nodes]
        last = next(place for place, each in enumerate(labels) if not trie.is_contents(each))
        if around or through is not None:
            # Within an owner or other shared objects, only the last field and its class.
            steps = [*map(self._labels.step, labels[:last]), self._labels.qualified_step(labels[last])]
        else:
            steps = list(map(self._labels.step, labels))
        path = Path(reversed(steps))
        way = Way(tuple(map(str, path)), self._labels.is_own_code(labels[last]), through)
        self._paths.setdefault(way.words, path)
        self._ways[shared][way] += count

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

    def paths_of(self, ways: Iterable[Way]) -> tuple[Path, ...]:
        return tuple(self._paths[words] for words in dict.fromkeys(way.words for way in ways))

    def _ancestry(self, node: int) -> list[int]:
        nodes = []
        while node != trie.ROOT:
            nodes.append(node)
            node = int(self._trie.parents[node])
        return nodes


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
