"""The report of `artdump leaks`."""

from typing import Any

import pandas as pd

from artdump.android.leaks.inquiry import doubt_sentence
from artdump.core.result import Result
from artdump.render.objects import records_of
from artdump.render.owners import short_name
from artdump.render.paths import cut_lines, indented, root_line, step_lines
from artdump.render.views import View
from artdump.render.wording import counted, label, paragraph, rest_note, sentence, size

_MOST_CUT_LINES = 10
_NAMED_COMPANIONS = 3


def retains(java: int, native: int) -> str:
    return size(java) + (f" and {size(native)} of native memory" if native else "")


def findings(result: Result) -> list[str]:
    causes, doubted = result.causes, result.rules.dropna(subset="cannot_tell")
    if len(causes):
        amount = retains(causes.retained_bytes.sum(), causes.retained_native_bytes.sum())
        answer = (
            f"{counted(len(causes), 'leak')}, of {counted(len(result.leaks), 'object')}, retaining {amount}."
        )
    elif not result.complete:
        answer = "Cannot tell whether anything leaks."
    elif examined := result.rules.examined.sum():
        answer = f"No leaks among the {counted(examined, 'object')} that a rule applies to."
    else:
        answer = (
            "No leaks: there is no Activity, Fragment, View, Service or ViewModel here."
            " --expect-gone names your own classes."
        )
    doubts = [
        sentence(label(doubt_sentence(rules.rule.tolist(), str(doubt), len(result.rules))))
        for doubt, rules in doubted.groupby("cannot_tell")
    ]
    return [" ".join([answer, *doubts])]


def story(result: Result, cause: dict[str, Any]) -> str:
    number = cause["leak"]
    others = result.leaks[result.leaks.leak == number]["class"].iloc[1:].value_counts()
    listed = [
        f"{count:,} more {short_name(name)}" if name == cause["class"] else f"{count:,} {short_name(name)}"
        for name, count in others.iloc[:_NAMED_COMPANIONS].items()
    ]
    company = (
        f" So should {', '.join(listed)}{' and more' if len(others) > len(listed) else ''}." if listed else ""
    )
    note = "" if pd.isna(cause["note"]) else f" It is {cause['note']}."
    amount = retains(cause["retained_bytes"], cause["retained_native_bytes"])
    return f"It should be gone: {label(cause['why'])}.{company} The leak retains {amount}.{note}"


def _leak(result: Result, cause: dict[str, Any]) -> str:
    number = cause["leak"]
    lines = [
        f"Leak {number}: {label(cause['class'])}  [{cause['fingerprint']}]",
        paragraph(story(result, cause)),
        indented(
            "Path, with the suspect references marked *:",
            [
                root_line(cause["root"], cause["thread"]),
                *step_lines(result.steps[result.steps.leak == number]),
            ],
        ),
    ]
    if len(cuts := result.cuts[result.cuts.leak == number]):
        more = [f"... and {len(cuts) - _MOST_CUT_LINES:,} more"] * (len(cuts) > _MOST_CUT_LINES)
        lines.append(
            indented(
                "Cut:" if len(cuts) == 1 else "Cut all of:", cut_lines(cuts.iloc[:_MOST_CUT_LINES]) + more
            )
        )
    return "\n".join(lines)


def _text(result: Result, limit: int) -> list[str]:
    shown = records_of(result.causes.iloc[:limit])
    return [
        *map(paragraph, findings(result)),
        *(_leak(result, cause) for cause in shown),
        rest_note(len(shown), len(result.causes), "leak"),
    ]


LEAKS = View(
    _text,
    lead=findings,
    csv_table="leaks",
    top_rows=10,
    why_partial="the input lacks something that this needs, so there may be more leaks",
)
