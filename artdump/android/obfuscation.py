"""Whether an app's classes have lost their names. Those that WebView or Play services load never count."""

import re

import numpy as np

from artdump.android.conventions import ACTIVITY, APPLICATION
from artdump.heap.class_names import looks_obfuscated, split_name, top_level_name
from artdump.heap.model import HeapModel
from artdump_parsers.compute.columns import Longs
from artdump_parsers.notices import Notice, warning

OBFUSCATED = warning("obfuscated", "names look obfuscated", "give --mapping")
_MAPPING_LACKS = warning(
    "obfuscated", "the mapping lacks some obfuscated classes", "give the whole mapping of this build"
)

_FEWEST_OBFUSCATED = 5
# Below this share, the odd names are likelier those of a library that came obfuscated.
_LOWEST_SHARE = 0.1
# People write a capital, and then a word. Dictionaries have look-alikes and keywords.
_SPOKEN = re.compile(r"(?![oO0]+$|[iIlL1]+$)[A-Z].*[a-z]{2}|B?R$")


def looks_obfuscated_app(heap: HeapModel) -> bool:
    """What still looks so in a mapped app came so from a library."""
    names = [] if heap.origin.is_mapped else [heap.classes.names[row] for row in _of_the_app(heap).tolist()]
    outer = {top_level_name(name) for name in names}
    odd = sum(looks_obfuscated(name) or not _SPOKEN.match(split_name(name)[1]) for name in outer)
    return odd >= max(_FEWEST_OBFUSCATED, _LOWEST_SHARE * len(outer))


def why_renamed(heap: HeapModel) -> Notice | None:
    """Why any one class might be there under another name. That takes fewer signs."""
    rows = _of_the_app(heap)
    if heap.origin.is_mapped:
        is_used, unlisted = heap.census.objects.any(axis=1), np.zeros(len(heap.classes), np.bool_)
        unlisted[np.intersect1d(rows, np.array(heap.origin.unmapped_classes, np.int64))] = True
        return _MAPPING_LACKS if (heap.classes.hierarchy.any(unlisted) & is_used).any() else None
    short = sum(looks_obfuscated(heap.classes.names[row]) for row in rows.tolist())
    return OBFUSCATED if short >= _FEWEST_OBFUSCATED or looks_obfuscated_app(heap) else None


def _of_the_app(heap: HeapModel) -> Longs:
    """The classes of the loaders that define an activity or the application; if none does, of all."""
    classes = heap.classes
    is_loaded = (classes.loaders >= 0) & ~classes.is_array & classes.named(ACTIVITY).any()
    own = classes.loaders[is_loaded & classes.extending(ACTIVITY, APPLICATION)]
    return np.flatnonzero(is_loaded & (np.isin(classes.loaders, own) | (len(own) == 0)))
