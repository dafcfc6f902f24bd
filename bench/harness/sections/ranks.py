"""Two MPI ranks against one process, and what more ranks would send and might gain."""

import json
import math
import os
import tempfile
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from statistics import median

from harness import BenchError, Figures, Goal, Options, ewt, markdown, ours
from harness.compare import interleave
from harness.process import measure

PARTS = ["cnn"]
EPOCHS = 6
TARGET = 1.7

# The estimate's assumptions: bytes per second and seconds per hop; small collectives per step.
NETWORKS = {"10 Gbit/s": (10e9 / 8, 30e-6), "100 Gbit/s": (100e9 / 8, 3e-6)}
ROUNDS = 8


def measure_part(part: str, options: Options) -> Figures:
    if len(os.sched_getaffinity(0)) < 2:
        raise BenchError("the ranks section needs 2 cores; --only can leave it out")
    data = ewt.find(options.data).train
    as_root = {"OMPI_ALLOW_RUN_AS_ROOT": "1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1"}
    with tempfile.TemporaryDirectory() as folder:

        def run(ranks: int) -> float:
            command = ours.train(options, part, data, Path(folder) / "model", epochs=EPOCHS)
            if ranks > 1:
                launcher = ["mpirun", "--use-hwthread-cpus", "-n", str(ranks)]
                command = [*launcher, *command, "--distributed"]
            return measure(command, environment=os.environ | as_root).seconds

        seconds = interleave("train", {str(n): partial(run, n) for n in (1, 2)}, options.repeats)
    traffic: ours.Command = [options.programs / "bench-traffic", ours.PRESETS[part], data]
    return {"seconds": seconds, **json.loads(measure(traffic, keep_output=True).output)}


def seconds_of(figures: Figures, ranks: str) -> float:
    return float(median(repeat[ranks] for repeat in figures["seconds"]))


def speedup(figures: Figures) -> float:
    return float(median(repeat["1"] / repeat["2"] for repeat in figures["seconds"]))


def estimate_row(ranks: int, traffic: Figures, step_seconds: float) -> list[str]:
    sent = 2 * (ranks - 1) / ranks * traffic["bytes"]  # a reduce-scatter and an all-gather
    gains = (
        ranks
        * step_seconds
        / (step_seconds * traffic["imbalance"] + sent / rate + ROUNDS * math.log2(ranks) * hop)
        for rate, hop in NETWORKS.values()
    )
    return [
        str(ranks),
        f"{traffic['bytes'] / 1e6:.2f}",
        f"{sent / 1e6:.2f}",
        f"{traffic['imbalance']:.3f}",
        *(f"{gain:.1f}×" for gain in gains),
    ]


def table(parts: Mapping[str, Figures]) -> str:
    figures = parts["cnn"]
    alone, together = seconds_of(figures, "1"), seconds_of(figures, "2")
    measured = markdown.table(
        ["Seconds", "1 process", "2 ranks", "Ratio"],
        [
            [
                f"CNN, {EPOCHS} epochs",
                f"{alone:.2f}",
                f"{together:.2f}",
                f"**{speedup(figures):.2f}×**",
            ]
        ],
    )
    step_seconds = alone / (EPOCHS * figures["steps_per_epoch"])
    estimated = markdown.table(
        ["Ranks", "MB summed", "MB sent", "Imbalance", *(f"Estimate, {n}" for n in NETWORKS)],
        [estimate_row(int(n), traffic, step_seconds) for n, traffic in figures["ranks"].items()],
    )
    return f"{measured}\n\n{estimated}"


def goals(parts: Mapping[str, Figures]) -> list[Goal]:
    return [Goal("CNN, train, 2 ranks", "1 process", speedup(parts["cnn"]), TARGET)]
