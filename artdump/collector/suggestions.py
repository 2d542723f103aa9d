"""Ideas for the spare bits of the flags word, each tried on one heap."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from artdump.collector.applied import AppliedScanner, scanned_as
from artdump.collector.choices import Collector
from artdump.collector.collection import Collection
from artdump.collector.comparisons import class_savings_table
from artdump.collector.loads import count_loads
from artdump.collector.scanning.scanner import Scanner
from artdump.collector.scanning.shipped import AFTER, CC, CMC, TODAY
from artdump.flags.flagged import FlaggedHeap
from artdump.flags.kinds import Kind
from artdump_parsers.errors import UsageError
from artdump_parsers.vm.members import REFERENCE_SIZE

_STARTS = {"AFTER": AFTER, "CC": CC, "CMC": CMC, "TODAY": TODAY}
_HEADER = 8
_BITS_FOR_A_BITMAP, _BITS_FOR_A_SIZE = 12, 8
_COLUMNS = {
    "idea": "string",
    "bits": "int64",
    "meaning": "string",
    **dict.fromkeys(["classes", "objects", "loads_saved"], "int64"),
    **dict.fromkeys(["saving", "saving_with_bookkeeping"], "Float64"),
    **dict.fromkeys(["l1_fetches_saved", "l2_fetches_saved"], "Int64"),
    "source": "string",
}


class Idea(NamedTuple):
    name: str
    bits: int
    meaning: str
    imports: str
    change: str
    """A method call on the scanner to start from."""

    def source(self, own: str) -> str:
        imports = ", ".join(sorted(filter(None, [own, self.imports])))
        parts = (
            f'"""{self.meaning}."""',
            f"from artdump.scanners import {imports}",
            f"scanner = {own}.{self.change}",
        )
        return "\n\n".join(parts) + "\n"


class Trial(NamedTuple):
    idea: Idea
    source: str
    applied: AppliedScanner


def try_ideas(flagged: FlaggedHeap, collection: Collection, start: AppliedScanner) -> list[Trial]:
    """Each runs from the file that the user is given. Those that no marked object would meet are left out."""
    scanner, trials = start.scanner, []
    own = next((name for name, each in _STARTS.items() if each == replace(scanner, name=each.name)), None)
    if own is None:
        raise UsageError(
            "--suggest starts from one of ART's scanners with flags: after, cms, cc, cmc or today."
        )
    for idea in _ideas(flagged, collection, scanner):
        source, names = idea.source(own), dict[str, Any]()
        exec(source, names)
        applied = AppliedScanner(flagged, collection, names["scanner"].named(idea.name), start.build)
        trials.append(Trial(idea, source, applied))
    return [each for each in trials if collection.scanned[each.applied.is_changed].any()]


def _ideas(flagged: FlaggedHeap, collection: Collection, start: Scanner) -> Iterator[Idea]:
    def without_bitmap(name: str, bits: int, meaning: str, test: str) -> Idea:
        change = f'skipping(\n    GET_REFERENCE_OFFSETS, "normal", where=lambda cls: {test}\n)'
        return Idea(name, bits, f"{meaning}, so the bitmap is not loaded", "GET_REFERENCE_OFFSETS", change)

    bitmaps, scanned = (
        flagged.heap.shapes.reference_bitmaps,
        collection.scanned * (scanned_as(flagged) == Kind.NORMAL),
    )
    bit = max(range(32), key=lambda each: scanned[bitmaps == 1 << each].sum())
    offset = _HEADER + REFERENCE_SIZE * bit
    yield without_bitmap(
        "one_reference", 1, f"The only reference is at offset {offset}", f"cls.bitmap == {1 << bit:#b}"
    )
    yield without_bitmap(
        "reference_run",
        4,
        "Up to 15 references follow the header in one run",
        "cls.bitmap == 2**cls.reference_fields - 1 < 2**15",
    )
    yield without_bitmap(
        "short_bitmap",
        _BITS_FOR_A_BITMAP,
        f"All references are in the first {_BITS_FOR_A_BITMAP} words",
        f"cls.bitmap < 2**{_BITS_FOR_A_BITMAP}",
    )
    kinds = '["normal", "no_references", "string", "primitive_array", "object_array"]'
    yield Idea(
        "immune_class",
        1,
        "The class is immune, so it is not marked",
        "VISIT_CLASS",
        f"skipping(\n    VISIT_CLASS,\n    {kinds},\n    where=lambda cls: cls.is_immune,\n)",
    )
    yield Idea(
        "unpushed_leaves",
        0,
        "An object without references is marked, but not pushed",
        "",
        'not_pushing(["no_references", "string", "primitive_array"])',
    )
    if start._collector is not Collector.CMS:
        most = _HEADER * (2**_BITS_FOR_A_SIZE - 1)
        yield Idea(
            "size_in_flags",
            _BITS_FOR_A_SIZE,
            "The flags hold an instance's size, so it is not looked up",
            "SIZE_OF",
            f'skipping(\n    SIZE_OF, ["normal", "no_references"], where=lambda cls: cls.size <= {most}\n)',
        )


def suggestion_tables(
    flagged: FlaggedHeap,
    collection: Collection,
    own: AppliedScanner,
    trials: Sequence[Trial],
    cache: pd.DataFrame | None,
) -> dict[str, pd.DataFrame]:
    """`cache` has a row for the collector's own scanner, and then one for each trial."""
    rows = []
    nothing = np.zeros((2, len(collection.scanned)), np.int64)
    carriers = [class_savings_table(flagged, nothing, nothing[0]).assign(idea="")]
    for place, (idea, source, applied) in enumerate(trials, 1):
        totals = count_loads(flagged, collection, [own, applied]).totals
        scanned = collection.scanned * applied.is_changed
        dispatch = np.array([own.dispatch_loads(), applied.dispatch_loads()])
        carriers.append(class_savings_table(flagged, dispatch, scanned).assign(idea=idea.name))
        fetches = {
            f"{level}_fetches_saved": None
            if cache is None
            else -np.diff(cache[f"{level}_fetches"][[0, place]])[0]
            for level in ("l1", "l2")
        }
        rows.append(
            {
                "idea": idea.name,
                "bits": idea.bits,
                "meaning": idea.meaning,
                "classes": np.count_nonzero(scanned),
                "objects": scanned.sum(),
                "loads_saved": totals.before - totals.after,
                "saving": totals.shares["saving"],
                "saving_with_bookkeeping": totals.shares["saving_with_bookkeeping"],
                **fetches,
                "source": source,
            }
        )
    table = pd.DataFrame(rows, columns=list(_COLUMNS)).astype(_COLUMNS)
    classes = pd.concat(carriers, ignore_index=True).astype({"idea": "string"})
    return {
        "spare_bits": pd.DataFrame({"bit": flagged.layout.scheme.spare_bits()}),
        "suggestions": table.sort_values(["loads_saved", "bits"], ascending=[False, True], ignore_index=True),
        "suggested_classes": classes[["idea", "id", "name", "kind", "objects", "saved"]],
    }
