"""What a graph lacks, as notices."""

from collections.abc import Iterator

import numpy as np

from artdump_parsers.compute.columns import Bools
from artdump_parsers.model.classes import DEX_CACHE, REFERENCE, Classes
from artdump_parsers.notices import Notice, loss, warning
from artdump_parsers.perfetto.graph import Graph
from artdump_parsers.perfetto.outline import Dump
from artdump_parsers.perfetto.records import REGISTRY_SIZE, STATED_VALUES, Records
from artdump_parsers.plurals import counted


def losses_of(title: str, dump: Dump, records: Records, graph: Graph) -> Iterator[Notice]:
    if any(dump.follows_gap):
        unplaced = int((records.objects.ids == 0).sum())
        more = f", and with them the addresses of {counted(unplaced, 'more object')}" if unplaced else ""
        yield loss(
            "packets_lost", f"packets of {title} were lost{more}", "a larger trace buffer prevents that"
        )
    if not dump.is_closed:
        cause = f"the dump of {title} ends early, as when the recording stops too soon or its buffer is full"
        yield loss("unfinished", cause)
    if records.faults:
        yield loss("damaged", f"the dump of {title} has {counted(records.faults, 'malformed record')}")
    if (undefined := int(graph.table.is_unnamed.sum())) and dump.is_whole:
        yield loss("missing_classes", f"the dump of {title} uses {counted(undefined, 'undefined type')}")


def warnings_of(graph: Graph, classes: Classes, hides_fields: Bools, has_spaces: bool) -> Iterator[Notice]:
    records, is_used = graph.records, graph.first_instances >= 0
    if dropped := int((records.ids != 0).sum()) - len(graph.order):
        yield warning("repeated_ids", f"ignored {counted(dropped, 'record')} with the id of an earlier one")
    if records.spaces is None and has_spaces:
        cause = "graphs name spaces only from Android 16, so these were told from addresses"
        yield warning("spaces_inferred", f"{cause}, and a large array may be in the wrong one")
    elif records.spaces is None:
        cause = "graphs name spaces only from Android 16, so zygote and image objects count as the app's"
        yield warning("no_spaces", cause)
    if _hides_referents(graph, classes):
        yield warning(
            "no_referents",
            "graphs before late Android 14 leave out the referents of references, so what only those hold"
            " counts as garbage",
        )
    if not len(records.natively_held.values) and (is_used & classes.named(DEX_CACHE)).any():
        cause = "this graph leaves out what dex caches hold, so some strings may count as garbage"
        yield warning("no_dex_cache_contents", cause)
    if (
        REGISTRY_SIZE not in records.values
        and (is_used & classes.named(STATED_VALUES[REGISTRY_SIZE].class_name)).any()
    ):
        yield warning("no_native_sizes", "graphs hold native sizes only from Android 13")
    if hidden := int((hides_fields & classes.is_present).sum()):
        yield warning(
            "unknown_fields",
            "Android 11's graphs show fields only in instances, so those of"
            f" {counted(hidden, 'class', 'classes')} are not known, nor always their kind",
        )


def _hides_referents(graph: Graph, classes: Classes) -> bool:
    """A reference that names its fields was walked as the collector walks it, past the referent."""
    instances = graph.first_instances[classes.extending(REFERENCE) & (graph.first_instances >= 0)]
    starts, ids = graph.field_ids(instances)
    return bool(np.count_nonzero(np.diff(starts)) > np.isin(ids, graph.names.ids_named("referent")).sum())
