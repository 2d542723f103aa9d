"""The public interface for leaks, waste and budgets. These are methods of `Heap`."""

import os
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from artdump.android.bitmaps import Bitmaps
from artdump.android.duplicates import duplicates_table, wanted_objects, why_contents_are_unknown
from artdump.android.leaks.causes import Leaks
from artdump.android.leaks.rules import Rule, read_rules
from artdump.android.leaks.tables import doubts_of, leak_tables
from artdump.android.sparse_collections import collections_table
from artdump.arguments import AnyPath, one_of, path_list
from artdump.atomic import replacing
from artdump.gate import verdicts
from artdump.gate.budgets import GROWTH, Budget, Budgets, read_budgets, updated_text
from artdump.gate.measuring import Measurer
from artdump.heap.selection import object_with_id
from artdump.result import Result
from artdump.retention.object_tables import SPACE_NAMES
from artdump.retention_api import HeapBase
from artdump_parsers.errors import InputError, UsageError

if TYPE_CHECKING:
    from PIL.Image import Image

_OWNERS_IN_A_NEW_FILE = 5
_ROOTLESS = "cannot tell what is held: the dump lists no roots"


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
        doubts = self._doubts_of(found)
        return Result(
            leak_tables(found),
            complete=self.complete and not doubts,
            warnings=[*self.warnings, *self._idle_rules(found), *doubts],
        )

    def duplicates(self, *, space: str | None = None, values: bool = False) -> Result:
        """Wasted bytes: tables `duplicates` and `collections`. Garbage is left out.

        Args:
            space: Only objects in "app", "zygote" or "image".
            values: Include strings' contents.
        """
        is_wanted = wanted_objects(
            self._holdings, None if space is None else one_of("space", space, SPACE_NAMES)
        )
        doubt = _ROOTLESS if self._is_rootless else why_contents_are_unknown(self._holdings)
        tables = {
            "duplicates": duplicates_table(self._holdings, is_wanted & (doubt is None), bool(values)),
            "collections": collections_table(self._holdings, is_wanted),
        }
        return Result(
            tables, complete=self.complete and not doubt, warnings=[*self.warnings, *filter(None, [doubt])]
        )

    def bitmaps(self) -> Result:
        """The table `bitmaps`: each one's dimensions, bytes and owner, the largest first."""
        table, warnings = self._bitmaps.table()
        return self._result({"bitmaps": table}, *warnings)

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
        is_new = path is None or (update and not Path(path).exists())
        budgets = Budgets(path) if is_new or path is None else read_budgets(path)
        measurer, is_whole = (
            Measurer(self._holdings, is_mapped=self._mapping is not None),
            all(each.complete and not each._is_rootless for each in (self, baseline) if each),
        )
        verdicts.require_baseline(budgets, has_one=baseline is not None)
        causes, doubts, idle = None, [], []
        if budgets.checks_leaks:
            found = self._leaks(budgets.expect_gone, budgets.rule_files)
            causes, doubts = leak_tables(found, with_cuts=False)["causes"], self._doubts_of(found)
            idle = self._idle_rules(found)
        if update and path is not None:
            accepted = (
                None
                if causes is None
                else {
                    each["fingerprint"]: verdicts.describe_cause(each) for each in causes.to_dict("records")
                }
            )
            if accepted is not None and doubts:
                # A leak that this dump cannot show may still be there.
                accepted = dict.fromkeys(budgets.accepted, "") | accepted
            budgets = self._update(path, budgets, is_new, measurer, accepted)

        rows = verdicts.budget_rows(
            budgets, measurer, Measurer(baseline._holdings) if baseline else None, is_whole
        )
        warnings = [
            *self.warnings,
            *(f"in the baseline, {each}" for each in (baseline.warnings if baseline else ())),
            *idle,
            *verdicts.sharing_warnings(budgets, measurer),
            *doubts,
        ]
        if causes is not None:
            rows += verdicts.leak_rows(budgets, causes, doubts, is_whole)
            gone = sorted(set(budgets.accepted) - set(causes.fingerprint)) if is_whole and not doubts else []
            warnings += [f"the accepted leak {each} is not in this dump, so it may be fixed" for each in gone]
        if not is_whole:
            rows.append(("input", None, None, None, None, verdicts.CANNOT_TELL, "the dump is partial"))
        if not rows:
            raise UsageError(
                f"{path} sets no budget and turns off the check for leaks. Give it one or the other."
            )
        checks = verdicts.checks_table(rows)
        is_decided = not (checks.status == verdicts.CANNOT_TELL).any()
        return Result({"checks": checks}, complete=is_decided, warnings=warnings)

    def _update(
        self, path: str, budgets: Budgets, is_new: bool, measurer: Measurer, accepted: dict[str, str] | None
    ) -> Budgets:
        if not self.complete or self._is_rootless:
            fault = "it lists no roots" if self.complete else self.warnings[0]
            raise InputError(
                self._model.origin.path,
                f"{fault}, so its figures would make false budgets",
                "Use a whole dump",
            )
        # Growth is a policy, which no one dump can tell.
        wanted = [each for each in budgets.budgets if not each.measure.startswith(GROWTH)]
        if is_new:
            subjects = [
                ("total", None),
                *(("owner", each) for each in measurer.largest_own_statics(_OWNERS_IN_A_NEW_FILE)),
            ]
            possible = [
                Budget(*subject, measure) for subject in subjects for measure in ("bytes", "native_bytes")
            ]
            wanted = [each for each in possible if measurer.measure(each)]
        wanted = [each for each in wanted if measurer.can_tell(each)]
        text = updated_text(path, wanted, lambda each: verdicts.measured(budgets, each, measurer), accepted)
        with replacing(path) as file:
            file.write(text.encode())
        return read_budgets(path)

    def _leaks(self, expect_gone: Iterable[str] = (), rule_files: Iterable[AnyPath] = ()) -> Leaks:
        names = self._model.classes.names
        named = [
            Rule(
                "expected-gone",
                tuple(names[row] for row in np.flatnonzero(self._classes_named(each))),
                why="you expect it to be gone",
            )
            for each in expect_gone
        ]
        return Leaks(self._holdings, [*read_rules(rule_files), *named])

    def _doubts_of(self, leaks: Leaks) -> list[str]:
        return [_ROOTLESS] if self._is_rootless else doubts_of(leaks)

    def _idle_rules(self, leaks: Leaks) -> list[str]:
        """Only warnings, since a class may well not be loaded yet."""
        return [
            f"the rule `{rule.name}` judges nothing: no class here has the full name {rule.classes[0]}"
            for rule in leaks.rules
            if rule.is_users and rule.classes and not self._model.classes.named(*rule.classes).any()
        ]

    @property
    def _is_rootless(self) -> bool:
        return not self._model.origin.is_image and not len(self._model.snapshot.roots.objects)

    @cached_property
    def _bitmaps(self) -> Bitmaps:
        return Bitmaps(self._holdings)
