"""`@kernel` and `@helper`: the only way in which artdump uses Numba.

A kernel takes arrays, numbers and named tuples of those, allocates nothing, and runs without the GIL.
It may call helpers, and return numbers. Numba is imported only to compile one that is not in the cache,
or to run one that LLVM's linker alone cannot.
"""

from artdump_parsers.compute.kernels.decorators import helper, kernel
from artdump_parsers.compute.kernels.intrinsics import prefetch

__all__ = ["helper", "kernel", "prefetch"]
