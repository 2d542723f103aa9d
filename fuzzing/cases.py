"""Turns a seed and a case's number into files, the same ones every time."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from random import Random
from typing import NamedTuple

from fuzzing.anatomy import Anatomy
from fuzzing.mutation import cut, mutate

_SHARE_CUT = 0.08


@dataclass(frozen=True)
class Specimen:
    """Sound files, of which one is mutated."""

    title: str
    file: str
    anatomy: Anatomy
    read: Callable[[Path, bool], bool]
    """Given the mutant's path and whether to analyse it, tells whether the result is whole."""
    beside: Mapping[str, bytes] = field(default_factory=dict)
    finish: Callable[[bytes, Random], bytes] = lambda data, _rng: data
    """May compress the mutant or mend its checksum, so that the damage is met further in."""

    def write(self, folder: Path, data: bytes) -> Path:
        for name, content in {**self.beside, self.file: data}.items():
            (folder / name).write_bytes(content)
        return folder / self.file


Specimens = Sequence[Callable[[], Specimen]]
"""Each is built when first needed. One that is listed twice is picked twice as often."""


class Case(NamedTuple):
    specimen: Specimen
    data: bytes
    mutations: list[str]


def make_case(specimens: Specimens, seed: int, number: int) -> Case:
    rng = Random(f"{seed}/{number}")
    specimen = rng.choice(specimens)()
    data = specimen.anatomy.data
    mutations: list[str] = []
    is_cut = rng.random() < _SHARE_CUT
    if not is_cut or rng.random() < 0.3:
        while data == specimen.anatomy.data:
            data, mutations = mutate(specimen.anatomy, rng)
    data = specimen.finish(data, rng)
    return Case(specimen, cut(data, rng), [*mutations, "cut"]) if is_cut else Case(specimen, data, mutations)
