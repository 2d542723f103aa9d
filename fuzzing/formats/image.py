"""Built boot sets and app images of every version, and the smallest real images if the corpus is at hand."""

import os
from functools import cache, partial
from itertools import pairwise
from pathlib import Path

import numpy as np

from artdump_parsers.image.files import ImageFile
from artdump_parsers.image.unpacking import stored_parts, unpack
from artdump_parsers.image.versions import BLOCK, FIELD_ARRAY, HASH_SET
from artdump_parsers.io.opening import Source
from dumpbuilder.image import APP, BOOT, IMAGE_DIALECTS, LIBART, stored, to_images
from fuzzing.anatomy import Anatomy, Number, Span
from fuzzing.cases import Specimen, Specimens
from fuzzing.heaps import small_heap
from fuzzing.reading import read_heap

_WORD = 4
_LARGEST_REAL_IMAGE = 100_000
_BUILT_PER_REAL = 20
# Members of the header that artdump never reads.
_UNREAD = (
    "methods",
    "imt",
    "jni_stubs",
    "interned",
    "string_offsets",
    "metadata",
    "pic",
    "patch",
    "oat_data_end",
)


def specimens() -> Specimens:
    built = [
        *(cache(partial(_built, dialect, BOOT, False)) for dialect in reversed(IMAGE_DIALECTS)),
        *(cache(partial(_built, dialect, APP, False)) for dialect in IMAGE_DIALECTS),
        *(cache(partial(_built, dialect, LIBART, False)) for dialect in ("7.1", "9", "11", "16")),
        *(cache(partial(_built, dialect, BOOT, True)) for dialect in ("8.1", "13", "15")),
    ]
    corpus = os.environ.get("ARTDUMP_CORPUS")
    paths = sorted(Path(corpus).glob("art-images/*/boot*.art")) if corpus else []
    # Of each set, the largest that is still quick to read.
    small = sorted((path for path in paths if _size(path) <= _LARGEST_REAL_IMAGE), key=_size)
    chosen = sorted({path.parent: path for path in small}.values())
    real = [cache(partial(_real, path, expands)) for path in chosen for expands in (True, False)]
    return [*built * max(_BUILT_PER_REAL * len(real) // len(built), 1), *real]


def _size(path: Path) -> int:
    return path.stat().st_size


@cache
def _set(dialect: str, compressed: bool) -> dict[str, bytes]:
    pointer_size = 4 if dialect in ("8.0", "9", "13", "15") else 8
    return to_images(small_heap(dialect, pointer_size), compressed).files


def _built(dialect: str, name: str, compressed: bool) -> Specimen:
    files = _set(dialect, compressed)
    beside = {each: data for each, data in files.items() if each != APP}
    title = f"{name} of Android {dialect}{', LZ4' * compressed}"
    return Specimen(title, name, dissect(files[name]), read_heap, beside)


def _real(path: Path, expands: bool) -> Specimen:
    data = path.read_bytes()
    if expands:
        file = _opened(data)
        data = stored(
            file.header.fields, unpack(file).body.tobytes(), stored_parts(file)[-1].tobytes(), False
        )
    return Specimen(
        f"{path.parent.name}/{path.name}{', unpacked' * expands}", path.name, dissect(data), read_heap
    )


def _opened(data: bytes) -> ImageFile:
    return ImageFile.of(Source("specimen.art", np.frombuffer(data, np.uint8)))


def dissect(data: bytes) -> Anatomy:
    anatomy, file = Anatomy(data, keeps_offsets=True), _opened(data)
    fields = file.header.fields
    anatomy.add_struct("header", file.header.version.header.subcon, 0)
    for name in [name for name in anatomy.numbers if any(word in name for word in _UNREAD)]:
        del anatomy.numbers[name]
    for block in range(fields.get("block_count", 0)):
        anatomy.add_struct("block", BLOCK, fields.blocks_offset + block * BLOCK.sizeof())
    used_bitmap = len(data) - fields.sections.bitmap.size
    _add_words(anatomy, "bitmap", used_bitmap, used_bitmap + fields.sections.objects.size // 64)
    if not (fields.get("block_count") or fields.get("storage_mode")):
        _add_objects(anatomy, file)
        _add_native_sections(anatomy, file)
    return anatomy


def _add_words(anatomy: Anatomy, name: str, start: int, end: int, period: int = 1) -> None:
    for position, at in enumerate(range(start, end - _WORD + 1, _WORD)):
        anatomy.numbers[f"{name} {position % period}"].append(Number(at, at + _WORD, "little"))


def _add_objects(anatomy: Anatomy, file: ImageFile) -> None:
    header, data = file.header, anatomy.data
    starts = [*(header.size + unpack(file).object_offsets()).tolist(), header.fields.sections.objects.size]
    anatomy.ids += [header.begin + start for start in starts[:-1]]
    releases = header.version.releases
    size_offsets = {release.offsetof("mirror::Class", "class_size_") for release in releases}
    class_words = max(release.sizeof("mirror::Class") for release in releases) // _WORD + 1
    for start, end in pairwise(starts):
        sizes = (int.from_bytes(data[start + at : start + at + _WORD], "little") for at in size_offsets)
        is_class = any(0 <= end - start - size < 8 < size for size in sizes)
        is_roots = header.begin + start == header.fields.image_roots
        kind, named_words = ("class", class_words) if is_class else ("roots" if is_roots else "object", 8)
        anatomy.records[kind].append(Span(start, end))
        for position, at in enumerate(range(start, min(end, start + 4 * _WORD * named_words), _WORD)):
            number = Number(at, at + _WORD, "little", header.begin + start)
            anatomy.numbers[f"{kind} word {min(position, named_words)}"].append(number)


def _add_native_sections(anatomy: Anatomy, file: ImageFile) -> None:
    sections, record = file.header.fields.sections, file.header.version.releases[0].struct("ArtField")
    at, end = sections.fields.offset, sections.fields.offset + sections.fields.size
    while at + FIELD_ARRAY.sizeof() <= end:
        count = FIELD_ARRAY.parse(anatomy.data[at : at + FIELD_ARRAY.sizeof()]).length
        at = anatomy.add_struct("field array", FIELD_ARRAY, at)
        for _ in range(count):
            anatomy.records["field"].append(Span(at, at := anatomy.add_struct("field", record, at)))
    if table := sections.class_table.size and sections.class_table:
        buckets = anatomy.add_struct("class table", HASH_SET, table.offset)
        _add_words(anatomy, "bucket", buckets, table.offset + table.size)
    if arrays := sections.get("dex_cache_arrays"):
        _add_words(anatomy, "cached", arrays.offset, arrays.offset + min(arrays.size, 4096))
