"""Pretrained encoders on one thread, against PyTorch and the inference engines.

All time only their loops, over the same sentences, after a first pass.
"""

import json
import tempfile
from collections.abc import Iterator, Mapping
from functools import partial
from pathlib import Path
from statistics import median

from harness import BenchError, Figures, Goal, Options, ewt, markdown, peers
from harness.compare import US, interleave, ratio_to_fastest_peer
from harness.process import measure
from harness.sections.tagger import speeds

# Each model's name on the hub, and its runs of 32 sentences.
MODELS = {
    "MiniLM": ("sentence-transformers/all-MiniLM-L6-v2", 8),
    "bert-base": ("google-bert/bert-base-cased", 3),
}
PARTS = list(MODELS)
COLUMNS = {US: US, "torch": "PyTorch", "onnxruntime": "ONNX Runtime", "openvino": "OpenVINO"}
# Each task's label, peers and target.
TASKS = {
    "batched": ("batched", ("torch", *peers.ENGINES), 1.15),
    "one": ("one sentence", ("torch", *peers.ENGINES), 1.15),
    "batched-int8": ("batched, int8", peers.ENGINES, 1.15),
    "one-int8": ("one sentence, int8", peers.ENGINES, 1.15),
    "train": ("fine-tuning", ("torch",), 1.8),
}


def measure_part(part: str, options: Options) -> Figures:
    """By task, then by repeat, then by contestant."""
    name, runs = MODELS[part]
    with tempfile.NamedTemporaryFile() as words:
        data, cache = ewt.find(options.data).train, peers.cache_folder(options)
        command = [*peers.script(options, "encoder.py"), name, data, str(runs), words.name, cache]

        def time_ours(task: str) -> Figures:
            ours: list[str | Path] = [options.programs / "bench-encoder", name, words.name, task]
            return json.loads(measure(ours, keep_output=True).output)

        with peers.server(f"the peers of {part}", command, options) as time_peer:
            figures = {}
            for task, (_, others, _) in TASKS.items():
                if task == "train" and part != "MiniLM":
                    continue
                work, dash, int8 = task.partition("-")
                timers = {p: partial(time_peer, f"{p}{dash}{int8} {work}") for p in others}
                figures[task] = interleave(
                    task, {US: partial(time_ours, task), **timers}, options.repeats
                )
    if len({run["words"] for task in figures.values() for run in task[0].values()}) != 1:
        raise BenchError(f"the tokenizers of {part} gave different numbers of pieces")
    return figures


def rows(parts: Mapping[str, Figures]) -> Iterator[tuple[str, float, list[dict[str, float]]]]:
    for part, tasks in parts.items():
        for task, repeats in tasks.items():
            label, _, target = TASKS[task]
            yield f"{part}, {label}", target, speeds(repeats)


def table(parts: Mapping[str, Figures]) -> str:
    cells = [
        [
            work,
            *(f"{median(r[c] for r in rates):,.0f}" if c in rates[0] else "" for c in COLUMNS),
            f"**{ratio_to_fastest_peer(rates):.2f}×**",
        ]
        for work, _, rates in rows(parts)
    ]
    return markdown.table(["Pieces per second", *COLUMNS.values(), "Ratio"], cells)


def goals(parts: Mapping[str, Figures]) -> list[Goal]:
    return [
        Goal(work, "the fastest peer", ratio_to_fastest_peer(rates), target)
        for work, target, rates in rows(parts)
    ]
