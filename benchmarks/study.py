"""`python -m benchmarks.study CORPUS` prints the tables of docs/study.md."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import click
import pandas as pd
from tabulate import tabulate

import artdump
from artdump.collector.cache.geometry import PRESETS
from benchmarks import cachegrind

_EXAMPLES = Path(__file__).parent.parent / "examples/scanners"
_IN_DEPTH = ("dialer", "art16", "a14-redfin-arm64")
_FEWEST_MARKED = 10_000

Row = dict[str, object]


@click.command()
@click.argument("corpus", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--rounds", default=300, show_default=True, help="Timed rounds for each heap.")
def study(corpus: Path, rounds: int) -> None:
    """Replay the dumps in CORPUS/hprof and the boot sets in CORPUS/art-images."""
    paths = [*sorted(corpus.glob("hprof/*/*.hprof.*")), *sorted(corpus.glob("art-images/*/"))]
    heaps = {}
    for path in paths:
        heap, name = artdump.load(path), path.name.partition(".hprof")[0]
        if heap.complete and heap.loads().objects.sum() >= _FEWEST_MARKED:
            heaps[name] = heap
        else:
            click.echo(f"Left out, as {'too small' if heap.complete else 'incomplete'}: {name}")
    results = {name: heap.replay(time=True, rounds=rounds) for name, heap in heaps.items()}
    click.echo(f"Timed on {next(iter(results.values())).ratios.cpu[0]}")
    _show("Loads and misses", (_loads_and_misses(*each) for each in results.items()))
    _show("Time", (_time(*each) for each in results.items()))

    chosen = {name: heaps[name] for name in _IN_DEPTH}
    _show("Each flag alone", ({"Heap": name} | _flags(results[name]) for name in chosen))
    _show("Builds", ({"Heap": name} | _builds(heap) for name, heap in chosen.items()))
    _show(
        "Other scanners, against after",
        (
            _variant(name, heap.replay(scanner=scanner, caches="small"))
            for scanner in ["today", *sorted(map(str, _EXAMPLES.glob("*.py")))]
            for name, heap in chosen.items()
        ),
    )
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


def _loads_and_misses(name: str, result: artdump.Result) -> Row:
    small, big = (result.cache[result.cache.cache == each] for each in PRESETS)
    return {
        "Heap": name,
        "Runtime": result.summary.runtime[0],
        "Marked": result.replay.marked[0],
        "Loads": _change(result.scanners.loads),
        "Lines": _change(small.lines),
        "Small L1": _change(small.l1_misses),
        "Small L2": _change(small.l2_misses),
        "Big L1": _change(big.l1_misses),
        "Big L2": _change(big.l2_misses),
    }


def _time(name: str, result: artdump.Result) -> Row:
    before, after = (f"{1000 * seconds:.3f}" for seconds in result.timing.seconds)
    ratio, control = (
        f"{each['ratio']:.3f} ({each['low']:.3f} to {each['high']:.3f})"
        for _, each in result.ratios.iterrows()
    )
    return {"Heap": name, "Before, ms": before, "After, ms": after, "Ratio": ratio, "Control": control}


def _flags(result: artdump.Result) -> Row:
    alone = result.flag_savings.set_index("flag").saved_alone / result.scanners.loads[0]
    return {str(flag): f"{-saved:+.1%}" for flag, saved in alone.items()}


def _builds(heap: artdump.Heap) -> Row:
    builds = ("release", "no-inline", "debug")
    return {build: _change(heap.replay(build=build, caches=None).scanners.loads) for build in builds}


def _variant(name: str, result: artdump.Result) -> Row:
    return {
        "Scanner": result.replay.scanner[0],
        "Heap": name,
        "Loads": _change(result.scanners.loads),
        "Pushes": _change(result.scanners.pushed),
        "L1 misses": _change(result.cache.l1_misses),
        "With prefetches": _change(result.cache.l1_misses + result.cache.prefetch_l1_misses),
    }


if __name__ == "__main__":
    study()
