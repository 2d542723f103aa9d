"""Finds leaked objects and groups them by cause. None of this needs dominators."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from artdump.android import gaps
from artdump.android.conventions import CONVENTIONS
from artdump.android.heap import AndroidHeap
from artdump.android.leaks.clusters import clusters_of
from artdump.android.leaks.fingerprints import StableNames, fingerprint_of
from artdump.android.leaks.judging import Answer, Judge
from artdump.android.leaks.rules import Rule, Verdict
from artdump.android.leaks.threads import DiscreetPathWriter
from artdump.core.cache import once
from artdump.heap.slots import FIRST_FIELD, SlotTable, member_of
from artdump.retention.levels import Level
from artdump.retention.owners.conventions import CAPTURE_PREFIXES, folding_for
from artdump.retention.path_tables import PathWriter
from artdump.retention.search import Search
from artdump.retention.ties import ByHash, settle_by_hash
from artdump.retention.view import STACK_ROOTS
from artdump_parsers.compute.columns import NULL, Bools, Bytes, Ids, Indexes
from artdump_parsers.compute.kernels import kernel
from artdump_parsers.model.snapshot import RootKind
from artdump_parsers.notices import Notice, warning
from artdump_parsers.plurals import counted

BINDER = "android.os.Binder"
_TRANSIENT_ROOTS = (*STACK_ROOTS, RootKind.JNI_MONITOR, RootKind.MONITOR_USED)


class RuleOutcome(NamedTuple):
    name: str
    instances: int
    leaked: int
    doubt: Notice | None
    """Why the input cannot tell."""


@dataclass
class Cause:
    fingerprint: str
    objects: Indexes
    """The leaked ones; the first gives the leak its headline."""
    heads: Indexes
    """On their paths, the first objects that should be gone."""
    path: Indexes
    """To the first leaked object."""
    suspects: Bools
    """For each step of that path, whether its reference may be the fault."""


class Leaks:
    def __init__(self, android: AndroidHeap, rules: Sequence[Rule]) -> None:
        self.android, self.rules = android, rules
        self._heap = android.heap
        self._judge = Judge(android.heap, android.values, rules)
        self._applied = {
            place: self._judge.apply(rule) for place, rule in enumerate(rules) if rule.verdict is Verdict.LEAK
        }

    @once
    def search(self) -> Search:
        """The shortest paths, from a static before a stack, and from that before a Binder."""
        view = self.android.view
        tiers = np.isin(view.roots.kinds, _TRANSIENT_ROOTS) + 2 * self.is_binder_root
        search = view.search(keeps_paths=True, tiers=tiers)
        if (search.levels[self._accused] == Level.STRONG).any():
            words, is_leaked = self._words, self.has_verdict(Verdict.LEAK)
            by_hash = ByHash(self._is_alive, is_leaked, words.hash_of_member, words.hash_of_class)
            settle_by_hash(view.graph, self.android.names, search, Level.STRONG, by_hash)
        return search

    @once
    def _accused(self) -> Indexes:
        """The objects that meet a rule for leaks, whether or not anything holds them."""
        met = (objects[answers == Answer.YES] for objects, answers in self._applied.values())
        return np.concatenate([np.empty(0, np.int32), *met])

    @once
    def is_binder_root(self) -> Bools:
        """By root record: whether it is a Binder's, which another process keeps until it lets go."""
        roots = self.android.view.roots
        # hprof-conv leaves this kind of root as it is.
        is_global: Bools = roots.kinds == RootKind.JNI_GLOBAL
        return is_global & self.android.values.is_instance(roots.objects, BINDER)

    @once
    def writer(self) -> PathWriter:
        view = self.android.view
        # With nothing leaked it writes only empty tables, which need no search.
        search = self.search if len(self._accused) else Search(view.graph, keeps_paths=False)
        return DiscreetPathWriter(view, search, self.android.names, self.android.values)

    def _held(self, objects: Indexes) -> Indexes:
        return objects[self.search.levels[objects] == Level.STRONG] if len(objects) else objects

    @once
    def outcomes(self) -> list[RuleOutcome]:
        found = []
        for name in dict.fromkeys(self.rules[place].name for place in self._applied):
            places = [place for place in self._applied if self.rules[place].name == name]
            objects, answers = (
                np.concatenate(each) for each in zip(*map(self._applied.__getitem__, places), strict=True)
            )
            leaked = self._held(np.unique(objects[answers == Answer.YES]))
            undecided = self._held(np.setdiff1d(objects[answers == Answer.UNKNOWN], leaked))
            why = self._why_unseen([self.rules[place] for place in places])
            if len(undecided):
                amount = counted(len(undecided), "object")
                why = warning("missing_fields", f"the input lacks the fields to judge {amount}")
            found.append(RuleOutcome(name, len(np.unique(objects)), len(leaked), why))
        return found

    def _why_unseen(self, rules: Sequence[Rule]) -> Notice | None:
        """Why instances might be there although none was found."""
        classes = self._heap.classes
        if self._heap.origin.is_image:
            return warning("not_running", "an image is no running process")
        names = [name for rule in rules for name in rule.classes]
        if classes.named(*names).any() and not any(rule.is_from_pattern for rule in rules):
            return None
        # The platform's classes keep their names, and LeakCanary asks R8 to keep its own.
        is_the_apps = any(rule.is_users or rule.is_from_pattern for rule in rules)
        may_be_renamed = is_the_apps or any(name.startswith("androidx.") for name in names)
        return gaps.OBFUSCATED if may_be_renamed and self._is_obfuscated_app else self._why_unnamed

    @once
    def _is_obfuscated_app(self) -> bool:
        return gaps.looks_obfuscated_app(self._heap, lowest_share=0)

    @once
    def _why_unnamed(self) -> Notice | None:
        return gaps.why_unnamed(self._heap)

    @once
    def verdicts(self) -> Indexes:
        """By object: the place of the rule that decides it, or NULL. A leak outranks a label."""
        places = np.full(len(self._heap.objects), NULL, np.int32)
        for verdict in (Verdict.ALIVE, Verdict.GONE, Verdict.LEAK):
            for place in reversed(
                [place for place, rule in enumerate(self.rules) if rule.verdict is verdict]
            ):
                objects, answers = self._applied.get(place) or self._judge.apply(self.rules[place])
                places[objects[answers == Answer.YES]] = place
        return places

    def has_verdict(self, *verdicts: Verdict) -> Bools:
        """A mask of the objects that were given one of these verdicts."""
        return np.array([*(rule.verdict in verdicts for rule in self.rules), False])[self.verdicts]

    @once
    def heads(self) -> Indexes:
        """By object: the first on its path that should be gone, or NULL."""
        return self._traced[0]

    @once
    def member_kinds(self) -> Bytes:
        return folding_for(self._heap, self.android.names, CONVENTIONS).member_kinds

    @once
    def is_capture(self) -> Bools:
        """By member: whether a compiler made it for a captured variable, so that code cannot assign to it."""
        names, fields = self.android.names, self._heap.classes.fields
        is_capture = np.zeros(names.member_count, np.bool_)
        for prefix in CAPTURE_PREFIXES:
            is_capture[FIRST_FIELD : names.first_static] |= fields.names.starting_with(prefix)[
                fields.name_rows
            ]
        return is_capture

    @once
    def _words(self) -> StableNames:
        return StableNames(self._heap, self.android.names, self.member_kinds, self._is_obfuscated_app)

    @once
    def _traced(self) -> tuple[Indexes, Ids]:
        search, count = self.search, len(self._heap.objects)
        heads, routes = np.full(count, NULL, np.int32), np.zeros(count, np.uint64)
        marks = self.has_verdict(Verdict.ALIVE), self.has_verdict(Verdict.GONE, Verdict.LEAK)
        _trace(
            self.android.names.table,
            search.order,
            search.parents,
            search.slots,
            self._words.is_named,
            *marks,
            heads,
            routes,
        )
        return heads, routes

    @once
    def _leaked(self) -> Indexes:
        """The leaked objects that are strongly held, in the order of their rules."""
        leaked = self._held(np.flatnonzero(self.has_verdict(Verdict.LEAK)).astype(np.int32))
        return leaked[np.argsort(self.verdicts[leaked], kind="stable")]

    @once
    def levels_once_fixed(self) -> Bytes:
        """By object: how it would be held without the leaked objects and their heads."""
        removed = np.union1d(self._leaked, self.heads[self._leaked])
        levels = self.android.view.search(keeps_paths=False, without=removed).levels
        levels[removed] = Level.UNREACHABLE
        return levels

    def _clusters(self, heads: Indexes) -> Indexes:
        # What lives on anyway, such as a message queue, would join leaks that have nothing in common.
        is_passable = (self.levels_once_fixed != Level.STRONG) | self.has_verdict(Verdict.GONE)
        # All that one inner class or lambda captured has the same cut.
        held = heads[self.search.parents[heads] >= 0]
        holders = self.search.parents[held]
        is_captured = self.is_capture[self.android.names.members(holders, self.search.slots[held])]
        is_passable[holders[is_captured]] = True
        is_passable &= self.search.levels == Level.STRONG
        return clusters_of(self.android.view.graph, heads, is_passable)

    @once
    def causes(self) -> list[Cause]:
        if not any(outcome.leaked for outcome in self.outcomes):
            return []
        leaked, (heads, routes) = self._leaked, self._traced
        _, firsts, route_of = np.unique(routes[heads[leaked]], return_index=True, return_inverse=True)
        prints = np.array([self._fingerprint(int(heads[leaked[first]])) for first in firsts])
        distinct, print_of_route = np.unique(prints, return_inverse=True)
        # A cluster takes the fingerprint of its first object, so that must not depend on addresses.
        ranking = np.lexsort((print_of_route[route_of], self.verdicts[leaked]))
        leaked, own_print = leaked[ranking], print_of_route[route_of][ranking]
        print_of = own_print
        if len(distinct) > 1:
            _, leads, cluster_of = np.unique(
                self._clusters(heads[leaked]), return_index=True, return_inverse=True
            )
            print_of = own_print[leads][cluster_of]
        # A leak's headline and path are those of an object that has its fingerprint.
        by_cause = np.lexsort((own_print != print_of, print_of))
        used, starts = np.unique(print_of[by_cause], return_index=True)
        groups = np.split(leaked[by_cause], starts[1:])
        causes = []
        for fingerprint, objects in zip(distinct[used].tolist(), groups, strict=True):
            path = self.search.path_to(objects[0])
            causes.append(
                Cause(
                    fingerprint,
                    objects,
                    np.unique(heads[objects]),
                    path,
                    self._suspects(path, heads[objects[0]]),
                )
            )
        return causes

    @once
    def _is_alive(self) -> Bools:
        return self.has_verdict(Verdict.ALIVE)

    def _suspects(self, path: Indexes, head: int) -> Bools:
        """The references from the last object that should be alive to the first that should be gone."""
        end = int(np.flatnonzero(path == head)[0])
        start = int(np.flatnonzero(self._is_alive[path[:end]]).max(initial=0))
        steps = np.arange(len(path))
        return (steps >= start) & (steps < end)

    def _fingerprint(self, head: int) -> str:
        """Hashes the suspect fields, less what varies: collections' insides, chains and made-up names."""
        path = self.search.path_to(head)
        steps = np.flatnonzero(self._suspects(path, head))
        targets = path[steps + 1]
        members, is_significant = self._words.significant_references(
            path[steps], self.search.slots[targets], targets
        )
        words = [self._words.of_member(member) for member in dict.fromkeys(members[is_significant].tolist())]
        if not words or not self._is_alive[path[steps[0]]]:
            start = path[steps[0]] if len(steps) else head
            words = [self._words.of_class(self._heap.objects.classes[start]), *words]
        return fingerprint_of(words)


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
