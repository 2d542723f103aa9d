"""The charts of `artdump report`, as Plotly figures for a notebook. Each takes a table, whole or filtered."""

from html import escape

import pandas as pd
from plotly.graph_objects import Figure
from plotly.subplots import make_subplots

from artdump.core.result import Result
from artdump.render.page.flag_sections import cost_section, kinds_section, loads_section
from artdump.render.page.owner_section import owners_section
from artdump.render.page.parts import Charts, Section, Treemap
from artdump_parsers.errors import UsageError

__all__ = ["flags", "loads", "overhead", "owners"]

# Of two series the first is hatched, as on the page, so that colour is not the only difference.
_MARKERS = ({"color": "#c4cad4", "pattern": {"shape": "/"}}, {"color": "#2a6fbb"})
_FRAME_HEIGHT, _BAR_HEIGHT = 160, 22
_ROOM_FOR_TEXT = 1.45


def flags(table: pd.DataFrame) -> Figure:
    """Classes, objects and bytes by kind, from `heap.flags()` or a device's `flags`."""
    _require(table, "flags", "kind", "classes", "objects", "bytes")
    return _bars(kinds_section(Result({"flags": table}), ""))


def loads(table: pd.DataFrame) -> Figure:
    """Loads before and after class flags, from `heap.loads()` or a device's `loads`."""
    _require(table, "loads", "kind", "objects", "before", "after", "slots", "mark_bits", "tails")
    return _bars(loads_section(Result({"loads": table}), "", "These rows"))


def overhead(table: pd.DataFrame) -> Figure:
    """The field's cost by space, from `heap.overhead()` or a device's `overhead`."""
    _require(table, "overhead", "space", "classes", "bytes", "low", "high")
    return _bars(cost_section(Result({"overhead": table}), ""))


def owners(table: pd.DataFrame) -> Figure:
    """A treemap of Java and native bytes, from `heap.owners()`."""
    _require(table, "owners", "path", "class", "instances", "retained_bytes", "native_bytes")
    figure = Figure(layout={"title": "Retained bytes, Java and native", "margin": {"l": 8, "r": 8, "b": 8}})
    for block in owners_section(table, "", "These rows").blocks:
        if isinstance(block, Treemap):
            figure.add_treemap(
                ids=[f"t{place}" for place in range(len(block.tiles))],
                parents=["" if tile.parent < 0 else f"t{tile.parent}" for tile in block.tiles],
                labels=["<br>".join(map(_text, tile.lines)) for tile in block.tiles],
                values=[tile.own[0] for tile in block.tiles],
                text=[_text(tile.totals[0]) for tile in block.tiles],
                hoverinfo="label+text",
                maxdepth=3,
            )
    return figure


def _bars(section: Section) -> Figure:
    charts = [chart for block in section.blocks if isinstance(block, Charts) for chart in block.charts]
    if not charts:
        return Figure()
    is_alike = all(chart.categories == charts[0].categories for chart in charts)
    figure: Figure = make_subplots(
        cols=len(charts),
        subplot_titles=[f"{chart.title} ({chart.unit})" for chart in charts],
        shared_yaxes=is_alike,
        horizontal_spacing=0.03 if is_alike else 0.2,
    )
    for column, chart in enumerate(charts, 1):
        for series, marker in zip(chart.series, _MARKERS[-len(chart.series) :], strict=True):
            figure.add_bar(
                x=series.values,
                y=list(map(_text, chart.categories)),
                text=series.texts,
                name=series.name,
                legendgroup=series.name,
                showlegend=column == 1 and len(chart.series) > 1,
                marker=marker,
                orientation="h",
                textposition="outside",
                row=1,
                col=column,
            )
        longest = max((value or 0 for series in chart.series for value in series.values), default=0)
        figure.update_xaxes(range=[0, _ROOM_FOR_TEXT * longest or 1], visible=False, col=column)
    most_bars = max(len(chart.categories) * len(chart.series) for chart in charts)
    figure.update_yaxes(autorange="reversed")
    figure.update_layout(template="plotly_white", height=_FRAME_HEIGHT + _BAR_HEIGHT * max(most_bars, 4))
    return figure


def _text(text: str) -> str:
    """Plotly reads tags in a label."""
    return escape(text, quote=False)


def _require(table: pd.DataFrame, name: str, *columns: str) -> None:
    if missing := [each for each in columns if each not in getattr(table, "columns", ())]:
        raise UsageError(f"this is not the table `{name}`: it lacks the column `{missing[0]}`.")
