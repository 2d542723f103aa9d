"""Works out from the data which processes share a boot image or a zygote."""

from dataclasses import dataclass, replace

import numpy as np

from artdump.device.views import SharedSpace
from artdump_parsers.compute.columns import Bools, Ids, Longs
from artdump_parsers.model.placement import SMALLEST_PAGE
from artdump_parsers.model.spaces import Space

# A class that one view lacks says little, so this much in common is enough if next to nothing conflicts.
_LEAST_AGREEMENT = 0.5
_MOST_CONFLICTS = 0.02
# Sizes say less than names, so they have to agree better.
_LEAST_AGREEMENT_OF_SIZES = 0.95
_MARK_BITS = 30
_MARK_MASK = (1 << _MARK_BITS) - 1


def _keys(offsets: Longs, marks: Ids | Longs) -> Longs:
    """An address and a mark of what lies there, in one number that sorts by address."""
    return (offsets << _MARK_BITS) | (marks.astype(np.int64) & _MARK_MASK)


def _offsets(keys: Longs) -> Longs:
    return keys >> _MARK_BITS


@dataclass(frozen=True)
class Signature:
    """What identifies a shared space: the addresses of its objects, each with a mark of what it is."""

    space: Space
    anchor: int | None
    """None for image files, which say nothing of where a boot put them."""
    pointer_size: int | None
    objects: Longs
    by_name: Longs
    by_size: Longs
    """This and `by_name` have only the class objects."""

    @classmethod
    def of(cls, view: SharedSpace, space: Space, pointer_size: int | None, is_file: bool) -> "Signature":
        objects, positions = _keys(view.offsets, view.marks), view.class_positions
        by_size = _keys(view.offsets[positions], view.sizes[positions])
        anchor = None if is_file else view.anchor
        return cls(space, anchor, pointer_size, objects, objects[positions], by_size)

    def counted_from(self, anchor: int | None) -> "Signature":
        """Dumps are compared by their true addresses, since a cut one may have lost its anchor."""
        if self.anchor is None or anchor in (None, self.anchor):
            return self
        shift = np.int64(self.anchor - (anchor or 0)) << _MARK_BITS
        moved = (keys + shift for keys in (self.objects, self.by_name, self.by_size))
        return Signature(self.space, anchor, self.pointer_size, *moved)

    def may_be(self, view: "Signature") -> bool:
        return self.space is view.space and not differ(self.pointer_size, view.pointer_size)

    def likeness(self, view: "Signature") -> float:
        """Up to 1; 0 if it is a view of another space."""
        if not self.may_be(view):
            return 0
        view = view.counted_from(self.anchor)
        if self.anchor is None or view.anchor is None:
            # Image files have few names, and may be only a part of the set.
            if len(self.by_size) and len(view.by_size):
                agreement = _agreement(self.by_size, view.by_size)
            else:
                agreement = _agreement(_offsets(self.objects), _offsets(view.objects))
            return agreement if agreement >= _LEAST_AGREEMENT_OF_SIZES else 0
        if _conflict(self.by_name, view.by_name):
            return 0
        agreement = _agreement(self.by_name, view.by_name)
        if agreement < _LEAST_AGREEMENT:
            # A zygote may have loaded next to no class of its own; its other objects then stand in.
            agreement = _agreement(self.objects, view.objects)
        return agreement if agreement >= _LEAST_AGREEMENT else 0


def differ(one: object, other: object) -> bool:
    """What is not known differs from nothing."""
    return one is not None and other is not None and one != other


def _agreement(one: Longs, other: Longs) -> float:
    """The share of the smaller that is in the larger."""
    smaller, larger = sorted((one, other), key=len)
    return float(np.isin(smaller, larger).mean()) if len(smaller) else 0


def _conflict(known: Longs, seen: Longs) -> bool:
    """Whether too many classes have another's address, or their own name at another address."""
    only_known, only_seen = known[~np.isin(known, seen)], seen[~np.isin(seen, known)]
    is_displaced = np.isin(_offsets(only_seen), _offsets(known))
    is_moved = np.isin(only_seen & _MARK_MASK, only_known & _MARK_MASK)
    conflicts = int((is_displaced | is_moved).sum())
    return conflicts > _MOST_CONFLICTS * (len(seen) - len(only_seen) + conflicts)


@dataclass(eq=False)
class Group:
    """One boot image or zygote, as the union of all views of it."""

    name: str
    signature: Signature
    image: "Group | None"
    """For a zygote, the boot image under it."""

    @property
    def is_empty(self) -> bool:
        return not len(self.signature.objects)

    def unite(self, view: Signature) -> Bools:
        """Which of the view's objects no earlier one had."""
        known = self.signature
        view = view.counted_from(known.anchor)
        if np.array_equal(view.objects, known.objects):
            is_new = np.zeros(len(view.objects), np.bool_)
        elif view.anchor is None:
            # Without names, only the address can tell.
            is_new = ~np.isin(_offsets(view.objects), _offsets(known.objects))
        else:
            is_new = ~np.isin(view.objects, known.objects, assume_unique=True, kind="sort")
        self.signature = replace(
            known,
            pointer_size=known.pointer_size or view.pointer_size,
            objects=np.sort(np.concatenate([known.objects, view.objects[is_new]]), kind="stable"),
            by_name=np.union1d(known.by_name, view.by_name),
            by_size=np.union1d(known.by_size, view.by_size),
        )
        return is_new


class Groups:
    def __init__(self) -> None:
        self.all: list[Group] = []

    def find_or_add(self, signature: Signature, image: Group | None, is_cut: bool) -> Group:
        likeness = {
            group: group.signature.likeness(signature) for group in self.all if not differ(group.image, image)
        }
        if any(likeness.values()):
            return max(likeness, key=likeness.__getitem__)
        if is_cut and not len(signature.by_name):
            # Cut before its first class, it may hold nothing but an invented array: no sign of another boot.
            for group in likeness:
                if group.signature.may_be(signature):
                    return group
        number = 1 + sum(group.signature.space is signature.space for group in self.all)
        nothing = np.empty(0, np.int64)
        empty = replace(signature, objects=nothing, by_name=nothing, by_size=nothing)
        self.all.append(Group(f"{signature.space.label} {number}", empty, image))
        return self.all[-1]


def holds_app_image(ids: Longs, sizes: Longs, image_ids: Longs, image_sizes: Longs) -> bool:
    """Whether a process's own classes include an app image's, moved by any number of pages."""
    if not len(image_ids):
        return False
    largest = np.argmax(image_sizes)
    shifts = ids[sizes == image_sizes[largest]] - image_ids[largest]
    keys = _keys(ids, sizes)
    return any(
        np.isin(_keys(image_ids + shift, image_sizes), keys).mean() >= _LEAST_AGREEMENT_OF_SIZES
        for shift in shifts[shifts % SMALLEST_PAGE == 0]
    )
