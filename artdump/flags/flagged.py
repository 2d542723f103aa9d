"""A heap together with its classes' flags, under one layout."""

import numpy as np

from artdump.core.cache import once
from artdump.flags.class_forms import forms_fitting_stored_size
from artdump.flags.cost import ClassCosts, flags_field_costs
from artdump.flags.kinds import Kind, classify, rebuilt_kinds, stated_kinds
from artdump.flags.layout import Layout, choose_layout
from artdump.flags.schemes import rebuild_flags
from artdump.heap.app_images import app_image_objects
from artdump.heap.class_tables import held_by_omitted_fields
from artdump.heap.model import HeapModel
from artdump_parsers.compute.columns import UNKNOWN, Bools, Bytes, Indexes, Longs
from artdump_parsers.model.snapshot import Runtime
from artdump_parsers.notices import Notice, warning
from artdump_parsers.vm.releases import Release


class FlaggedHeap:
    def __init__(self, heap: HeapModel, release: Release | None, pointer_size: int | None) -> None:
        self.heap = heap
        self.kinds = classify(heap.classes)
        self.layout: Layout = choose_layout(heap, self.kinds, release, pointer_size)

    @once
    def flags(self) -> Longs:
        return rebuild_flags(self.heap, self.kinds, self.layout.scheme)

    @once
    def flags_as_stored(self) -> Longs:
        """Rebuilt in the numbering of the stored words, which a requested layout does not change."""
        if self.heap.classes.graph is not None:
            return self._kind_bits(rebuilt_kinds(self.heap.classes))
        return rebuild_flags(self.heap, self.kinds, self.layout.own.stored_scheme or self.layout.scheme)

    @once
    def stored_flags(self) -> Longs:
        """What the rebuilt words are checked against: for a graph, the bits of the kind that it states."""
        classes = self.heap.classes
        return classes.stored.flags if classes.graph is None else self._kind_bits(stated_kinds(classes))

    def _kind_bits(self, kinds: Bytes) -> Longs:
        return np.where(kinds == Kind.UNKNOWN, UNKNOWN, self.layout.scheme.bits_by_kind()[kinds])

    @once
    def is_checked(self) -> Bools:
        checked: Bools = (self.stored_flags != UNKNOWN) & (self.flags_as_stored != UNKNOWN)
        return checked

    @once
    def is_mismatched(self) -> Bools:
        mismatched: Bools = self.is_checked & (self.flags_as_stored != self.stored_flags)
        return mismatched

    @once
    def app_images(self) -> Indexes:
        return app_image_objects(self.heap)

    @once
    def held_by_omitted_fields(self) -> Indexes:
        return held_by_omitted_fields(self.heap)

    @once
    def costs(self) -> ClassCosts:
        return flags_field_costs(self.heap, self.layout)

    def notices(self) -> list[Notice]:
        layout, origin = self.layout, self.heap.origin
        if origin.runtime is Runtime.ART and not origin.releases:
            cause = f"its classes have the layout of no known ART release, so {layout.label}'s stands in"
            return [warning("unknown_layout", cause)]
        geometry = layout.stored_geometry(min(layout.pointer_sizes))
        if geometry is None:
            return []
        is_stored = self.heap.classes.stored.class_sizes != UNKNOWN
        unexplained = int((is_stored & ~forms_fitting_stored_size(self.heap, geometry).any(axis=0)).sum())
        if unexplained:
            cause = f"{unexplained:,} class sizes do not fit ART's formula, so their cost is less sure"
            return [warning("odd_class_sizes", cause)]
        return []
