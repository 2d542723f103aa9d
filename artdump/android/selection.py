"""Finds the objects that a user names: by an id, a class, or any path that a report has printed."""

import re

import numpy as np

from artdump.android.heap import AndroidHeap
from artdump.core.paths import ARROW, root_words, typed_steps
from artdump.heap.class_names import simple_name
from artdump.heap.selection import classes_named, is_id, matching_classes, object_with_id
from artdump.retention.levels import Level
from artdump.retention.owners.folded_heap import FoldedHeap
from artdump.retention.stacks import method_words
from artdump_parsers.compute.columns import Indexes
from artdump_parsers.errors import UsageError
from artdump_parsers.model.snapshot import RootKind

_ROOT = re.compile(r"\((?P<kind>[\w: ]+?)(?: in (?P<method>\S+))?\) (?P<name>[^.]+)(?:\.(?P<field>.+))?")


def objects_named(android: AndroidHeap, what: str | int) -> Indexes:
    heap = android.heap
    if is_id(what):
        return np.array([object_with_id(heap, what)], np.int32)
    if not matching_classes(heap, str(what)).any():
        steps = typed_steps(str(what))
        if (found := _at_path(android, steps)) is not None and len(found):
            return found
        if found is not None or len(steps) > 1 or steps[0].startswith("("):
            why = "names no path" if found is None else "leads to no object"
            raise UsageError(f"{heap.origin.path}: {what} {why} here. Copy a path from `artdump owners`.")
    return np.flatnonzero(classes_named(heap, str(what))[heap.objects.classes]).astype(np.int32)


def largest_named(android: AndroidHeap, what: str | int) -> tuple[int, int]:
    """The one that retains most, and how many there are. A class without instances stands for its statics."""
    if not len(objects := objects_named(android, what)):
        classes = android.heap.classes
        objects = classes.objects[classes_named(android.heap, str(what)) & classes.is_present][:1]
    if not len(objects):
        raise UsageError(f"{android.heap.origin.path}: there is no object of {what}.")
    weights = sum(android.retention(Level.SOFT).retained_by(objects)) if len(objects) > 1 else 0
    return int(objects[np.argmax(weights)]), len(objects)


def _at_path(android: AndroidHeap, steps: list[str]) -> Indexes | None:
    follower = android.follower()
    if root := _ROOT.fullmatch(steps[0]):
        found = follower.followed(_roots(android, root), [*filter(None, [root["field"]]), *steps[1:]])
    else:
        found = follower.objects_at(steps)
    if (found is None or not len(found)) and any(" " in each for each in steps):
        # Only the owners know what is shared, and by whom.
        owners = android.cache.get("spellings", android.owners(Level.SOFT).by_spelling).get(ARROW.join(steps))
        return _kept_fold(android).entries(np.array([each.node for each in owners])) if owners else found
    return found


def _kept_fold(android: AndroidHeap) -> FoldedHeap:
    return android.cache.get(
        (FoldedHeap, "with what is shared"), lambda: android.folded(Level.SOFT), is_large=True
    )


def _roots(android: AndroidHeap, wanted: re.Match[str]) -> Indexes:
    heap, kinds = android.heap, [each for each in RootKind if root_words(each) == wanted["kind"]]
    is_named = np.array([simple_name(name) == wanted["name"] for name in heap.classes.names], np.bool_)
    # The owners' roots are fewer, and so nearer to what a report meant.
    for roots in (android.settled.view.roots, android.view.roots):
        roots = roots.take(
            np.flatnonzero(np.isin(roots.kinds, kinds) & is_named[heap.objects.classes[roots.objects]])
        )
        methods = (each and method_words(each) for each in android.stacks.frames_of(roots))
        if len(
            found := np.unique(
                roots.objects[np.array([wanted["method"] in (None, each) for each in methods], np.bool_)]
            )
        ):
            break
    return found
