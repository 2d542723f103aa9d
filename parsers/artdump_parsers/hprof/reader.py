"""An HPROF file to a snapshot."""

from dataclasses import replace

from artdump_parsers import limits
from artdump_parsers.errors import InputError
from artdump_parsers.hprof import dialect, findings
from artdump_parsers.hprof.faults import describe_faults
from artdump_parsers.hprof.framing import CAPTURE_AGAIN, Framed, frame
from artdump_parsers.hprof.linking import link, overhead_lengths
from artdump_parsers.hprof.ordering import sort_by_id
from artdump_parsers.hprof.outline import Segments
from artdump_parsers.hprof.records import ANDROID_VERSION
from artdump_parsers.hprof.redaction_mark import redacted_fields
from artdump_parsers.hprof.roots import read_roots
from artdump_parsers.hprof.scan import scan_segments
from artdump_parsers.hprof.shrinkers import REDACT, TAILOR, BlankedContents, shrinkers_of, without_threads
from artdump_parsers.hprof.strings import Strings
from artdump_parsers.io.opening import Source
from artdump_parsers.io.signatures import HPROF_MAGIC, is_tailored
from artdump_parsers.io.transit import text_ahead_of
from artdump_parsers.model.hierarchy import greatest_depth
from artdump_parsers.model.snapshot import MOST_OBJECTS, InputKind, Origin, Runtime, Snapshot
from artdump_parsers.model.snapshot_choice import choose_snapshot
from artdump_parsers.notices import Severity, is_complete, with_severity


def is_hprof(head: bytes) -> bool:
    is_cut_in_magic = len(head) >= len("JAVA") and HPROF_MAGIC.startswith(head)
    is_after_text = text_ahead_of(HPROF_MAGIC, head) > 0
    return head.startswith(HPROF_MAGIC) or is_cut_in_magic or is_after_text or is_tailored(head)


def read_hprof(source: Source, snapshot: int | None = None) -> Snapshot:
    for is_in_doubt in (False, True):
        framed = frame(source, is_in_doubt)
        snapshots = framed.outline.snapshots()
        number = _choose(framed, snapshots, snapshot)
        dump, segments = framed.dump, snapshots[number - 1]
        scan = scan_segments(source.path, dump, segments.starts, segments.ends)
        # An outline made in doubt has only whole sub-records, so the second scan meets no break.
        if not scan.breaks:
            break
    notices = list(findings.file_notices(framed, snapshots, number, was_requested=snapshot is not None))
    if dropped := sort_by_id(scan):
        notices.append(findings.dropped_records(dropped))
    if len(scan.ids) > MOST_OBJECTS:
        cause = f"it has {len(scan.ids):,} objects, and {MOST_OBJECTS:,} is the most that can be analysed"
        raise InputError(source.path, cause, "Capture a smaller heap")

    linked = link(source.path, dump, Strings(dump, framed.outline, int(segments.ends[-1]), source.path), scan)
    if linked is None:
        losses = with_severity(notices, Severity.LOSS)
        cause = f"no class can be read: {losses[0]}" if losses else "its heap holds no classes"
        raise InputError(source.path, cause, CAPTURE_AGAIN)
    contents, classes = linked.contents, linked.contents.classes
    limits.check_depth(source.path, greatest_depth(classes.superclasses))
    version = framed.version
    runtime = dialect.runtime_of(version, classes, contents.objects)
    classes = replace(classes, head_slots=dialect.head_slots(runtime, classes))
    overheads = overhead_lengths(contents)
    classes = dialect.with_class_sizes_from_overhead(classes, overheads)
    roots = read_roots(dump, scan.root_offsets, contents.index)
    # An earlier loss accounts for whatever else is missing.
    if is_complete(notices):
        notices += findings.class_notices(classes, linked.unreadable_objects)
    is_android = runtime is not Runtime.JVM
    shrinkers = (
        [framed.shrinker]
        if framed.shrinker
        else shrinkers_of(
            contents, version, roots if is_android else None, overheads, not is_complete(notices)
        )
    )
    redacted = redacted_fields(contents)
    if redacted is not None:
        shrinkers = [REDACT, *(each for each in shrinkers if each.removes_objects)]
    notices += [each.notice for each in shrinkers]
    if is_android and version != ANDROID_VERSION:
        notices.append(findings.CONVERTED)
    stripper = next((each for each in shrinkers if each.blanked), None)
    contents = replace(contents, classes=classes)
    return Snapshot(
        origin=Origin(
            path=source.path,
            kind=InputKind.HPROF,
            format=f"HPROF {version}",
            runtime=runtime,
            id_size=dump.shapes.id_size,
            releases=dialect.matching_releases(classes) if runtime is Runtime.ART else (),
            roots_every_shared_object=dialect.roots_every_shared_object(classes),
            time=framed.time,
            snapshot=number,
            snapshots=len(snapshots),
            stripped_by=stripper.name if stripper else None,
            redacted_fields=redacted or frozenset(),
        ),
        classes=classes,
        objects=contents.objects,
        invented=contents.invented,
        invented_owners=contents.invented_owners,
        roots=without_threads(roots) if TAILOR in shrinkers else roots,
        contents=BlankedContents(contents, stripper) if stripper else contents,
        notices=tuple(notices),
    )


def _choose(framed: Framed, snapshots: list[Segments], wanted: int | None) -> int:
    source = framed.source
    if not snapshots:
        cut = next(iter([*source.losses, *describe_faults(framed.dump.data, framed.outline.faults)]), None)
        cause = f"it holds no heap data: {cut}" if cut else "it holds no heap data"
        raise InputError(source.path, cause, CAPTURE_AGAIN)
    return choose_snapshot(source.path, [each.is_closed for each in snapshots], wanted)
