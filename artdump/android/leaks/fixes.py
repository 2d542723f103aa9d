"""Finds the references to cut for a leak, among those that an app's code can do something about."""

import numpy as np

from artdump.android.leaks.causes import BINDER, Cause, Leaks
from artdump.android.leaks.rules import Verdict
from artdump.heap.slots import FIRST_FIELD, Member
from artdump.retention.cuts import Cut
from artdump.retention.levels import Level
from artdump.retention.owners.conventions import MemberKind
from artdump.retention.path_tables import find_cut
from artdump_parsers.compute.columns import Bools, Longs
from artdump_parsers.model.classes import CLASS, CLASS_LOADER
from artdump_parsers.model.snapshot import RootKind

_MESSAGE_QUEUE = "android.os.MessageQueue"
_QUEUE_LINKS = (("android.os.Message", "next"), (_MESSAGE_QUEUE, "mMessages"), (_MESSAGE_QUEUE, "mLast"))


class Cutter:
    def __init__(self, leaks: Leaks) -> None:
        heap = leaks.android.heap
        self._leaks = leaks
        is_gone = leaks.has_verdict(Verdict.GONE, Verdict.LEAK)
        # The cut goes above whatever should be gone itself, and above a Binder, whose holders are the news.
        self._keeps_its_own: Bools = is_gone | heap.classes.extending(BINDER)[heap.objects.classes]
        self._is_plumbing = _plumbing(leaks)
        self._stays = _staying(leaks, is_gone)

    def cut(self, cause: Cause) -> tuple[Cut, Longs] | None:
        targets, leaks = np.union1d(cause.heads, cause.objects), self._leaks
        # Only a capture can be cut where, for one, a running thread is itself the inner class.
        for is_fixed in (self._is_plumbing | leaks.is_capture, self._is_plumbing):
            if found := find_cut(
                leaks.writer, Level.STRONG, targets, is_fixed, self._keeps_its_own, self._stays
            ):
                return found
        return find_cut(leaks.writer, Level.STRONG, targets)


def _plumbing(leaks: Leaks) -> Bools:
    """By member: the insides of collections and of message queues."""
    classes, names = leaks.android.heap.classes, leaks.android.names
    is_plumbing: Bools = leaks.member_kinds == MemberKind.PLUMBING
    is_plumbing[Member.CLASS_POINTER] = True
    for class_name, field in _QUEUE_LINKS:
        is_link = classes.fields.named(field) & classes.named(class_name)[classes.fields.owners]
        is_plumbing[FIRST_FIELD : names.first_static] |= is_link
    return is_plumbing


def _staying(leaks: Leaks, is_gone: Bools) -> Bools:
    """By object: it lives on after the fix, so a cut above it is none."""
    view, heap = leaks.android.view, leaks.android.heap
    # `find_cut` decides about classes itself, since they can be what leaks.
    stays = (
        leaks.has_verdict(Verdict.ALIVE) & ~heap.classes.extending(CLASS, CLASS_LOADER)[heap.objects.classes]
    )
    stays[leaks.android.values.instances_of(_MESSAGE_QUEUE)] = True
    stays[view.roots.objects[view.roots.kinds == RootKind.THREAD_OBJECT]] = True
    stays &= ~is_gone & (leaks.levels_once_fixed == Level.STRONG)
    return stays
