"""What is wrong with an HPROF file, in sentences. A loss makes every result partial; a warning does not."""

from dataclasses import dataclass, field

import numpy as np

from artdump_parsers.hprof.faults import describe_faults
from artdump_parsers.hprof.framing import Framed
from artdump_parsers.hprof.outline import Harm, Segments
from artdump_parsers.hprof.records import Tag
from artdump_parsers.hprof.shrinkers import Shrinker
from artdump_parsers.model.classes import OBJECT, Classes
from artdump_parsers.model.snapshot import Roots
from artdump_parsers.plurals import counted


@dataclass
class Findings:
    warnings: list[str] = field(default_factory=list)
    losses: list[str] = field(default_factory=list)

    def note_file(self, framed: Framed, snapshots: list[Segments], number: int, was_requested: bool) -> None:
        outline, chosen = framed.outline, snapshots[number - 1]
        faults = outline.faults
        # What follows a closed snapshot matters only if a later one was meant, and may have been lost.
        is_unaffected = chosen.is_closed and was_requested and number < len(snapshots)
        is_harmless = faults.harms == Harm.UNFILLED_LENGTH
        if is_unaffected:
            is_harmless |= faults.records >= chosen.ends[-1]
        elif snapshots[-1].is_closed:
            is_stray = np.isin(faults.harms, (Harm.ZEROS, Harm.NO_RECORD))
            is_harmless |= is_stray & (faults.records >= outline.ends[-1])
        cuts = self.warnings if is_unaffected else self.losses
        cuts += framed.source.losses[:1]
        # One sentence for a cut, from the layer that saw it first.
        is_told = faults.are_cuts & bool(framed.source.losses)
        self.losses += describe_faults(framed.dump.data, faults.take(~is_harmless & ~is_told))
        self.warnings += framed.repairs
        self.warnings += describe_faults(framed.dump.data, faults.take(is_harmless & ~is_told))
        unclosed = next((each for each in snapshots if not each.is_closed), None)
        is_ended = len(faults.ends) and faults.ends[-1] == len(framed.dump.data) > faults.starts[-1]
        if unclosed is snapshots[-1]:
            if not (framed.source.losses or faults.are_cuts.any() or is_ended):
                cuts.append(f"the file is cut off at byte {len(framed.dump.data):,}, before its end record")
        elif unclosed:
            cuts.append(f"the heap that stops at byte {unclosed.ends[-1]:,} has no end record")
        if len(snapshots) > 1 and not was_requested:
            self.warnings.append(f"this is snapshot {number} of {len(snapshots)}; --snapshot picks another")
        if len(unknown := np.flatnonzero(~np.isin(outline.tags, list(Tag)))):
            size = int((outline.ends[unknown] - outline.offsets[unknown]).sum())
            self.warnings.append(
                f"skipped {size:,} bytes in {counted(len(unknown), 'record')} of an unknown kind,"
                f" the first with tag {outline.tags[unknown[0]]:#04x} at byte {outline.offsets[unknown[0]]:,}"
            )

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

    def note_shrinkers(self, shrinkers: list[Shrinker]) -> None:
        for each in shrinkers:
            (self.losses if each.removes_objects else self.warnings).append(each.sentence)

    def note_conversion(self) -> None:
        self.warnings.append(
            "hprof-conv removed the spaces and most root kinds, so every object counts as the app's;"
            " analyse the original file if you have it"
        )

    def note_roots(self, roots: Roots) -> None:
        if not (roots.objects >= 0).any() and not self._is_explained:
            self.warnings.append("the dump lists no roots, so nothing in it is reachable")

    @property
    def _is_explained(self) -> bool:
        """Whether an earlier loss accounts for whatever else is missing."""
        return bool(self.losses)
