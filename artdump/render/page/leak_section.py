"""The section on leaks."""

import re
from typing import Any

import pandas as pd

from artdump.core.result import Result
from artdump.render.leaks import findings, story
from artdump.render.objects import records_of
from artdump.render.page.parts import Block, Headline, Leak, Section, clipped
from artdump.render.page.tables import Column, table
from artdump.render.paths import cut_lines, root_line, step_lines
from artdump.render.wording import count, size

_MOST_PATHS = 12
_OPEN_PATHS = 3
_MOST_CUTS = 10
_LONGEST_LINE = 200
_SUSPECT = re.compile(r"0x\w+ \*")


def leak_findings(leaks: Result) -> str:
    return " ".join(findings(leaks)).replace("--expect-gone", "`artdump leaks --expect-gone`")


def leak_headline(leaks: Result) -> Headline:
    found = len(leaks.causes)
    if not (found or leaks.complete):
        return Headline("leaks", "Cannot tell", "whether anything leaks")
    noun = "leak" if found == 1 else "leaks"
    return Headline("leaks", count(found), noun if leaks.complete else f"{noun}, and maybe more")


def leaks_section(leaks: Result) -> Section:
    causes = leaks.causes
    blocks: list[Block] = [leak_findings(leaks)]
    blocks += [_leak(leaks, cause) for cause in records_of(causes.iloc[:_MOST_PATHS])]
    if len(causes) > _MOST_PATHS:
        columns = [
            Column("Class", "class"),
            Column("Suspect", "suspect"),
            Column("Objects", "objects", count),
            Column("Java", "retained_bytes", size),
            Column("Native", "retained_native_bytes", size, is_optional=True),
        ]
        note = f"Retained bytes. The first {_MOST_PATHS} have their paths above; `artdump leaks` gives all."
        blocks.append(table("All leaks", causes, columns, note))
    rules = leaks.rules.assign(leaked=leaks.rules.leaked.astype("Int64"))
    # A rule that cannot tell has not found zero leaks.
    rules.loc[(rules.leaked == 0) & (rules.cannot_tell.notna() | (not leaks.complete)), "leaked"] = pd.NA
    columns = [
        Column("Rule", "rule"),
        Column("Examined", "examined", count),
        Column("Leaked", "leaked", count),
        Column("Cannot tell, because", "cannot_tell", is_optional=True),
    ]
    note = "Objects. One has leaked if a rule says that it should be gone, and it is strongly held."
    blocks.append(table("What was checked", rules, columns, note, is_folded=True))
    # Where none was found, the first sentence has said as much.
    doubt = "The input lacks something that this needs, so there may be leaks that are not shown."
    return Section("leaks", "Leaks", blocks, doubt if len(causes) and not leaks.complete else "")


def _leak(leaks: Result, cause: dict[str, Any]) -> Leak:
    number = cause["leak"]
    path = [root_line(cause["root"], cause["thread"]), *step_lines(leaks.steps[leaks.steps.leak == number])]
    cuts = leaks.cuts[leaks.cuts.leak == number]
    more = [f"... and {len(cuts) - _MOST_CUTS:,} more"] * (len(cuts) > _MOST_CUTS)
    return Leak(
        title=f"Leak {number}: {clipped(cause['class'], _LONGEST_LINE)}",
        fingerprint=cause["fingerprint"],
        story=story(leaks, cause),
        path=[(clipped(line, _LONGEST_LINE), bool(_SUSPECT.match(line))) for line in path],
        cuts=[clipped(line, _LONGEST_LINE) for line in cut_lines(cuts.iloc[:_MOST_CUTS]) + more],
        is_open=number <= _OPEN_PATHS,
    )
