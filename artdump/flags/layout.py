"""Decides which class layout, flag numbering and pointer size a heap is analysed under."""

from dataclasses import dataclass

import numpy as np

from artdump.flags.class_forms import count_fitting_known_vtable, forms_fitting_stored_size
from artdump.flags.schemes import SCHEMES, Scheme, rebuild_flags
from artdump.heap.model import HeapModel
from artdump_parsers.compute.columns import UNKNOWN, Bytes
from artdump_parsers.vm.class_size import ClassGeometry
from artdump_parsers.vm.members import POINTER_SIZES
from artdump_parsers.vm.releases import ASSUMED_RELEASE, RELEASES, Release

# Under 4-byte pointers, each class size has an even chance of fitting 8-byte ones too.
_SIZES_THAT_RULE_OUT_CHANCE = 40

# For a heap whose stored words show a scheme, while its classes show no known layout.
_USUAL_RELEASES = {"B": RELEASES["16"], "C": RELEASES["16-qpr2"], "D": RELEASES["16-qpr2"]}


@dataclass(frozen=True)
class OwnLayout:
    """What the data shows of the runtime that wrote it."""

    releases: tuple[Release, ...]
    """Those with class flags that it fits; they all size a class alike."""
    pointer_size: int | None
    stored_scheme: Scheme | None


@dataclass(frozen=True)
class Layout:
    """What the heap is analysed under."""

    release: Release
    scheme: Scheme
    pointer_size: int | None
    label: str
    source: str
    """`detected`, `assumed` or `requested`."""
    is_what_if: bool
    own: OwnLayout

    @property
    def pointer_sizes(self) -> tuple[int, ...]:
        return POINTER_SIZES if self.pointer_size is None else (self.pointer_size,)

    def stored_geometry(self, pointer_size: int) -> ClassGeometry | None:
        """The geometry behind the stored class sizes, supposing this pointer size if they do not show one."""
        own = self.own
        return ClassGeometry(own.releases[-1], own.pointer_size or pointer_size) if own.releases else None


def choose_layout(
    heap: HeapModel, kinds: Bytes, requested: Release | None, pointer_size: int | None
) -> Layout:
    own = _detect(heap, kinds)
    if requested is not None:
        release, label, source = requested, requested.title, "requested"
    elif own.releases:
        release, label, source = own.releases[-1], span_of(own.releases), "detected"
    else:
        release = _USUAL_RELEASES.get(own.stored_scheme.name if own.stored_scheme else "", ASSUMED_RELEASE)
        label, source = release.title, "assumed"
    # ART updates apart from Android, so the stored numbering outranks the release's usual one.
    is_own = any(_sizes_classes_alike(release, each) for each in own.releases)
    is_own |= source == "assumed" and own.stored_scheme is not None
    scheme = (own.stored_scheme if is_own or requested is None else None) or SCHEMES[
        release.flag_scheme or "2015"
    ]
    changes_pointers = pointer_size is not None and own.pointer_size not in (None, pointer_size)
    return Layout(
        release, scheme, pointer_size or own.pointer_size, label, source, not is_own or changes_pointers, own
    )


def _detect(heap: HeapModel, kinds: Bytes) -> OwnLayout:
    releases = [release for release in heap.origin.releases if release.flag_scheme]
    scheme = _stored_scheme(heap, kinds, preferred=[release.flag_scheme for release in releases])
    if scheme is not None:
        releases = [release for release in releases if release.flag_scheme == scheme.name] or releases

    def fit(geometry: ClassGeometry) -> tuple[int, int]:
        # Whatever fits 8-byte pointers fits 4-byte ones too; the few known vtable lengths break that tie.
        explained = int(forms_fitting_stored_size(heap, geometry).any(axis=0).sum())
        return explained, count_fitting_known_vtable(heap, geometry)

    stated = heap.origin.pointer_size
    distinct = {class_sizing(release): release for release in releases}.values()
    fits = {
        (class_sizing(release), size): fit(ClassGeometry(release, size))
        for release in distinct
        for size in ((stated,) if stated else POINTER_SIZES)
    }
    best = [key for key, score in fits.items() if score == max(fits.values())]
    sizes = {size for _, size in best}
    if sizes and len(np.unique(heap.classes.stored.class_sizes)) >= _SIZES_THAT_RULE_OUT_CHANCE:
        sizes = {max(sizes)}
    return OwnLayout(
        releases=tuple(release for release in releases if class_sizing(release) == best[-1][0]),
        pointer_size=sizes.pop() if len(sizes) == 1 else stated,
        stored_scheme=scheme,
    )


def _stored_scheme(heap: HeapModel, kinds: Bytes, preferred: list[str | None]) -> Scheme | None:
    stored = heap.classes.stored.flags
    if (stored == UNKNOWN).all():
        return None

    def fit(scheme: Scheme) -> tuple[int, bool, bool]:
        matches = (rebuild_flags(heap, kinds, scheme) == stored) & (stored != UNKNOWN)
        return int(matches.sum()), scheme.name in preferred, scheme.name == ASSUMED_RELEASE.flag_scheme

    return max(SCHEMES.values(), key=fit)


def class_sizing(release: Release) -> tuple[object, ...]:
    return release.sizeof("mirror::Class"), release.tables, release.overflow_bitmap, bool(release.flag_scheme)


def _sizes_classes_alike(one: Release, other: Release) -> bool:
    return class_sizing(one) == class_sizing(other)


def span_of(releases: tuple[Release, ...]) -> str:
    first, last = releases[0].title, releases[-1].title
    return first if first == last else f"{first} to {last.removeprefix('Android ')}"
