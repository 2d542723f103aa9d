"""Native memory that the framework has registered with Java objects, such as a bitmap's pixels."""

import numpy as np

from artdump.heap.values import Values
from artdump.retention.view import NativeSizes
from artdump_parsers.model.classes import REFERENCE

_CLEANER = "sun.misc.Cleaner"
_REGISTRY = "libcore.util.NativeAllocationRegistry"
_IS_MALLOCED = 1


def registered_native_sizes(values: Values, keeps_flag_bit: bool = False) -> NativeSizes:
    """A size's lowest bit says whether it came from malloc. ahat counts that bit as a byte."""
    cleaners = values.instances_of(_CLEANER)
    thunks = values.references(cleaners, _CLEANER, "thunk")
    registries = values.references(thunks, f"{_REGISTRY}$CleanerThunk", "this$0")
    sizes = values.numbers(registries, _REGISTRY, "size").values
    if not keeps_flag_bit:
        sizes &= ~_IS_MALLOCED
    referents = values.references(cleaners, REFERENCE, "referent")
    # A cleaner that has run points to itself.
    is_live = (referents >= 0) & (sizes > 0) & (values.references(cleaners, _CLEANER, "next") != cleaners)
    objects, which = np.unique(referents[is_live], return_inverse=True)
    totals = np.zeros(len(objects), np.int64)
    np.add.at(totals, which, sizes[is_live])
    return NativeSizes(objects, totals)
