"""`@kernel` and `@helper`: the only way in which artdump uses Numba.

A kernel takes arrays, numbers and named tuples of those, allocates nothing, and runs without the GIL.
It may call helpers. Numba is imported when a kernel is first called, never before.
"""

from artdump_parsers.kernels.decorators import helper, kernel

__all__ = ["helper", "kernel"]
