"""Higher derivatives and forward mode: against the peers, against a gradient, and as jobs grow."""

import json
import tempfile
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from statistics import median

from harness import Figures, Goal, Options, ewt, markdown, ours
from harness.compare import interleave
from harness.process import measure
from harness.sections import programs, scaling
from harness.sections.tagger import NETWORKS

PROGRAMS = ["hvp", "pinn", "newton", "tall_jacobian"]
TAGGERS = ["cnn", "bilstm", "transformer"]
MOST_GRADIENTS = 8  # that a Hessian-vector product may cost
OUTPUTS = {"outputs-in-cache": 10_000, "outputs-out-of-cache": 400_000}
SENTENCES, LENGTH = 16, scaling.LENGTH
GROWTH = {  # the label, and the growth in time that the job needs
    **{part: (f"Outputs of a tall Jacobian, from {n:,}", 10.0) for part, n in OUTPUTS.items()},
    "length-cnn": ("Sentence length, CNN, `hvp`", 10.0),
    "length-bilstm": ("Sentence length, BiLSTM, `hvp`", 10.0),
    "length-transformer": (
        "Sentence length, transformer, `hvp`",
        10 * scaling.CASES["length-transformer"].time_needed,
    ),
}
PARTS = ["programs", *TAGGERS, *GROWTH]


def measure_part(part: str, options: Options) -> Figures:
    def run(*job: str | Path) -> Figures:
        command: ours.Command = [options.programs / "bench-derivatives", str(options.call_seconds)]
        return json.loads(measure([*command, *job], keep_output=True).output)

    def grown(times: int) -> Figures:
        if part in OUTPUTS:
            return run("jacobian", str(times * OUTPUTS[part]))
        with tempfile.TemporaryDirectory() as folder:
            jobs = scaling.Jobs(options, Path(folder))
            text = jobs.text(SENTENCES * times * LENGTH, times * LENGTH)
            return run(ours.PRESETS[part.removeprefix("length-")], text)

    if part == "programs":
        return programs.compare(PROGRAMS, part, options)
    if part in TAGGERS:
        return [
            run(ours.PRESETS[part], ewt.find(options.data).train) for _ in range(options.repeats)
        ]
    return interleave(part, {str(n): partial(grown, n) for n in (1, 10)}, options.repeats)


def in_gradients(repeats: Figures) -> float:
    return float(median(r["seconds"] / r["gradient_seconds"] for r in repeats))


def against_need(part: str, repeats: Figures) -> list[tuple[float, float]]:
    time = scaling.growth(repeats, "seconds"), GROWTH[part][1]
    return [time, (scaling.growth(repeats, "mb"), 10)]


def table(parts: Mapping[str, Figures]) -> str:
    costs = [
        [
            NETWORKS[part][0],
            *(
                f"{1000 * median(r[t] for r in parts[part]):.1f}"
                for t in ("gradient_seconds", "seconds")
            ),
            f"**{in_gradients(parts[part]):.1f}×**",
            f"{median(r['mb'] for r in parts[part]):.0f}",
        ]
        for part in TAGGERS
        if part in parts
    ]
    growth = [
        [label, *(f"{x:.2f}×" for pair in against_need(part, parts[part]) for x in pair)]
        for part, (label, _) in GROWTH.items()
        if part in parts
    ]
    timed = parts.get("programs")
    tables = [
        timed and programs.times_table(timed, timed),
        costs
        and markdown.table(["Milliseconds", "Gradient", "`hvp`", "Ratio", "MB of `hvp`"], costs),
        growth and markdown.table(scaling.HEADER, growth),
    ]
    return "\n\n".join(table for table in tables if table)


def goals(parts: Mapping[str, Figures]) -> list[Goal]:
    found = programs.mean_and_worst(parts.get("programs", {}), "derivative program", 2, 1)
    if costs := [in_gradients(parts[part]) for part in TAGGERS if part in parts]:
        found.append(
            Goal(
                "Worst tagger's hvp", f"{MOST_GRADIENTS} gradients", MOST_GRADIENTS / max(costs), 1
            )
        )
    if pairs := [p for part in GROWTH if part in parts for p in against_need(part, parts[part])]:
        worst = min(needed / grown for grown, needed in pairs)
        found.append(
            Goal("Tenfold derivatives: growth needed", "our growth", worst, 1 / scaling.NOISE)
        )
    return found
