"""Works out from the data which processes share a boot image or a zygote."""

from dataclasses import dataclass, field

import numpy as np

from artdump.device.reduction import Reduction, SharedSpace
from artdump_parsers.columns import Bools, Ids, Longs
from artdump_parsers.snapshot import Space

# Processes of one zygote agree on nearly all of its classes, and those of two on nearly none.
_LEAST_AGREEMENT = 0.8
# Sizes say less than names, so they have to agree better.
_LEAST_AGREEMENT_OF_SIZES = 0.95
_SMALLEST_PAGE = 4096
_ODD_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)


def _keys(offsets: Longs, marks: Ids | Longs) -> Ids:
    return np.unique(offsets.astype(np.uint64) * _ODD_MULTIPLIER + marks.astype(np.uint64))


@dataclass(frozen=True)
class Signature:
    """What identifies a shared space: its classes' addresses, with their names and with their sizes."""

    space: Space
    anchor: int | None
    """None for image files, which say nothing of where a boot put them."""
    pointer_size: int | None
    is_partial: bool
    by_name: Ids
    by_size: Ids

    @classmethod
    def of(cls, reduction: Reduction, space: Space, is_file: bool) -> "Signature":
        view = reduction.shared[space]
        # A zygote may have loaded no class of its own; its other objects then stand in.
        positions = view.class_positions if len(view.class_rows) else slice(None)
        by_size = _keys(view.offsets[positions], view.sizes[positions])
        by_name = _keys(view.offsets[positions], view.name_hashes) if len(view.class_rows) else by_size
        anchor = None if is_file else view.anchor
        return cls(space, anchor, reduction.own_pointer_size, not reduction.complete, by_name, by_size)

    def matches(self, other: "Signature") -> bool:
        if self.space is not other.space or _differ(self.pointer_size, other.pointer_size):
            return False
        if self.anchor is None or other.anchor is None:
            # Image files have few names, and may be only a part of the set.
            return _agreement(self.by_size, other.by_size, of_smaller=True) >= _LEAST_AGREEMENT_OF_SIZES
        is_partial = self.is_partial or other.is_partial
        return (
            self.anchor == other.anchor
            and _agreement(self.by_name, other.by_name, is_partial) >= _LEAST_AGREEMENT
        )


def _differ(one: object, other: object) -> bool:
    return one is not None and other is not None and one != other


def _agreement(one: Ids, other: Ids, of_smaller: bool) -> float:
    common = len(np.intersect1d(one, other, assume_unique=True))
    return common / (min if of_smaller else max)(len(one), len(other))


@dataclass(eq=False)
class Group:
    """One boot image or zygote, as the union of all views of it."""

    name: str
    signature: Signature
    image: "Group | None"
    """For a zygote, the boot image under it."""
    offsets: Longs = field(default_factory=lambda: np.empty(0, np.int64))

    def unite(self, view: SharedSpace) -> Bools:
        """Which of the view's objects no earlier one had."""
        if np.array_equal(view.offsets, self.offsets):
            return np.zeros(len(self.offsets), np.bool_)
        is_new = ~np.isin(view.offsets, self.offsets, assume_unique=True, kind="sort")
        self.offsets = np.sort(np.concatenate([self.offsets, view.offsets[is_new]]), kind="stable")
        return is_new


class Groups:
    def __init__(self) -> None:
        self.all: list[Group] = []

    def find_or_add(self, signature: Signature, image: Group | None) -> Group:
        for group in self.all:
            if not _differ(group.image, image) and group.signature.matches(signature):
                return group
        number = 1 + sum(group.signature.space is signature.space for group in self.all)
        self.all.append(Group(f"{signature.space.name.lower()} {number}", signature, image))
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
        for shift in shifts[shifts % _SMALLEST_PAGE == 0]
    )
