"""Our speed on two threads over that on one: whole processes, which must write the same bytes."""

import hashlib
import os
import tempfile
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from statistics import median

from harness import BenchError, Figures, Goal, Options, ewt, markdown, ours
from harness.compare import interleave
from harness.process import measure
from harness.sections.tagger import NETWORKS

PARTS = ["cnn", "bilstm", "transformer"]
TARGET = 1.7


def measure_part(part: str, options: Options) -> Figures:
    """By task, then by repeat, then by the number of threads."""
    if len(os.sched_getaffinity(0)) < 2:
        raise BenchError("the threads section needs 2 cores; --only can leave it out")
    data = ewt.find(options.data).train
    with tempfile.TemporaryDirectory() as folder:
        model, tagged = Path(folder) / "model.safetensors", Path(folder) / "tagged.conllu"

        def run(task: str, threads: int) -> Figures:
            if task == "train":
                process = measure(ours.train(options, part, data, model, threads))
            else:
                process = measure(ours.tag(options, model, data, threads), output=tagged)
            written = (model if task == "train" else tagged).read_bytes()
            return {"seconds": process.seconds, "sha256": hashlib.sha256(written).hexdigest()}

        return {
            task: interleave(task, {str(n): partial(run, task, n) for n in (1, 2)}, options.repeats)
            for task in ("train", "tag")
        }


def speedup(repeats: Figures) -> float:
    return float(median(repeat["1"]["seconds"] / repeat["2"]["seconds"] for repeat in repeats))


def identical(repeats: Figures) -> bool:
    return len({run["sha256"] for repeat in repeats for run in repeat.values()}) == 1


def by_work(parts: Mapping[str, Figures]) -> dict[str, Figures]:
    return {
        f"{NETWORKS[part][0]}, {task}": repeats
        for part, tasks in parts.items()
        for task, repeats in tasks.items()
    }


def table(parts: Mapping[str, Figures]) -> str:
    rows = [
        [
            work,
            *(f"{median(repeat[n]['seconds'] for repeat in repeats):.2f}" for n in "12"),
            f"**{speedup(repeats):.2f}×**",
            "identical" if identical(repeats) else "**different**",
        ]
        for work, repeats in by_work(parts).items()
    ]
    return markdown.table(["Seconds", "1 thread", "2 threads", "Ratio", "Bytes written"], rows)


def goals(parts: Mapping[str, Figures]) -> list[Goal]:
    """Speed with other bits counts for nothing."""
    return [
        Goal(f"{work}, 2 threads", "1 thread", speedup(runs) if identical(runs) else 0, TARGET)
        for work, runs in by_work(parts).items()
    ]
