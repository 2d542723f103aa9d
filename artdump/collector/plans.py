"""ART's three collectors, as data.

The loads were counted in machine code: mark-sweep's at commit 52a7f5caeb, concurrent copying's in ART 11,
and mark-compact's in ART 14.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

from artdump.collector.choices import Collector, Extent
from artdump.collector.scanning import shipped
from artdump.collector.scanning.scanner import Scanner
from artdump_parsers.model.spaces import Space


class Tails(NamedTuple):
    """The loads beside dispatch and slots in which the collectors differ."""

    class_references: int
    """A class object has at least as many of its own. The ninth of 2015 led to its dex cache's strings."""
    splits_methods: bool
    """Whether direct and virtual methods have an array each."""
    method_roots: int
    """The declaring class, and in 2015 two arrays of the dex cache."""
    method_reloads: int
    """How often a method's declaring class is loaded again."""
    tests_proxy: bool
    """Whether each method then asks if that class is a proxy."""
    dex_cache_words: int
    """To find a dex cache's native arrays."""
    loads_empty_entries: bool
    """False where those arrays were Java's, whose lengths no later heap shows."""
    reloads_set_referent: bool
    uses_gray_bit: bool
    """Whether an object is grayed in its lock word, and marked in the bitmap only once it is popped. Its
    referent is then looked at a second time, to see if it has to stay gray."""


class Bookkeeping(NamedTuple):
    """The loads of the collector's own fields, of its stack and of globals."""

    per_object: int
    """For its liveness, whether or not it is pushed."""
    mark_test: int
    native_root: int
    # These three were counted in mark-sweep alone.
    pop: int = 10
    push: int = 6
    immune_test: int = 2


@dataclass(frozen=True)
class Plan:
    collector: Collector
    immune_when_full: tuple[Space, ...]
    """App images are immune with the boot image."""
    clears_soft: bool
    before: Scanner
    after: Scanner
    """Its prefetch queue gives the order of marking."""
    tails: Tails
    bookkeeping: Bookkeeping

    def immune_spaces(self, extent: Extent) -> tuple[Space, ...]:
        by_extent = {Extent.FULL: self.immune_when_full, Extent.PARTIAL: (Space.IMAGE, Space.ZYGOTE)}
        return by_extent.get(extent, ())


_MARK_SWEEP = Plan(
    Collector.CMS,
    immune_when_full=(Space.IMAGE,),
    clears_soft=True,
    before=shipped.BEFORE,
    after=shipped.AFTER,
    tails=Tails(
        class_references=9,
        splits_methods=True,
        method_roots=3,
        method_reloads=0,
        tests_proxy=False,
        dex_cache_words=0,
        loads_empty_entries=False,
        reloads_set_referent=True,
        uses_gray_bit=False,
    ),
    bookkeeping=Bookkeeping(per_object=0, mark_test=6, native_root=1),
)
_MARK_COMPACT = Plan(
    Collector.CMC,
    immune_when_full=(Space.IMAGE, Space.ZYGOTE),
    clears_soft=False,
    before=replace(shipped.CMC_BEFORE, name="before"),
    after=replace(shipped.CMC, name="after"),
    tails=Tails(
        class_references=0,
        splits_methods=False,
        method_roots=1,
        method_reloads=1,
        tests_proxy=True,
        dex_cache_words=14,
        loads_empty_entries=True,
        reloads_set_referent=False,
        uses_gray_bit=False,
    ),
    # 22 of them for its record of live words.
    bookkeeping=Bookkeeping(per_object=24, mark_test=4, native_root=0),
)
_CONCURRENT_COPYING = Plan(
    Collector.CC,
    immune_when_full=(Space.IMAGE, Space.ZYGOTE),
    clears_soft=False,
    before=replace(shipped.CC_BEFORE, name="before"),
    after=replace(shipped.CC, name="after"),
    tails=_MARK_COMPACT.tails._replace(method_reloads=2, dex_cache_words=9, uses_gray_bit=True),
    bookkeeping=Bookkeeping(per_object=16, mark_test=10, native_root=0),
)
PLANS = {plan.collector: plan for plan in (_MARK_SWEEP, _CONCURRENT_COPYING, _MARK_COMPACT)}


def compared_scanners(
    plan: Plan, scanner: Scanner | str, baseline: Scanner | str | None
) -> tuple[Scanner, Scanner]:
    """The baseline and the scanner, from what `find_scanner()` gives.

    Beside another scanner, `before` and `after` are those of its collector, so that like is set against like.
    """
    home = next((PLANS[each._collector] for each in (scanner, baseline) if isinstance(each, Scanner)), plan)
    own = {"before": home.before, "after": home.after}
    tried = own[scanner] if isinstance(scanner, str) else scanner
    usual = tried._parent or (home.before if tried._cases == home.after._cases else home.after)
    base = own[baseline] if isinstance(baseline, str) else baseline or usual
    return base, tried.named(f"{tried.name}, changed") if tried.name == base.name and tried != base else tried
