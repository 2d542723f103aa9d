"""The tables that are as long as the heap: objects, references, roots and strings."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from artdump.core.batches import ROOT_ID, Labels, spans
from artdump.core.frames import nullable, text_column
from artdump.heap.model import HeapModel
from artdump.heap.slots import Member, SlotNames
from artdump.heap.values import Values
from artdump.retention.dominators import TOP
from artdump.retention.levels import LEVEL_NAMES, Level
from artdump.retention.path_tables import ROOT_KIND_NAMES, distinct_records
from artdump.retention.view import Retention, View
from artdump_parsers.compute import progress
from artdump_parsers.compute.columns import NULL, UNKNOWN
from artdump_parsers.model.classes import STRING
from artdump_parsers.model.spaces import SPACE_NAMES


def object_batches(retention: Retention) -> Iterator[pd.DataFrame]:
    """In order of id."""
    view, tree = retention.view, retention.tree
    heap, ids = view.heap, view.objects.ids
    classes, spaces, levels = Labels(heap.classes.names), Labels(SPACE_NAMES), Labels(LEVEL_NAMES)
    class_ids = ids[np.maximum(heap.classes.objects, 0)] * heap.classes.is_present
    with progress.stage("Listing objects", len(ids)) as advance:
        for span in spans(len(ids)):
            objects = np.arange(span.start, span.stop)
            positions = tree.positions[span]
            dominators = tree.dominators[np.maximum(positions, 0)]
            dominator_ids = np.where(dominators == TOP, np.uint64(ROOT_ID), ids[tree.objects[dominators]])
            retained, retained_native = retention.retained_by(objects)
            yield pd.DataFrame(
                {
                    "id": ids[span],
                    "class": classes.of(view.objects.classes[span]),
                    "class_id": class_ids[view.objects.classes[span]],
                    "represents": classes.of(heap.described_classes(objects)),
                    "space": spaces.of(view.objects.spaces[span]),
                    "reachability": levels.of(retention.levels[span]),
                    "shallow_bytes": view.sizes[span],
                    "native_bytes": view.native.of(objects),
                    "dominator": dominator_ids * (positions >= 0),
                    "retained_bytes": retained,
                    "retained_native_bytes": retained_native,
                }
            )
            advance(len(objects))


def reference_batches(view: View, names: SlotNames) -> Iterator[pd.DataFrame]:
    """By holder, then by slot. Batches are cut by slot, since one array may have millions."""
    graph, ids = view.graph, view.objects.ids
    field_names, name_of = names.distinct_names()
    name_of[Member.ELEMENT] = NULL
    fields = Labels([*field_names, *view.heap.classes.head_slots])
    classes, levels = Labels(names.class_names), Labels(LEVEL_NAMES)
    with progress.stage("Listing references", len(graph.targets)) as advance:
        for span in spans(len(graph.targets)):
            places = span.start + np.flatnonzero(graph.targets[span] >= 0)
            holders = graph.holders_of(places)
            slots, holder_classes = places - graph.starts[holders], graph.class_of[holders]
            members = names.members(holders, slots)
            is_referent = slots == graph.referent_slots[holder_classes]
            yield pd.DataFrame(
                {
                    "holder": ids[holders],
                    "target": ids[graph.targets[places]],
                    "field": fields.of(
                        np.where(members == Member.CLASS_HEAD, len(field_names) + slots, name_of[members])
                    ),
                    "element": nullable(np.where(members == Member.ELEMENT, slots, UNKNOWN)),
                    "declaring_class": classes.of(names.declaring_classes(members)),
                    "strength": levels.of(
                        np.where(is_referent, graph.referent_levels[holder_classes], Level.STRONG)
                    ),
                }
            )
            advance(span.stop - span.start)


def root_batches(view: View) -> Iterator[pd.DataFrame]:
    roots, kinds = view.roots.take(np.sort(distinct_records(view.roots))), Labels(ROOT_KIND_NAMES)
    for span in spans(len(roots.objects)):
        yield pd.DataFrame(
            {
                "id": view.objects.ids[roots.objects[span]],
                "kind": kinds.of(roots.kinds[span]),
                "thread_serial": nullable(roots.threads[span]),
                "frame": nullable(roots.frames[span]),
            }
        )


def string_batches(heap: HeapModel, values: Values) -> Iterator[pd.DataFrame]:
    strings = values.instances_of(STRING)
    with progress.stage("Listing strings", len(strings)) as advance:
        for span in spans(len(strings)):
            texts = text_column(values.texts(strings[span]))
            yield pd.DataFrame({"id": heap.objects.ids[strings[span]], "value": texts})
            advance(len(texts))
