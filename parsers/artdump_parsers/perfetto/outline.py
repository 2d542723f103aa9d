"""Which dumps a trace holds, of which processes, and which packets make up each."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from artdump_parsers.errors import InputError
from artdump_parsers.io.opening import Source
from artdump_parsers.notices import loss
from artdump_parsers.perfetto.messages import Spans, decode
from artdump_parsers.perfetto.packets import Packets, read_packets
from artdump_parsers.perfetto.schema import (
    ArtProcessMetadata,
    HeapGraph,
    PackageInfo,
    PackagesList,
    Process,
    ProcessTree,
    SystemInfo,
    TracePacket,
)
from artdump_parsers.vm.uids import UIDS_PER_USER


@dataclass
class Dump:
    pid: int
    timestamp: int
    packets: list[int] = field(default_factory=list)
    follows_gap: list[bool] = field(default_factory=list)
    next_index: int = 0
    is_closed: bool = False

    @property
    def is_whole(self) -> bool:
        return self.is_closed and not any(self.follows_gap)


class _Identity(NamedTuple):
    name: str
    uid: int


class Outline:
    def __init__(self, source: Source) -> None:
        self.path = source.path
        self.packets: Packets = read_packets(source)
        self.graphs = self.packets.messages.first_parts(TracePacket.HEAP_GRAPH)
        self.dumps = self._assemble()
        """By pid, in the order in which they began."""
        if not self.dumps:
            if self.packets.losses:
                cause = f"{self.packets.losses[0]}, ahead of any heap graph"
                raise InputError(self.path, cause, "Copy it again with `adb pull`, or record it again")
            raise InputError(
                self.path,
                "this Perfetto trace holds no Java heap graph",
                "Record it with the data source android.java_hprof, while a profileable or debuggable"
                " app is running",
            )

    def name_of(self, pid: int) -> str | None:
        return self._identities[pid].name if pid in self._identities else None

    def title_of(self, pid: int) -> str:
        name = self.name_of(pid)
        return f"{name} (pid {pid})" if name else f"pid {pid}"

    def packages_of(self, pid: int) -> list[str]:
        """Those that the process may belong to, the likeliest first."""
        if pid not in self._identities:
            return []
        name, uid = self._identities[pid]
        lists = decode(self.parts(TracePacket.PACKAGES_LIST), parts=[PackagesList.PACKAGES])
        packages = decode(
            lists.parts(PackagesList.PACKAGES), numbers=[PackageInfo.UID], parts=[PackageInfo.NAME]
        )
        owners = zip(packages.texts(PackageInfo.NAME), packages.number(PackageInfo.UID).tolist(), strict=True)
        return [name.partition(":")[0], *(each for each, owner in owners if owner == uid % UIDS_PER_USER)]

    @property
    def build(self) -> str | None:
        fingerprint = SystemInfo.ANDROID_BUILD_FINGERPRINT
        found = decode(self.parts(TracePacket.SYSTEM_INFO), parts=[fingerprint]).texts(fingerprint)
        return next(filter(None, found), None)

    def parts(self, packet_field: TracePacket) -> Spans:
        return self.packets.messages.parts(packet_field)

    @cached_property
    def _identities(self) -> dict[int, _Identity]:
        """A later record wins, since a process is named only some time after its fork."""
        trees = decode(self.parts(TracePacket.PROCESS_TREE), parts=[ProcessTree.PROCESSES])
        of_art = ArtProcessMetadata
        identities: dict[int, _Identity] = {}
        for spans, pid, name, uid in (
            (trees.parts(ProcessTree.PROCESSES), Process.PID, Process.CMDLINE, Process.UID),
            (self.parts(TracePacket.ART_PROCESS_METADATA), of_art.PID, of_art.PROCESS_NAME, of_art.UID),
        ):
            records = decode(spans, numbers=[pid, uid], parts=[name])
            named = map(_Identity, records.texts(name), records.number(uid).tolist())
            pairs = zip(records.number(pid).tolist(), named, strict=True)
            identities |= {number: identity for number, identity in pairs if identity.name}
        return identities

    def _assemble(self) -> dict[int, list[Dump]]:
        rows, messages = self.packets.having(TracePacket.HEAP_GRAPH), self.packets.messages
        numbers = [HeapGraph.PID, HeapGraph.INDEX, HeapGraph.CONTINUED]
        graphs = decode(self.graphs.take(rows), numbers=numbers)
        columns = (
            rows,
            messages.number(TracePacket.TRUSTED_PACKET_SEQUENCE_ID)[rows],
            messages.number(TracePacket.TIMESTAMP)[rows],
            graphs.stops != graphs.spans.ends,
            *map(graphs.number, numbers),
        )
        dumps: dict[int, list[Dump]] = {}
        unfinished: dict[int, Dump] = {}
        for row, sequence, time, is_malformed, pid, index, is_continued in zip(
            *(column.tolist() for column in columns), strict=True
        ):
            # It counts as lost, which the next packet's index then shows.
            if is_malformed:
                if not self.packets.losses:
                    self.packets.losses.append(loss("damaged", "the trace has a malformed heap graph"))
                continue
            dump = unfinished.pop(sequence, None)
            if dump is None or index == 0 or pid != dump.pid or time not in (0, dump.timestamp):
                dump = Dump(pid, time)
                dumps.setdefault(pid, []).append(dump)
            dump.packets.append(row)
            dump.follows_gap.append(index != dump.next_index)
            dump.next_index, dump.is_closed = index + 1, not is_continued
            if is_continued:
                unfinished[sequence] = dump
        return dumps
