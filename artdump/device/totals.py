"""A device's running totals. Each dump is folded in, and then dropped."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from artdump.batch.failures import Failure
from artdump.batch.jobs import Job, Source
from artdump.batch.reading import Done
from artdump.batch.recognition import bare_name
from artdump.collector.loads import LOAD_COLUMNS, LoadTotals
from artdump.core.printable import well_formed
from artdump.device.pages import DirtiedPages
from artdump.device.reduction import Reduction
from artdump.device.replays import Replay, fitting
from artdump.device.sharing import Group, Groups, Signature, differ, holds_app_image
from artdump.device.views import SharedSpace
from artdump.device.what_if import Changes, Objects, growth_by_class
from artdump.flags.kinds import Kind
from artdump.flags.tables import FLAGS_COLUMNS, sum_by_kind
from artdump_parsers.compute.columns import NULL, Bools, Floats, Longs
from artdump_parsers.model.placement import SMALLEST_PAGE
from artdump_parsers.model.snapshot import InputKind
from artdump_parsers.model.spaces import Space
from artdump_parsers.notices import Notice, is_complete
from artdump_parsers.vm.members import POINTER_SIZES

AMOUNTS = ("objects", "bytes", "classes", "field_bytes", "field_low", "field_high")
CLASS_AMOUNTS = ("processes", "copies", "instances", "bytes", "field_bytes")


class Part(NamedTuple):
    """Some of a process's heap, class by class."""

    instances: Longs
    bytes: Longs
    is_defined: Bools
    """Whether the class's own class object is in this part."""

    def by_kind(self, reduction: Reduction) -> Longs:
        return sum_by_kind(reduction.kinds, np.array([self.is_defined, self.instances, self.bytes]).T)


@dataclass
class Sum:
    """Parts that have one pointer size, even if it is not known."""

    counts: Longs = field(default_factory=lambda: np.zeros(3, np.int64))
    costs: Floats = field(default_factory=lambda: np.zeros((3, len(POINTER_SIZES))))

    def add(self, reduction: Reduction, part: Part) -> "Sum":
        self.counts += [part.instances.sum(), part.bytes.sum(), part.is_defined.sum()]
        self.costs += reduction.costs[:, :, part.is_defined].sum(axis=2)
        return self

    @property
    def amounts(self) -> Floats:
        """As AMOUNTS."""
        expected, low, high = self.costs
        return np.array([*self.counts, expected.mean(), low.min(), high.max()])


class _OwnClasses(NamedTuple):
    image: Group | None
    pointer_size: int | None
    ids: Longs
    sizes: Longs


class DeviceTotals:
    def __init__(self, has_app_images: bool) -> None:
        self.groups = Groups()
        self.group_classes: dict[Group, set[int]] = {}
        """Rows of `by_class`."""
        self.group_sums: dict[Group, Sum] = {}
        self.private = np.zeros(len(AMOUNTS))
        self.naive = np.zeros((len(Space), len(AMOUNTS)))
        self.copies_if_dirtied = np.zeros((len(Space), len(AMOUNTS)))
        self.by_kind = np.zeros((len(Kind), len(FLAGS_COLUMNS)), np.int64)
        self.loads = np.zeros((len(Kind), len(LOAD_COLUMNS)), np.int64)
        self.load_totals: dict[Source, list[LoadTotals]] = {}
        self.class_rows: dict[str, int] = {}
        self.by_class = np.zeros((0, len(CLASS_AMOUNTS)))
        self.processes: list[dict[str, Any]] = []
        self.failures: list[Failure] = []
        self.input_notices: list[Notice] = []
        self.pages, self.changes = DirtiedPages(SMALLEST_PAGE), Changes()
        self.process_flags: list[Longs] = []
        """For each of `processes`: indexed by space, by kind, and then as FLAGS_COLUMNS."""
        self.releases: set[frozenset[str]] = set()
        self.sdks: set[int | None] = set()
        self._supplied_by_dumps: set[Group] = set()
        # Kept only while an app image may yet have to be found in them.
        self._app_classes: list[_OwnClasses] | None = [] if has_app_images else None

    @property
    def complete(self) -> bool:
        return not self.failures and is_complete(self.input_notices)

    def fail(self, failure: Failure) -> None:
        if failure not in self.failures:
            self.failures.append(failure)

    def note(self, done: Done[Reduction]) -> None:
        job, reduction = done.job, done.value
        # What holds for all the processes of a trace is said once.
        notices = (each.prefixed(f"{job.trace or job.label}: ") for each in reduction.notices + done.notices)
        self.input_notices += [each for each in notices if not job.trace or each not in self.input_notices]
        self.naive += _amounts(reduction)
        self.releases.add(reduction.releases)
        self.sdks.add(reduction.sdk)

    def add_process(
        self, done: Done[Reduction], groups: dict[Space, Group], collectors: set[str]
    ) -> dict[str, Any] | None:
        """Returns its row in `processes`, unless it is an app image that one of them has."""
        job, reduction = done.job, done.value
        self.note(done)
        if job.source is Source.APP_IMAGE and self._is_in_a_process(reduction, groups.get(Space.IMAGE)):
            return None
        if self._app_classes is not None:
            own = reduction.app_class_ids, reduction.app_class_sizes
            self._app_classes.append(_OwnClasses(groups.get(Space.IMAGE), reduction.own_pointer_size, *own))
        amounts = _amounts(reduction)
        self.private += amounts[Space.APP]
        self._count(reduction, _whole_space(reduction, Space.APP), None)
        if job.source is not Source.BOOT_IMAGE:
            self.copies_if_dirtied[list(groups)] += amounts[list(groups)]
        if reduction.own_growth is not None:
            self.changes.add(reduction.own_growth, is_clean=True)
        replay = fitting(reduction.replays, collectors)
        self.input_notices += [each for each in replay.notices if each not in self.input_notices]
        self.loads += replay.loads.by_kind
        self.load_totals.setdefault(job.source, []).append(replay.loads.totals)
        self.process_flags.append(
            np.array([_whole_space(reduction, space).by_kind(reduction) for space in Space])
        )
        self.processes.append(_process_row(done, replay, amounts, groups))
        return self.processes[-1]

    def clean(self) -> Floats:
        """Indexed by space, then as AMOUNTS: with everything that is shared counted once."""
        totals = np.zeros_like(self.naive)
        totals[Space.APP] = self.private
        for group, of_group in self.group_sums.items():
            totals[group.signature.space] += of_group.amounts
        return totals

    def add_shared_spaces(self, job: Job, reduction: Reduction) -> dict[Space, Group]:
        groups: dict[Space, Group] = {}
        is_cut = job.source is Source.DUMP and not reduction.complete
        for space, view in reduction.shared.items():
            signature = Signature.of(
                view, space, reduction.own_pointer_size, is_file=job.source is not Source.DUMP
            )
            group = groups[space] = self.groups.find_or_add(signature, groups.get(Space.IMAGE), is_cut)
            # What only a cut dump has may be an invented array whose owner is lost.
            # A graph's spaces are less sure than a dump's.
            is_graph = reduction.kind is InputKind.GRAPH
            if (is_cut and not group.is_empty) or (is_graph and group in self._supplied_by_dumps):
                continue
            self._supplied_by_dumps |= set() if is_graph else {group}
            is_new = group.unite(signature)
            if is_new.any():
                classes, count = view.classes[is_new], len(reduction.kinds)
                is_defined = np.zeros(count, np.bool_)
                is_defined[view.class_rows] = is_new[view.class_positions]
                sizes = np.bincount(classes, view.sizes[is_new], count).astype(np.int64)
                part = Part(np.bincount(classes, minlength=count), sizes, is_defined)
                self.group_sums.setdefault(group, Sum()).add(reduction, part)
                self._count(reduction, part, group)
                self._add_growth(reduction, space, view, is_new)
        return groups

    def _add_growth(self, reduction: Reduction, space: Space, view: SharedSpace, is_new: Bools) -> None:
        if (growth := reduction.growth) is not None:
            described = np.full(len(is_new), NULL, np.int32)
            described[view.class_positions] = view.class_rows
            objects = Objects(
                np.full(len(is_new), space, np.uint8), view.classes, described, growth.of_objects[view.places]
            )
            table = growth_by_class(
                objects, is_new.astype(np.int64), growth, reduction.kinds, reduction.class_names
            )
            self.changes.add(table, is_clean=True)

    def _is_in_a_process(self, image: Reduction, boot_image: Group | None) -> bool:
        return any(
            each.image is boot_image
            and not differ(each.pointer_size, image.own_pointer_size)
            and holds_app_image(each.ids, each.sizes, image.app_class_ids, image.app_class_sizes)
            for each in self._app_classes or []
        )

    def _count(self, reduction: Reduction, part: Part, group: Group | None) -> None:
        """Without a group, the part is a process's own."""
        self.by_kind += part.by_kind(reduction)
        used = np.flatnonzero(part.is_defined | (part.instances > 0))
        names, known = reduction.class_names, self.class_rows
        rows = np.array([known.setdefault(names[each], len(known)) for each in used.tolist()], np.int64)
        if len(known) > len(self.by_class):
            self.by_class = np.pad(
                self.by_class, ((0, len(known) + len(known) // 4 - len(self.by_class)), (0, 0))
            )
        field_bytes = reduction.costs[0].mean(axis=0) * part.is_defined
        np.add.at(
            self.by_class[:, 1:],
            rows,
            np.array([part.is_defined, part.instances, part.bytes, field_bytes]).T[used],
        )
        # Indexing adds once to a row that two classes of one name share.
        self.by_class[rows, 0] += group is None
        if group:
            self.group_classes.setdefault(group, set()).update(rows.tolist())


def _whole_space(reduction: Reduction, space: Space) -> Part:
    return Part(reduction.objects[:, space], reduction.bytes[:, space], reduction.class_spaces == space)


def _amounts(reduction: Reduction) -> Floats:
    """Indexed by space, then as AMOUNTS."""
    return np.array([Sum().add(reduction, _whole_space(reduction, space)).amounts for space in Space])


def _process_row(
    done: Done[Reduction], replay: Replay, amounts: Floats, groups: dict[Space, Group]
) -> dict[str, Any]:
    job, reduction = done.job, done.value
    loads = replay.loads.totals
    own = dict(zip(AMOUNTS, np.rint(amounts[Space.APP]).astype(np.int64).tolist(), strict=True))
    size = AMOUNTS.index("bytes")
    return {
        "name": reduction.identity.name
        or (f"pid {reduction.identity.pid}" if job.trace else well_formed(bare_name(job.label))),
        "file": well_formed(job.trace or job.label),
        "source": job.source.value,
        "mapping": done.mapping and well_formed(done.mapping),
        "image": groups[Space.IMAGE].name if Space.IMAGE in groups else None,
        "zygote": groups[Space.ZYGOTE].name if Space.ZYGOTE in groups else None,
        "layout": reduction.layout,
        "what_if": reduction.is_what_if,
        "pointer_size": reduction.pointer_size,
        **own,
        "zygote_bytes": int(amounts[Space.ZYGOTE, size]),
        "image_bytes": int(amounts[Space.IMAGE, size]),
        "collection": replay.columns["collection"],
        "loads_before": loads.before,
        "loads_after": loads.after,
        "complete": reduction.complete,
        "pid": reduction.identity.pid,
        "build": reduction.identity.build,
        "collected_first": job.saved.gc if job.saved else None,
        **loads.shares,
        **replay.columns,
        "compared_with": None,
        "dirtied_pages": None,
        "not_compared": reduction.why_no_cells if groups else None,
    }
