"""The page for one dump or boot set."""

from dataclasses import dataclass
from pathlib import PurePath

import pandas as pd

from artdump.core.result import Result
from artdump.render import analyze
from artdump.render.diff import DIFF
from artdump.render.page.change_sections import heap_changes_section
from artdump.render.page.flag_sections import cost_section, kinds_section, loads_section
from artdump.render.page.leak_section import leak_findings, leak_headline, leaks_section
from artdump.render.page.owner_section import HELD, largest_owner, owners_section
from artdump.render.page.parts import Headline, Page, Section, clipped
from artdump.render.page.tables import Column, bars, size_change, table
from artdump.render.page.waste_sections import PictureSource, bitmaps_section, duplicates_section
from artdump.render.waste import DUPLICATES
from artdump.render.wording import count, counted, flag_word, percent, size

MOST_CLASSES = 10_000
_PARTIAL = "Part of the input was lost, so this may lack much, and what lost objects held looks like garbage."


@dataclass(frozen=True)
class HeapResults:
    analysis: Result
    owners: pd.DataFrame
    classes: pd.DataFrame
    leaks: Result
    duplicates: Result
    bitmaps: Result
    diff: Result | None
    picture_of: PictureSource | None
    """None unless the page may show what is private."""


def heap_page(results: HeapResults) -> Page:
    analysis, diff = results.analysis, results.diff
    summary, replay = analysis.summary.iloc[0], analysis.collection.iloc[0]
    answer, basis = analyze.findings(analysis)
    doubt = "" if analysis.complete else _PARTIAL
    soft = "clears soft references" if replay.clear_soft else "keeps soft referents"
    classes_by_space = bars(
        "Classes by space", "count", analysis.overhead.space, count, Classes=analysis.overhead.classes
    )
    sections = [
        *([] if diff is None else [heap_changes_section(diff)]),
        kinds_section(analysis, f"Sizes are those of {summary.size_model}."),
        loads_section(analysis, f"The replay is of the collection “{replay.collection}”, and {soft}."),
        cost_section(analysis, basis, [classes_by_space]),
        owners_section(results.owners, doubt),
        leaks_section(results.leaks),
        duplicates_section(results.duplicates, doubt),
        bitmaps_section(results.bitmaps, results.picture_of, doubt),
        _classes_section(results.classes, doubt),
    ]
    findings = [
        *([] if diff is None else DIFF.lead(diff)),
        answer,
        largest_owner(results.owners),
        leak_findings(results.leaks),
        *DUPLICATES.lead(results.duplicates),
    ]
    return Page(
        title=clipped(PurePath(summary.file).name or summary.file),
        findings=list(filter(None, findings)),
        assumptions=[basis],
        headlines=_headlines(results),
        sections=sections,
        complete=analysis.complete and (diff is None or diff.complete),
        warnings=_warnings(results),
        has_values=results.picture_of is not None,
    )


def _warnings(results: HeapResults) -> list[str]:
    # A diff has the warnings of both dumps, each with its file's name.
    own = results.analysis.warnings
    more = [
        each for each in results.bitmaps.warnings if each not in own and not each.startswith("cannot tell")
    ]
    return [*(own if results.diff is None else results.diff.warnings), *more]


def _headlines(results: HeapResults) -> list[Headline]:
    analysis = results.analysis
    summary, cost = analysis.summary.iloc[0], analysis.overhead
    what_if = " (what\N{NON-BREAKING HYPHEN}if)" if summary.what_if else ""
    about = "" if cost.low.sum() == cost.high.sum() else "≈ "
    headlines = [Headline("flags", size(summary.bytes), f"in {counted(summary.objects, 'object')}")]
    if results.diff is not None:
        grown = results.diff.dumps.bytes.iloc[-1] - results.diff.dumps.bytes.iloc[0]
        unsure = "" if results.diff.complete else ", in what was read"
        headlines.append(Headline("changes", size_change(grown), f"held, against the baseline{unsure}"))
    if native := results.owners.native_bytes.sum():
        headlines.append(Headline("owners", size(native), "of native memory held"))
    return [
        *headlines,
        Headline("loads", percent(analysis.collection.saving[0]), f"of marking's loads saved{what_if}"),
        Headline("cost", about + size(cost.bytes.sum()), f"for the flags field{what_if}"),
        leak_headline(results.leaks),
    ]


def _classes_section(classes: pd.DataFrame, doubt: str) -> Section:
    columns = [
        Column("Class", "name"),
        Column("Instances", "instances", count),
        Column("Shallow", "shallow_bytes", size),
        Column("Retained", "retained_bytes", size),
        Column("Retained native", "retained_native_bytes", size, is_optional=True),
        Column("Kind", "kind"),
        Column("Flags", "word"),
    ]
    note = (
        "Instances and shallow bytes include garbage. Retained bytes are what a class's instances alone keep"
        f" alive, so the rows overlap. {HELD}"
    )
    listed = table(
        "Each class",
        classes.assign(word=classes["flags"].astype(object).map(flag_word)),
        columns,
        note,
        keep_largest=["instances", "shallow_bytes", "retained_bytes", "retained_native_bytes"],
        most_rows=MOST_CLASSES,
    )
    return Section("classes", "Classes", [listed], doubt)
