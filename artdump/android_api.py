"""The public interface for leaks, waste and budgets. These are methods of `Heap`."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from artdump.android import gaps
from artdump.android.gate.budgets import Budgets, read_budgets
from artdump.android.gate.checking import check, update_budgets
from artdump.android.gate.verdicts import require_baseline
from artdump.android.leaks.causes import Leaks
from artdump.android.leaks.inquiry import doubts_of, find_leaks, idle_rules
from artdump.android.leaks.tables import leak_tables
from artdump.android.waste.bitmaps import Bitmaps
from artdump.android.waste.duplicates import duplicates_table, wanted_objects, why_repeats_are_unknown
from artdump.android.waste.sparse_collections import collections_table
from artdump.core.arguments import one_of, path_list
from artdump.core.atomic import replacing
from artdump.core.cache import once
from artdump.core.result import Result
from artdump.core.watched_inputs import require_unchanged
from artdump.heap.selection import object_with_id
from artdump.retention_api import HeapBase
from artdump_parsers.errors import AnyPath, UsageError
from artdump_parsers.model.spaces import SPACE_NAMES
from artdump_parsers.notices import Notice

if TYPE_CHECKING:
    from PIL.Image import Image


class AndroidMethods(HeapBase):
    def leaks(
        self, *, expect_gone: str | Iterable[str] = (), rules: AnyPath | Iterable[AnyPath] = ()
    ) -> Result:
        """Objects that should be gone: tables `leaks`, `causes`, `steps`, `cuts` and `rules`.

        The result is not `complete` if some rule cannot tell.

        Args:
            expect_gone: Classes, named as for `objects()`, of which no instance should be left.
            rules: TOML files with more rules.
        """
        found = self._leaks(path_list(expect_gone), path_list(rules))
        return self._doubted(leak_tables(found), doubts_of(found), *idle_rules(found))

    def duplicates(self, *, space: str | None = None, values: bool = False) -> Result:
        """Wasted bytes: tables `duplicates` and `collections`. Garbage is left out.

        Args:
            space: Only objects in "app", "zygote" or "image".
            values: Include strings' contents.
        """
        is_wanted = wanted_objects(
            self._android, None if space is None else one_of("space", space, SPACE_NAMES)
        )
        why = why_repeats_are_unknown(self._android)
        tables = {
            "duplicates": duplicates_table(self._android, is_wanted & (why is None), bool(values)),
            "collections": collections_table(self._android, is_wanted),
        }
        unnamed = gaps.why_unnamed(self._model)
        doubts = [
            why,
            unnamed and gaps.cannot_tell("all collections and bitmaps from other objects", unnamed),
        ]
        return self._doubted(tables, list(filter(None, doubts)))

    def bitmaps(self) -> Result:
        """The table `bitmaps`: each one's dimensions, bytes and owner, the largest first."""
        table, warnings = self._bitmaps.table()
        return self._doubted({"bitmaps": table}, self._bitmaps.doubts(), *warnings)

    def picture(self, id: str | int) -> "Image | None":
        """A bitmap's picture, as a Pillow image. None if the dump lacks its pixels, or they do not decode."""
        rows = np.flatnonzero(self._bitmaps.objects == object_with_id(self._model, id))
        if not len(rows):
            raise UsageError(f"{id} is no bitmap. `artdump bitmaps` lists them.")
        return self._bitmaps.picture(int(rows[0]))

    def check(
        self, budget: AnyPath | None = None, *, baseline: "AndroidMethods | None" = None, update: bool = False
    ) -> Result:
        """The table `checks`. The heap passes if the result is `complete` and no `status` is "failed".

        Args:
            budget: A TOML file of budgets and accepted leaks. Without one, only leaks are checked.
            baseline: An earlier heap, for budgets on growth.
            update: First write the file from this heap, so that it passes.
        """
        path = None if budget is None else os.fspath(budget)
        if update and path is None:
            raise UsageError("name the budget file to update.")
        budgets = (
            Budgets(path) if path is None or (update and not Path(path).exists()) else read_budgets(path)
        )
        require_baseline(budgets, has_one=baseline is not None)
        if update and path is not None:
            text = update_budgets(self._android, path)
            require_unchanged(True)
            with replacing(path) as file:
                file.write(text.encode())
            budgets = read_budgets(path)
        return check(self._android, baseline._android if baseline else None, budgets)

    def _leaks(self, expect_gone: Iterable[str] = (), rule_files: Iterable[AnyPath] = ()) -> Leaks:
        return find_leaks(self._android, expect_gone, rule_files)

    def _doubted(self, tables: dict[str, pd.DataFrame], doubts: list[Notice], *warnings: Notice) -> Result:
        return Result(tables, [*self._android.notices, *warnings, *doubts])

    @once
    def _bitmaps(self) -> Bitmaps:
        return Bitmaps(self._android)
