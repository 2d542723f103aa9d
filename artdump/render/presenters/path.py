"""Why objects are alive."""

from functools import partial

from artdump.core.result import Result
from artdump.render.document import (
    Block,
    Card,
    Cards,
    Document,
    Noun,
    Row,
    Section,
    Table,
    Trace,
    records_of,
    words,
)
from artdump.render.presenters.retention_parts import among, cut_words, path_lines
from artdump.render.wording import counted, joined, label, size

_TOP_CUTS = 60


def present(result: Result) -> Document:
    paths, blocks = result.paths, list[Block]()
    is_alone = paths.instances.sum() == 1
    if paths.empty:
        blocks += _without_instances(result)
    else:
        blocks.append(Cards(paths, partial(_card, result, is_alone), Noun("path"), top_rows=5))
        blocks += _what_to_cut(result, is_alone) if "cuts" in result else []
    return Document([Section("paths", "Paths from a root", blocks)])


def _card(result: Result, is_alone: bool, path: Row) -> Card:
    held = (
        f"{path['class']} {path['id']}"
        if is_alone
        else f"{counted(path['instances'], 'instance')} ({size(path['shallow_bytes'])})"
    )
    held += " is" if path["instances"] == 1 else " are"
    if path["reachability"] == "unreachable":
        why = (
            " that was not collected yet"
            if result.complete
            else ", or held by something that the input lacks"
        )
        return Card("", "", [f"{held} unreachable: garbage{why}."])
    strength = (
        "" if path["reachability"] == "strong" else f" only through a {path['reachability']} reference,"
    )
    title = f"{held} held{strength} by {label(path['owner'])}"
    steps = result.steps[result.steps.path == path["path"]]
    if steps.empty:
        return Card("", "", [f"{title}."])
    return Card(
        "",
        "",
        [
            Trace(
                title + (", such as:" if path["instances"] > 1 else ":"), path_lines(path, records_of(steps))
            )
        ],
    )


def _without_instances(result: Result) -> list[Block]:
    classes = result.class_objects
    return [
        joined(
            f"There are no instances{among(result)}.",
            "For why a class itself is alive, give its id:" * bool(len(classes)),
        ),
        Table(
            "",
            classes,
            [words("Id", "id"), words("Class", "represents")],
            noun=Noun("class", "classes"),
            top_rows=5,
        ),
    ]


def _what_to_cut(result: Result, is_alone: bool) -> list[Block]:
    cuts, strongest = result.cuts, result.paths.reachability.iloc[0]
    if len(cuts):
        what = "this reference" if len(cuts) == 1 else f"these {len(cuts):,} references"
        column = words(f"To free {'it' if is_alone else 'them'}, cut {what}:", cut_words)
        return [Table("", cuts, [column], noun=Noun("reference"), top_rows=_TOP_CUTS)]
    if strongest in ("strong", "unreachable"):
        return ["There is no reference to cut."]
    return [f"There is no stronger reference to cut. --retain {strongest} also cuts {strongest} ones."]
