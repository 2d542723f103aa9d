"""What is wrong with an HPROF file, as notices."""

from collections.abc import Iterable, Iterator

import numpy as np

from artdump_parsers.hprof.faults import describe_faults
from artdump_parsers.hprof.framing import Framed
from artdump_parsers.hprof.outline import Harm, Segments
from artdump_parsers.hprof.records import Tag
from artdump_parsers.model.classes import OBJECT, Classes
from artdump_parsers.model.snapshot_choice import one_of_several
from artdump_parsers.notices import Notice, loss, warning
from artdump_parsers.plurals import counted

CONVERTED = warning(
    "converted",
    "hprof-conv removed the spaces and most root kinds, so every object counts as the app's",
    "analyse the original file if you have it",
)


def file_notices(
    framed: Framed, snapshots: list[Segments], number: int, was_requested: bool
) -> Iterator[Notice]:
    outline, chosen, data = framed.outline, snapshots[number - 1], framed.dump.data
    faults = outline.faults
    # What follows a closed snapshot matters only if a later one was meant, and may have been lost.
    is_unaffected = chosen.is_closed and was_requested and number < len(snapshots)
    is_harmless = faults.harms == Harm.UNFILLED_LENGTH
    if is_unaffected:
        is_harmless |= faults.records >= chosen.ends[-1]
    elif snapshots[-1].is_closed:
        is_stray = np.isin(faults.harms, (Harm.ZEROS, Harm.NO_RECORD))
        is_harmless |= is_stray & (faults.records >= outline.ends[-1])

    def weighed(cuts: Iterable[Notice]) -> Iterable[Notice]:
        return map(Notice.as_warning, cuts) if is_unaffected else cuts

    yield from weighed(framed.source.losses[:1])
    # One notice for a cut, from the layer that saw it first.
    is_told = faults.are_cuts & bool(framed.source.losses)
    yield from describe_faults(data, faults.take(~is_harmless & ~is_told))
    yield from framed.repairs
    yield from map(Notice.as_warning, describe_faults(data, faults.take(is_harmless & ~is_told)))
    yield from weighed(_missing_end(framed, snapshots))
    if len(snapshots) > 1 and not was_requested:
        yield one_of_several(number, len(snapshots))
    if len(unknown := np.flatnonzero(~np.isin(outline.tags, list(Tag)))):
        size = int((outline.ends[unknown] - outline.offsets[unknown]).sum())
        yield warning(
            "unknown_records",
            f"skipped {size:,} bytes in {counted(len(unknown), 'record')} of an unknown kind,"
            f" the first with tag {outline.tags[unknown[0]]:#04x} at byte {outline.offsets[unknown[0]]:,}",
        )


def _missing_end(framed: Framed, snapshots: list[Segments]) -> Iterator[Notice]:
    faults, size = framed.outline.faults, len(framed.dump.data)
    unclosed = next((each for each in snapshots if not each.is_closed), None)
    if unclosed is snapshots[-1]:
        is_ended = len(faults.ends) and faults.ends[-1] == size > faults.starts[-1]
        if not (framed.source.losses or faults.are_cuts.any() or is_ended):
            yield loss("cut_off", f"the file is cut off at byte {size:,}, before its end record")
    elif unclosed:
        yield loss("unfinished", f"the heap that stops at byte {unclosed.ends[-1]:,} has no end record")


def dropped_records(count: int) -> Notice:
    cause = f"ignored {counted(count, 'record')} with a null id or the id of an earlier one"
    return warning("repeated_ids", cause)


def class_notices(classes: Classes, unreadable_objects: int) -> Iterator[Notice]:
    if unreadable_objects:
        amount = counted(unreadable_objects, "object")
        yield loss("missing_classes", f"no class record fits {amount}, whose references are lost")
    if orphans := int((classes.is_present & ~classes.has_all_ancestors).sum()):
        amount = counted(orphans, "class", "classes")
        yield loss("missing_classes", f"the superclasses of {amount} are not all in the dump")
    if unnamed := int((classes.is_unnamed & classes.is_present).sum()):
        notice = loss("unnamed_classes", f"the dump has no name for {counted(unnamed, 'class', 'classes')}")
        # Kinds are told from the names of the core classes.
        yield notice.as_warning() if classes.named(OBJECT).any() else notice
