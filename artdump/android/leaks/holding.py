"""The heap as it is searched for leaks: without what holds only in passing."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from artdump.android.heap import AndroidHeap
from artdump.android.leaks.rules import Reference
from artdump.android.leaks.verdicts import Verdicts
from artdump.android.thread_names import MAIN_THREAD
from artdump.retention.view import STACK_ROOTS, View
from artdump_parsers.compute.columns import Bools, Indexes
from artdump_parsers.model.classes import REFERENCE, THREAD
from artdump_parsers.model.snapshot import RootKind, Runtime

_BUSY_THREADS = (
    MAIN_THREAD,
    "FinalizerDaemon",
    "FinalizerWatchdogDaemon",
    "Finalizer",
    "LeakCanary-Heap-Dump",
)
_OF_A_FRAME = (*STACK_ROOTS, RootKind.JNI_MONITOR)


def lasting_view(android: AndroidHeap, verdicts: Verdicts, references: Sequence[Reference]) -> View:
    view, values = android.view, android.values
    graph = view.graph
    for holders, field, holds_referent in references:
        (class_name,) = holders.classes
        slots = values.slots(verdicts.meeting(holders), class_name, field)
        slots = slots[slots >= 0]
        if not holds_referent:
            graph = graph.without(slots)
        elif len(slots := slots[values.is_instance(graph.targets[slots], REFERENCE)]):
            graph = graph._replace(targets=graph.targets.copy())
            graph.targets[slots] = values.references(graph.targets[slots], REFERENCE, "referent")
    roots = view.roots.take(np.flatnonzero(~_is_passing(android, verdicts.accused)))
    return replace(view, graph=graph, roots=roots)


def _is_passing(android: AndroidHeap, accused: Indexes) -> Bools:
    """By root. These threads never stay in a frame, but for a JVM's in `main()`."""
    roots, values = android.view.roots, android.values
    threads = np.flatnonzero(roots.kinds == RootKind.THREAD_OBJECT)
    names = values.texts(values.references(roots.objects[threads], THREAD, "name"))
    is_passing: Bools = roots.kinds == RootKind.FINALIZING
    for serial in roots.threads[threads[[name in _BUSY_THREADS for name in names]]].tolist():
        is_local = np.isin(roots.kinds, _OF_A_FRAME) & (roots.threads == serial)
        if android.heap.origin.runtime is Runtime.JVM:
            outermost = roots.frames[is_local].max(initial=0)
            is_local &= (roots.frames < outermost) | np.isin(roots.objects, accused)
        is_passing |= is_local
    return is_passing
