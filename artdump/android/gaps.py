"""What an input that reads without a fault may still lack. No result may call such a heap clean."""

import numpy as np
import pandas as pd

from artdump.core.frames import nullable
from artdump.flags.flagged import FlaggedHeap
from artdump.heap.class_names import looks_obfuscated
from artdump.heap.model import HeapModel
from artdump_parsers.compute.columns import MISSING, UNKNOWN
from artdump_parsers.model.snapshot import Snapshot
from artdump_parsers.notices import Notice, Severity, doubt, loss, warning, with_severity
from artdump_parsers.plurals import counted

ROOTLESS = doubt("nothing_held", "cannot tell what is held: the dump lists no roots")
NO_NATIVE_SIZES = warning("no_native_sizes", "the input has no native sizes")
OBFUSCATED = warning("obfuscated", "names look obfuscated", "give --mapping")

_ACTIVITY = "android.app.Activity"
_FEWEST_OBFUSCATED = 5
# Below this share, the short names are likelier those of a library that came obfuscated.
_LOWEST_OBFUSCATED_SHARE = 0.1


def is_rootless(snapshot: Snapshot) -> bool:
    """An image needs no roots."""
    return not snapshot.origin.is_image and not (snapshot.roots.objects >= 0).any()


def is_whole(snapshot: Snapshot) -> bool:
    return not snapshot.losses and not is_rootless(snapshot)


def looks_obfuscated_app(heap: HeapModel, lowest_share: float = _LOWEST_OBFUSCATED_SHARE) -> bool:
    classes = heap.classes
    # What still looks obfuscated in a mapped app came so from a library.
    if heap.origin.is_mapped or not classes.named(_ACTIVITY).any():
        return False
    of_the_app = [classes.names[row] for row in np.flatnonzero(classes.loaders >= 0).tolist()]
    return sum(map(looks_obfuscated, of_the_app)) >= max(_FEWEST_OBFUSCATED, lowest_share * len(of_the_app))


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
    warnings = with_severity(snapshot.notices, Severity.WARNING)
    return [*losses, *warnings, *flagged.notices(), *_name_notices(flagged.heap)]


def _name_notices(heap: HeapModel) -> list[Notice]:
    """A dump's own reader counts the classes that it has no name for."""
    if heap.origin.is_image:
        return list(filter(None, [why_unnamed(heap)]))
    return [OBFUSCATED] * looks_obfuscated_app(heap)


def input_table(heap: HeapModel) -> pd.DataFrame:
    """What led to no object and was skipped, and how many classes a mapping named."""
    mapped = heap.origin.mapped_classes
    return pd.DataFrame(
        {
            "dangling_roots": [np.count_nonzero(heap.snapshot.roots.objects == MISSING)],
            "dangling_references": np.count_nonzero(heap.references.targets == MISSING),
            "mapped_classes": nullable([UNKNOWN if mapped is None else mapped]),
        }
    )
