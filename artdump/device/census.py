"""Takes in a device's inputs, finds what they share, and keeps one of each process."""

from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from artdump.batch.jobs import Job, Source
from artdump.batch.reading import Done
from artdump.device.identity import Identity
from artdump.device.pages import TOO_FEW, DirtiedPages, Family, Member
from artdump.device.reduction import Reduction
from artdump.device.sharing import Group, differ
from artdump.device.spool import Spool
from artdump.device.totals import DeviceTotals
from artdump.device.writes import Difference, difference
from artdump_parsers.model.placement import LARGEST_PAGE, SMALLEST_PAGE
from artdump_parsers.model.snapshot import InputKind
from artdump_parsers.model.spaces import Space
from artdump_parsers.notices import warning
from artdump_parsers.plurals import counted

# With 4 KiB pages, each is at a multiple of 16 KiB with a chance of 1 in 4.
_LARGE_OBJECTS_THAT_RULE_OUT_CHANCE = 6


@dataclass(frozen=True, eq=False)
class _Input:
    job: Job
    identity: Identity
    groups: dict[Space, Group]
    merit: tuple[bool, bool, int]
    """Of two for one process, a whole one wins, then one with values, and then the newer."""
    done: Callable[[], Done[Reduction]]
    family: Family | None
    difference: Callable[[], Difference] | None

    def is_same_process(self, other: "_Input") -> bool:
        shares_boot = not any(differ(self.groups.get(space), other.groups.get(space)) for space in Space)
        are_dumps = self.job.source is other.job.source is Source.DUMP
        return are_dumps and shares_boot and self.identity.is_same_process(other.identity)


class Census:
    """What is shared is united at once. The rest waits on disk until it is known which dumps count."""

    def __init__(self, totals: DeviceTotals, spool: Spool) -> None:
        self._totals, self._spool = totals, spool
        self._inputs: list[_Input] = []
        self._families: dict[tuple[Group, ...], Family] = {}
        self._large_objects: set[int] = set()
        self._has_small_pages = False
        self._collectors = defaultdict[Group | None, set[str]](set)

    def add(self, done: Done[Reduction]) -> None:
        job, reduction, known = done.job, done.value, len(self._totals.groups.all)
        groups = self._totals.add_shared_spaces(job, reduction)
        if job.source is Source.BOOT_IMAGE and len(self._totals.groups.all) == known:
            self._totals.note(done)
            return
        if Space.ZYGOTE in groups and (collector := reduction.replays[0].known_collector):
            self._collectors[groups[Space.ZYGOTE]].add(collector)
        self._has_small_pages |= bool(np.any(reduction.large_objects % LARGEST_PAGE))
        if len(self._large_objects) < _LARGE_OBJECTS_THAT_RULE_OUT_CHANCE:
            self._large_objects.update(reduction.large_objects.tolist())
        family = differing = None
        if reduction.cells is not None:
            family = self._families.setdefault(
                tuple(groups.values()), Family(replace(reduction, shared={}), reduction.cells)
            )
            differing = self._spool.put(difference(family.cells, reduction.cells))
        merit = reduction.complete, reduction.kind is InputKind.HPROF, reduction.time or 0
        rest = self._spool.put(replace(done, value=reduction.without_shared_objects()))
        self._inputs.append(_Input(job, reduction.identity, groups, merit, rest, family, differing))

    def finish(self, page_bytes: int | None) -> None:
        totals, kept = self._totals, self._one_of_each_process()
        rows = {}
        for each in kept:
            if row := totals.add_process(
                each.done(), each.groups, self._collectors[each.groups.get(Space.ZYGOTE)]
            ):
                rows[each] = row
        pages = totals.pages = DirtiedPages(page_bytes or self._page_bytes())
        for family in self._families.values():
            inputs = [each for each in rows if each.family is family]
            members = [
                Member(rows[each]["name"], rows[each]["file"], each.identity.is_zygote, each.difference)
                for each in inputs
                if each.difference
            ]
            found = pages.add(family, members, totals.changes)
            for place, each in enumerate(inputs):
                rows[each] |= (
                    {"compared_with": found[0], "dirtied_pages": found[1][place]}
                    if found
                    else {"not_compared": TOO_FEW}
                )

    def _page_bytes(self) -> int:
        told = {each.job.saved.page_size for each in self._inputs if each.job.saved}
        if len(sizes := told & {SMALLEST_PAGE, LARGEST_PAGE}) == 1:
            return sizes.pop() or SMALLEST_PAGE
        is_shown = (
            len(self._large_objects) >= _LARGE_OBJECTS_THAT_RULE_OUT_CHANCE and not self._has_small_pages
        )
        return LARGEST_PAGE if is_shown else SMALLEST_PAGE

    def _one_of_each_process(self) -> list[_Input]:
        kept: list[_Input] = []
        dropped = []
        for each in sorted(self._inputs, key=lambda each: each.merit, reverse=True):
            if better := next(filter(each.is_same_process, kept), None):
                dropped.append(f"{each.job.name} is of the same process as {better.job.name}")
            else:
                kept.append(each)
        if dropped:
            amount = counted(len(dropped), "dump")
            cause = f"left out {amount}, since only a process's fullest or newest counts: {dropped[0]}"
            self._totals.input_notices.append(warning("duplicate_dumps", cause))
        names = Counter((each.identity.name, each.identity.user) for each in kept if not each.identity.pid)
        if twice := [name for (name, _), count in names.items() if name and count > 1]:
            cause = f"several different processes are named {twice[0]}, and each counts"
            advice = "if the app was restarted, leave out its older dumps"
            self._totals.input_notices.append(warning("same_name", cause, advice))
        nameless = [each for each in kept if not each.identity.name and each.identity.fixed_classes]
        for one, other in pairwise(sorted(nameless, key=lambda each: sorted(each.identity.fixed_classes))):
            if one.identity.fixed_classes == other.identity.fixed_classes:
                cause = f"{one.job.name} and {other.job.name} name no process, and may be of the same one"
                self._totals.input_notices.append(warning("same_name", cause, "both count"))
                break
        return sorted(kept, key=self._inputs.index)
