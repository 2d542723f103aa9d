"""Native memory that the framework has registered with Java objects, such as a bitmap's pixels."""

import numpy as np

from artdump.heap.values import Values
from artdump.retention.view import NativeSizes
from artdump_parsers.model.classes import REFERENCE

BITMAP = "android.graphics.Bitmap"
_CLEANER = "sun.misc.Cleaner"
_REGISTRY = "libcore.util.NativeAllocationRegistry"
_DIRECT_BUFFER = "java.nio.DirectByteBuffer"
_IS_MALLOCED = 1


def registered_native_sizes(values: Values, like_ahat: bool = False) -> NativeSizes:
    """ahat also counts a recycled bitmap's old size, and the bit that says whether it came from malloc."""
    cleaners = values.instances_of(_CLEANER)
    thunks = values.references(cleaners, _CLEANER, "thunk")
    registries = values.references(thunks, f"{_REGISTRY}$CleanerThunk", "this$0")
    sizes = values.numbers(registries, _REGISTRY, "size").values
    referents = values.references(cleaners, REFERENCE, "referent")
    if not like_ahat:
        sizes = (sizes & ~_IS_MALLOCED) * (values.numbers(referents, BITMAP, "mRecycled").values == 0)
    # A cleaner that has run points to itself.
    is_live = (referents >= 0) & (sizes > 0) & (values.references(cleaners, _CLEANER, "next") != cleaners)
    referents, sizes = referents[is_live], sizes[is_live]
    if not like_ahat:
        # A JVM's direct buffer has a cleaner if the memory is its own, and a descriptor if that is a file's.
        buffers = values.instances_of(_DIRECT_BUFFER)
        is_own = (values.references(buffers, _DIRECT_BUFFER, "cleaner") >= 0) & (
            values.any_references(buffers, "fd") < 0
        )
        referents = np.append(referents, buffers[is_own])
        sizes = np.append(sizes, values.numbers(buffers[is_own], "java.nio.Buffer", "capacity").values)
    objects, which = np.unique(referents, return_inverse=True)
    totals = np.zeros(len(objects), np.int64)
    np.add.at(totals, which, sizes)
    return NativeSizes(objects, totals)
