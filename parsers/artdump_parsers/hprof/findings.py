"""What is wrong with an HPROF file, in sentences. A loss makes every result partial; a warning does not."""

from dataclasses import dataclass, field

import numpy as np

from artdump_parsers.classes import OBJECT, Classes, Role
from artdump_parsers.columns import MISSING, Longs
from artdump_parsers.hprof.outline import Outline, Segments
from artdump_parsers.hprof.records import ANDROID_VERSION, Tag
from artdump_parsers.hprof.scan import Break, Stop
from artdump_parsers.hprof.shapes import Dump
from artdump_parsers.opening import Source
from artdump_parsers.plurals import counted
from artdump_parsers.snapshot import Roots
from artdump_parsers.value_types import ValueType

# Every ART dump has a few roots that lead nowhere. This many, and this share, mean that objects were removed.
_FEWEST_REMOVED = 10
_LOWEST_REMOVED_SHARE = 0.25


@dataclass
class Findings:
    warnings: list[str] = field(default_factory=list)
    losses: list[str] = field(default_factory=list)

    def note_file(
        self, source: Source, outline: Outline, snapshots: list[Segments], number: int, was_requested: bool
    ) -> None:
        """One sentence for a cut, from the layer that saw it first."""
        cut = next(iter(source.losses), outline.damage)
        if not snapshots[-1].is_closed:
            cut = cut or f"the file is cut off at byte {len(source.data):,}, before its end record"
        is_cut = bool(source.losses) or outline.is_cut or not snapshots[-1].is_closed
        is_unaffected = snapshots[number - 1].is_closed and was_requested and number < len(snapshots)
        if cut:
            (self.losses if is_cut and not is_unaffected else self.warnings).append(cut)
        if len(snapshots) > 1 and not was_requested:
            self.warnings.append(f"this is snapshot {number} of {len(snapshots)}; --snapshot picks another")
        if len(unknown := np.flatnonzero(~np.isin(outline.tags, list(Tag)))):
            size = int((outline.ends[unknown] - outline.offsets[unknown]).sum())
            self.warnings.append(
                f"skipped {size:,} bytes in {counted(len(unknown), 'record')} of an unknown kind,"
                f" the first with tag {outline.tags[unknown[0]]:#04x} at byte {outline.offsets[unknown[0]]:,}"
            )

    def note_breaks(self, dump: Dump, breaks: list[Break], segments: Segments) -> None:
        if not segments.is_closed:
            breaks = [
                each for each in breaks if each.cause is not Stop.OVERRUN or each.segment_end < len(dump.data)
            ]
        if not breaks:
            return
        cause, offset, _ = breaks[0]
        what = {
            Stop.UNKNOWN_TAG: f"an unknown tag {dump.data[offset]:#04x}",
            Stop.OVERRUN: "a record that overruns its segment",
            Stop.MALFORMED: "a malformed record",
        }[cause]
        more = f" and {counted(len(breaks) - 1, 'more fault')}" if len(breaks) > 1 else ""
        lost = sum(each.segment_end - each.offset for each in breaks)
        self.losses.append(f"lost {counted(lost, 'byte')} of the heap to {what} at byte {offset:,}{more}")

    def note_dropped_records(self, count: int) -> None:
        if count:
            self.warnings.append(
                f"ignored {counted(count, 'record')} with a null id or the id of an earlier one"
            )

    def note_classes(self, classes: Classes, unreadable_objects: int, unnamed: int) -> None:
        if self._is_explained:
            return
        if unreadable_objects:
            self.losses.append(
                f"no class record fits {counted(unreadable_objects, 'object')}, whose references are lost"
            )
        if orphans := int((classes.is_present & ~classes.has_all_ancestors).sum()):
            self.losses.append(
                f"the superclasses of {counted(orphans, 'class', 'classes')} are not all in the dump"
            )
        if unnamed:
            # Kinds are told from the names of the core classes.
            findings = self.warnings if classes.named(OBJECT).any() else self.losses
            findings.append(f"the dump has no name for {counted(unnamed, 'class', 'classes')}")

    def note_android_tools(
        self, version: str, classes: Classes, overhead_lengths: Longs, roots: Roots
    ) -> None:
        if version != ANDROID_VERSION:
            self.warnings.append(
                "hprof-conv removed the spaces and most root kinds, so every object counts as the app's;"
                " analyse the original file if you have it"
            )
        statics = classes.statics
        holds_overhead = (
            statics.count((statics.roles == Role.INVENTED) & (statics.types == ValueType.OBJECT)) > 0
        )
        for is_missing in (roots.objects == MISSING, overhead_lengths[holds_overhead] == 0):
            is_many = is_missing.sum() >= max(_FEWEST_REMOVED, _LOWEST_REMOVED_SHARE * len(is_missing))
            if is_many and not self._is_explained:
                self.losses.append(
                    "many objects were removed from this dump, as by `hprof-conv -z` or a shrinker"
                )

    def note_roots(self, roots: Roots) -> None:
        if not (roots.objects >= 0).any() and not self._is_explained:
            self.warnings.append("the dump lists no roots, so nothing in it is reachable")

    @property
    def _is_explained(self) -> bool:
        """Whether an earlier loss accounts for whatever else is missing."""
        return bool(self.losses)
