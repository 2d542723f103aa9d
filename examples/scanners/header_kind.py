"""Keeps the kind in each object's lock word, supposing that it had the bits to spare.

The loads are as many, but this one is on a line that was prefetched.
"""

from artdump.scanners import CMC, GET_CLASS_FLAGS, Accessor, Holder, IfConstant, Word

GET_KIND = Accessor(
    "GetLockWordBits", [Word(Holder.OBJECT, "monitor_")], arguments=["mask"], inline=IfConstant("mask")
)

scanner = CMC.replacing(GET_CLASS_FLAGS, GET_KIND)
