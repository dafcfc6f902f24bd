"""Fair comparison on a machine whose speed drifts: take turns, and compare within a repeat."""

import sys
from collections.abc import Callable, Mapping, Sequence
from statistics import median
from typing import TypeVar

US = "autodiff"

Figures = TypeVar("Figures")


def interleave(
    title: str, contestants: Mapping[str, Callable[[], Figures]], repeats: int
) -> list[dict[str, Figures]]:
    """Runs every contestant once in each repeat, with a different one going first each time."""
    names = list(contestants)
    results = []
    for repeat in range(repeats):
        print(f"  {title}, repeat {repeat + 1} of {repeats}", file=sys.stderr)
        first = repeat % len(names)
        results.append({name: contestants[name]() for name in names[first:] + names[:first]})
    return results


def ratio_to_fastest_peer(speeds: Sequence[Mapping[str, float]]) -> float:
    """The median, over repeats, of our speed divided by the best peer's in that repeat."""
    return median(
        repeat[US] / max(speed for name, speed in repeat.items() if name != US) for repeat in speeds
    )
