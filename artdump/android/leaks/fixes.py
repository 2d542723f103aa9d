"""The table of cuts: what to do about each, in the words of an app's author."""

import numpy as np
import pandas as pd

from artdump.android.leaks.causes import Causes
from artdump.android.leaks.machinery import Grip
from artdump.core.frames import looked_up
from artdump.core.paths import Link, Path, Step
from artdump.heap.slots import SlotNames
from artdump.retention.cuts import Cut
from artdump.retention.path_tables import PathWriter, cut_columns
from artdump_parsers.model.snapshot import RootKind

_BY_GRIP = {
    Grip.FIELD: "clear the field",
    Grip.FIXED: "let go of it there, as by passing the application's context",
    Grip.INSIDE: "have the library let go of it, as by unsetting a listener",
    Grip.MACHINERY: "remove the element",
}
_OF_A_THREAD = "stop the thread, or have it let go"
_OF_A_BINDER = "let the Binder hold it weakly, since another process decides when a Binder goes"
_OF_NATIVE_CODE = "have native code delete its global reference"
_OF_THE_PLATFORM = "only the platform can let go of it, so accept it in the budget file"
_OF_THE_RUNTIME = "release the root"


def fixes_table(writer: PathWriter, found: Causes | None) -> pd.DataFrame:
    if found is None:
        nothing = np.empty(0, np.int32)
        table = cut_columns(
            writer, Cut(nothing, nothing, nothing, nothing.astype(np.int64)), nothing.astype(np.int64)
        )
        table.insert(0, "leak", 0)
        return table.assign(via=looked_up([], nothing), fix=looked_up([], nothing))
    routes, cuts = found.routes, found.cuts
    numbers = np.empty(len(cuts.targets), np.int64)
    for number, cause in enumerate(found.all, 1):
        numbers[cause.cuts] = number
    rooted = np.flatnonzero(cuts.records >= 0)
    records, count = cuts.records[rooted], len(routes.targets)
    table = cut_columns(writer, Cut(routes.holders, routes.slots, routes.targets, records), records)
    table.insert(0, "leak", np.append(numbers[:count], numbers[rooted]))

    keys = np.array([routes.hashes.view(np.int64), routes.libraries, routes.is_element])
    _, firsts, which = np.unique(keys, axis=1, return_index=True, return_inverse=True)
    ways = [str(_way(writer.names, found, cut)) for cut in firsts.tolist()]
    table["via"] = looked_up(ways, np.append(which, np.full(len(rooted), -1)))

    fixes = [*_BY_GRIP.values(), _OF_A_THREAD, _OF_A_BINDER, _OF_NATIVE_CODE, _OF_THE_RUNTIME]
    is_global = writer.view.roots.kinds[records] == RootKind.JNI_GLOBAL
    of_roots = len(Grip) + np.select(
        [cuts.is_of_a_thread[rooted], cuts.is_binder[rooted], is_global], range(3), 3
    )
    is_known = np.array([cause.example.known is not None for cause in found.all])[table.leak - 1]
    # A running task is cancelled like one that waits; a Binder's root is another process's.
    libraries = np.append(cuts.libraries[:count], np.where(cuts.is_binder, -1, cuts.libraries)[rooted])
    table["fix"] = looked_up(
        [*fixes, *(each.fix for each in found.machinery.libraries)],
        np.where(libraries >= 0, len(fixes) + libraries, np.append(routes.grips, of_roots)),
    )
    table.loc[is_known, "fix"] = _OF_THE_PLATFORM
    return table.sort_values("leak", kind="stable", ignore_index=True)


def _way(names: SlotNames, found: Causes, cut: int) -> Path:
    routes = found.routes
    steps = [
        Step(Link.FIELD, names.name(member) if place else names.qualified_name(member))
        for place, member in enumerate(routes.members_on(cut))
    ]
    if not steps:
        library = routes.libraries[cut]
        return Path(
            [
                Step(
                    Link.GROUP,
                    f"({found.machinery.libraries[library].name if library >= 0 else 'a collection'})",
                )
            ]
        )
    return Path(steps + [Step(Link.CONTENTS, "[]")] * bool(routes.is_element[cut]))
