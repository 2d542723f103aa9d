"""Hands mappings to workers, which cannot read this process's pipes."""

import os
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path

from artdump.batch.files import InputFile
from artdump.batch.scratch import scratch_folder
from artdump_parsers.io.streams import is_own_stream, save_stream
from artdump_parsers.mapping import Mapping, read_mapping


class MappingFile(InputFile):
    def read(self) -> Mapping:
        with self.named_in_errors():
            return replace(read_mapping(self.path), path=self.name)


@contextmanager
def readable_by_workers(paths: Sequence[str]) -> Iterator[tuple[MappingFile, ...]]:
    """Refuses a bad mapping once, before any worker starts."""
    with ExitStack() as stack:
        files = []
        for path in paths:
            if is_own_stream(path) or Path(path).is_fifo():
                copy = Path(stack.enter_context(scratch_folder(path)), "mapping")
                save_stream(path, copy)
                files.append(MappingFile.at(copy, path))
            else:
                files.append(MappingFile.at(os.path.abspath(path)))  # noqa: PTH100
            files[-1].read()
        yield tuple(files)
