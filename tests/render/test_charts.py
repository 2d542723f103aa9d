"""The report's charts, drawn from DataFrames."""

import pandas as pd
import pytest

import artdump
from artdump import charts
from tests.support import SAMPLE
from tests.support.framework import App


@pytest.fixture
def heap(load):
    app = App()
    app.hold(app.dump.array("byte", 50_000 - 12), "app.Cache", "s<a href=x>")
    return load(app.dump)


def test_the_bars_are_the_tables_figures(heap):
    for draw, table, columns in (
        (charts.flags, heap.flags().query("classes > 0"), ["classes", "objects", "bytes"]),
        (charts.loads, heap.loads().query("objects > 0"), ["before", "after"]),
        (charts.overhead, heap.overhead(), ["bytes"]),
    ):
        drawn = [list(bars.x) for bars in draw(table).data]
        assert drawn[: len(columns)] == [table[column].tolist() for column in columns]


def test_the_treemap_has_each_byte_once_and_names_stay_text(heap):
    owners = heap.owners()
    (treemap,) = charts.owners(owners).data
    assert treemap.labels[0] == "These rows"
    assert sum(treemap.values) == owners.retained_bytes.sum()
    assert dict(zip(treemap.labels, treemap.values, strict=True))["Cache.s&lt;a href=x&gt;"] == 50_000


@pytest.mark.parametrize("name", charts.__all__)
def test_an_empty_table_draws_and_another_table_is_refused(heap, name):
    assert getattr(charts, name)(getattr(heap, name)().iloc[:0]).to_json()
    with pytest.raises(artdump.UsageError, match="lacks the column"):
        getattr(charts, name)(heap.roots())


def test_the_treemap_is_nested_however_its_table_was_come_by(tmp_path):
    heap = artdump.load(SAMPLE)
    heap.owners().to_csv(tmp_path / "owners.csv")
    for table in (heap.sql("FROM owners"), pd.read_csv(tmp_path / "owners.csv")):
        assert "SyncManager.sListeners<br>[]<br>this$0" in charts.owners(table).data[0].labels
