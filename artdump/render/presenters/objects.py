"""The objects that retain the most."""

from artdump.core.batches import ROOT_DOMINATOR
from artdump.core.result import Result
from artdump.render.document import (
    Block,
    Document,
    Medium,
    Noun,
    Row,
    Section,
    Sentence,
    Table,
    Target,
    aside,
    hint,
    number,
    subject,
    to_object,
    to_owner,
    words,
)
from artdump.render.presenters.retention_parts import among, described, heap_totals, unless_strong
from artdump.render.wording import clipped, size, size_if_any

_LONGEST_VALUE = 60


def present(result: Result) -> Document:
    columns = [
        number("Retained", "retained_bytes", size),
        number("Native", "retained_native_bytes", size_if_any),
        number("Shallow", "shallow_bytes", size),
        words("Id", "id"),
        words("Class", _what, only=Medium.BRIEF),
        subject("Class", _what, only=Medium.PAGE).leading(_target),
    ]
    objects, under, named = result.objects, result.arguments.get("under"), result.arguments.get("class_name")
    if "details" in result:
        objects = objects.join(result.details)
        columns.append(words("Value", lambda row: clipped(row["text"] or "", _LONGEST_VALUE)))
        columns += [words("Owner", "owner").leading(lambda row: to_owner(row["owner"]))] * bool(named)
    blocks: list[Block] = [
        aside("Its subclasses' instances are here too." * bool(named and objects["class"].nunique() > 1)),
        Table(
            "Largest first",
            objects,
            columns,
            noun=Noun("object"),
            is_open_ended=True,
            note="A class leads to what that object retains, and an id to the object.",
        ),
        aside("" if len(result.objects) else "There is nothing to list."),
        hint(
            "`artdump path DUMP ID` says why one is alive,"
            " and `artdump objects DUMP --under ID` what it retains."
            if len(result.objects)
            else f"No object{among(result)} matches."
        ),
    ]
    if under is None:
        return Document(
            [Section("objects", "Objects", blocks)],
            findings=[Sentence(heap_totals(result, states_any_model=True), Medium.BRIEF)],
        )
    if under == ROOT_DOMINATOR:
        return Document([Section("objects", "Dominators", ["No other object retains these.", *blocks])])
    chain = " It is a node of a chain, so the other nodes' are here too." * (
        result.objects.dominator.nunique() > 1
    )
    return Document(
        [Section("objects", "What it retains", [f"{under} retains these directly.{chain}", *blocks])]
    )


def _what(row: Row) -> str:
    chain = f", the first of {row['chain']:,} in a chain" if row.get("chain", 1) > 1 else ""
    return described(row) + unless_strong(row) + chain


def _target(row: Row) -> Target | None:
    """A level further down the tree of dominators."""
    return (
        Target("objects", {"under": row["id"]})
        if row["retained_bytes"] > row["shallow_bytes"]
        else to_object(row["id"])
    )
