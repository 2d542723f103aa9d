"""Does not push objects that hold no references.

To know which those are, it must load the class and the flags of every object that it marks, before any
prefetch. The objects that it does push load both again when they are scanned.
"""

from artdump.scanners import CMC, GET_CLASS, GET_CLASS_FLAGS

scanner = CMC.on_marking([GET_CLASS, GET_CLASS_FLAGS]).not_pushing(
    ["no_references", "string", "primitive_array"]
)
