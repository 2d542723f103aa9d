"""The classifier: what kind of object each class makes, from the hierarchy alone."""

from enum import IntEnum

import numpy as np

from artdump_parsers.compute.columns import Bytes
from artdump_parsers.model.classes import CLASS, CLASS_LOADER, DEX_CACHE, STRING, Classes, StatedKind


class Kind(IntEnum):
    NORMAL = 0
    NO_REFERENCES = 1
    STRING = 2
    PRIMITIVE_ARRAY = 3
    OBJECT_ARRAY = 4
    CLASS = 5
    CLASS_LOADER = 6
    DEX_CACHE = 7
    SOFT_REFERENCE = 8
    WEAK_REFERENCE = 9
    FINALIZER_REFERENCE = 10
    PHANTOM_REFERENCE = 11
    UNKNOWN = 12
    """The class, or one above it, is not in the input."""

    @property
    def label(self) -> str | None:
        return None if self is Kind.UNKNOWN else self.name.lower()


REFERENCE_KINDS = (Kind.SOFT_REFERENCE, Kind.WEAK_REFERENCE, Kind.FINALIZER_REFERENCE, Kind.PHANTOM_REFERENCE)
"""In the order in which the collector tests for them."""


def classify(classes: Classes) -> Bytes:
    """Where a graph hides what the rules need, its own word for the kind stands in."""
    kinds = rebuilt_kinds(classes)
    return np.where(kinds == Kind.UNKNOWN, stated_kinds(classes), kinds)


def stated_kinds(classes: Classes) -> Bytes:
    if classes.graph is None:
        return np.full(len(classes), Kind.UNKNOWN, np.uint8)
    kinds: Bytes = np.array([Kind[each.name] for each in StatedKind], np.uint8)[classes.graph.kinds]
    # Graphs have no kind of their own for primitive arrays.
    kinds[(kinds == Kind.NO_REFERENCES) & classes.is_array] = Kind.PRIMITIVE_ARRAY
    return kinds


def rebuilt_kinds(classes: Classes) -> Bytes:
    may_hide_slots = classes.graph is not None and classes.graph.hides_fields & (classes.slot_counts == 0)
    # As in ART's class linker, the first rule that matches wins.
    rules = {
        Kind.OBJECT_ARRAY: classes.is_object_array,
        Kind.PRIMITIVE_ARRAY: classes.is_array,
        Kind.CLASS: classes.named(CLASS),
        Kind.STRING: classes.named(STRING),
        Kind.DEX_CACHE: classes.named(DEX_CACHE),
        Kind.CLASS_LOADER: classes.extending(CLASS_LOADER),
        Kind.SOFT_REFERENCE: classes.extending("java.lang.ref.SoftReference"),
        Kind.WEAK_REFERENCE: classes.extending("java.lang.ref.WeakReference"),
        Kind.FINALIZER_REFERENCE: classes.extending(
            "java.lang.ref.FinalizerReference", "java.lang.ref.FinalReference"
        ),
        Kind.PHANTOM_REFERENCE: classes.extending("java.lang.ref.PhantomReference"),
        Kind.UNKNOWN: ~classes.has_all_ancestors | may_hide_slots,
        # A primitive class is never linked, so it never gains the flag.
        Kind.NO_REFERENCES: (classes.slot_counts == 0) & ~classes.is_primitive,
    }
    return np.select(list(rules.values()), list(rules), Kind.NORMAL).astype(np.uint8)
