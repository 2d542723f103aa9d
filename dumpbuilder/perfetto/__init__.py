"""Writes built heaps as Perfetto traces, as each release from Android 11 does.

trace = process_tree({7: "com.example"}) + b"".join(graph_packets(heap, pid=7))
"""

from dumpbuilder.perfetto.packets import compressed, process_tree
from dumpbuilder.perfetto.phone import write_phone_trace
from dumpbuilder.perfetto.writer import TRACE_DIALECTS, graph_packets, to_trace

__all__ = ["TRACE_DIALECTS", "compressed", "graph_packets", "process_tree", "to_trace", "write_phone_trace"]
