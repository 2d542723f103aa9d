"""Hands mappings to workers, which cannot read this process's pipes."""

import os
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from artdump.batch.scratch import scratch_folder
from artdump_parsers.errors import InputError
from artdump_parsers.io.streams import is_own_stream, save_stream
from artdump_parsers.mapping import Mapping, read_mapping


class MappingFile(NamedTuple):
    label: str
    path: str

    def read(self) -> Mapping:
        try:
            return replace(read_mapping(self.path), path=self.label)
        except InputError as error:
            raise InputError(self.label, error.cause, error.advice) from error


@contextmanager
def readable_by_workers(paths: Sequence[str]) -> Iterator[tuple[MappingFile, ...]]:
    """Refuses a bad mapping once, before any worker starts."""
    with ExitStack() as stack:
        files = []
        for path in paths:
            if is_own_stream(path) or Path(path).is_fifo():
                copy = Path(stack.enter_context(scratch_folder(path)), "mapping")
                save_stream(path, copy)
                files.append(MappingFile(path, str(copy)))
            else:
                files.append(MappingFile(*[os.path.abspath(path)] * 2))  # noqa: PTH100
            files[-1].read()
        yield tuple(files)
