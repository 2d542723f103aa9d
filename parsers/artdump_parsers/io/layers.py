"""One layer of compression, and how many layers of packing an input may have."""

from artdump_parsers.compute import progress
from artdump_parsers.compute.columns import Bytes
from artdump_parsers.errors import InputError
from artdump_parsers.io.decompression import decompressed, method_of, stated_size
from artdump_parsers.io.scratch import Scratch, Unpacked

# A dump in a gzip in a tar in a gzip in a zip can happen; an archive that holds itself must end.
MOST_LAYERS = 6


def too_deep(path: str) -> InputError:
    return InputError(path, f"it is packed more than {MOST_LAYERS} layers deep", "Unpack it first")


def uncompressed(data: Bytes, scratch: Scratch) -> Unpacked:
    method = method_of(data)
    if method is None:
        return Unpacked(data)
    scratch.expect(stated_size(method, data))
    with progress.stage("Unpacking", len(data)) as advance:
        return scratch.spool(decompressed(method, data, advance))
