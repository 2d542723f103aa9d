"""Lays a treemap's rows out as tiles."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from artdump.render.document import Branch, Treemap, leaders, records_of
from artdump.render.html.sites import Site
from artdump.render.html.tables import shown
from artdump.render.wording import share, size
from artdump_parsers.compute.columns import Longs

_MOST_PATHS = 1500
_MOST_TILES = 2500
_MOST_CHARACTERS = 100_000
_DEEPEST = 24
_SIDE_BY_SIDE = 30
_LONGEST_NAME = 240
_LONGEST_LINE = 70
_LINES = 4
_REST = "(too small to list)"


class Tile(NamedTuple):
    parent: int
    """A place in the list of tiles; -1 for the root."""
    lines: list[str]
    name: str
    own: list[int]
    """By measure, without the children."""
    totals: list[str]
    address: str | None


@dataclass
class _Node:
    branches: list[Branch]
    own: Longs
    total: Longs
    children: dict[str, "_Node"] = field(default_factory=dict)


def tiles_of(treemap: Treemap, site: Site) -> list[Tile]:
    """The rows that are too small, or do not fit, become one tile."""
    measures = list(treemap.measures.values())
    whole = treemap.rows[measures].sum().to_numpy(np.int64)
    root = _Node([Branch(treemap.whole, treemap.whole)], 0 * whole, 0 * whole)
    tiles_left, characters_left = _MOST_TILES, _MOST_CHARACTERS
    for row in records_of(leaders(treemap.rows, measures).iloc[:_MOST_PATHS]):
        if min(tiles_left, characters_left) <= 0:
            break
        added = _add(
            root, treemap.branches(row)[:_DEEPEST], np.array([row[each] for each in measures], np.int64)
        )
        tiles_left -= len(added)
        characters_left -= sum(min(len(each.name), _LONGEST_NAME) for each in added)
    if (rest := whole - root.total).any():
        _add(root, [Branch(_REST, _REST)], rest)

    found: list[Tile] = []
    divisor = np.maximum(whole, 1)

    def place(node: _Node, parent: int, side_by_side: int) -> None:
        name = shown(treemap.joiner.join(each.name for each in node.branches), _LONGEST_NAME)
        captions = [each.caption for each in node.branches] or [f"{len(node.children):,} more"]
        lines = [shown(each, _LONGEST_LINE) for each in captions]
        if len(lines) > _LINES:
            lines[1 : 2 - _LINES] = ["…"]
        written = [
            f"{size(part)} · {share(part, of)}"
            for part, of in zip(node.total.tolist(), whole.tolist(), strict=True)
        ]
        found.append(
            Tile(
                parent,
                lines,
                name,
                node.own.tolist(),
                written,
                site.address(node.branches[-1].target) if node.branches else None,
            )
        )
        number = len(found) - 1
        children = sorted(node.children.values(), key=lambda each: -max((each.total / divisor).tolist()))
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


def _add(root: _Node, branches: Sequence[Branch], amounts: Longs) -> list[Branch]:
    """Returns those that needed a new node."""
    node, added = root, []
    root.total += amounts
    for branch in branches:
        if branch.name not in node.children:
            node.children[branch.name] = _Node([branch], 0 * amounts, 0 * amounts)
            added.append(branch)
        node = node.children[branch.name]
        node.total += amounts
    node.own += amounts
    return added


def _without_passages(node: _Node) -> _Node:
    """A node that only leads on to one other would be a frame with nothing to say."""
    while len(node.children) == 1 and not node.own.any():
        (child,) = node.children.values()
        node = _Node([*node.branches, *child.branches], child.own, child.total, child.children)
    return node
