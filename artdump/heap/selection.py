"""Finds the objects and classes that a user names."""

import difflib
import fnmatch
import re

import numpy as np

from artdump.heap.class_names import split_name
from artdump.heap.model import HeapModel
from artdump_parsers.compute.columns import Bools
from artdump_parsers.errors import UsageError
from artdump_parsers.model.classes import MERGED, OBJECT

_ID = re.compile(r"@?(0[xX][0-9a-fA-F]+|[0-9]+)")


def is_id(what: str | int) -> bool:
    return not isinstance(what, str) or _ID.fullmatch(what.strip()) is not None


def object_with_id(heap: HeapModel, what: str | int) -> int:
    if not is_id(what):
        raise UsageError(f"{what!r} is no object id; write one as in 0x12c00000.")
    text = str(what).strip().lstrip("@").lower()
    wanted = int(text, 16 if text.startswith("0x") else 10)
    if 0 <= wanted < 2**64:
        ids, invented = heap.objects.ids, heap.snapshot.invented.ids
        row = int(np.searchsorted(ids, np.uint64(wanted)))
        if row < len(ids) and ids[row] == wanted:
            return row
        if len(rows := np.flatnonzero(invented == np.uint64(wanted))):
            owner = ids[heap.snapshot.invented_owners[rows[0]]]
            raise UsageError(
                f"{wanted:#x} is an array that the dump invented for {owner:#x}; ask for that one."
            )
    raise _absent(heap, f"no object has the id {wanted:#x}", " `artdump objects` lists ids.")


def _absent(heap: HeapModel, what: str, advice: str) -> UsageError:
    if losses := heap.snapshot.losses:
        return UsageError(f"{heap.origin.path}: {what} in what was read, but {losses[0]}.{advice}")
    return UsageError(f"{heap.origin.path}: {what}.{advice}")


def is_pattern(name: str) -> bool:
    return "*" in name or "?" in name


def naming_advice(heap: HeapModel) -> str:
    if heap.origin.is_image:
        return " If names are missing, give the jars with --dex."
    has_mapping = heap.origin.mapped_classes is not None
    return "" if has_mapping else " If names are obfuscated, give --mapping."


def matching_classes(heap: HeapModel, pattern: str) -> Bools:
    """By full name, by name without the package, or by a pattern with * and ?. Subclasses are included."""
    classes, name = heap.classes, pattern.strip()
    if is_pattern(name):
        glob = re.compile(fnmatch.translate(name.replace("[", "[[]")))
        matches = np.array(
            [any(map(glob.match, _spellings(each))) for each in classes.names],
            np.bool_,
        )
    elif not (matches := classes.named(name)).any():
        endings = "." + name, "$" + name
        matches = np.array(
            [
                each.endswith(endings) or (MERGED in each and name in _spellings(each))
                for each in classes.names
            ],
            np.bool_,
        )
    # Every class extends Object, and whoever names it means plain objects.
    return matches | classes.hierarchy.any(matches & ~classes.named(OBJECT))


def _spellings(name: str) -> list[str]:
    """With its package and without. A merged class answers to each of its names."""
    own, _, others = name.removesuffix(")").partition(MERGED)
    package, simple = split_name(own)
    return [
        name,
        own,
        simple,
        *(f"{each}{other}" for other in others.split(", ") if other for each in ("", package + ".")),
    ]


def classes_named(heap: HeapModel, pattern: str) -> Bools:
    """As `matching_classes`, but there must be one."""
    matches = matching_classes(heap, pattern)
    if not matches.any():
        simple = {split_name(each)[1]: each for each in heap.classes.names}
        close = difflib.get_close_matches(split_name(pattern)[1], simple, 1)
        advice = f" Did you mean {simple[close[0]]}?" if close else naming_advice(heap)
        raise _absent(heap, f"no class is named {pattern}", advice)
    return matches


def classes_in_use(heap: HeapModel, pattern: str) -> Bools:
    """As `classes_named`, but of namesakes in several packages, only those that have instances themselves."""
    matches, hierarchy = classes_named(heap, pattern), heap.classes.hierarchy
    is_top = matches & (hierarchy.of_superclass(matches.astype(np.int64), 0) == 0)
    is_used = is_top & heap.census.objects.any(axis=1)
    return matches & hierarchy.any(is_used) if is_used.any() and not is_pattern(pattern) else matches
