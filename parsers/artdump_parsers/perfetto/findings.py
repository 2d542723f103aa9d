"""What a graph lacks, in sentences. A loss makes every result partial; a warning does not."""

from collections.abc import Iterator

import numpy as np

from artdump_parsers.compute.columns import Bools
from artdump_parsers.model.classes import DEX_CACHE, REFERENCE, Classes
from artdump_parsers.model.snapshot import Roots
from artdump_parsers.perfetto.declarations import REGISTRY
from artdump_parsers.perfetto.graph import Graph
from artdump_parsers.perfetto.outline import Dump
from artdump_parsers.perfetto.records import Records
from artdump_parsers.plurals import counted


def losses_of(title: str, dump: Dump, records: Records, graph: Graph) -> Iterator[str]:
    if any(dump.follows_gap):
        unplaced = int((records.objects.ids == 0).sum())
        more = f", and with them the addresses of {counted(unplaced, 'more object')}" if unplaced else ""
        yield f"packets of {title} were lost{more}; a larger trace buffer prevents that"
    if not dump.is_closed:
        yield f"the dump of {title} ends early, as when the recording stops too soon or its buffer is full"
    if records.faults:
        yield f"the dump of {title} has {counted(records.faults, 'malformed record')}"
    if graph.table.undefined_types and dump.is_whole:
        yield f"the dump of {title} uses {counted(graph.table.undefined_types, 'undefined type')}"


def warnings_of(graph: Graph, classes: Classes, roots: Roots, hides_fields: Bools) -> Iterator[str]:
    records, is_used = graph.records, graph.first_instances >= 0
    if dropped := int((records.ids != 0).sum()) - len(graph.order):
        yield f"ignored {counted(dropped, 'record')} with the id of an earlier one"
    if not (roots.objects >= 0).any():
        yield "the dump lists no roots, so nothing in it is reachable"
    if records.spaces is None:
        yield "graphs name spaces only from Android 16, so zygote and image objects count as the app's"
    if _hides_referents(graph, classes):
        yield (
            "graphs before late Android 14 leave out the referents of references, so what only those hold"
            " counts as garbage"
        )
    if not len(records.natively_held.values) and (is_used & classes.named(DEX_CACHE)).any():
        yield "this graph leaves out what dex caches hold, so some strings may count as garbage"
    if records.registry_sizes is None and (is_used & classes.named(REGISTRY)).any():
        yield "graphs hold native sizes only from Android 13"
    if hidden := int((hides_fields & classes.is_present).sum()):
        yield (
            f"Android 11's graphs show fields only in instances, so those of"
            f" {counted(hidden, 'class', 'classes')} are not known, nor always their kind"
        )


def _hides_referents(graph: Graph, classes: Classes) -> bool:
    """A reference that names its fields was walked as the collector walks it, past the referent."""
    instances = graph.first_instances[classes.extending(REFERENCE) & (graph.first_instances >= 0)]
    starts, ids = graph.field_ids(instances)
    return bool(np.count_nonzero(np.diff(starts)) > np.isin(ids, graph.names.ids_named("referent")).sum())
