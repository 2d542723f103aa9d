"""One heap graph of a Perfetto trace to a snapshot."""

from dataclasses import replace

import numpy as np

from artdump_parsers import limits
from artdump_parsers.compute import progress
from artdump_parsers.compute.columns import (
    NULL,
    UNKNOWN,
    Bools,
    Bytes,
    Counts,
    Ids,
    Longs,
    concatenated_ranges,
)
from artdump_parsers.errors import InputError
from artdump_parsers.io.opening import Source
from artdump_parsers.model.classes import (
    CLASS,
    STRING,
    Classes,
    ClassNames,
    GraphFacts,
    StatedKind,
    StoredFacts,
)
from artdump_parsers.model.hierarchy import greatest_depth
from artdump_parsers.model.snapshot import (
    InputKind,
    Objects,
    Origin,
    References,
    RootKind,
    Roots,
    Runtime,
    Snapshot,
)
from artdump_parsers.model.snapshot_choice import one_of_several
from artdump_parsers.model.spaces import Space
from artdump_parsers.model.value_types import width_table
from artdump_parsers.perfetto import dialect, findings
from artdump_parsers.perfetto.choice import choose_dump, choose_process
from artdump_parsers.perfetto.contents import GraphContents
from artdump_parsers.perfetto.declarations import Declarations
from artdump_parsers.perfetto.deobfuscation import Renamings, read_mappings, rename
from artdump_parsers.perfetto.graph import Graph
from artdump_parsers.perfetto.lineage import Lineage, read_lineage
from artdump_parsers.perfetto.numbering import Numbering
from artdump_parsers.perfetto.outline import Outline
from artdump_parsers.perfetto.records import Records, read_records, root_columns
from artdump_parsers.perfetto.schema import HeapGraphType, InternedString, TracePacket
from artdump_parsers.perfetto.slots import read_references
from artdump_parsers.perfetto.spaces import spaces_by_address
from artdump_parsers.vm.members import REFERENCE_SIZE
from artdump_parsers.vm.releases import ASSUMED_RELEASE

_LARGEST_OBJECT = 2**32 - 1
_NANOSECONDS_IN_A_MILLISECOND = 10**6


def read_trace(source: Source, process: int | str | None = None, snapshot: int | None = None) -> Snapshot:
    outline = Outline(source)
    pid = choose_process(outline, process)
    dumps, title = outline.dumps[pid], outline.title_of(pid)
    number, passed_over = choose_dump(outline, pid, snapshot)
    with progress.stage("Reading"):
        records = read_records(outline, dumps[number - 1])
        graph = Graph.of(records)
    losses = [
        *outline.packets.losses,
        *findings.losses_of(title, dumps[number - 1], records, graph),
        *passed_over,
    ]
    if not len(graph.order):
        cause = f"no object can be read: {losses[0]}" if losses else f"the heap graph of {title} is empty"
        raise InputError(source.path, cause, "Record it again, for longer and with a larger buffer")

    ids, sizes, lineage = dialect.addresses(graph), _sizes(graph), read_lineage(graph)
    limits.check_depth(source.path, greatest_depth(lineage.superclasses))
    classes = _classes(graph, lineage, _renamings(outline, pid, records, graph), ids, sizes)
    is_retired = _retired_twins(graph, classes)
    kinds = np.where(is_retired, np.uint8(StatedKind.UNKNOWN), _stated_kinds(graph))
    runtime = dialect.read_dialect(graph, classes, kinds)
    facts = GraphFacts(kinds, lineage.hides_fields, dialect.too_small_for_vtable(classes, runtime))
    classes = replace(classes, graph=facts)
    references = read_references(source.path, graph, classes, lineage.field_ids)
    if is_retired.any():
        # The writer lists a loader's classes by walking the heap, and not from its class table.
        references.targets[np.isin(references.targets, classes.objects[is_retired])] = NULL
    classes = replace(classes, static_values=_static_values(classes, references, ids))
    stated_spaces = graph.records.spaces
    found = (
        spaces_by_address(ids, sizes, classes, references)
        if stated_spaces is None
        else stated_spaces[graph.order]
    )
    spaces = np.full(len(ids), Space.APP, np.uint8) if found is None else found
    objects = Objects(ids, graph.table.class_of, _lengths(graph, classes, sizes, references), spaces)
    several = [one_of_several(number, len(dumps))] if len(dumps) > 1 and snapshot is None else []
    return Snapshot(
        origin=Origin(
            path=source.path,
            kind=InputKind.GRAPH,
            format="Perfetto heap graph",
            runtime=Runtime.ART,
            id_size=REFERENCE_SIZE,
            releases=runtime.releases,
            pointer_size=runtime.pointer_size,
            roots_every_shared_object=True,
            snapshot=number,
            snapshots=len(dumps),
            is_aligned=graph.is_aligned,
            time=dumps[number - 1].timestamp // _NANOSECONDS_IN_A_MILLISECOND,
            pid=pid,
            process=outline.name_of(pid),
            build=outline.build,
        ),
        classes=classes,
        objects=objects,
        invented=objects.take(np.empty(0, np.int64)),
        invented_owners=np.empty(0, np.int32),
        roots=_roots(records, graph, spaces),
        contents=GraphContents(
            classes,
            objects,
            sizes,
            references,
            {key: values[graph.order] for key, values in graph.records.values.items()},
        ),
        stored_sizes=sizes,
        notices=(
            *losses,
            *several,
            *findings.warnings_of(graph, classes, lineage.hides_fields, found is not None),
        ),
    )


def _sizes(graph: Graph) -> Longs:
    own, usual = graph.records.sizes[graph.order], graph.table.stated(HeapGraphType.OBJECT_SIZE)
    return np.where(own != 0, own, usual[graph.table.class_of]).clip(0, _LARGEST_OBJECT)


def _stated_kinds(graph: Graph) -> Bytes:
    kinds = graph.table.stated(HeapGraphType.KIND)
    return np.where(np.isin(kinds, list(StatedKind)), kinds, StatedKind.UNKNOWN).astype(np.uint8)


def _retired_twins(graph: Graph, classes: Classes) -> Bools:
    """ART links a class in a temporary object without a vtable, and then copies it into a larger one."""
    # A loader has only one class of a name.
    keys = list(zip(classes.names, classes.loaders.tolist(), strict=True))
    sizes, largest = classes.stored.class_sizes.tolist(), dict[tuple[str, int], int]()
    for key, size in zip(keys, sizes, strict=True):
        largest[key] = max(largest.get(key, size), size)
    is_smaller = np.array([size < largest[key] for key, size in zip(keys, sizes, strict=True)], np.bool_)
    retired: Bools = is_smaller & classes.is_present & (classes.loaders >= NULL) & (graph.first_instances < 0)
    return retired


def _renamings(outline: Outline, pid: int, records: Records, graph: Graph) -> Renamings:
    mappings = read_mappings(outline.path, outline.parts(TracePacket.DEOBFUSCATION_MAPPING))
    if not mappings:
        return Renamings(graph.table.names)
    interned = records.location_names
    texts = interned.texts(InternedString.STR)
    rows = Numbering(interned.number(InternedString.IID)).rows(graph.table.stated(HeapGraphType.LOCATION_ID))
    locations = [texts[row] if row >= 0 else "" for row in rows.tolist()]
    return rename(graph.table.names, locations, outline.packages_of(pid), mappings)


def _classes(graph: Graph, lineage: Lineage, renamings: Renamings, ids: Ids, sizes: Longs) -> Classes:
    table, declarations = graph.table, Declarations(graph, renamings.fields)
    is_present = table.objects >= 0
    fields, statics = declarations.fields(lineage.field_ids), declarations.statics(lineage.field_ids)
    head = range(*fields.starts[table.class_class : table.class_class + 2]) if table.class_class >= 0 else ()
    return Classes(
        ids=np.where(is_present, ids[table.objects], np.uint64(0)),
        names=ClassNames(renamings.class_names),
        is_unnamed=table.is_unnamed,
        objects=table.objects,
        superclasses=lineage.superclasses,
        loaders=lineage.loaders,
        element_types=table.element_types,
        instance_sizes=_instance_sizes(graph, sizes),
        fields=fields,
        statics=statics,
        static_values=np.zeros(len(statics.types), np.uint64),
        stored=StoredFacts.of(
            len(table.names), class_sizes=np.where(is_present, sizes[table.objects], UNKNOWN)
        ),
        head_slots=tuple(map(fields.name, head)),
    )


def _static_values(classes: Classes, references: References, ids: Ids) -> Ids:
    firsts = references.starts[np.maximum(classes.objects, 0)] + len(classes.head_slots)
    targets = references.targets[concatenated_ranges(firsts, np.diff(classes.statics.starts))]
    return np.where(targets >= 0, ids[np.maximum(targets, 0)], np.uint64(0))


def _instance_sizes(graph: Graph, sizes: Longs) -> Longs:
    table, firsts = graph.table, graph.first_instances
    if graph.has_rich_types:
        return table.stated(HeapGraphType.OBJECT_SIZE).clip(0, _LARGEST_OBJECT)
    varies = (table.element_types != 0) | np.array([name in (CLASS, STRING) for name in table.names])
    return np.select([varies, firsts >= 0], [0, sizes[np.maximum(firsts, 0)]], UNKNOWN)


def _lengths(graph: Graph, classes: Classes, sizes: Longs, references: References) -> Counts:
    arrays = np.flatnonzero(classes.is_array[graph.table.class_of])
    of_class = graph.table.class_of[arrays]
    widths = width_table(REFERENCE_SIZE)[classes.element_types[of_class]]
    by_size = np.maximum(sizes[arrays] - ASSUMED_RELEASE.array_data_offset(widths), 0) // widths
    listed = references.starts[arrays + 1] - references.starts[arrays]
    lengths = np.zeros(len(sizes), np.uint32)
    lengths[arrays] = np.where(classes.is_object_array[of_class], listed, by_size)
    return lengths


def _roots(records: Records, graph: Graph, spaces: Bytes) -> Roots:
    """Each zygote and image object gets one, as in ART's HPROF files and in Perfetto's own analysis."""
    ids, types = root_columns(records.roots)
    objects, shared = graph.find(ids), np.flatnonzero(spaces != Space.APP.value)
    types = np.where(np.isin(types, range(RootKind.ZYGOTE)), types, RootKind.UNKNOWN)[objects != NULL]
    objects = np.append(objects[objects != NULL], shared).astype(np.int32)
    kinds = np.append(types, np.full(len(shared), RootKind.VM_INTERNAL)).astype(np.uint8)
    unknown = np.full(len(objects), UNKNOWN, np.int64)
    return Roots(objects, kinds, unknown, unknown)
