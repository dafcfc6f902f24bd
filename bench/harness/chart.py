"""Draws the goals as SVG bars on a logarithmic scale, each with a mark at its target."""

import math
from collections.abc import Sequence
from xml.sax.saxutils import escape

from harness import Goal

WIDTH, LEFT, RIGHT, TOP, ROW = 900, 440, 60, 56, 24
LOWEST = 0.5
STYLE = """<style>
text { font: 13px sans-serif; fill: #24292f }
.title { font-size: 15px; font-weight: bold } .note { fill: #6e7781 }
.met { fill: #2b7bba } .missed { fill: #e08214 }
.grid { stroke: #d8dee4 } .target { stroke: #24292f; stroke-width: 2 }
</style>"""


def text(x: float, y: float, words: str, anchor: str = "start", style: str = "") -> str:
    place = f'x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}"'
    return f'<text {place} class="{style}">{escape(words)}</text>'


def upright(x: float, top: float, bottom: float, style: str) -> str:
    return f'<line x1="{x:.1f}" x2="{x:.1f}" y1="{top}" y2="{bottom}" class="{style}"/>'


def draw(goals: Sequence[Goal]) -> str:
    highest = max([2, *(max(goal.ratio, goal.target) for goal in goals)])
    bottom = TOP + ROW * len(goals)

    def x_of(ratio: float) -> float:
        share = math.log(max(ratio, LOWEST) / LOWEST) / math.log(highest / LOWEST)
        return LEFT + share * (WIDTH - LEFT - RIGHT)

    shapes = [
        '<rect width="100%" height="100%" fill="#fff"/>',
        text(12, 24, "autodiff's speed, as a ratio", style="title"),
        text(12, 42, "A black mark is the target. An orange bar falls short of it.", style="note"),
    ]
    for tick in (tick for tick in (0.5, 1, 2, 5, 10, 20, 50) if tick <= highest):
        shapes.append(upright(x_of(tick), TOP, bottom, "grid"))
        shapes.append(text(x_of(tick), bottom + 16, f"{tick}×", "middle", "note"))
    for row, goal in enumerate(goals):
        y = TOP + ROW * row
        bar = f'x="{LEFT}" y="{y + 5}" width="{x_of(goal.ratio) - LEFT:.1f}" height="14"'
        shapes += [
            text(LEFT - 8, y + 16, f"{goal.work} / {goal.against}", "end"),
            f'<rect {bar} class="{"met" if goal.met else "missed"}"/>',
            upright(x_of(goal.target), y + 2, y + 22, "target"),
            text(x_of(max(goal.ratio, goal.target)) + 6, y + 16, f"{goal.ratio:.2f}×"),
        ]
    size = f'width="{WIDTH}" height="{bottom + 28}" viewBox="0 0 {WIDTH} {bottom + 28}"'
    return "\n".join(
        [f'<svg xmlns="http://www.w3.org/2000/svg" {size}>', STYLE, *shapes, "</svg>\n"]
    )
