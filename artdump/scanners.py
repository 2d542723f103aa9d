"""For writing scanners to give to `Heap.replay()` or `artdump replay --scanner`. See docs/replay.md."""

from artdump.collector.scanning.accessors import (
    GET_CLASS,
    GET_CLASS_FLAGS,
    SIZE_OF,
    Access,
    Accessor,
    Holder,
    IfConstant,
    Inline,
    Word,
)
from artdump.collector.scanning.scanner import ClassFacts, Scanner
from artdump.collector.scanning.shipped import (
    AFTER,
    BEFORE,
    CC,
    CC_BEFORE,
    CMC,
    CMC_BEFORE,
    GET_LENGTH,
    GET_REFERENCE_OFFSETS,
    TODAY,
    VISIT_CLASS,
    VISIT_SLOTS,
)

__all__ = [
    "AFTER",
    "BEFORE",
    "CC",
    "CC_BEFORE",
    "CMC",
    "CMC_BEFORE",
    "GET_CLASS",
    "GET_CLASS_FLAGS",
    "GET_LENGTH",
    "GET_REFERENCE_OFFSETS",
    "SIZE_OF",
    "TODAY",
    "VISIT_CLASS",
    "VISIT_SLOTS",
    "Access",
    "Accessor",
    "ClassFacts",
    "Holder",
    "IfConstant",
    "Inline",
    "Scanner",
    "Word",
]
