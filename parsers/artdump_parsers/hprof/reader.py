"""An HPROF file to a snapshot."""

from dataclasses import replace

from artdump_parsers.errors import InputError, UsageError
from artdump_parsers.hprof import dialect
from artdump_parsers.hprof.findings import Findings
from artdump_parsers.hprof.linking import link, overhead_lengths
from artdump_parsers.hprof.outline import Outline, Segments, read_outline
from artdump_parsers.hprof.records import FILE_HEADER, ID_SIZES, VERSIONS
from artdump_parsers.hprof.roots import read_roots
from artdump_parsers.hprof.scan import Scan, scan_segments
from artdump_parsers.hprof.shapes import Dump, shapes_for
from artdump_parsers.hprof.strings import Strings
from artdump_parsers.id_index import sort_ids
from artdump_parsers.opening import Source
from artdump_parsers.signatures import HPROF_MAGIC
from artdump_parsers.snapshot import MOST_OBJECTS, Origin, Runtime, Snapshot

_AGAIN = "Capture it again, and wait until the file stops growing before you copy it"


def is_hprof(head: bytes) -> bool:
    return head.startswith(HPROF_MAGIC) or (len(head) >= len("JAVA") and HPROF_MAGIC.startswith(head))


def read_hprof(source: Source, snapshot: int | None = None) -> Snapshot:
    version, dump = _read_header(source)
    outline = read_outline(dump)
    snapshots = outline.snapshots()
    number = _choose(source, outline, snapshots, snapshot)
    segments = snapshots[number - 1]
    scan = scan_segments(dump, segments.starts, segments.ends)
    findings = Findings()
    findings.note_file(source, outline, snapshots, number, was_requested=snapshot is not None)
    findings.note_breaks(dump, scan.breaks, segments)
    findings.note_dropped_records(_sort_by_id(scan))
    if len(scan.ids) > MOST_OBJECTS:
        cause = f"it has {len(scan.ids):,} objects, and {MOST_OBJECTS:,} is the most that can be analysed"
        raise InputError(source.path, cause, "Capture a smaller heap")

    linked = link(source.path, dump, Strings(dump, outline, int(segments.ends[-1])), scan)
    if linked is None:
        cause = (
            f"{findings.losses[0]}, ahead of any class" if findings.losses else "its heap holds no classes"
        )
        raise InputError(source.path, cause, _AGAIN)
    contents, classes = linked.contents, linked.contents.classes
    runtime = dialect.runtime_of(version, classes, contents.objects)
    classes = replace(classes, head_slots=dialect.head_slots(runtime, classes))
    overheads = overhead_lengths(contents)
    classes = dialect.with_class_sizes_from_overhead(classes, overheads)
    roots = read_roots(dump, scan.root_offsets, contents.index)
    findings.note_classes(classes, linked.unreadable_objects, linked.unnamed_classes)
    if runtime is not Runtime.JVM:
        findings.note_android_tools(version, classes, overheads, roots)
    findings.note_roots(roots)
    return Snapshot(
        origin=Origin(
            path=source.path,
            format=f"HPROF {version}",
            runtime=runtime,
            id_size=dump.shapes.id_size,
            releases=dialect.matching_releases(classes) if runtime is Runtime.ART else (),
            roots_every_shared_object=dialect.roots_every_shared_object(classes),
            snapshot=number,
            snapshots=len(snapshots),
        ),
        classes=classes,
        objects=contents.objects,
        invented=contents.invented,
        invented_owners=contents.invented_owners,
        roots=roots,
        contents=replace(contents, classes=classes),
        warnings=tuple(findings.warnings),
        losses=tuple(findings.losses),
    )


def _read_header(source: Source) -> tuple[str, Dump]:
    head = source.head[: FILE_HEADER.sizeof()]
    if len(head) < FILE_HEADER.sizeof():
        raise InputError(source.path, "the file is cut off inside its header", _AGAIN)
    version = next(
        (known for known in VERSIONS if head.startswith(HPROF_MAGIC + known.encode() + b"\0")), None
    )
    if version is None:
        cause = f"its HPROF version is none of {', '.join(VERSIONS)}"
        raise InputError(source.path, cause, "If a tool shrank it, restore it with that tool first")
    id_size = FILE_HEADER.parse(head).id_size
    if id_size not in ID_SIZES:
        cause = f"its header is damaged: it gives ids {id_size:,} bytes, not 4 or 8"
        raise InputError(source.path, cause, "Copy it again as a binary file, with `adb pull`")
    return version, Dump(source.data, shapes_for(id_size))


def _choose(source: Source, outline: Outline, snapshots: list[Segments], wanted: int | None) -> int:
    """The number of the snapshot to read: by default the last whole one."""
    if not snapshots:
        cut = next(iter(source.losses), outline.damage)
        cause = f"{cut}, ahead of any heap data" if cut else "it holds no heap data"
        raise InputError(source.path, cause, _AGAIN)
    if wanted is None:
        return max((n for n, each in enumerate(snapshots, 1) if each.is_closed), default=len(snapshots))
    if not 1 <= wanted <= len(snapshots):
        raise UsageError(f"{source.path}: there is no snapshot {wanted}; choose from 1 to {len(snapshots)}.")
    return wanted


def _sort_by_id(scan: Scan) -> int:
    """Keeps the first record of each id, and says how many it dropped."""
    count = len(scan.ids)
    order = sort_ids(scan.ids)
    if count and scan.ids[order[0]] == 0:
        order = order[1:]
    scan.ids = scan.ids[order]
    scan.offsets = scan.offsets[order]
    scan.spaces = scan.spaces[order]
    return count - len(order)
