"""Lays out a cluster's dependency graph, left to right in the order of deletion. One box stands for a kind."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

from auditor.report.groups import Row

BOX_WIDTH, BOX_HEIGHT, COLUMN, LINE = 164, 26, 204, 36
_LONGEST_LABEL = 25


class Node(NamedTuple):
    kind: str
    look: str  # plain, gone, stuck or blocker


class Shape(NamedTuple):
    """Many clusters have the same one."""

    counts: tuple[tuple[Node, int], ...]
    edges: tuple[tuple[Node, Node], ...]


class Box(NamedTuple):
    x: int
    y: int
    label: str
    title: str
    look: str


@dataclass(frozen=True)
class Graph:
    width: int
    height: int
    boxes: list[Box]
    arrows: list[tuple[str, bool]]  # an SVG path, and whether it starts at a blocker


def shape_of(rows: Sequence[Row]) -> Shape:
    stuck = {row.entry.resource.key for row in rows if row.leak.stuck_on}
    nodes = {row.entry.resource.key: Node(row.leak.kind, _look(row)) for row in rows}
    holds = [(key, row.entry.resource.key) for row in rows if row.leak.stuck_on for key in row.blockers]
    for key, _ in holds:
        if key not in stuck:
            nodes[key] = Node(key.split("/")[2], "blocker")
    needs = [(row.entry.resource.key, key) for row in rows for key in row.entry.needs if key in nodes]
    edges = {(nodes[first], nodes[then]) for first, then in [*needs, *holds] if nodes[first] != nodes[then]}
    return Shape(tuple(sorted(Counter(nodes.values()).items())), tuple(sorted(edges)))


def _look(row: Row) -> str:
    if row.status == "failed" or (row.status == "pending" and not row.blockers):
        return "blocker"
    return "stuck" if row.leak.stuck_on else "gone" if row.status == "deleted" else "plain"


@lru_cache(maxsize=256)
def lay_out(shape: Shape) -> Graph:
    after = _reduced(shape.edges)
    columns = _columns(after)
    tallest = max(map(len, columns), default=0)
    spots = {
        node: (1 + x * COLUMN, 1 + y * LINE + (tallest - len(column)) * LINE // 2)
        for x, column in enumerate(columns)
        for y, node in enumerate(column)
    }
    loose = [node for node, _ in shape.counts if node not in spots]
    across = max(len(columns), min(len(loose), 4))
    for number, node in enumerate(loose):
        spots[node] = (1 + number % across * COLUMN, 1 + (tallest + number // across) * LINE + (12 if tallest else 0))
    return Graph(
        width=(across - 1) * COLUMN + BOX_WIDTH + 2,
        height=max(y for _, y in spots.values()) + BOX_HEIGHT + 1,
        boxes=[_box(node, number, spots[node]) for node, number in shape.counts],
        arrows=[(_curve(spots[a], spots[b]), a.look == "blocker") for a in after for b in after[a]],
    )


def _reduced(edges: Iterable[tuple[Node, Node]]) -> dict[Node, list[Node]]:
    """Without the edges that close a cycle, or that a longer path implies."""
    after: dict[Node, list[Node]] = defaultdict(list)
    reach: dict[Node, set[Node]] = defaultdict(set)
    for first, then in sorted(edges, key=lambda edge: edge[0].look != "blocker"):
        if first not in reach[then]:
            after[first].append(then)
            for node in [first, *(node for node in reach if first in reach[node])]:
                reach[node] |= {then} | reach[then]
    return {
        node: [then for then in after[node] if not any(then in reach[other] for other in after[node])]
        for node in sorted(reach)
    }


def _columns(after: dict[Node, list[Node]]) -> list[list[Node]]:
    """Each node stands just left of the first that waits for it, near the height of those that do."""
    columns: list[list[Node]] = []
    height: dict[Node, float] = {}
    while ready := [node for node in after if node not in height and all(then in height for then in after[node])]:
        ready.sort(key=lambda node: sum(height[then] for then in after[node]) / max(1, len(after[node])))
        height.update({node: place - (len(ready) - 1) / 2 for place, node in enumerate(ready)})
        columns.insert(0, ready)
    return columns


def _box(node: Node, number: int, spot: tuple[int, int]) -> Box:
    times = f" \u00d7{number}" if number > 1 else ""
    mark = {"blocker": "\u2715 ", "gone": "\u2713 "}.get(node.look, "")
    room = _LONGEST_LABEL - len(times) - len(mark)
    kind = node.kind if len(node.kind) <= room else node.kind[: room - 1] + "\u2026"
    state = {"blocker": ", blocker", "stuck": ", held up", "gone": ", deleted"}.get(node.look, "")
    return Box(*spot, mark + kind + times, node.kind + times + state, node.look)


def _curve(start: tuple[int, int], end: tuple[int, int]) -> str:
    x1, y1, x2, y2 = start[0] + BOX_WIDTH, start[1] + BOX_HEIGHT // 2, end[0], end[1] + BOX_HEIGHT // 2
    middle = (x1 + x2) // 2
    return f"M{x1} {y1}C{middle} {y1} {middle} {y2} {x2 - 6} {y2}h6m-5-3l5 3-5 3"
