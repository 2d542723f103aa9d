"""What should be gone, and why it is not."""

from functools import partial

import pandas as pd

from artdump.core.result import Result
from artdump.render.document import (
    Block,
    Card,
    Cards,
    Document,
    Headline,
    Line,
    Medium,
    Noun,
    Row,
    Section,
    Table,
    Trace,
    aside,
    number,
    records_of,
    subject,
    to_object,
    words,
)
from artdump.render.presenters.retention_parts import cut_words, doubts_of, path_lines
from artdump.render.wording import count, counted, java_and_native, joined, short_name, size, size_if_any

_MOST_CUTS = 10
_NAMED_CLASSES = 4


def present(result: Result) -> Document:
    causes, answer = result.causes, joined(_answer(result), *doubts_of(result))
    of_causes = [
        subject("Class", "class").leading(lambda cause: to_object(cause["id"])),
        words("Suspect", lambda cause: "" if pd.isna(cause["suspect"]) else cause["suspect"]),
        words("Origin", "origin"),
        number("Objects", "objects"),
        number("Java", "retained_bytes", size),
        number("Native", "retained_native_bytes", size_if_any),
    ]
    blocks: list[Block] = [
        aside(answer),
        Cards(causes, partial(_card, result), Noun("leak"), top_rows=10),
        Table("All leaks", causes, of_causes, note="Retained bytes.", only=Medium.PAGE)
        if len(causes) > 1
        else "",
        _rules(result),
    ]
    # Where none was found, the first sentence has said as much.
    doubt = "The input lacks something that this needs, so there may be leaks that are not shown."
    return Document(
        [Section("leaks", "Leaks", blocks, doubt if len(causes) and not result.complete else "")],
        findings=[answer],
        headlines=[_headline(result)],
        why_partial="part of the input was lost, so there may be more leaks",
    )


def _answer(result: Result) -> str:
    causes = result.causes
    if len(causes):
        amount = java_and_native(causes.retained_bytes.sum(), causes.retained_native_bytes.sum())
        objects = counted(result.leaks.id.nunique(), "object")
        return f"{counted(len(causes), 'leak')}, of {objects}, retaining {amount}."
    if not result.complete:
        return "Cannot tell whether anything leaks."
    if examined := result.rules.examined.sum():
        return f"No leaks among the {counted(examined, 'object')} that a rule applies to."
    return (
        "No leaks: there is no Activity, Fragment, View, Service or ViewModel here."
        " `artdump leaks --expect-gone` names your own classes."
    )


def _headline(result: Result) -> Headline:
    found = len(result.causes)
    if not (found or result.complete):
        return Headline("leaks", "Cannot tell", "whether anything leaks")
    noun = "leak" if found == 1 else "leaks"
    return Headline("leaks", count(found), noun if result.complete else f"{noun}, and maybe more")


def _card(result: Result, cause: Row) -> Card:
    steps, cuts = (table[table.leak == cause["leak"]] for table in (result.steps, result.cuts))
    blocks: list[str | Trace] = [
        _story(result, cause),
        Trace("Path, with the suspect references marked *:", path_lines(cause, records_of(steps))),
    ]
    if len(cuts):
        actions = cuts.drop_duplicates(["fix", "via", "target", "root"])
        more = [f"... and {len(actions) - _MOST_CUTS:,} more; --table cuts has all"] * (
            len(actions) > _MOST_CUTS
        )
        for fix, alike in actions.iloc[:_MOST_CUTS].groupby("fix", sort=False):
            blocks.append(Trace(f"Fix: {fix}:", [Line(_cut_words(each)) for each in records_of(alike)]))
        blocks += more
    whose = (
        ""
        if cause["origin"] == "app"
        else f", a bug of {'the platform' if cause['origin'] == 'platform' else 'a library'}"
    )
    return Card(f"Leak {cause['leak']}: {cause['class']}{whose}", cause["fingerprint"], blocks)


def _cut_words(cut: Row) -> str:
    if pd.isna(cut["id"]):
        return cut_words(cut)
    return f"{cut['via']}, which holds {cut['target']} {short_name(cut['target_class'])}"


def _story(result: Result, cause: Row) -> str:
    counts = result.leaks[result.leaks.leak == cause["leak"]]["class"].value_counts()
    # The leak's own class first.
    classes = [cause["class"], *counts.index.drop(cause["class"])]
    held = [f"{counts[each]:,} {short_name(each)}" for each in classes[:_NAMED_CLASSES]]
    if others := counts[classes[_NAMED_CLASSES:]].sum():
        held.append(counted(others, "other object"))
    listed = " and ".join(filter(None, [", ".join(held[:-1]), held[-1]]))
    amount = java_and_native(cause["retained_bytes"], cause["retained_native_bytes"])
    is_alone = cause["objects"] == 1
    return joined(
        f"{listed} {'is' if is_alone else 'are'} still held, with {amount}.",
        f"{'It' if is_alone else 'The first'} should be gone: {cause['why']}.",
        _shared_words(result, cause),
        "" if pd.isna(cause["note"]) else f"It is {cause['note']}.",
    )


def _shared_words(result: Result, cause: Row) -> str:
    others = sorted(set(result.leaks.leak[result.leaks.id == cause["id"]]) - {cause["leak"]})
    return f"Leak {others[0]} holds it too, and its bytes count once." if others else ""


def _rules(result: Result) -> Table:
    rules = result.rules
    # A rule that cannot tell has not found zero leaks.
    is_open = (rules.leaked == 0) & (rules.cannot_tell.notna() | (not result.complete))
    columns = [
        words("Rule", "rule"),
        number("Examined", "examined"),
        number("Leaked", "leaked"),
        words(
            "Cannot tell, because", lambda rule: "" if pd.isna(rule["cannot_tell"]) else rule["cannot_tell"]
        ),
    ]
    return Table(
        "What was checked",
        rules.assign(leaked=rules.leaked.astype("Int64").mask(is_open)),
        columns,
        note="Objects. One has leaked if a rule says that it should be gone, and it is strongly held.",
        is_folded=True,
        only=Medium.PAGE,
    )
