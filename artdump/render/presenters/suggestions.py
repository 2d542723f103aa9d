"""What the spare bits of the flags word could buy."""

from itertools import groupby

from artdump.core.result import Result
from artdump.render.document import Block, Line, Table, Trace, number, words
from artdump.render.wording import count, counted, joined, percent, rows_of, short_name

_NAMED_CLASSES = 3


def best_suggestion(result: Result) -> str:
    bits = result.spare_bits.bit.tolist()
    spare = f"The flags word has {counted(len(bits), 'spare bit')}: {_runs(bits)}."
    best = next((each for each in rows_of(result.suggestions) if each.loads_saved > 0), None)
    if best is None:
        return f"{spare} No idea that was tried saves any loads here."
    start = result.replay.scanner.iloc[0]
    is_taken = best.idea == "size_in_flags" and start != "today"
    return joined(
        f"{spare} Of the ideas tried on '{start}', {best.idea} saves most: {percent(best.saving)} of the"
        f" loads for {counted(best.bits, 'bit')}, or {percent(best.saving_with_bookkeeping)} with the"
        " collector's own bookkeeping.",
        "ART of March 2026 has most of that gain; --scanner today ranks the ideas against it." * is_taken,
    )


def _runs(bits: list[int]) -> str:
    runs = ([bit for _, bit in run] for _, run in groupby(enumerate(bits), lambda each: each[1] - each[0]))
    return ", ".join(f"{run[0]} to {run[-1]}" if len(run) > 1 else str(run[0]) for run in runs)


def suggestion_blocks(result: Result) -> list[Block]:
    ideas, carriers = result.suggestions, result.suggested_classes
    if ideas.empty:
        return []
    columns = [
        words("Saved by", "idea"),
        number("Bits", "bits"),
        number("Classes", "classes"),
        number("Loads", "loads_saved"),
        number("Share", "saving", percent),
        number("In all", "saving_with_bookkeeping", percent),
    ]
    note = "“In all” is the share with the collector's own bookkeeping."
    if "cache" in result:
        columns += number("L1", "l1_fetches_saved"), number("L2", "l2_fetches_saved")
        note += (
            f" L1 and L2 are lines fetched into the {result.cache.cache.iloc[0]} cache, prefetches included."
        )
    blocks: list[Block] = [Table("", ideas, columns), f"{note} A negative saving is a cost."]
    for each in rows_of(ideas):
        most = rows_of(carriers[carriers.idea == each.idea].nlargest(_NAMED_CLASSES, "objects"))
        named = ", ".join(f"{short_name(one.name)} ({count(one.objects)})" for one in most)
        blocks.append(f"{each.idea}: {each.meaning}. Most objects: {named}.")
    source = [Line(line) for line in ideas.source.iloc[0].splitlines() if line]
    return [
        *blocks,
        Trace(f"{ideas.idea.iloc[0]}.py, for --scanner:", source),
        "--save FOLDER writes each idea's file, and --table suggested_classes lists all the classes.",
    ]
