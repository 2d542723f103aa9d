"""A new flag, for classes whose reference fields follow the header without a gap.

Their number fits in four spare bits of the flags word, so the scan need not load the reference bitmap.
"""

from artdump.scanners import CMC, GET_REFERENCE_OFFSETS

scanner = CMC.skipping(
    GET_REFERENCE_OFFSETS,
    "normal",
    where=lambda cls: cls.reference_fields < 16 and cls.references_end == 8 + 4 * cls.reference_fields,
)
