"""Random shapes through each kind of array op, against eager PyTorch."""

import json
from collections.abc import Mapping
from statistics import geometric_mean, median

from harness import Figures, Goal, Options, calls, cases, markdown, ours, peers
from harness.compare import US

PARTS = list(cases.KINDS)
MEAN, LEAST = 1.3, 0.7
WORST_SHOWN = 8  # but a kind that ran alone shows every case


def measure_part(part: str, options: Options) -> Figures:
    lines = "".join(
        json.dumps(case, ensure_ascii=False) + "\n" for case in cases.make(part, options.seed)
    )
    file = options.programs.parent / f"bench/sweep-{part}.jsonl"
    file.parent.mkdir(exist_ok=True)
    file.write_text(lines, encoding="utf-8")
    arguments: ours.Command = [str(options.call_seconds / 20), file]
    commands = {
        US: [options.programs / "bench-sweep", *arguments],
        "torch": [*peers.script(options, "sweep.py"), *arguments],
    }
    return calls.compare(part, commands, lines, options)


def ranked(parts: Mapping[str, Figures]) -> list[tuple[float, str, Figures]]:
    found = ((calls.ratio(s), name, s) for part in parts.values() for name, s in part.items())
    return sorted(found, key=lambda case: case[0])


def table(parts: Mapping[str, Figures]) -> str:
    def summary(label: str, chosen: Mapping[str, Figures]) -> list[str]:
        ratios = [ratio for ratio, _, _ in ranked(chosen)]
        figures = [f"**{geometric_mean(ratios):.2f}×**", f"{ratios[0]:.2f}×", f"{ratios[-1]:.1f}×"]
        return [label, str(len(ratios)), *figures, str(sum(ratio < LEAST for ratio in ratios))]

    kinds = [summary(kind.capitalize(), {kind: part}) for kind, part in parts.items()]
    worst = [
        [name, *(f"{1e6 * median(seconds[who]):,.1f}" for who in (US, "torch")), f"{ratio:.2f}×"]
        for ratio, name, seconds in ranked(parts)[: WORST_SHOWN if len(parts) > 1 else None]
    ]
    header = ["Ratio to PyTorch", "Cases", "Geometric mean", "Worst", "Best", f"Below {LEAST}×"]
    return (
        markdown.table(header, [*kinds, summary("All", parts)])
        + "\n\n"
        + markdown.table(["The worst cases, in microseconds", US, "PyTorch", "Ratio"], worst)
    )


def goals(parts: Mapping[str, Figures]) -> list[Goal]:
    ratios = [ratio for ratio, _, _ in ranked(parts)]
    return [
        Goal(f"Mean of {len(ratios)} random cases", "PyTorch", geometric_mean(ratios), MEAN),
        Goal("Worst random case", "PyTorch", ratios[0], LEAST),
    ]
