"""The cache model beside cachegrind, on the machine code that `replay --time` runs.

Needs Linux, gcc and valgrind. The code is linked into a small C program, so that cachegrind can name it.
"""

import subprocess
import tempfile
from pathlib import Path
from typing import Any

from artdump.collector.applied import apply_scanners
from artdump.collector.cache.geometry import Caches
from artdump.collector.cache.simulator import Outcome, Simulator
from artdump.collector.choices import Request
from artdump.collector.collection import collect
from artdump.collector.memory.arena import Arena, lay_out
from artdump.collector.memory.marking import start
from artdump.collector.memory.traces import modelled_trace
from artdump.collector.memory.visits import USE_BITS, Use
from artdump.collector.timing.markers import Marker
from artdump.flags.flagged import FlaggedHeap
from artdump_parsers.compute.kernels.compiler import machine_code

# Numba passes an array as its owner, parent, length, item size, data, shape and stride.
_DRIVER = """
#include <stdio.h>
#include <stdlib.h>
#define ARRAY(data, length, item) 0L, 0L, length, item, data, length, item
#define ARRAY_TYPES long, long, long, long, void *, long, long
int marker(void *, void *, ARRAY_TYPES, {region_types}, ARRAY_TYPES, void *) __asm__("{symbol}");
static volatile char ballast[1 << 24];

int main(void) {{
    long position[] = {{{position}}};
    void *result, *error, *memory = aligned_alloc(1 << 20, (({length}L >> 20) + 1) << 20);
    if (fread(memory, 1, {length}L, fopen("memory", "rb")) != {length}L) return 1;
    for (size_t i = 0; i < sizeof ballast; i += 16) ballast[i] = 1;
    marker(&result, &error, ARRAY(memory, {length}L, 1L), {regions}, ARRAY(position, {positions}L, 8L), 0);
    return position[0] != -1;
}}
"""


def compare(flagged: FlaggedHeap, caches: Caches) -> list[dict[str, object]]:
    collection = collect(flagged, Request())
    arena = lay_out(flagged, collection)
    rows: list[dict[str, object]] = []
    for applied in apply_scanners(flagged, collection):
        simulator = Simulator(caches, len(arena.memory))
        for piece in modelled_trace(flagged, arena, applied):
            # Valgrind ignores prefetches.
            simulator.feed(piece[piece % 2**USE_BITS != Use.PREFETCH])
        model, seen = (
            simulator.counts.sum(axis=0),
            _cachegrind(arena, Marker(flagged, arena, applied), caches),
        )
        rows.append(
            {
                "Scanner": applied.scanner.name,
                "L1 misses, model": model[Outcome.L1_MISSES],
                "L1, cachegrind": seen["D1mr"] + seen["D1mw"],
                "L2 misses, model": model[Outcome.L2_MISSES],
                "L2, cachegrind": seen["DLmr"] + seen["DLmw"],
                "Accesses, model": model[Outcome.ACCESSES],
                "Reads, cachegrind": seen["Dr"],
            }
        )
    return rows


def _cachegrind(arena: Arena, marker: Marker, caches: Caches) -> dict[str, int]:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        symbol, position = _write_object_file(arena, marker, folder), marker.prepare()
        arena.memory.tofile(folder / "memory")
        source = _DRIVER.format(
            symbol=symbol,
            length=len(arena.memory),
            regions=", ".join(map(str, arena.regions)),
            region_types=", ".join(["long"] * len(arena.regions)),
            position=", ".join(map(str, position)),
            positions=len(position),
        )
        (folder / "driver.c").write_text(source)
        link = "gcc -O1 -no-pie driver.c marker.o -o driver -static"
        simulate = (
            "valgrind --tool=cachegrind --cache-sim=yes --cachegrind-out-file=counts"
            # Or it drops the loads whose values are not used.
            " --px-default=allregs-at-each-insn --px-file-backed=allregs-at-each-insn"
            f" --D1={caches.l1_bytes},{caches.l1_ways},{caches.line_bytes}"
            f" --LL={caches.l2_bytes},{caches.l2_ways},{caches.line_bytes} ./driver"
        )
        for command in (link, simulate):
            subprocess.run(command.split(), cwd=folder, check=True, capture_output=True)
        lines = (folder / "counts").read_text().splitlines()
    events = next(line for line in lines if line.startswith("events:")).split()[1:]
    counts = next(
        lines[at + 1] for at, line in enumerate(lines) if line.startswith("fn=") and "mark_" in line
    )
    return dict(zip(events, map(int, counts.split()[1:]), strict=True))


def _write_object_file(arena: Arena, marker: Marker, folder: Path) -> str:
    """Returns the marker's symbol."""
    loop: Any = marker.loop
    code = machine_code(
        loop.__wrapped__, (arena.memory, arena.regions, start(arena.regions), None), checked=False
    )
    if code is None:
        raise SystemExit("this release of Numba makes no code that runs by itself")
    (folder / "marker.o").write_bytes(code.object_file)
    return code.symbol
