"""Rows that have a path and some amounts, as the tiles of a treemap."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field

import numpy as np

from artdump.render.page.parts import Tile, clipped
from artdump.render.wording import share, size
from artdump_parsers.compute.columns import Longs

MOST_PATHS = 1500
_MOST_TILES = 2500
_MOST_CHARACTERS = 150_000
_DEEPEST = 24
_SIDE_BY_SIDE = 30
_LONGEST_NAME = 240
_LONGEST_LINE = 36
_LINES = 4


@dataclass
class _Node:
    words: list[str]
    own: Longs
    total: Longs
    children: dict[str, "_Node"] = field(default_factory=dict)


def tiles(
    root_name: str,
    rows: Iterable[tuple[Sequence[str], Sequence[int]]],
    totals: Sequence[int],
    joiner: str,
    abridge: Callable[[str], str] = str,
) -> list[Tile]:
    """`rows` come by importance. What they leave of `totals`, or does not fit, becomes one tile."""
    whole = np.array(totals, np.int64)
    root = _Node([root_name], 0 * whole, 0 * whole)
    tiles_left, characters_left = _MOST_TILES, _MOST_CHARACTERS
    for words, amounts in rows:
        if min(tiles_left, characters_left) <= 0:
            break
        new_words = _add(root, words[:_DEEPEST], np.array(amounts, np.int64))
        tiles_left -= len(new_words)
        characters_left -= sum(min(len(each), _LONGEST_NAME) for each in new_words)
    if (rest := whole - root.total).any():
        _add(root, ["(too small to list)"], rest)

    found: list[Tile] = []

    def place(node: _Node, parent: int, side_by_side: int) -> None:
        name = "" if not node.words else clipped(joiner.join(node.words), _LONGEST_NAME)
        words = node.words or [f"{len(node.children):,} more"]
        lines = [clipped(abridge(each), _LONGEST_LINE) for each in words]
        if len(lines) > _LINES:
            lines[1 : 2 - _LINES] = ["…"]
        written = [f"{size(part)} · {share(part, of)}" for part, of in zip(node.total, whole, strict=True)]
        found.append(Tile(parent, lines, name, node.own.tolist(), written))
        number = len(found) - 1
        children = sorted(node.children.values(), key=lambda each: -(each.total / np.maximum(whole, 1)).max())
        for child in children[:side_by_side]:
            place(_without_passages(child), number, _SIDE_BY_SIDE)
        if small := children[side_by_side:]:
            group = {str(position): each for position, each in enumerate(small)}
            place(
                _Node([], 0 * whole, np.sum([each.total for each in small], 0), group),
                number,
                4 * side_by_side,
            )

    place(root, -1, _SIDE_BY_SIDE)
    return found


def _add(root: _Node, words: Sequence[str], amounts: Longs) -> list[str]:
    """Returns the words that needed a new node."""
    node, new_words = root, []
    root.total += amounts
    for word in words:
        if word not in node.children:
            node.children[word] = _Node([word], 0 * amounts, 0 * amounts)
            new_words.append(word)
        node = node.children[word]
        node.total += amounts
    node.own += amounts
    return new_words


def _without_passages(node: _Node) -> _Node:
    """A node that only leads on to one other would be a frame with nothing to say."""
    while len(node.children) == 1 and not node.own.any():
        (child,) = node.children.values()
        node = _Node([*node.words, *child.words], child.own, child.total, child.children)
    return node
