"""Finds the same owner in several dumps."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise

from artdump.retention.owners.tree import Owner

# Of all the sharers of two owners, the part that both must have.
_LEAST_IN_COMMON = 1 / 3
# A sharer of more owners than this, such as the table of interned strings, points to none of them.
_MOST_CANDIDATES = 32


def counterparts(siblings: Sequence[list[Owner]]) -> Iterator[list[list[Owner]]]:
    """Groups the siblings that are one owner. They are by dump, and so is each group."""
    by_key: dict[str, list[list[Owner]]] = defaultdict(lambda: [[] for _ in siblings])
    for dump, owners in enumerate(siblings):
        for owner in owners:
            by_key[owner.key][dump].append(owner)
    for alike in by_key.values():
        if any(owner.is_known_by_sharers for owners in alike for owner in owners):
            yield from _by_sharers(alike)
        else:
            yield alike


def _by_sharers(alike: list[list[Owner]]) -> Iterator[list[list[Owner]]]:
    """Sharers come and go, so each owner joins the most similar one in the dumps before and after it."""
    sharers = [[frozenset(owner.step.sharers) for owner in owners] for owners in alike]
    leaders = {each: each for of_dump in sharers for each in of_dump}

    def leader(each: frozenset[str]) -> frozenset[str]:
        while leaders[each] != each:
            leaders[each] = leaders[leaders[each]]
            each = leaders[each]
        return each

    for old, new in pairwise(sharers):
        for one, other in (*_most_similar(old, new), *_most_similar(new, old)):
            leaders[leader(one)] = leader(other)
    groups: dict[frozenset[str], list[list[Owner]]] = defaultdict(lambda: [[] for _ in alike])
    for dump, owners in enumerate(alike):
        for owner, own in zip(owners, sharers[dump], strict=True):
            groups[leader(own)][dump].append(owner)
    for group in groups.values():
        # The first describes the group.
        yield [sorted(owners, key=lambda each: -each.java_bytes - each.native_bytes) for owners in group]


def _most_similar(
    these: list[frozenset[str]], those: list[frozenset[str]]
) -> Iterator[tuple[frozenset[str], frozenset[str]]]:
    unchanged = set(those)
    places = defaultdict(list)
    for place, other in enumerate(those):
        for sharer in other:
            places[sharer].append(place)
    for one in these:
        if one in unchanged:
            continue
        candidates = {
            place for each in one if len(places[each]) <= _MOST_CANDIDATES for place in places[each]
        }
        similarity, place = max(((_in_common(one, those[each]), each) for each in candidates), default=(0, 0))
        if similarity >= _LEAST_IN_COMMON:
            yield one, those[place]


def _in_common(one: frozenset[str], other: frozenset[str]) -> float:
    both = len(one & other)
    return both / (len(one) + len(other) - both)
