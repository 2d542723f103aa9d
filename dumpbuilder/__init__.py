"""Builds heap dumps for tests, samples and benchmarks, in the dialect of any Android release or of HotSpot.

    dump = Dump(android="14")
    node = dump.define("app.Node", fields={"next": "object", "weight": "int"}, statics={"head": None})
    node.statics["head"] = dump.new(node, weight=1, next=dump.new(node, weight=2))
    dump.write("nodes.hprof")

The builder works out flags, layouts and sizes by itself, so that tests can hold artdump against it.
"""

from dumpbuilder.dialect import DIALECTS
from dumpbuilder.dump import Dump, several_snapshots
from dumpbuilder.heap import ROOT_KINDS, Heap
from dumpbuilder.hprof.convert import hprof_conv
from dumpbuilder.hprof.raw import RawDump
from dumpbuilder.library import Library
from dumpbuilder.phone.build import write_phone

__all__ = [
    "DIALECTS",
    "ROOT_KINDS",
    "Dump",
    "Heap",
    "Library",
    "RawDump",
    "hprof_conv",
    "several_snapshots",
    "write_phone",
]
