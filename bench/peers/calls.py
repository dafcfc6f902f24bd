"""Times a call and sums up its results, as bench/calls.hpp does for us."""

import json
import math
import time
from collections.abc import Callable
from typing import Any

import numpy as np


def noise(stream: int, size: int) -> Any:
    bits = np.arange(size, dtype="uint32") + (stream << 22)
    for _ in range(3):
        bits = (bits * 0x9E3779 + 0x7F4A7C) & 0xFFFFFF
        bits ^= bits >> 12
    return bits * 2.0**-23 - 1


def digest(result: Any) -> list[float]:
    """The norm, a weighted sum, and how far from those rounding may take ours."""
    values = np.asarray(result, "float64").ravel()
    norm = math.sqrt(values @ values)
    slack = (1e-3 if np.asarray(result).dtype == "float32" else 1e-8) * (norm + 1e-3)
    return [norm, float(values @ noise(3, values.size)), slack]


def report(name: str, ways: list[Callable[[], Any]], seconds: float, **more: float) -> None:
    """The ways give the same result, or tuple of results, and the fastest counts."""
    results = ways[0]()
    digests = [digest(r) for r in (results if isinstance(results, tuple) else [results])]
    del results
    best = math.inf
    for call in ways:
        calls, end = 0, time.perf_counter() + seconds
        while (start := time.perf_counter()) < end or calls < 3:
            call()
            best, calls = min(best, time.perf_counter() - start), calls + 1
    print(json.dumps({"name": name, "seconds": best, **more, "digests": digests}), flush=True)
