"""The charts of `artdump report`, as Plotly figures for a notebook. Each takes a table, whole or filtered."""

from html import escape

import pandas as pd
from plotly.graph_objects import Figure
from plotly.subplots import make_subplots

from artdump.render.document import Bars
from artdump.render.html.sites import Site
from artdump.render.html.tables import plot_of
from artdump.render.html.treemap import tiles_of
from artdump.render.presenters.flag_parts import cost_chart, kind_charts, load_charts
from artdump.render.presenters.owners import owner_treemap
from artdump_parsers.errors import UsageError

__all__ = ["flags", "loads", "overhead", "owners"]

# Of two series the first is hatched, as on the page, so that colour is not the only difference.
_MARKERS = ({"color": "#c4cad4", "pattern": {"shape": "/"}}, {"color": "#2a6fbb"})
_FRAME_HEIGHT, _BAR_HEIGHT = 160, 22
_ROOM_FOR_TEXT = 1.45


def flags(table: pd.DataFrame) -> Figure:
    """Classes, objects and bytes by kind, from `heap.flags()` or a device's `flags`."""
    _require(table, "flags", "kind", "classes", "objects", "bytes")
    return _bars(kind_charts(table))


def loads(table: pd.DataFrame) -> Figure:
    """Loads before and after class flags, from `heap.loads()` or a device's `loads`."""
    _require(table, "loads", "kind", "objects", "before", "after", "slots", "mark_bits", "tails")
    return _bars(load_charts(table, "These rows"))


def overhead(table: pd.DataFrame) -> Figure:
    """The field's cost by space, from `heap.overhead()` or a device's `overhead`."""
    _require(table, "overhead", "space", "classes", "bytes", "low", "high")
    return _bars([cost_chart(table)])


def owners(table: pd.DataFrame) -> Figure:
    """A treemap of Java and native bytes, from `heap.owners()`."""
    _require(table, "owners", "path", "class", "instances", "retained_bytes", "native_bytes")
    figure = Figure(layout={"title": "Retained bytes, Java and native", "margin": {"l": 8, "r": 8, "b": 8}})
    if len(table):
        tiles = tiles_of(owner_treemap(table, "These rows"), Site())
        figure.add_treemap(
            ids=[f"t{place}" for place in range(len(tiles))],
            parents=["" if tile.parent < 0 else f"t{tile.parent}" for tile in tiles],
            labels=["<br>".join(map(_text, tile.lines)) for tile in tiles],
            values=[tile.own[0] for tile in tiles],
            text=[_text(tile.totals[0]) for tile in tiles],
            hoverinfo="label+text",
            maxdepth=3,
        )
    return figure


def _bars(charts: list[Bars]) -> Figure:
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
        plot = plot_of(chart)
        for series, marker in zip(plot.series, _MARKERS[-len(chart.series) :], strict=True):
            figure.add_bar(
                x=series.values,
                y=list(map(_text, plot.categories)),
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
        longest = max((value or 0 for series in plot.series for value in series.values), default=0)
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
