"""An HPROF file to a snapshot."""

from dataclasses import replace

import numpy as np

from artdump_parsers.classes import Classes
from artdump_parsers.columns import Indexes, Longs
from artdump_parsers.errors import InputError, UsageError
from artdump_parsers.hprof import dialect
from artdump_parsers.hprof.class_dumps import read_classes
from artdump_parsers.hprof.contents import HprofContents
from artdump_parsers.hprof.instance_data import InstanceData
from artdump_parsers.hprof.invented import find_invented
from artdump_parsers.hprof.object_classes import describe_objects
from artdump_parsers.hprof.outline import Outline, Segments, read_outline
from artdump_parsers.hprof.records import ANDROID_VERSION, FILE_HEADER, ID_SIZES, MAGIC, VERSIONS, SubTag
from artdump_parsers.hprof.roots import read_roots
from artdump_parsers.hprof.scan import Break, Scan, Stop, scan_segments
from artdump_parsers.hprof.shapes import Dump, shapes_for
from artdump_parsers.hprof.strings import Strings
from artdump_parsers.id_index import index_ids, sort_ids
from artdump_parsers.opening import Source
from artdump_parsers.snapshot import MOST_OBJECTS, Objects, Origin, Runtime, Snapshot

_AGAIN = "Capture it again, and wait until the file stops growing before you copy it"


def is_hprof(head: bytes) -> bool:
    return head.startswith(MAGIC) or (len(head) >= len("JAVA") and MAGIC.startswith(head))


def read_hprof(source: Source, snapshot: int | None = None) -> Snapshot:
    version, dump = _read_header(source)
    outline = read_outline(dump)
    snapshots = outline.snapshots()
    segments = _choose(source, outline, snapshots, snapshot)
    scan = scan_segments(dump, segments.starts, segments.ends)
    losses = _losses(source, outline, segments, scan.breaks, dump)
    if not len(scan.class_offsets):
        cause = f"{losses[0]}, ahead of any class" if losses else "its heap holds no classes"
        raise InputError(source.path, cause, _AGAIN)
    if len(scan.ids) > MOST_OBJECTS:
        cause = f"it has {len(scan.ids):,} objects, and {MOST_OBJECTS:,} is the most that can be analysed"
        raise InputError(source.path, cause, "Capture a smaller heap")

    warnings = []
    if len(snapshots) > 1 and snapshot is None:
        warnings.append(
            f"the file holds {len(snapshots)} snapshots and this is the last; --snapshot picks another"
        )
    if dropped := _sort_by_id(scan):
        warnings.append(f"ignored {dropped:,} records with a null id or the id of an earlier record")
    contents, unreadable = _link(source.path, dump, Strings(dump, outline, int(segments.ends[-1])), scan)
    if unreadable:
        losses.append(
            f"{unreadable:,} objects have no class record that fits them, so their references are lost"
        )
    if orphans := int((contents.classes.is_present & ~contents.classes.has_all_ancestors).sum()):
        losses.append(f"{orphans:,} classes lack a superclass's record, so inherited references are lost")

    runtime = dialect.runtime_of(version, contents.classes)
    if runtime is not Runtime.JVM and version != ANDROID_VERSION:
        warnings.append(
            "hprof-conv removed the spaces and most root kinds, so every object counts as the app's;"
            " analyse the original file if you have it"
        )
    classes = replace(contents.classes, head_slots=dialect.head_slots(runtime, contents.classes))
    classes = dialect.with_class_sizes_from_overhead(classes, _overhead_lengths(contents))
    return Snapshot(
        origin=Origin(
            path=source.path,
            format=f"HPROF {version}",
            runtime=runtime,
            id_size=dump.shapes.id_size,
            releases=dialect.matching_releases(classes) if runtime is Runtime.ART else (),
            roots_every_shared_object=dialect.roots_every_shared_object(classes),
            snapshot=snapshot or len(snapshots),
            snapshots=len(snapshots),
        ),
        classes=classes,
        objects=contents.objects,
        invented=contents.invented,
        invented_owners=contents.invented_owners,
        roots=read_roots(dump, scan.root_offsets, contents.index),
        contents=replace(contents, classes=classes),
        warnings=tuple(warnings),
        losses=tuple(losses),
    )


def _read_header(source: Source) -> tuple[str, Dump]:
    head = source.head[: FILE_HEADER.sizeof()]
    if len(head) < FILE_HEADER.sizeof():
        raise InputError(source.path, "the file is cut off inside its header", _AGAIN)
    version = next((known for known in VERSIONS if head.startswith(MAGIC + known.encode() + b"\0")), None)
    if version is None:
        cause = f"its HPROF version is none of {', '.join(VERSIONS)}"
        raise InputError(source.path, cause, "If a tool shrank it, restore it with that tool first")
    id_size = FILE_HEADER.parse(head).id_size
    if id_size not in ID_SIZES:
        cause = f"its header is damaged: it gives ids {id_size:,} bytes, not 4 or 8"
        raise InputError(source.path, cause, "Copy it again as a binary file, with `adb pull`")
    return version, Dump(source.data, shapes_for(id_size))


def _choose(source: Source, outline: Outline, snapshots: list[Segments], wanted: int | None) -> Segments:
    if not snapshots:
        cut = next(iter(source.losses), outline.damage)
        raise InputError(
            source.path, f"{cut}, ahead of any heap data" if cut else "it holds no heap data", _AGAIN
        )
    if wanted is not None and not 1 <= wanted <= len(snapshots):
        raise UsageError(f"{source.path}: there is no snapshot {wanted}; choose from 1 to {len(snapshots)}.")
    return snapshots[(wanted or len(snapshots)) - 1]


def _losses(
    source: Source, outline: Outline, segments: Segments, breaks: list[Break], dump: Dump
) -> list[str]:
    """One sentence for each separate cause, the most basic first."""
    losses = list(source.losses)
    if not losses and not segments.is_closed:
        losses.append(
            outline.damage or f"the file is cut off at byte {len(dump.data):,}, before its end record"
        )
    if not segments.is_closed:
        breaks = [
            each for each in breaks if each.cause is not Stop.OVERRUN or each.segment_end < len(dump.data)
        ]
    if breaks:
        cause, offset, _ = breaks[0]
        what = {
            Stop.UNKNOWN_TAG: f"an unknown tag {dump.data[offset]:#04x}",
            Stop.OVERRUN: "a record that overruns its segment",
            Stop.MALFORMED: "a malformed record",
        }[cause]
        more = f" and {len(breaks) - 1:,} more such faults" if len(breaks) > 1 else ""
        lost = sum(each.segment_end - each.offset for each in breaks)
        losses.append(f"{lost:,} bytes of the heap are lost to {what} at byte {offset:,}{more}")
    return losses


def _sort_by_id(scan: Scan) -> int:
    """Keeps the first record of each id, and says how many it dropped."""
    count = len(scan.ids)
    order = sort_ids(scan.ids)
    if scan.ids[order[0]] == 0:
        order = order[1:]
    scan.ids = scan.ids[order]
    scan.offsets = scan.offsets[order]
    scan.spaces = scan.spaces[order]
    return count - len(order)


def _link(path: str, dump: Dump, strings: Strings, scan: Scan) -> tuple[HprofContents, int]:
    """Joins records to their classes and sets the invented arrays apart. Also counts unreadable objects."""
    index = index_ids(scan.ids)
    rows = index.find_all(dump.member(SubTag.CLASS_DUMP, "id", scan.class_offsets))
    rows = (
        np.sort(rows[(rows >= 0) & (scan.offsets[np.maximum(rows, 0)] == scan.class_offsets)])
        if len(scan.ids)
        else rows[:0]
    )
    if not len(rows):
        raise InputError(path, "its heap holds no classes", _AGAIN)
    class_index = index_ids(scan.ids[rows])
    classes = read_classes(dump, strings, scan.offsets[rows], class_index)
    classes, class_of, lengths, unreadable = describe_objects(
        dump, strings, classes, class_index, scan.offsets
    )
    classes = _with_objects(classes, rows)
    loader_ids = dump.member(SubTag.CLASS_DUMP, "loader", scan.offsets[rows])

    objects, offsets = Objects(scan.ids, class_of, lengths, scan.spaces), scan.offsets
    instance_data = InstanceData.of(dump, classes)
    invented_rows, owners = find_invented(instance_data, classes, objects, offsets, index)
    invented, invented_offsets = objects.take(invented_rows), offsets[invented_rows]
    if len(invented_rows):
        is_real = np.ones(len(objects), np.bool_)
        is_real[invented_rows] = False
        real_rows, new_row = np.flatnonzero(is_real), np.cumsum(is_real, dtype=np.int32) - np.int32(1)
        objects, offsets, owners = objects.take(real_rows), offsets[real_rows], new_row[owners]
        classes, index = _with_objects(classes, new_row[rows]), index_ids(objects.ids)
    classes.loaders[: len(rows)] = index.find_all(loader_ids)
    contents = HprofContents(
        path, dump, classes, objects, offsets, index, instance_data, invented, invented_offsets, owners
    )
    return contents, unreadable


def _with_objects(classes: Classes, class_objects: Indexes) -> Classes:
    objects = classes.objects.copy()
    objects[: len(class_objects)] = class_objects
    return replace(classes, objects=objects)


def _overhead_lengths(contents: HprofContents) -> Longs:
    """Per class, the length of the invented array that it owns."""
    classes = contents.classes
    length_of_owner = np.zeros(len(contents.objects) if len(contents.invented) else 0, np.uint32)
    length_of_owner[contents.invented_owners] = contents.invented.lengths
    lengths = np.zeros(len(classes), np.int64)
    if len(length_of_owner):
        lengths[classes.is_present] = length_of_owner[classes.objects[classes.is_present]]
    return lengths
