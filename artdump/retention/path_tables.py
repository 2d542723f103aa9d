"""Tables that say why objects are alive: their shortest paths, and the references to cut."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from artdump.core.frames import id_column, looked_up, nullable, text_column
from artdump.core.paths import Link, Path, Step
from artdump.heap.class_names import simple_name
from artdump.heap.model import HeapModel
from artdump.heap.slots import Member, SlotNames
from artdump.heap.values import Values
from artdump.retention.cuts import Cut, Rules, smallest_cut
from artdump.retention.levels import LEVEL_NAMES, Level
from artdump.retention.owners.folded_heap import FoldedHeap
from artdump.retention.search import Search
from artdump.retention.view import View
from artdump_parsers.compute.columns import NULL, UNKNOWN, Bools, Indexes, Integers, Longs
from artdump_parsers.model.classes import CLASS, CLASS_LOADER, THREAD
from artdump_parsers.model.snapshot import RootKind, Roots

ROOT_KIND_NAMES = tuple(kind.name.lower() for kind in RootKind)
_MOST_TRACED = 200
_STEPS_IN_A_SUMMARY = 12


class PathWriter:
    """Puts one search's paths into words."""

    def __init__(self, view: View, search: Search, names: SlotNames, values: Values) -> None:
        self.view, self.search, self.names, self._values = view, search, names, values

    def root_columns(self, starts: Roots) -> dict[str, object]:
        roots, serials = self.view.roots, starts.threads.tolist()
        threads = np.flatnonzero((roots.kinds == RootKind.THREAD_OBJECT) & np.isin(roots.threads, serials))
        texts = self._values.texts(self._values.references(roots.objects[threads], THREAD, "name"))
        names = dict(zip(roots.threads[threads].tolist(), texts, strict=True))
        return {
            "root": looked_up(ROOT_KIND_NAMES, starts.kinds),
            "thread": text_column(
                None if each == UNKNOWN else names.get(each) or f"#{each}" for each in serials
            ),
        }

    def steps(self, paths: Sequence[Indexes], slots: Indexes | None = None) -> pd.DataFrame:
        """A row for each object on each path, with the reference by which it holds the next.

        `slots` are those references, end to end, if the paths are not the search's own.
        """
        objects = np.concatenate([np.empty(0, np.int32), *paths])
        numbers = np.repeat(np.arange(1, len(paths) + 1), [len(each) for each in paths])
        holders = np.flatnonzero(numbers[:-1] == numbers[1:])
        slots = self.search.slots[objects[holders + 1]] if slots is None else slots
        table = self.reference_columns(objects, holders, slots)
        table.insert(0, "path", numbers)
        table.insert(1, "step", np.arange(len(objects)) - np.searchsorted(numbers, numbers))
        return table

    def reference_columns(self, objects: Integers, holders: Integers, slots: Integers) -> pd.DataFrame:
        """Describes objects and their references. `holders` are the places in `objects` that have a slot."""
        heap = self.view.heap
        references, declaring = np.full(len(objects), None, object), np.full(len(objects), NULL)
        references[holders] = self.names.texts(objects[holders], slots)
        declaring[holders] = self.names.declaring_classes(self.names.members(objects[holders], slots))
        is_object = objects >= 0
        return pd.DataFrame(
            {
                "id": id_column(heap.objects.ids[np.maximum(objects, 0)] * is_object),
                "class": looked_up(
                    heap.classes.names,
                    np.where(is_object, heap.objects.classes[np.maximum(objects, 0)], NULL),
                ),
                "represents": looked_up(heap.classes.names, heap.described_classes(objects)),
                "reference": text_column(references),
                "declared_in": looked_up(self.names.class_names, declaring),
            }
        )

    def summary(self, holder: int, slot: int) -> Path:
        objects = self.search.path_to(holder)
        return self.summary_of(objects, np.append(self.search.slots[objects[1:]], slot))

    def summary_of(self, objects: Indexes, slots: Integers) -> Path:
        """The way from the last static or the root to the last slot. The middle of a long one is left out."""
        heap = self.view.heap
        described = heap.described_classes(objects)
        start = int(np.flatnonzero(described >= 0).max(initial=0))
        if described[start] >= 0:
            member = int(self.names.members(objects[start : start + 1], slots[start : start + 1])[0])
            is_static = member >= self.names.first_static
            name = self.names.declaring_name(member) if is_static else heap.classes.names[described[start]]
            origin = Step(Link.CLASS, simple_name(name))
        else:
            kind = self.view.roots_of(objects[:1]).kinds[0]
            name = simple_name(heap.classes.names[heap.objects.classes[objects[0]]])
            origin = Step(Link.ROOT, name, RootKind(kind))
        if len(objects) - start <= _STEPS_IN_A_SUMMARY:
            return Path([origin, *self._references(objects[start:], slots[start:])])
        shown = np.r_[start, 1 - _STEPS_IN_A_SUMMARY : 0]
        first, *last = self._references(objects[shown], slots[shown])
        return Path([origin, first, Step(Link.GROUP, "..."), *last])

    def _references(self, holders: Integers, slots: Integers) -> list[Step]:
        is_element = self.names.members(holders, slots) == Member.ELEMENT
        return [
            Step(Link.CONTENTS if each else Link.FIELD, text)
            for each, text in zip(is_element, self.names.texts(holders, slots), strict=True)
        ]


def path_tables(
    writer: PathWriter, folded: FoldedHeap, targets: Indexes, most_named: int | None
) -> dict[str, pd.DataFrame]:
    """The targets, grouped by their folded paths; and for each group, every step of its shortest member's."""
    view, search = writer.view, writer.search
    ranks = np.full(len(view.objects), len(view.objects), np.int32)
    ranks[search.order] = np.arange(len(search.order), dtype=np.int32)
    targets = targets[np.argsort(ranks[targets], kind="stable")]
    keys = folded.nodes[targets].astype(np.int64) * len(Level) + search.levels[targets]
    _, firsts, which, counts = np.unique(keys, return_index=True, return_inverse=True, return_counts=True)
    order = np.lexsort((firsts, -counts, search.levels[targets[firsts]]))
    examples = targets[firsts[order]]
    is_held = search.levels[examples] != Level.UNREACHABLE
    paths = [search.path_to(each) for each in examples[is_held][:_MOST_TRACED].tolist()]
    roots = pd.DataFrame(writer.root_columns(view.roots_of(np.array([path[0] for path in paths], np.int32))))
    # A class may have millions of paths, whose texts take far longer than finding them.
    named = examples[:most_named]
    table = pd.DataFrame(
        {
            "path": np.arange(1, len(order) + 1),
            "instances": counts[order],
            "shallow_bytes": np.bincount(which, view.sizes[targets]).astype(np.int64)[order],
            "reachability": looked_up(LEVEL_NAMES, search.levels[examples]),
            "owner": pd.Series(text_column(folded.texts(folded.nodes[named]))),
            "id": pd.Series(id_column(view.objects.ids[named])),
            "class": looked_up(view.heap.classes.names, view.objects.classes[examples]),
            "length": nullable([len(path) - 1 for path in paths] + [UNKNOWN] * (len(order) - len(paths))),
        },
        pd.RangeIndex(len(order)),
    )
    return {"paths": table.join(roots), "steps": writer.steps(paths)}


def class_objects_table(heap: HeapModel, wanted: Bools) -> pd.DataFrame:
    rows = np.flatnonzero(wanted & heap.classes.is_present)
    ids = heap.objects.ids[heap.classes.objects[rows]]
    return pd.DataFrame({"id": id_column(ids), "represents": looked_up(heap.classes.names, rows)})


def find_cut(writer: PathWriter, weakest: Level, targets: Indexes) -> tuple[Cut, Longs] | None:
    """A smallest cut that frees the targets, and the records of its roots."""
    view, heap = writer.view, writer.view.heap
    is_held, is_pinned = writer.search.levels <= weakest.value, view.immortal
    if not heap.classes.extending(CLASS, CLASS_LOADER)[heap.objects.classes[targets]].any():
        # Nobody frees an object by unloading the class whose static holds it.
        class_objects = heap.classes.objects[heap.classes.is_present]
        is_pinned[class_objects] |= is_held[class_objects]
    records = distinct_records(view.roots)
    cut = smallest_cut(
        view.graph, Rules(is_held, weakest.value, is_pinned), view.roots.objects[records], targets
    )
    return cut and (cut, records[cut.roots])


def distinct_records(roots: Roots) -> Longs:
    """The root records without repeats. Each frame and each JNI global stays, since each must let go."""
    handles = np.where(roots.kinds == RootKind.JNI_GLOBAL, np.arange(len(roots.kinds)), NULL)
    keys = np.stack([handles, roots.frames, roots.threads, roots.kinds, roots.objects])
    order = np.lexsort(keys)
    is_first = np.ones(len(order), np.bool_)
    is_first[1:] = np.diff(keys[:, order]).any(axis=0)
    return order[is_first]


def cuts_table(writer: PathWriter, found: tuple[Cut, Longs] | None) -> pd.DataFrame:
    """References first, then roots."""
    nothing = np.empty(0, np.int32)
    cut, records = found or (Cut(nothing, nothing, nothing, np.empty(0, np.int64)), np.empty(0, np.int64))
    summaries = [
        writer.summary(*each).compact()
        for each in zip(cut.holders[:_MOST_TRACED].tolist(), cut.slots.tolist(), strict=False)
    ]
    table = cut_columns(writer, cut, records)
    return table.assign(via=text_column(summaries + [None] * (len(table) - len(summaries))))


def cut_columns(writer: PathWriter, cut: Cut, records: Longs) -> pd.DataFrame:
    heap, roots = writer.view.heap, writer.view.roots
    holders = np.append(cut.holders, np.full(len(records), NULL))
    targets = np.append(cut.targets, roots.objects[records])
    table = writer.reference_columns(holders, np.arange(len(cut.holders)), cut.slots)
    table["target"] = id_column(heap.objects.ids[targets])
    table["target_class"] = looked_up(heap.classes.names, heap.objects.classes[targets])
    return table.join(
        pd.DataFrame(writer.root_columns(roots.take(records)), np.arange(len(cut.holders), len(holders)))
    )
