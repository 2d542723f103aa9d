"""`python -m benchmarks.study CORPUS` prints the tables of docs/study.md."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import click
import pandas as pd
from tabulate import tabulate

import artdump
from artdump.collector.cache.geometry import PRESETS
from artdump.collector.choices import COLLECTOR_NAMES
from artdump.render.presenters.flag_parts import saving_words
from benchmarks import cachegrind

_IDEAS = (
    "one_reference",
    "reference_run",
    "short_bitmap",
    "immune_class",
    "size_in_flags",
    "unpushed_leaves",
)
_RUNNING = ("a5-cms", "a11-cc", "a14-cmc")
_IN_DEPTH = ("dialer", "art16", "a14-cmc", "a14-redfin-arm64")
_FEWEST_MARKED = 10_000

Row = dict[str, object]


@click.command()
@click.argument("corpus", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--rounds", default=300, show_default=True, help="Timed rounds for each heap.")
def study(corpus: Path, rounds: int) -> None:
    """Replay the Android dumps and the boot sets in CORPUS."""
    paths = {name: corpus / f"running-art/{name}/child1.hprof.xz" for name in _RUNNING}
    paths |= {
        path.name.partition(".hprof")[0]: path for path in sorted(corpus.glob("hprof/android/*.hprof.*"))
    }
    paths |= {path.name: path for path in sorted(corpus.glob("art-images/*/"))}
    heaps = {}
    for name, path in paths.items():
        heap = artdump.load(path)
        if heap.complete and heap.loads().objects.sum() >= _FEWEST_MARKED:
            heaps[name] = heap
        else:
            click.echo(f"Left out, as {'too small' if heap.complete else 'incomplete'}: {name}")
    results = {name: heap.replay(time=True, rounds=rounds, suggest=True) for name, heap in heaps.items()}
    click.echo(f"Timed on {next(iter(results.values())).ratios.cpu[0]}")
    _show("Each heap's own collector", (_savings(*each) for each in results.items()))

    chosen = {name: heaps[name] for name in _IN_DEPTH}
    _show(
        "Each collector",
        (
            _savings(name, heap.replay(collector=collector, time=True, rounds=rounds))
            for name, heap in chosen.items()
            for collector in COLLECTOR_NAMES
        ),
    )
    _show("Each flag alone", ({"Heap": name} | _flags(results[name]) for name in chosen))
    _show("Builds", ({"Heap": name} | _builds(heap) for name, heap in chosen.items()))
    _show("The next flag", (_ideas(name, heap, results[name], rounds) for name, heap in chosen.items()))
    _show(
        "Cachegrind, small cache",
        (
            {"Heap": name} | row
            for name, heap in chosen.items()
            for row in cachegrind.compare(heap._session.flagged, PRESETS["small"])
        ),
    )


def _show(title: str, rows: Iterable[Row]) -> None:
    cells = [
        {key: each if isinstance(each, str) else f"{each:,}" for key, each in row.items()} for row in rows
    ]
    click.echo(f"\n## {title}\n\n{tabulate(cells, 'keys', 'github', disable_numparse=True)}")


def _change(pair: "pd.Series[Any]") -> str:
    old, new = pair
    return f"{new / old - 1:+.1%}"


def _savings(name: str, result: artdump.Result) -> Row:
    replay, small = result.replay.iloc[0], result.cache[result.cache.cache == "small"]
    ratio, control = (
        f"{each['ratio']:.3f} ({each['low']:.3f} to {each['high']:.3f})"
        for _, each in result.ratios.iterrows()
    )
    return {
        "Heap": name,
        "Collector": replay.collector,
        "Marked": replay.marked,
        "Loads saved": saving_words(replay).removeprefix("about "),
        "With bookkeeping": f"{replay.saving_with_bookkeeping:.1%}",
        "L1 fetches": _change(small.l1_fetches),
        "Time": ratio,
        "Control": control,
    }


def _flags(result: artdump.Result) -> Row:
    alone = result.flag_savings.set_index("flag").saved_alone / result.scanners.loads[0]
    return {str(flag): f"{-saved:+.1%}" for flag, saved in alone.items()}


def _builds(heap: artdump.Heap) -> Row:
    builds = ("release", "no-inline", "debug")
    return {build: _change(heap.replay(build=build, caches=None).scanners.loads) for build in builds}


def _ideas(name: str, heap: artdump.Heap, result: artdump.Result, rounds: int) -> Row:
    """The loads that each saves, and its time over that of the collector's own scanner."""
    row: Row = {"Heap": name} | dict.fromkeys(_IDEAS, "")
    for idea, saving, source in result.suggestions[["idea", "saving", "source"]].to_numpy():
        names: dict[str, Any] = {}
        exec(source, names)
        timed = heap.replay(scanner=names["scanner"], caches=None, time=True, rounds=rounds)
        row[idea] = f"{saving:.1%}, {timed.ratios.ratio[0]:.2f}"
    return row


if __name__ == "__main__":
    study()
