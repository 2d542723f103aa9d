"""Groups leaked objects by cause: one for each thing that has to be fixed. None of this needs dominators."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from artdump.android.heap import AndroidHeap
from artdump.android.leaks.cuts import find_cuts
from artdump.android.leaks.doomed import Doomed
from artdump.android.leaks.fingerprints import StableNames, fingerprint_of
from artdump.android.leaks.machinery import Machinery
from artdump.android.leaks.origins import Origin, Origins
from artdump.android.leaks.routes import Routes
from artdump.android.leaks.rules import KnownLeak, RuleBook
from artdump.android.leaks.verdicts import Verdicts
from artdump.retention.levels import Level
from artdump.retention.search import Search
from artdump.retention.view import TRANSIENT_ROOTS, View
from artdump_parsers.compute.columns import NULL, Bools, Indexes, Integers, Longs


class Example(NamedTuple):
    """The path through one cut to a leaked object."""

    cut: int
    path: Indexes
    slots: Indexes
    suspects: Bools
    """By object: whether its reference may be the fault."""
    origin: Origin
    known: KnownLeak | None


@dataclass
class Cause:
    fingerprint: str
    example: Example
    cuts: Longs
    objects: Indexes
    """The leaked ones; the first gives the leak its headline."""
    classes: list[str]
    """Of those that are not merely part of a screen, as its views and fragments are."""
    java_bytes: int
    native_bytes: int


class Causes:
    def __init__(
        self,
        android: AndroidHeap,
        view: View,
        book: RuleBook,
        verdicts: Verdicts,
        held: Search,
        is_obfuscated: bool,
    ) -> None:
        self._android, self._view, self._verdicts = android, view, verdicts
        machinery = self.machinery = Machinery(android, book)
        doomed = self._doomed = Doomed(android, view, verdicts, machinery, held.levels == Level.STRONG)
        is_transient = np.isin(view.roots.kinds, TRANSIENT_ROOTS)
        self._fixed = view.search(keeps_paths=True, tiers=is_transient, without=doomed.objects)
        self._words = StableNames(android.heap, android.names, machinery.is_library, is_obfuscated)
        self.routes = Routes(android, view, doomed, machinery, self._words, self._fixed)
        self.cuts = find_cuts(view, doomed, self.routes, machinery, self._words, held.adopted)
        self._origins = Origins(android, machinery.is_library_declarer, book.known_leaks)
        self._is_freed = (held.levels <= Level.SOFT.value) & (
            doomed.is_doomed | (self._fixed.levels > Level.SOFT.value)
        )
        self.all = self._grouped()
        """The app's first, and the largest first."""

    def _grouped(self) -> list[Cause]:
        cuts, verdicts, view = self.cuts, self._verdicts, self._view
        heads, is_root = (
            self._doomed.trails.seeds[cuts.targets],
            np.arange(len(cuts.targets)) >= len(self.routes.targets),
        )
        ranks = np.empty(len(view.objects), np.int32)
        ranks[self._doomed.leaked] = np.arange(len(self._doomed.leaked))
        depths = np.append(self.routes.depths, self._doomed.is_dead[cuts.targets[is_root]])
        best_first = np.lexsort((ranks[heads], depths, is_root, verdicts.places[heads]))
        signatures, firsts, which = np.unique(
            cuts.signatures[best_first], return_index=True, return_inverse=True
        )
        examples: dict[str, Example] = {}
        prints = np.empty(len(signatures), object)
        for place in np.argsort(firsts).tolist():
            example = self._example(int(best_first[firsts[place]]))
            prints[place] = fingerprint_of(example.known.name if example.known else str(signatures[place]))
            examples.setdefault(prints[place], example)
        fingerprints, of_signature = np.unique(prints, return_inverse=True)
        of_cut = np.empty(len(heads), np.int64)
        of_cut[best_first] = of_signature[which]

        owners = self._owners(of_cut)
        freed, leaked, count = np.flatnonzero(owners >= 0), self._doomed.leaked, len(fingerprints)
        java, native = (
            np.bincount(owners[freed], each, count) for each in (view.sizes[freed], view.native.of(freed))
        )
        # An object that two bugs hold is in both.
        pairs = np.unique([np.append(of_cut, owners[leaked]), ranks[np.append(heads, leaked)]], axis=1)
        pairs = pairs[:, pairs[0] >= 0]
        causes = []
        for place, (own, rows) in enumerate(
            zip(_rows_by(of_cut, count), _rows_by(pairs[0], count), strict=True)
        ):
            example, objects = examples[fingerprints[place]], leaked[pairs[1, rows]]
            first = example.path[-1]
            main = np.append(heads[own], objects[verdicts.places[objects] <= verdicts.places[first]])
            classes = sorted(set(map(self._words.of_class, np.unique(view.objects.classes[main]).tolist())))
            objects = np.append(first, objects[objects != first])
            causes.append(
                Cause(
                    fingerprints[place], example, own, objects, classes, int(java[place]), int(native[place])
                )
            )
        return sorted(
            causes,
            key=lambda each: (list(Origin).index(each.example.origin), -each.java_bytes - each.native_bytes),
        )

    def _owners(self, of_cut: Longs) -> Indexes:
        """By object: the cause whose fix frees it, or NULL. What two causes hold counts for the nearer."""
        search, order = Search(self._view.graph, keeps_paths=True), np.argsort(of_cut, kind="stable")
        search.levels[~self._is_freed] = Level.STRONG
        search.start_from(self.cuts.targets[order])
        search.finish()
        owners = np.full(len(self._is_freed), NULL, np.int32)
        owners[self.cuts.targets[order[::-1]]] = of_cut[order[::-1]]
        search.pass_down(owners)
        return owners

    def _example(self, cut: int) -> Example:
        routes, doomed = self.routes, self._doomed
        objects, slots = doomed.way_down(int(self.cuts.targets[cut]))
        is_registered = bool(self.cuts.is_of_a_thread[cut])
        if cut < len(routes.targets):
            way, onward = routes.way_to(cut)
            start = self._fixed.path_to(way[0])
            # The way to the route's source may already meet the route.
            start = start[: np.argmax(np.isin(start, way)) + 1]
            skipped = way.index(start[-1])
            middle, onward = way[skipped + 1 :], onward[skipped:]
            objects, slots = [*start, *middle, *objects], [*self._fixed.slots[start[1:]], *onward, *slots]
            is_apps = not doomed.is_library[routes.targets[cut]]
            is_registered = bool(routes.libraries[cut] >= 0 or (routes.is_element[cut] and is_apps))
        path, steps = np.array(objects, np.int32), np.arange(len(objects))
        end = int(np.argmax(doomed.is_dead[path] & doomed.is_doomed[path]))
        suspects = (steps >= np.flatnonzero(doomed.is_alive[path[:end]]).max(initial=0)) & (steps < end)
        references = np.array(slots, np.int32)
        members = self._android.names.members(path[suspects], references[suspects[:-1]])
        return Example(
            cut, path, references, suspects, *self._origins.of(path[suspects], members, is_registered)
        )


def _rows_by(groups: Integers, count: int) -> list[Longs]:
    return np.split(np.argsort(groups, kind="stable"), np.cumsum(np.bincount(groups, minlength=count))[:-1])
