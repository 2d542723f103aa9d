"""Sentences, tables and charts on class flags, which a heap, a device and `cost` share."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from artdump.collector.choices import Collector
from artdump.core.result import Result
from artdump.render.document import (
    Bars,
    Block,
    Charts,
    Column,
    Headline,
    Medium,
    Row,
    Section,
    Table,
    aside,
    bars,
    figure,
    number,
    subject,
    words,
)
from artdump.render.wording import (
    NOT_KNOWN,
    bar,
    count,
    counted,
    estimate,
    joined,
    percent,
    share,
    size,
    size_range,
)

COLLECTIONS = {
    "full": "a full collection",
    "partial": "a partial collection",
    "everything": "a collection of every space",
}
LOADS_ARE_NOT_TIME = (
    "Loads are not time. For reference only, ART's authors measured 4.1% less GC time and 16% shorter pauses."
)


_BAR_WIDTH = 10
_NARROWEST_RANGE = 0.002
_UNCHANGED = ("slots", "mark_bits", "tails", "native_roots")
_WHY_ASSUMED = {
    "dalvik": "Dalvik has no class flags",
    "jvm": "A JVM has no class flags",
    "art": "The dump shows no layout that has class flags",
}
_KINDS = {
    "normal": ("has reference fields, and is none of the special kinds", "visits them by its class's bitmap"),
    "no_references": ("neither declares nor inherits a reference field", "has nothing to visit"),
    "string": ("is java.lang.String", "has only characters to skip"),
    "primitive_array": ("is an array of numbers", "has nothing to visit"),
    "object_array": ("is an array of references", "visits each element"),
    "class": ("is java.lang.Class", "also visits the statics, fields and methods"),
    "class_loader": ("extends ClassLoader", "also visits its table of classes"),
    "dex_cache": ("is DexCache", "also visits the strings and types that it has resolved"),
    "soft_reference": ("extends SoftReference", "may clear the referent when memory is short"),
    "weak_reference": ("extends WeakReference", "clears the referent once nothing else holds that"),
    "finalizer_reference": ("extends FinalizerReference", "keeps the referent until it is finalized"),
    "phantom_reference": ("extends PhantomReference", "queues it once the referent is gone"),
}


def kinds_legend() -> Table:
    rows = pd.DataFrame([(kind, *each) for kind, each in _KINDS.items()], columns=["kind", "why", "effect"])
    columns = [subject("Kind", "kind"), words("The class", "why"), words("The collector", "effect")]
    return Table("What the kinds mean", rows, columns, is_folded=True, only=Medium.PAGE)


def kind_words(row: Row) -> str:
    """Why a class has its kind."""
    if row["kind"] not in _KINDS:
        return "Its kind is unknown, since the input lacks it or a superclass."
    why, effect = _KINDS[row["kind"]]
    return f"Its kind is {row['kind']}, since it {why}. The collector {effect}."


def collection_words(replay: Any) -> str:
    """`replay` is a row that says what was replayed, as are those below."""
    return f"{COLLECTIONS[replay.collection]} by {Collector(replay.collector).title}"


def saving_words(replay: Any) -> str:
    low, expected, high = (
        percent(abs(each)) for each in (replay.saving_low, replay.saving, replay.saving_high)
    )
    ends = (low, high) if replay.saving >= 0 else (high, low)
    return expected if _is_narrow(replay) else f"about {expected} ({' to '.join(ends)})"


def with_bookkeeping(replay: Any) -> str:
    share = replay.saving_with_bookkeeping
    amount = percent(abs(share)) + (" more" if share < 0 else " fewer" if replay.saving < 0 else "")
    return f"With the collector's own bookkeeping, a better guide to time, it is {amount}."


def collector_basis(replay: Any, compares_flags: bool = True) -> str:
    title = Collector(replay.collector).title
    why = {
        "addresses": f"The addresses show {title}.",
        "assumed": f"{title.capitalize()} is assumed; see --collector.",
    }.get(replay.collector_source, "")
    never = f"{title.capitalize()} never shipped without the flags."
    has_shipped = not compares_flags or replay.collector == Collector.CMS.value
    return joined(why, "" if has_shipped else never, estimate_basis(replay))


def estimate_basis(replay: Any) -> str:
    return "" if _is_narrow(replay) else "The range is for classes' methods, which are estimated."


def _is_narrow(replay: Any) -> bool:
    return bool(pd.isna(replay.saving) or abs(replay.saving_high - replay.saving_low) < _NARROWEST_RANGE)


def field_cost(result: Result, summary: Any) -> str:
    expected, low, high = result.overhead[["bytes", "low", "high"]].sum()
    verb = "would cost" if summary.what_if else "costs"
    amount = estimate(expected, low, high)
    return f"The flags field {verb} {amount}, {share(expected, summary.bytes)} of the heap."


def basis(summary: Any, collection: str | None = None) -> str:
    pointers = "32- or 64-bit" if pd.isna(summary.pointer_size) else f"{8 * summary.pointer_size}-bit"
    layout = f"{summary.layout}, {pointers}, flag scheme {summary.scheme}"
    if not summary.what_if:
        sentences = [f"Layout: {layout}."]
    elif summary.layout_source == "requested":
        sentences = [f"This is a what-if, under the layout of {layout}."]
    elif summary.layout_source == "assumed":
        sentences = [f"This is a what-if. {_WHY_ASSUMED[summary.runtime]}, so it assumes {layout}."]
    else:
        sentences = [f"This is a what-if, for another pointer size: {layout}."]
    if summary.runtime == "jvm":
        sentences.append(f"Sizes are estimates for {summary.size_model}.")
    if summary.input_kind == "image" and collection == "everything":
        sentences.append(
            "A real collection never scans an image; this replay starts from every object in it."
        )
    if summary.flags_checked:
        matched, checked = count(summary.flags_matched), count(summary.flags_checked)
        stored = "kinds that the graph states" if summary.input_kind == "graph" else "stored words"
        sentences.append(f"The rebuilt flags match {matched} of the {checked} {stored}.")
    return " ".join(sentences)


def flag_headlines(summary: Any, saving: Any, cost: tuple[Any, Any, Any]) -> list[Headline]:
    """`cost` is the field's: expected, low and high."""
    what_if = " (what\N{NON-BREAKING HYPHEN}if)" if summary.what_if else ""
    expected, low, high = cost
    return [
        Headline("flags", size(summary.bytes), f"in {counted(summary.objects, 'object')}"),
        Headline("loads", percent(saving), f"of marking's loads saved{what_if}"),
        Headline("cost", ("" if low == high else "≈ ") + size(expected), f"for the flags field{what_if}"),
    ]


def kind_charts(flags: pd.DataFrame) -> list[Bars]:
    kinds = _used_kinds(flags)
    return [
        bars("Classes", "count", kinds.kind, count, Classes=kinds.classes),
        bars("Objects", "count", kinds.kind, count, Objects=kinds.objects),
        bars("Bytes", "shallow", kinds.kind, size, Bytes=kinds.bytes),
    ]


def kinds_section(result: Result, scope: str, space: str | None = None) -> Section:
    kinds = _used_kinds(result["flags"]).join(result.loads[["before", "after", *_UNCHANGED]])
    total, most = kinds.objects.sum(), kinds.objects.max()
    columns = [
        words(f"Kind, in {space}" if space else "Kind", "kind"),
        number("Classes", "classes"),
        number("Bytes", "bytes", size),
        number("Objects", "objects"),
        number("Share", "objects", lambda objects: share(objects, total)),
        words("", lambda kind: bar(kind["objects"], most, _BAR_WIDTH), only=Medium.BRIEF),
        words(
            "The class",
            lambda row: (
                "{}; the collector {}".format(*_KINDS[row["kind"]])
                if row["kind"] in _KINDS
                else "is not in the input"
            ),
            only=Medium.PAGE,
        ),
        # The loads are those of all spaces.
        *[_saving("Loads cut")._replace(only=Medium.BRIEF)] * (space is None),
    ]
    note = f"A class counts under the kind of its instances. Garbage is included. {scope}"
    blocks: list[Block] = [
        aside("A class's flags tell the collector what kind of object it is about to scan."),
        Charts(kind_charts(kinds), note),
        Table("Kinds of object", kinds, columns)
        if len(kinds) or not space
        else f"The {space} space is empty.",
    ]
    return Section("flags", "Flags", blocks)


def load_charts(loads: pd.DataFrame, whole: str) -> list[Bars]:
    scanned = loads[loads.objects > 0]
    if scanned.empty:
        return []
    parts = _parts_of_marking(loads)
    return [
        bars("Dispatch by kind", "loads", scanned.kind, count, Before=scanned.before, After=scanned.after),
        bars(whole, "loads", parts.caption, count, Before=parts.before, After=parts.after),
    ]


def loads_section(result: Result, scope: str) -> Section:
    scanned = result.loads[result.loads.objects > 0]
    if scanned.empty:
        return Section("loads", "Loads", [aside("No object is scanned, so there are no loads to compare.")])
    of_parts = [
        words("Loads", "part"),
        number("Before flags", "before"),
        number("After", "after"),
        _saving("Saved"),
    ]
    of_kinds = [
        words("Kind", "kind"),
        number("Objects scanned", "objects"),
        number("Dispatch before", "before"),
        number("Dispatch after", "after"),
        figure("Unchanged", lambda row: count(_unchanged(row))),
        _saving("Saved, of this kind's loads"),
    ]
    blocks: list[Block] = [
        aside(
            "Memory reads in marking, before and after class flags. They shorten only the dispatch,"
            " which finds out how to scan an object."
        ),
        Charts(
            load_charts(scanned, "All of marking"),
            f"{scope} Loads are those of ART's machine code. {LOADS_ARE_NOT_TIME}",
        ),
        Table("Loads in marking", _parts_of_marking(scanned), of_parts, is_folded=True),
        Table("Loads by kind", scanned, of_kinds, is_folded=True, only=Medium.PAGE),
    ]
    return Section("loads", "Loads", blocks)


def cost_chart(overhead: pd.DataFrame) -> Bars:
    return bars("Cost by space", "expected bytes", overhead.space, size, Cost=overhead.bytes)


def cost_section(
    result: Result, scope: str, other_chart: Bars, of_heap: Sequence[Column], of_field: Sequence[Column] = ()
) -> Section:
    """`of_heap` shows columns of `spaces`. One that `overhead` has too ends in `_of_heap`."""
    spaces = result.overhead.merge(result.spaces, on="space", suffixes=("", "_of_heap"))
    columns = [
        words("Space", "space"),
        *of_heap,
        number("Classes", "classes"),
        number("Field cost", "bytes", size),
        *of_field,
    ]
    note = "The range is what the input leaves open about the classes' layout."
    blocks: list[Block] = [
        aside(
            "What the 32-bit flags field adds to class objects, once padding and alignment are allowed for."
        ),
        Charts([cost_chart(spaces), *[other_chart] * bool(other_chart.categories)], scope),
        Table("Spaces", spaces, columns, note=note),
    ]
    return Section("cost", "Field cost", blocks)


RANGE = words("Range", lambda row: size_range(row["low"], row["high"]))


def _used_kinds(flags: pd.DataFrame) -> pd.DataFrame:
    return flags[(flags.classes > 0) | (flags.objects > 0)]


def _unchanged(row: Row) -> int:
    return sum(row.get(name, 0) for name in _UNCHANGED)


def _parts_of_marking(loads: pd.DataFrame) -> pd.DataFrame:
    objects, before, after = (loads[name].sum() for name in ("objects", "before", "after"))
    unchanged = loads.filter(_UNCHANGED).to_numpy().sum()
    rows = [
        ("dispatch", "dispatch on the object's kind", before, after),
        ("unchanged", "slots, mark bits, native roots, tails", unchanged, unchanged),
        ("all", f"all, for {counted(objects, 'marked object')}", before + unchanged, after + unchanged),
    ]
    return pd.DataFrame(rows, columns=["caption", "part", "before", "after"])


def _saving(header: str) -> Column:
    return figure(
        header,
        lambda row: (
            NOT_KNOWN
            if pd.isna(row["before"])
            else share(row["before"] - row["after"], row["before"] + _unchanged(row))
        ),
    )
