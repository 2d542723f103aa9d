"""The report of `artdump replay`."""

from pathlib import PurePath
from typing import Any

import pandas as pd

from artdump.core.printable import printable
from artdump.core.result import Result
from artdump.render.analyze import COLLECTIONS
from artdump.render.views import View
from artdump.render.wording import (
    WIDTH,
    count,
    counted,
    grid,
    label,
    paragraph,
    rest_note,
    rows_of,
    share,
    size,
)

_TOP_CLASSES = 8
_NAME_WIDTH = 20
_NOTABLE_SHARE = 0.05
_BUILDS = {
    "release": "release, so inlined accessors share their plain loads and assertions are off",
    "debug": "debug, so forced inlining is off and assertions load too",
    "no-inline": "no-inline, so no load is merged across accessors; assertions are off",
}
_CONVENTIONS = ("as_written", "merged", "distinct")


def findings(result: Result) -> list[str]:
    summary, settings = result.summary.iloc[0], result.replay.iloc[0]
    collection = COLLECTIONS[settings.collection].capitalize()
    opening = f"{collection} of {printable(PurePath(summary.file).name)} marks"
    if not settings.marked:
        return [f"{opening} no object, so there is nothing to compare."]
    answer = [f"{opening} {counted(settings.marked, 'object')}.", _loads(result), _misses(result)]
    layout = f"{summary.layout}{' (a what-if)' if summary.what_if else ''}"
    basis = f"Build: {_BUILDS[settings.build]}. Layout: {layout}."
    if summary.runtime != "art" and ("cache" in result or "timing" in result):
        basis += " The heap is not ART's, so its objects were packed in order of id at ART's sizes."
    return [" ".join(filter(None, answer)), _time(result), basis]


def _names(result: Result) -> tuple[str, str]:
    baseline, scanner = (_shortened(name, _NAME_WIDTH) for name in result.scanners.scanner)
    return baseline, scanner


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
    (baseline, scanner), (old, new) = _names(result), rows_of(result.scanners)
    if (baseline, scanner) == ("before", "after"):
        comparison = f"With class flags, marking makes {_more_or_fewer('loads', old.loads, new.loads)}"
    else:
        loads = _more_or_fewer("loads", old.loads, new.loads)
        comparison = f"Compared with '{baseline}', '{scanner}' makes {loads}"
    pushes = f" It pushes {_more_or_fewer('objects', old.pushed, new.pushed)}." * (old.pushed != new.pushed)
    return f"{comparison}: {count(new.loads)} against {count(old.loads)}.{pushes}"


def _misses(result: Result) -> str:
    if "cache" not in result:
        return ""
    old, new = rows_of(result.cache)[:2]
    l1 = _more_or_fewer("L1 misses", old.l1_misses, new.l1_misses)
    l2 = _more_or_fewer("L2 misses", old.l2_misses, new.l2_misses)
    sentence = f"In the simulated {old.cache} cache it has {l1} and {l2}."
    if abs(new.prefetch_l1_misses - old.prefetch_l1_misses) <= _NOTABLE_SHARE * old.prefetch_l1_misses:
        return sentence
    # Otherwise a miss that has only moved from a prefetch to a load would read as a new one.
    fetched = (each.l1_misses + each.prefetch_l1_misses for each in (old, new))
    return f"{sentence} Counting prefetches too, its L1 fetches {_more_or_fewer('lines', *fetched)}."


def _time(result: Result) -> str:
    if "timing" not in result:
        return "Loads are not time: most hit the cache. --time measures 'before' and 'after'."
    (baseline, scanner), (measured, control) = _names(result), rows_of(result.ratios)
    if measured.differs:
        direction = "less" if measured.ratio < 1 else "more"
        verdict = f"'{scanner}' took {abs(measured.ratio - 1):.1%} {direction} time than '{baseline}'"
    else:
        verdict = f"no difference was found between '{scanner}' and '{baseline}'"
    doubt = (
        f" But '{baseline}' differed from itself too, so run it again on a quiet machine." * control.differs
    )
    return (
        f"Loads are not time. Measured on {printable(measured.cpu)}, {verdict}:"
        f" a ratio of {measured.ratio:.3f}, with a 95% interval of {_interval(measured)}.{doubt}"
    )


def _interval(ratio: Any) -> str:
    return f"{ratio.low:.3f} to {ratio.high:.3f}"


def _totals(result: Result) -> str:
    old, new = rows_of(result.scanners)
    titles = {
        "as_written": "dispatch, as written",
        "distinct": "dispatch, distinct words",
        "merged": "dispatch, merged",
        "unchanged": "slots, mark bits and tails",
        "loads": "all, with dispatch merged",
    }
    pairs = {title: (getattr(old, column), getattr(new, column)) for column, title in titles.items()}
    rows = [[title, *map(count, pair), _change(*pair)] for title, pair in pairs.items()]
    return grid(["Loads", *_names(result), "Change"], rows, "<>>>")


def _per_object(result: Result) -> str:
    def each(row: Any, column: str) -> str:
        total = getattr(row, column)
        return count(total) if pd.isna(total) else f"{round(total / row.objects, 1):g}"

    both = rows_of(result.conventions)
    rows = [
        [label(old.kind), count(old.objects), *(f"{each(old, c)} → {each(new, c)}" for c in _CONVENTIONS)]
        for old, new in zip(both[: len(both) // 2], both[len(both) // 2 :], strict=True)
        if old.objects
    ]
    return grid(["Dispatch per object", "Objects", "As written", "Merged", "Distinct"], rows, "<>>>>")


def _caches(result: Result) -> list[str]:
    if "cache" not in result:
        return []
    blocks, both = [], rows_of(result.cache)
    titles = {
        "lines": "lines touched",
        "l1_misses": "L1 misses",
        "dispatch_l1_misses": "L1 misses in dispatch",
        "l2_misses": "L2 misses",
        "prefetch_l1_misses": "lines prefetched",
    }
    for old, new in zip(both[::2], both[1::2], strict=True):
        pairs = {title: (getattr(old, column), getattr(new, column)) for column, title in titles.items()}
        rows = [[title, *map(count, pair), _change(*pair)] for title, pair in pairs.items()]
        heading = (
            f"Cache {old.cache}: L1 {size(old.l1_bytes)} {old.l1_ways}-way,"
            f" L2 {size(old.l2_bytes)} {old.l2_ways}-way, {old.line_bytes}-byte lines."
        )
        blocks.append(paragraph(heading) + "\n" + grid(["Events", *_names(result), "Change"], rows, "<>>>"))
    return blocks


def _timing(result: Result) -> str:
    if "timing" not in result:
        return ""
    (baseline, scanner), (old, new) = _names(result), rows_of(result.timing)
    measured, control = rows_of(result.ratios)
    rows = [
        [baseline, f"{1000 * old.seconds:,.3f} ms", "", ""],
        [scanner, f"{1000 * new.seconds:,.3f} ms", f"{measured.ratio:.3f}", _interval(measured)],
        [f"{baseline} again (control)", "", f"{control.ratio:.3f}", _interval(control)],
    ]
    table = grid([f"Time, {count(measured.rounds)} rounds", "Median", "Ratio", "95% interval"], rows, "<>>>")
    return (
        table + "\n" + paragraph("A ratio is the median of the rounds' ratios, not the ratio of the medians.")
    )


def _flags(result: Result) -> list[str]:
    if _names(result) != ("before", "after"):
        return []
    total = result.scanners.loads.iloc[0]
    rows = [
        [flag.flag, count(flag.objects), count(flag.saved), count(flag.saved_alone), _change(total, left)]
        for flag in rows_of(result.flag_savings)
        if flag.objects
        for left in [total - flag.saved_alone]
    ]
    table = grid(["Flag", "Objects", "Loads saved", "Saved alone", "All loads, alone"], rows, "<>>>>")
    return [table + "\n" + paragraph("Alone, a flag also costs every other object one load, to test for it.")]


def _classes(result: Result, limit: int) -> list[str]:
    gaining = result.class_savings[result.class_savings.saved > 0]
    shown = rows_of(gaining.iloc[:limit])
    if not shown:
        return []
    headers = ["Loads saved", "Objects", "Classes that gain most"]
    numbers = [[count(each.saved), count(each.objects)] for each in shown]
    room = WIDTH - sum(max(map(len, column)) + 2 for column in zip(headers[:2], *numbers, strict=True))
    rows = [[*cells, _shortened(each.name, room)] for cells, each in zip(numbers, shown, strict=True)]
    return [grid(headers, rows, ">><"), rest_note(len(shown), len(gaining), "class", "classes")]


def _text(result: Result, limit: int) -> list[str]:
    blocks = [paragraph(each) for each in findings(result)]
    if result.replay.marked.iloc[0]:
        blocks += [_timing(result), _totals(result), _per_object(result), *_caches(result)]
        blocks += [*_flags(result), *_classes(result, limit)]
    return blocks


REPLAY = View(_text, lead=findings, csv_table="loads", top_rows=_TOP_CLASSES)
