"""Has Perfetto record the heap graphs of some processes in one trace, and checks each."""

from collections.abc import Set
from pathlib import Path

from artdump.adb.processes import Process, running_pids
from artdump.adb.recorder import FREE_SPACE_AND_LOGCAT, Outcome, Recorder, ended
from artdump.adb.trace_config import trace_config
from artdump_parsers.errors import InputError
from artdump_parsers.io.opening import open_source
from artdump_parsers.perfetto.findings import losses_of
from artdump_parsers.perfetto.graph import Graph
from artdump_parsers.perfetto.outline import Outline
from artdump_parsers.perfetto.packets import read_packets
from artdump_parsers.perfetto.recognition import is_trace
from artdump_parsers.perfetto.records import read_records
from artdump_parsers.perfetto.schema import TracePacket

FIRST_SDK_WITH_GRAPHS = 30


class Tracer(Recorder):
    # On a user build, SELinux lets `perfetto` write nowhere else.
    remote_folder = "/data/misc/perfetto-traces"
    suffix = ".pftrace"

    def batches(self, processes: list[Process]) -> list[list[Process]]:
        return [processes] if processes else []

    def _record(self, processes: list[Process], remote: str, local: Path) -> list[Outcome]:
        config = trace_config([process.pid for process in processes], self._build.sdk, self._adb.timeout)
        # By standard input, the only way before Android 12, which also leaves no file.
        words = ["perfetto", "--txt", "-c", "-", "-o", remote]
        reply = self._adb.shell(
            *words, stdin=config.text.encode(), timeout=config.seconds + self._adb.timeout
        )
        if reply.broke_off:
            raise self._broke_off()
        if reply.status:
            advice = "If tracing is off, run `adb shell setprop persist.traced.enable 1`"
            raise InputError(self._adb.serial, f"`perfetto` failed: {reply.reason}", advice)
        self._pull_final(remote, local)
        graphs, is_file_cut = _check_graphs(local)
        failed = [process for process in processes if not graphs.get(process.pid)]
        errors = self._errors(failed, graphs.keys(), is_file_cut) if failed else {}
        return [Outcome(each, errors.get(each), is_cut=graphs.get(each.pid) is False) for each in processes]

    def _errors(self, failed: list[Process], begun: Set[int], is_file_cut: bool) -> dict[Process, InputError]:
        """Perfetto gives none: it succeeds whatever became of each process."""
        if is_file_cut:
            error = InputError(self._adb.serial, "the trace is cut short or damaged", FREE_SPACE_AND_LOGCAT)
            return dict.fromkeys(failed, error)
        try:
            running = running_pids(self._adb, self._build)
        except InputError as lost:
            # The other processes' graphs are here by now, and worth keeping.
            return dict.fromkeys(failed, lost)
        return {
            each: InputError(each.name, *self._explanation(each.pid in begun))
            if each.pid in running
            else ended(each)
            for each in failed
        }

    def _explanation(self, is_cut: bool) -> tuple[str, str]:
        if is_cut:
            advice = "Raise --timeout, record fewer processes at once, or check the device's free space"
            return "the heap graph is incomplete", advice
        # Unlike `am dumpheap`, Perfetto's signal thaws no cached app.
        if self._build.debuggable:
            advice = "Bring the app to the front, since a frozen one cannot answer, or raise --timeout"
            return "no heap graph was recorded", advice
        return (
            "no heap graph was recorded, as when an app is neither profileable nor debuggable",
            'Add <profileable android:shell="true"/> to its manifest; if it has that, bring it to the front,'
            " since a frozen app cannot answer",
        )


def _check_graphs(path: Path) -> tuple[dict[int, bool], bool]:
    """By pid, whether its graph is whole; and whether the file itself is cut or damaged."""
    source = open_source(path, is_trace)
    packets = read_packets(source)
    if not len(packets.having(TracePacket.HEAP_GRAPH)):
        return {}, bool(packets.losses)
    outline, graphs = Outline(source), {}
    for pid, (*_, dump) in outline.dumps.items():
        records = read_records(outline, dump)
        graph = Graph.of(records)
        losses = list(losses_of(outline.title_of(pid), dump, records, graph))
        graphs[pid] = len(graph.order) > 0 and not losses
    return graphs, bool(outline.packets.losses)
