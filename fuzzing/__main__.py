"""The command that fuzzes one format."""

import os
from collections import Counter
from pathlib import Path

import click

# Before any kernel is compiled.
os.environ["ARTDUMP_BOUNDS_CHECK"] = "1"

from fuzzing.campaign import ANALYSE_EVERY, FORMATS, run_campaign
from fuzzing.cases import make_case
from fuzzing.supervisor import GOOD_ENDS, Outcome

_TALLY_EVERY = 10_000


@click.command()
@click.argument("format", type=click.Choice(list(FORMATS)))
@click.option("--count", type=click.IntRange(1), default=1000, show_default=True, help="Cases to run.")
@click.option("--seed", default=0, show_default=True, help="Each seed gives other cases.")
@click.option("--first", type=click.IntRange(0), default=0, help="The number of the first case.")
@click.option(
    "--analyse-every",
    type=click.IntRange(1),
    default=ANALYSE_EVERY,
    show_default=True,
    help="Also run the analyses on each case whose number is a multiple of this.",
)
@click.option("--keep", type=click.Path(file_okay=False, path_type=Path), help="Put faults' files here.")
def main(format: str, count: int, seed: int, first: int, analyse_every: int, keep: Path | None) -> None:
    """Reads mutants of FORMAT, and exits with 1 if any ends in neither a result nor artdump's own error."""
    specimens = FORMATS[format]()
    tally = Counter(dict.fromkeys((*GOOD_ENDS, "faults"), 0))
    slowest, seconds = Outcome(first, ""), 0.0
    for outcome in run_campaign(specimens, seed, range(first, first + count), analyse_every):
        tally[outcome.end if outcome.end in GOOD_ENDS else "faults"] += 1
        slowest, seconds = (
            max(slowest, outcome, key=lambda each: each.cpu_seconds),
            seconds + outcome.cpu_seconds,
        )
        if outcome.end not in GOOD_ENDS:
            case = make_case(specimens, seed, outcome.number)
            made = f"{case.specimen.title}; {', '.join(case.mutations)}"
            click.echo(f"case {outcome.number}: {outcome.end}: {outcome.detail} ({made})")
            if keep:
                folder = keep / f"{format}-{seed}-{outcome.number}"
                folder.mkdir(parents=True, exist_ok=True)
                case.specimen.write(folder, case.data)
        if tally.total() % _TALLY_EVERY == 0 or tally.total() == count:
            ends = ", ".join(f"{times:,} {end}" for end, times in tally.items())
            click.echo(
                f"{format}, seed {seed}, {tally.total():,} cases: {ends}; {seconds:,.0f} s of CPU,"
                f" at most {slowest.cpu_seconds:.1f} s (case {slowest.number})"
            )
    if tally["faults"]:
        click.echo(f"Repeat one with: python -m fuzzing {format} --seed {seed} --first CASE --count 1")
        raise SystemExit(1)


if __name__ == "__main__":
    main()
