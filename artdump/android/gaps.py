"""What an input that reads without a fault may still lack. No result may call such a heap clean."""

import numpy as np
import pandas as pd

from artdump.android.obfuscation import OBFUSCATED, looks_obfuscated_app
from artdump.core.frames import nullable
from artdump.flags.flagged import FlaggedHeap
from artdump.heap.model import HeapModel
from artdump_parsers.compute.columns import MISSING, UNKNOWN, Longs
from artdump_parsers.model.snapshot import InputKind, Runtime, Snapshot
from artdump_parsers.notices import Notice, Severity, doubt, loss, warning, with_severity
from artdump_parsers.plurals import counted

ROOTLESS = doubt("nothing_held", "cannot tell what is held: the dump lists no roots")
NAMELESS_PROCESS = warning("nameless_process", "the dump names no process")
NO_NATIVE_SIZES = warning("no_native_sizes", "the input has no native sizes")

# A phone leaves a few, such as for a class that failed to load.
_MOST_DANGLING, _OBJECTS_FOR_ONE_MORE = 16, 20_000


def is_rootless(snapshot: Snapshot) -> bool:
    """An image needs no roots."""
    return not snapshot.origin.is_image and not (snapshot.roots.objects >= 0).any()


def is_whole(snapshot: Snapshot) -> bool:
    return not snapshot.losses and not is_rootless(snapshot)


def why_unnamed(heap: HeapModel) -> Notice | None:
    """For the classes that might be the one sought: those that have instances, or a subclass with some."""
    classes = heap.classes
    is_unnamed = classes.is_unnamed & classes.is_present & ~classes.is_array
    if not is_unnamed.any():
        return None
    if heap.origin.is_image:
        amount = counted(int(is_unnamed.sum()), "class", "classes")
        return warning("unnamed_classes", f"names are missing for {amount}", "give the jars with --dex")
    if heap.census.objects[classes.hierarchy.any(is_unnamed)].any():
        return warning("unnamed_classes", "some objects are of a class whose name is not in the dump")
    return None


def why_unseen(heap: HeapModel, *class_names: str) -> Notice | None:
    """Why there may be instances of these platform classes, although no class has such a name."""
    return None if heap.classes.named(*class_names).any() else why_unnamed(heap)


def why_names_mislead(heap: HeapModel) -> Notice | None:
    return why_unnamed(heap) or (OBFUSCATED if looks_obfuscated_app(heap) else None)


def cannot_tell(what: str, because: Notice) -> Notice:
    """Makes a doubt of a warning, for the analysis that it keeps from answering."""
    return because.prefixed(f"cannot tell {what}: ")._replace(severity=Severity.DOUBT)


def input_notices(flagged: FlaggedHeap) -> list[Notice]:
    """Those that bear on every result, the losses first."""
    snapshot = flagged.heap.snapshot
    losses = snapshot.losses
    # An earlier loss accounts for the roots too.
    if is_rootless(snapshot) and not losses:
        losses = (loss("no_roots", "the dump lists no roots, so nothing in it is reachable"),)
    losses = losses or _lost_objects(flagged.heap)
    warnings = with_severity(snapshot.notices, Severity.WARNING)
    return [*losses, *warnings, *flagged.notices(), *_name_notices(flagged.heap)]


def _lost_objects(heap: HeapModel) -> tuple[Notice, ...]:
    if heap.origin.kind is not InputKind.HPROF:
        return ()
    roots, references = _dangling(heap)
    if heap.origin.runtime is Runtime.JVM:
        # HotSpot's own arrays point to classes of its archive that were never loaded.
        starts = heap.references.starts
        holders = np.searchsorted(starts, references.astype(starts.dtype), side="right") - 1
        references = references[~heap.classes.is_array[heap.objects.classes[holders]]]
    if roots + len(references) <= _MOST_DANGLING + len(heap.objects) // _OBJECTS_FOR_ONE_MORE:
        return ()
    amounts = f"{counted(roots, 'root')} and {counted(len(references), 'reference')}"
    return (loss("objects_lost", f"the dump lacks some objects: {amounts} lead nowhere", "dump it again"),)


def _dangling(heap: HeapModel) -> tuple[int, Longs]:
    """How many roots lead nowhere, and which references do."""
    roots = int(np.count_nonzero(heap.snapshot.roots.objects == MISSING))
    return roots, np.flatnonzero(heap.references.targets == MISSING)


def _name_notices(heap: HeapModel) -> list[Notice]:
    """A dump's own reader counts the classes that it has no name for."""
    if heap.origin.is_image:
        return list(filter(None, [why_unnamed(heap)]))
    return [OBFUSCATED] * looks_obfuscated_app(heap)


def input_table(heap: HeapModel) -> pd.DataFrame:
    """What led to no object and was skipped, and how many classes a mapping named."""
    mapped, (roots, references) = heap.origin.mapped_classes, _dangling(heap)
    return pd.DataFrame(
        {
            "dangling_roots": [roots],
            "dangling_references": len(references),
            "mapped_classes": nullable([UNKNOWN if mapped is None else mapped]),
        }
    )
