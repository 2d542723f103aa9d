"""Finds the leaked objects that each fingerprint of version 1 stood for. Nothing in this may change."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from artdump.android.conventions import CONVENTIONS
from artdump.android.gate.version_1.clusters import clusters_of
from artdump.android.leaks.fingerprints import StableNames, fingerprint_of, hash_of
from artdump.android.leaks.inquiry import EXPECTED_GONE, Leaks
from artdump.android.leaks.machinery import BINDER
from artdump.android.leaks.rules import Verdict, read_book
from artdump.android.leaks.verdicts import Verdicts
from artdump.heap.slots import SlotTable, member_of
from artdump.retention.levels import Level
from artdump.retention.owners.conventions import MemberKind, folding_for, library_classes
from artdump.retention.ties import ByHash, settle_by_hash
from artdump.retention.view import TRANSIENT_ROOTS
from artdump_parsers.compute.columns import NULL, Bools, Ids, Indexes
from artdump_parsers.compute.kernels import kernel
from artdump_parsers.model.snapshot import RootKind

_RULES = [
    "activity",
    "service",
    "fragment",
    "androidx-fragment",
    "view-model",
    "root-view",
    "watched",
    "dead-context",
    "context-impl",
    "dead-view",
    "detached-view",
    "in-a-window",
    "window",
    "view-root",
    "message-queue",
    "toast",
    "editor",
    "composition",
    "recomposer",
    "process-wide",
    "main-thread",
    "live-activity",
    "attached-view",
]
_FRONT_OF_QUEUE = {"tail": "head", "mTail": "mHead", "android.os.MessageQueue.mLast": "mMessages"}
_CAPTURES = ("this$", "val$", "f$", "arg$")


class OldLeaks:
    def __init__(self, leaks: Leaks) -> None:
        android, today = leaks.android, leaks.book.rules
        heap, view, self._names = android.heap, android.view, android.names
        if (kinds := view.immortal_as) is not None:
            # It took the dead objects of a zygote or an app image for garbage.
            view = replace(view, immortal_as=kinds * ~np.isin(kinds, (RootKind.ZYGOTE, RootKind.APP_IMAGE)))
        changed = read_book(Path(__file__).with_name("rules.toml")).rules
        built_in = [*changed, *(each for each in today if each.name not in {one.name for one in changed})]
        rules = [rule for name in _RULES for rule in built_in if rule.name == name and not rule.is_users]
        self._verdicts = Verdicts(
            android, rules + [each for each in today if each.is_users or each.name == EXPECTED_GONE]
        )
        self._view, self._is_alive = view, self._verdicts.among(Verdict.ALIVE)
        self._words = StableNames(heap, self._names, library_classes(heap, CONVENTIONS), leaks.is_obfuscated)
        of_members = folding_for(heap, self._names, CONVENTIONS).member_kinds
        self._is_named: Bools = np.isin(of_members, (MemberKind.NAMED, MemberKind.STATIC))

        roots = view.roots
        is_binder = (roots.kinds == RootKind.JNI_GLOBAL) & android.values.is_instance(roots.objects, BINDER)
        self._search = view.search(
            keeps_paths=True, tiers=np.isin(roots.kinds, TRANSIENT_ROOTS) + 2 * is_binder
        )
        by_hash = ByHash(
            self._is_alive,
            self._verdicts.among(Verdict.LEAK),
            lambda member: hash_of(self._word_of(member)) if self._is_named[member] else 0,
            lambda row: hash_of(self._words.of_class(row)),
        )
        settle_by_hash(view.graph, self._names, self._search, Level.STRONG, by_hash)

    def fingerprints(self) -> tuple[Indexes, np.ndarray]:
        """The objects that had leaked by its rules, rising, and each one's fingerprint."""
        search, verdicts, count = self._search, self._verdicts, len(self._view.objects)
        leaked = verdicts.accused[search.levels[verdicts.accused] == Level.STRONG]
        heads, routes = np.full(count, NULL, np.int32), np.zeros(count, np.uint64)
        marks = self._is_named, self._is_alive, verdicts.among(Verdict.GONE, Verdict.LEAK)
        _trace(self._names.table, search.order, search.parents, search.slots, *marks, heads, routes)
        _, firsts, route_of = np.unique(routes[heads[leaked]], return_index=True, return_inverse=True)
        prints = np.array([self._fingerprint(int(heads[leaked[first]])) for first in firsts], object)[
            route_of
        ]
        if len(firsts) > 1:
            # A cluster has the fingerprint of its first object.
            ranking = np.lexsort((prints, verdicts.places[leaked]))
            clusters = self._clusters(leaked, heads[leaked])[ranking]
            _, leads, cluster_of = np.unique(clusters, return_index=True, return_inverse=True)
            prints[ranking] = prints[ranking][leads][cluster_of]
        return leaked, prints

    def _clusters(self, leaked: Indexes, heads: Indexes) -> Indexes:
        search, removed = self._search, np.union1d(leaked, heads)
        is_passable = self._view.search(keeps_paths=False, without=removed).levels != Level.STRONG
        is_passable |= self._verdicts.among(Verdict.GONE)
        held = heads[search.parents[heads] >= 0]
        members, which = np.unique(
            self._names.members(search.parents[held], search.slots[held]), return_inverse=True
        )
        is_capture = np.array(
            [self._names.name(each).startswith(_CAPTURES) for each in members.tolist()], np.bool_
        )
        is_passable[np.append(removed, search.parents[held][is_capture[which]])] = True
        return clusters_of(self._view.graph, heads, is_passable & (search.levels == Level.STRONG))

    def _fingerprint(self, head: int) -> str:
        path, class_of = self._search.path_to(head), self._view.objects.classes
        path = path[np.flatnonzero(self._is_alive[path[:-1]]).max(initial=0) :]
        members = self._names.members(path[:-1], self._search.slots[path[1:]])
        counts = self._is_named[members] & (class_of[path[:-1]] != class_of[path[1:]])
        words = list(map(self._word_of, dict.fromkeys(members[counts].tolist())))
        if not words or not self._is_alive[path[0]]:
            words.insert(0, self._words.of_class(class_of[path[0]]))
        return fingerprint_of(*words)

    def _word_of(self, member: int) -> str:
        owner, name = self._words.of_class(self._names.holding_class(member)), self._words.of_field(member)
        return f"{owner}.{_FRONT_OF_QUEUE.get(f'{owner}.{name}') or _FRONT_OF_QUEUE.get(name, name)}"


@kernel
def _trace(
    table: SlotTable,
    order: Indexes,
    parents: Indexes,
    slots: Indexes,
    is_named: Bools,
    is_alive: Bools,
    is_gone: Bools,
    heads: Indexes,
    routes: Ids,
) -> None:
    """Finds each object's head, and hashes its route: the fields since the last live object.

    Objects with one route have one fingerprint, which is then made only once.
    """
    for target in order:
        holder, own_class = parents[target], table.class_of[target]
        route = np.uint64(own_class)
        if holder >= 0 and not is_alive[target]:
            route, heads[target] = routes[holder], heads[holder]
            member = member_of(table, holder, slots[target])
            if is_named[member] and own_class != table.class_of[holder]:
                route = (route + np.uint64(member)) * np.uint64(0x9E3779B97F4A7C15)
        routes[target] = route
        if heads[target] < 0 and is_gone[target]:
            heads[target] = target
