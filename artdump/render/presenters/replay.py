"""Two ways of marking, compared."""

from functools import partial
from operator import itemgetter
from pathlib import PurePath
from typing import Any

import pandas as pd

from artdump.core.result import Result
from artdump.render.document import (
    Block,
    Column,
    Document,
    Noun,
    Row,
    Section,
    Table,
    figure,
    number,
    words,
)
from artdump.render.presenters.flag_parts import (
    collection_words,
    collector_basis,
    saving_words,
    with_bookkeeping,
)
from artdump.render.presenters.suggestions import best_suggestion, suggestion_blocks
from artdump.render.wording import (
    NOT_KNOWN,
    count,
    counted,
    joined,
    label,
    rows_of,
    share,
    size,
)

_TOP_CLASSES = 8
_NAME_WIDTH = 20
_CLASS_WIDTH = 54
_BUILDS = {
    "release": "release, so inlined accessors share their plain loads and assertions are off",
    "debug": "debug, so forced inlining is off and assertions load too",
    "no-inline": "no-inline, so no load is merged across accessors; assertions are off",
}
_CONVENTIONS = {"as_written": "As written", "merged": "Merged", "distinct": "Distinct"}
_LOADS = {
    "as_written": "dispatch, as written",
    "distinct": "dispatch, distinct words",
    "merged": "dispatch, merged",
    "unchanged": "slots, mark bits, native roots, tails",
    "loads": "all, with dispatch merged",
    "bookkeeping": "the collector's bookkeeping, beside those",
}
_EVENTS = {
    "lines": "lines touched",
    "l1_fetches": "lines fetched into L1",
    "prefetch_l1_misses": "... by a prefetch",
    "l1_misses": "... by a miss",
    "dispatch_l1_misses": "... by a miss in dispatch",
    "l2_fetches": "lines fetched into L2",
    "l2_misses": "... by a miss",
}


def present(result: Result) -> Document:
    summary, settings = result.summary.iloc[0], result.replay.iloc[0]
    opening = f"In {PurePath(summary.file).name}, {collection_words(settings)} marks"
    if not settings.marked:
        return Document([], findings=[f"{opening} no object, so there is nothing to compare."])
    layout = f"{summary.layout}{' (a what-if)' if summary.what_if else ''}"
    basis = f"Build: {_BUILDS[settings.build]}. Layout: {layout}."
    if summary.runtime != "art" and ("cache" in result or "timing" in result):
        basis += " The heap is not ART's, so its objects were packed in order of id at ART's sizes."
    basis = joined(basis, collector_basis(settings, _compares_flags(result) and "suggestions" not in result))
    if "suggestions" in result:
        blocks = [*_timing(result), *suggestion_blocks(result)]
        answer = joined(f"{opening} {counted(settings.marked, 'object')}.", best_suggestion(result))
        return Document(
            [Section("replay", "Replay", blocks)], findings=[answer, _time(result)], assumptions=[basis]
        )
    blocks = [
        *_timing(result),
        _compared(result, "Loads", _LOADS, result.scanners),
        _per_object(result),
        *_caches(result),
        *_flags(result),
        _classes(result),
    ]
    answer = joined(f"{opening} {counted(settings.marked, 'object')}.", _loads(result), _misses(result))
    return Document(
        [Section("replay", "Replay", blocks)], findings=[answer, _time(result)], assumptions=[basis]
    )


def _names(result: Result, table: str = "scanners") -> tuple[str, str]:
    baseline, scanner = (_shortened(name, _NAME_WIDTH) for name in result[table].scanner)
    return baseline, scanner


def _compares_flags(result: Result) -> bool:
    """Whether the two scanners are the replayed collector's own."""
    is_own = (result.scanners.collector == result.replay.collector.iloc[0]).all()
    return bool(is_own) and _names(result) == ("before", "after")


def _shortened(text: Any, width: int) -> str:
    shown = label(text)
    return shown if len(shown) <= width else "..." + shown[3 - width :]


def _more_or_fewer(noun: str, old: int, new: int) -> str:
    if old == new:
        return f"as many {noun}"
    amount = share(abs(new - old), old) if old else count(new)
    return f"{amount} {'fewer' if new < old else 'more'} {noun}"


def _change(old: Any, new: Any) -> str:
    if not old or old == new:
        return share(0, old)
    return f"{new / old - 1:+,.1%}"


def _loads(result: Result) -> str:
    (baseline, scanner), (old, new), settings = (
        _names(result),
        rows_of(result.scanners),
        result.replay.iloc[0],
    )
    who = (
        "With class flags, marking" if _compares_flags(result) else f"Compared with '{baseline}', '{scanner}'"
    )
    loads = (
        "as many"
        if old.loads == new.loads
        else f"{saving_words(settings)} {'fewer' if new.loads < old.loads else 'more'}"
    )
    return joined(
        f"{who} makes {loads} loads: {count(new.loads)} against {count(old.loads)}.",
        f"It pushes {_more_or_fewer('objects', old.pushed, new.pushed)}." * (old.pushed != new.pushed),
        with_bookkeeping(settings) if settings.saving_with_bookkeeping else "",
    )


def _misses(result: Result) -> str:
    """Misses alone would hide the lines that only moved into a prefetch, or that prefetches fetch in vain."""
    if "cache" not in result:
        return ""
    old, new = rows_of(result.cache)[:2]
    l1, l2 = (
        _more_or_fewer("lines", old.l1_fetches, new.l1_fetches),
        _more_or_fewer("", old.l2_fetches, new.l2_fetches),
    )
    return (
        f"In the simulated {old.cache} cache, misses and prefetches together fetch {l1} into L1,"
        f" and {l2.strip()} into L2."
        f" It waits for {_more_or_fewer('L1 misses', old.l1_misses, new.l1_misses)}."
    )


def _time(result: Result) -> str:
    if "timing" not in result:
        timed = "the best idea" if "suggestions" in result else "both scanners"
        return f"Loads are not time: most hit the cache. --time measures {timed}."
    (baseline, scanner), (measured, control) = _names(result, "timing"), rows_of(result.ratios)
    if measured.differs:
        direction = "less" if measured.ratio < 1 else "more"
        verdict = f"'{scanner}' took {abs(measured.ratio - 1):.1%} {direction} time than '{baseline}'"
    else:
        verdict = f"no difference was found between '{scanner}' and '{baseline}'"
    doubt = (
        f" But '{baseline}' differed from itself too, so run it again on a quiet machine." * control.differs
    )
    return (
        f"Loads are not time. Measured on {measured.cpu}, {verdict}:"
        f" a ratio of {measured.ratio:.3f}, with a 95% interval of {_interval(measured)}.{doubt}"
    )


def _interval(ratio: Any) -> str:
    return f"{ratio.low:.3f} to {ratio.high:.3f}"


def _compared(result: Result, header: str, titles: dict[str, str], pair: pd.DataFrame) -> Table:
    """`pair` has a row for each scanner, and `titles` is by its columns."""
    rows = pd.DataFrame(
        [(title, *pair[name]) for name, title in titles.items()], columns=["what", "old", "new"]
    )
    baseline, scanner = _names(result)
    columns = [
        words(header, "what"),
        number(baseline, "old"),
        number(scanner, "new"),
        figure("Change", lambda row: _change(row["old"], row["new"])),
    ]
    return Table("", rows, columns)


def _per_object(result: Result) -> Table:
    def both(column: str, row: Row) -> str:
        totals = (row[column], row[f"{column}_new"])
        return " → ".join(
            NOT_KNOWN if pd.isna(each) else f"{round(each / row['objects'], 1):g}" for each in totals
        )

    half = len(result.conventions) // 2
    kinds = result.conventions.iloc[:half].join(
        result.conventions.iloc[half:].reset_index(drop=True).add_suffix("_new")
    )
    columns = [
        words("Dispatch per object", "kind"),
        number("Objects", "objects"),
        *(figure(header, partial(both, name)) for name, header in _CONVENTIONS.items()),
    ]
    return Table("", kinds[kinds.objects > 0], columns)


def _caches(result: Result) -> list[Block]:
    blocks: list[Block] = []
    for name, pair in result.cache.groupby("cache", sort=False) if "cache" in result else ():
        cache = pair.iloc[0]
        geometry = (
            f"Cache {name}: L1 {size(cache.l1_bytes)} {cache.l1_ways}-way,"
            f" L2 {size(cache.l2_bytes)} {cache.l2_ways}-way, {cache.line_bytes}-byte lines."
        )
        blocks += [geometry, _compared(result, "Events", _EVENTS, pair)]
    return blocks


def _timing(result: Result) -> list[Block]:
    if "timing" not in result:
        return []
    (baseline, scanner), (old, new) = _names(result, "timing"), rows_of(result.timing)
    measured, control = rows_of(result.ratios)
    rows = [
        [baseline, f"{1000 * old.seconds:,.3f} ms", "", ""],
        [scanner, f"{1000 * new.seconds:,.3f} ms", f"{measured.ratio:.3f}", _interval(measured)],
        [f"{baseline} again (control)", "", f"{control.ratio:.3f}", _interval(control)],
    ]
    headers = [f"Time, {count(measured.rounds)} rounds", "Median", "Ratio", "95% interval"]
    columns = [Column(header, itemgetter(place), is_number=place > 0) for place, header in enumerate(headers)]
    return [
        Table("", pd.DataFrame(rows), columns),
        "A ratio is the median of the rounds' ratios, not the ratio of the medians. Which registers the"
        " compiler spills and how it orders the code can move it by a few percent, which no interval shows.",
    ]


def _flags(result: Result) -> list[Block]:
    if not _compares_flags(result):
        return []
    total, flags = result.scanners.loads.iloc[0], result.flag_savings
    columns = [
        words("Flag", "flag"),
        number("Objects", "objects"),
        number("Loads saved", "saved"),
        number("Saved alone", "saved_alone"),
        number("All loads, alone", "saved_alone", lambda saved: _change(total, total - saved)),
    ]
    return [
        Table("", flags[flags.objects > 0], columns),
        "Alone, a flag also costs every other object one load, to test for it.",
    ]


def _classes(result: Result) -> Table:
    columns = [
        number("Loads saved", "saved"),
        number("Objects", "objects"),
        words("Classes that gain most", lambda row: _shortened(row["name"], _CLASS_WIDTH)),
    ]
    gaining = result.class_savings[result.class_savings.saved > 0]
    return Table("", gaining, columns, noun=Noun("class", "classes"), top_rows=_TOP_CLASSES)
