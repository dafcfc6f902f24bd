"""Where the time of a training step goes, and how much of it is serial."""

import json
from collections.abc import Callable, Mapping

from harness import Figures, Goal, Options, ewt, markdown, ours
from harness.process import measure
from harness.sections.tagger import NETWORKS

PARTS = ["cnn", "bilstm", "transformer"]
CORES = 16
LEAST_SHARE = 0.02  # of an op that gets a row


def measure_part(part: str, options: Options) -> Figures:
    program = options.programs / "bench-step_profile"
    command: ours.Command = [program, ours.PRESETS[part], ewt.find(options.data).train, str(CORES)]
    return json.loads(measure(command, keep_output=True).output)


def share(step: Figures, op: str) -> float:
    return float(sum(step["ops"].get(op, [])) / step["step_seconds"])


def table(parts: Mapping[str, Figures]) -> str:
    def row(label: str, cell: Callable[[Figures], str]) -> list[str]:
        return [label, *map(cell, parts.values())]

    def op_row(op: str) -> list[str]:
        return row(f"`{op}`", lambda step: f"{share(step, op):.1%}" if op in step["ops"] else "")

    def bound(step: Figures) -> str:
        return (
            f"{step['step_seconds'] / (step['serial_seconds'] + step['slowest_core_seconds']):.1f}×"
        )

    largest = {
        op: max(share(s, op) for s in parts.values()) for p in parts.values() for op in p["ops"]
    }
    ops = sorted((op for op in largest if largest[op] >= LEAST_SHARE), key=lambda op: -largest[op])
    rows = [
        row("Milliseconds on one thread", lambda step: f"{1000 * step['step_seconds']:.1f}"),
        *map(op_row, ops),
        row("The rest", lambda step: f"{1 - sum(share(step, op) for op in ops):.1%}"),
        row("**Serial share**", lambda s: f"**{s['serial_seconds'] / s['step_seconds']:.1%}**"),
        row("Parallel loops", lambda step: str(step["loops"])),
        row(f"Most that {CORES} cores could gain", bound),
    ]
    return markdown.table(["A training step", *(NETWORKS[part][0] for part in parts)], rows)


def goals(parts: Mapping[str, Figures]) -> list[Goal]:
    return []
