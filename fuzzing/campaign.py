"""One format's cases, from specimens to outcomes."""

from collections.abc import Callable, Iterator
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

from fuzzing.cases import Specimens, make_case
from fuzzing.formats import dex, hprof, image, mapping, perfetto
from fuzzing.supervisor import Allowance, Outcome, supervise

FORMATS: dict[str, Callable[[], Specimens]] = {
    "hprof": hprof.specimens,
    "image": image.specimens,
    "perfetto": perfetto.specimens,
    "dex": dex.specimens,
    "mapping": mapping.specimens,
}
ANALYSE_EVERY = 20


def run_campaign(
    specimens: Specimens, seed: int, numbers: range, analyse_every: int = ANALYSE_EVERY
) -> Iterator[Outcome]:
    with TemporaryDirectory(prefix="artdump-fuzzing-") as scratch:
        # Once here, so that no child spends its allowance on imports and the usual kernels.
        first = specimens[0]()
        first.read(first.write(Path(scratch), first.finish(first.anatomy.data, Random(0))), True)

        def run(number: int) -> bool:
            # Never overwritten, since the last case's files may still be mapped.
            for file in Path(scratch).iterdir():
                file.unlink()
            case = make_case(specimens, seed, number)
            return case.specimen.read(
                case.specimen.write(Path(scratch), case.data), number % analyse_every == 0
            )

        yield from supervise(run, numbers, Allowance())
