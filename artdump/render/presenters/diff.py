"""What grew from one dump to the next."""

from pathlib import PurePath

from artdump.core.result import Result
from artdump.render.document import (
    Bars,
    Block,
    Charts,
    Document,
    Headline,
    Medium,
    Row,
    number,
    subject,
    to_class,
    to_owner,
    words,
)
from artdump.render.presenters.change_parts import changes_section, movers_chart, movers_tables
from artdump.render.presenters.retention_parts import HELD
from artdump.render.wording import (
    clipped,
    count_change,
    counted,
    joined,
    label,
    short_name,
    size,
    size_change,
)

_MOST_LINES = 5


def present(result: Result) -> Document:
    owners, classes, is_series = result.owners, result.classes, len(result.dumps) > 2
    mark = words("Trend", lambda row: row["trend"] * is_series)
    change = number("Change", "bytes_delta", _change)
    of_owners = [
        mark,
        change,
        number("Native", "native_bytes_delta", _change),
        number("Now", "bytes", size),
        subject("Owner", _with_instances).leading(
            lambda row: to_owner(row["path"]) if row["bytes"] else None
        ),
    ]
    of_classes = [
        mark,
        change,
        number("Instances", "instances_delta", count_change),
        number("Bytes now", "bytes", size, only=Medium.PAGE),
        number("Instances now", "instances", only=Medium.PAGE),
        subject("Class", "name").leading(
            lambda row: None if "$Lambda" in row["name"] or not row["instances"] else to_class(row["name"])
        ),
    ]
    growth = owners.bytes_delta + owners.native_bytes_delta
    charts = [
        *(
            _series_chart(result)
            if is_series
            else movers_chart("Owners that changed most", growth, owners.path)
        ),
        *movers_chart("Classes that changed most", classes.bytes_delta, classes.name.map(short_name)),
    ]
    answer = _answer(result)
    blocks: list[Block] = [
        Charts(charts, f"Owners have Java and native bytes, and classes shallow ones. {HELD}")
        if charts
        else "",
        *movers_tables(
            "owners",
            "owner",
            owners,
            growth,
            of_owners,
            "Retained bytes, matched by path.",
        ),
        *movers_tables(
            "classes", "class", classes, classes.bytes_delta, of_classes, "Shallow bytes, matched by name."
        ),
    ]
    held = result.dumps.bytes + result.dumps.native_bytes
    grown = size_change(held.iloc[-1] - held.iloc[0])
    headline = Headline(
        "changes", grown, "held, against the baseline" + ("" if result.complete else ", in what was read")
    )
    return Document([changes_section(result, blocks)], findings=[answer], headlines=[headline])


def _series_chart(result: Result) -> list[Bars]:
    growth = (result.owners.bytes_delta + result.owners.native_bytes_delta).abs()
    held = (result.series.bytes + result.series.native_bytes).to_numpy().reshape(-1, len(result.dumps))
    lines = {result.owners.path[row]: held[row].tolist() for row in growth.nlargest(_MOST_LINES).index}
    names = [PurePath(each).name for each in result.dumps.file]
    return [Bars("Owners over time", "bytes", names, size, lines, is_timeline=True)] * bool(lines)


def _change(number: int) -> str:
    return size_change(number) if number else ""


def _with_instances(owner: Row) -> str:
    change = owner["instances_delta"]
    return label(owner["path"]) + (f": {count_change(change)} {short_name(owner['class'])}" if change else "")


def _answer(result: Result) -> str:
    first, last = result.dumps.iloc[0], result.dumps.iloc[-1]
    names = [PurePath(each.file).name for each in (first, last)]
    grown = last.bytes - first.bytes
    change = (
        f"{'grew' if grown > 0 else 'shrank'} by {size(abs(grown))}, from {size(first.bytes)} to"
        if grown
        else "stayed at"
    )
    sentences = [f"From {names[0]} to {names[1]}, the reachable heap {change} {size(last.bytes)}."]
    if not result.complete:
        sentences = [
            f"Cannot tell what grew from {names[0]} to {names[1]}, since an input is partial."
            f" Of what was read, the reachable heap {change} {size(last.bytes)}."
        ]
    if native := last.native_bytes - first.native_bytes:
        # The larger change leads.
        place = 0 if result.complete and abs(native) > abs(grown) else 1
        sentences.insert(place, f"Registered native memory changed by {_change(native)}.")
    if len(result.dumps) > 2:
        growing, levelled = ((result.owners.trend == each).sum() for each in ("growing", "levelled"))
        trends = f"{counted(growing, 'owner')} kept growing, and {levelled:,} levelled off"
        sentences.append(f"Over the {len(result.dumps)} dumps, {trends}.")
    if len(result.owners) and (most := result.owners.iloc[0]).bytes_delta + most.native_bytes_delta > 0:
        amount = size(most.bytes_delta + most.native_bytes_delta)
        among = " of those that keep growing" * (len(result.dumps) > 2 and most.trend == "growing")
        sentences.append(f"The largest growth{among} is {amount}, under {clipped(most.path, 200)}.")
    return joined(*sentences)
