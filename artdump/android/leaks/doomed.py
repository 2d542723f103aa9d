"""Finds what has to go with the leaked objects, since no code can make it let go of them.

The references into that from what stays are the cuts.
"""

import numpy as np

from artdump.android.heap import AndroidHeap
from artdump.android.leaks.fingerprints import StableNames
from artdump.android.leaks.machinery import Grip, Machinery
from artdump.android.leaks.rules import Verdict
from artdump.android.leaks.verdicts import Verdicts
from artdump.heap.slots import CLASS_SLOT
from artdump.retention.levels import Level
from artdump.retention.referrers import Referrers, Trails, spread_back
from artdump.retention.search import Search
from artdump.retention.view import TRANSIENT_ROOTS, View
from artdump_parsers.compute.columns import Bools, Ids, Indexes, Integers

_CONTINUATION = "kotlin.coroutines.jvm.internal.BaseContinuationImpl"
_DEEPEST_CALL = 64


class Doomed:
    def __init__(
        self, android: AndroidHeap, view: View, verdicts: Verdicts, machinery: Machinery, is_held: Bools
    ) -> None:
        self._android, self._view, self._machinery = android, view, machinery
        classes, class_of = android.heap.classes, view.objects.classes
        self.is_dead = verdicts.among(Verdict.GONE, Verdict.LEAK) & is_held
        class_objects, loaders = classes.objects[classes.is_present], classes.loaders[classes.is_present]
        self.is_dead[class_objects] |= (loaders >= 0) & self.is_dead[np.maximum(loaders, 0)]
        self.is_alive = verdicts.among(Verdict.ALIVE) & ~self.is_dead
        self.is_library: Bools = machinery.is_library[class_of]
        """By object. A class object is as its class."""
        self.is_library[class_objects] = machinery.is_library[classes.is_present]

        # Nothing leads on from a leaf, and no way back goes on from a live class, which has most referrers.
        leads_on = (np.diff(view.graph.starts) > 0) | self.is_dead[view.graph.class_objects][class_of]
        self.referrers = Referrers.of(view.graph, is_held, self.is_dead | leads_on & ~self.is_alive)
        self.trails = Trails.empty(len(is_held))
        """Each one's seed is its head: the leaked object that it stands for."""
        is_live = view.search(keeps_paths=False, without=np.flatnonzero(self.is_dead)).levels == Level.STRONG
        is_live &= ~self.is_dead
        self.leaked = verdicts.accused[is_held[verdicts.accused]]
        names = np.array(classes.names, object)[class_of[self.leaked]]
        self.leaked = self.leaked[np.lexsort((names, verdicts.places[self.leaked]))]
        is_part = np.array([rule.is_part for rule in verdicts.rules])[verdicts.places[self.leaked]]

        every = np.ones(android.names.member_count, np.bool_)
        found = self.spread(self.trails, self.leaked[~is_part], ~is_live, every)
        parts = self.leaked[self.trails.seeds[self.leaked] < 0]
        found = np.append(found, self.spread(self.trails, parts, ~is_live, every))
        may_go = is_live & ~self.is_alive & ~view.immortal
        found = self.spread(self.trails, found, may_go, machinery.grips == Grip.FIXED.value)
        self.is_platforms = self._held_by_the_platform()
        self._is_bound: Bools = np.isin(machinery.grips, (Grip.FIXED, Grip.INSIDE))
        self.objects = self.spread(self.trails, found, may_go & ~self.is_platforms, self._is_bound)
        self.is_doomed: Bools = self.trails.seeds >= 0

    def spread(self, trails: Trails, starts: Integers, may_enter: Bools, is_followed: Bools) -> Indexes:
        return spread_back(self.referrers, self._android.names.table, trails, starts, may_enter, is_followed)

    def _held_by_the_platform(self) -> Bools:
        """What libraries keep without passing through an object of the app's."""
        roots, is_barred = self._view.roots, ~self.is_library | self.is_dead | (self.trails.seeds >= 0)
        search = Search(self._view.graph, keeps_paths=False)
        search.levels[is_barred] = Level.STRONG
        search.start_from(roots.objects[~np.isin(roots.kinds, TRANSIENT_ROOTS)])
        # On a JVM, a library's class is held by way of the app's loader.
        search.start_from(np.flatnonzero(self.is_alive))
        found: Bools = (search.levels == Level.STRONG) & ~is_barred
        return found

    def hosts_of(self, targets: Indexes, words: StableNames) -> Ids:
        """A hash of the class in whose source the callback was written that holds on; 0 without one."""
        is_between, count = self.is_doomed & ~self.is_dead, len(self.is_doomed)
        dead = np.flatnonzero(self.is_doomed & self.is_dead)
        below = self.spread(Trails.empty(count), dead, is_between & self.is_library, self._is_bound)
        callbacks = np.unique(self.referrers.into(below)[0])
        callbacks = callbacks[is_between[callbacks] & ~self.is_library[callbacks]]
        class_of, trails = self._view.objects.classes, Trails.empty(count)
        callbacks = callbacks[np.argsort(words.host_hashes(class_of[callbacks]), kind="stable")]
        self.spread(trails, callbacks, is_between, self._is_bound)
        found = trails.seeds[self._outermost(targets)]
        hashes: Ids = words.host_hashes(class_of[found]) * (found >= 0)
        return hashes

    def _outermost(self, objects: Indexes) -> Indexes:
        """For a suspended function, the coroutine that called it: how deep that waits is chance."""
        ends, rows = objects.copy(), np.arange(len(objects))
        for _ in range(_DEEPEST_CALL):
            callers = self._android.values.references(ends[rows], _CONTINUATION, "completion")
            goes_on = self._android.values.is_instance(callers, _CONTINUATION)
            if not len(rows := rows[goes_on]):
                break
            ends[rows] = callers[goes_on]
            objects = np.where(self.is_doomed[ends], ends, objects)
        return objects

    def way_down(self, start: int) -> tuple[list[int], list[int]]:
        """The objects from this one to its head, and the slots between them."""
        graph, objects, slots = self._view.graph, [start], []
        while (holder := objects[-1]) != self.trails.seeds[start]:
            slots.append(slot := int(self.trails.slots[holder]))
            objects.append(
                int(graph.class_objects[graph.class_of[holder]])
                if slot == CLASS_SLOT
                else int(graph.targets[graph.starts[holder] + slot])
            )
        return objects, slots
