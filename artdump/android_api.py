"""The public interface for leaks, waste and budgets. These are methods of `Heap`."""

import os
from collections.abc import Iterable
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from artdump.android import gaps
from artdump.android.gate.checking import Checked, check
from artdump.android.leaks.causes import Leaks
from artdump.android.leaks.inquiry import doubts_of, find_leaks, idle_rules
from artdump.android.leaks.tables import leak_tables
from artdump.android.waste.bitmaps import Bitmaps
from artdump.android.waste.duplicates import duplicates_table, wanted_objects, why_contents_are_unknown
from artdump.android.waste.sparse_collections import collections_table
from artdump.core.arguments import one_of, path_list
from artdump.core.once import once
from artdump.core.result import Result
from artdump.heap.selection import object_with_id
from artdump.retention_api import HeapBase
from artdump_parsers.errors import AnyPath, UsageError
from artdump_parsers.model.spaces import SPACE_NAMES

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
        is_rootless = gaps.is_rootless(self._model.snapshot)
        doubt = gaps.ROOTLESS if is_rootless else why_contents_are_unknown(self._android)
        tables = {
            "duplicates": duplicates_table(self._android, is_wanted & (doubt is None), bool(values)),
            "collections": collections_table(self._android, is_wanted),
        }
        unnamed = gaps.why_unnamed(self._model)
        doubts = [doubt, unnamed and f"cannot tell all collections and bitmaps from other objects: {unnamed}"]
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
        return check(self._checked, baseline._checked if baseline else None, path, update)

    @property
    def _checked(self) -> Checked:
        return Checked(self._android, self._mapping is not None, self.complete, self.warnings)

    def _leaks(self, expect_gone: Iterable[str] = (), rule_files: Iterable[AnyPath] = ()) -> Leaks:
        return find_leaks(self._android, expect_gone, rule_files, self._mapping is not None)

    def _doubted(self, tables: dict[str, pd.DataFrame], doubts: list[str], *warnings: str) -> Result:
        return Result(
            tables, complete=self.complete and not doubts, warnings=[*self.warnings, *warnings, *doubts]
        )

    @once
    def _bitmaps(self) -> Bitmaps:
        return Bitmaps(self._android)
