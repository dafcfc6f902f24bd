"""Each kernel against PyTorch's, on arrays that fit the cache and on arrays that do not."""

import json
from collections.abc import Mapping
from functools import partial
from statistics import median

from harness import Figures, Goal, Options, markdown, ours, peers
from harness.compare import US, interleave, ratio_to_fastest_peer
from harness.process import measure

ROWS = {"in-cache": 256, "out-of-cache": 131_072}  # of 128 floats: 128 KiB and 64 MiB an array
PARTS = list(ROWS)
COPY = "memcpy"


def measure_part(part: str, options: Options) -> Figures:
    """By repeat, then by contestant, then by kernel."""
    environment = {**peers.environment(options), **peers.KEEP_FREED_MEMORY}

    def run(command: ours.Command) -> Figures:
        process = measure([*command, str(ROWS[part])], keep_output=True, environment=environment)
        return {line.pop("kernel"): line for line in map(json.loads, process.output.splitlines())}

    contestants = {
        US: partial(run, [options.programs / "bench-kernels"]),
        "torch": partial(run, peers.script(options, "torch_kernels.py")),
    }
    return interleave(part, contestants, options.repeats)


def names(repeats: Figures) -> list[str]:
    return [kernel for kernel in repeats[0][US] if kernel != COPY]


def ratio(repeats: Figures, kernel: str) -> float:
    return ratio_to_fastest_peer(
        [{name: 1 / times[kernel]["seconds"] for name, times in r.items()} for r in repeats]
    )


def gigabytes_per_second(repeats: Figures, kernel: str) -> float:
    return float(median(r[US][kernel]["bytes"] / r[US][kernel]["seconds"] for r in repeats)) / 1e9


def table(parts: Mapping[str, Figures]) -> str:
    header = ["Ratio to PyTorch (share of memcpy's bandwidth)"]
    header += [
        f"{way}, {part.replace('-', ' ')}" for way in ("Forward", "Backward") for part in parts
    ]

    def cell(repeats: Figures, kernel: str) -> str:
        if kernel not in repeats[0][US]:
            return ""
        share = gigabytes_per_second(repeats, kernel) / gigabytes_per_second(repeats, COPY)
        return f"{ratio(repeats, kernel):.2f}× ({share:.0%})"

    rows = [
        [f"`{name}`", *(cell(r, name + way) for way in ("", " backward") for r in parts.values())]
        for name in names(next(iter(parts.values())))
        if not name.endswith(" backward")
    ]
    copies = [f"{gigabytes_per_second(repeats, COPY):.0f} GB/s" for repeats in parts.values()]
    return markdown.table(header, [*rows, ["memcpy, read plus written", *copies, *copies]])


def goals(parts: Mapping[str, Figures]) -> list[Goal]:
    worst = {part: min((ratio(r, name), name) for name in names(r)) for part, r in parts.items()}
    return [
        Goal(f"Worst kernel {part.replace('-', ' ')}: {name}", "PyTorch", lowest, 1)
        for part, (lowest, name) in worst.items()
    ]
