"""Training and tagging speed on one thread.

We are timed as a whole process, over the whole file: starting, reading, extracting features and
writing all count. The peers time their own loops, which leave all that out, on a sample of batches.
"""

import tempfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack
from functools import cache, partial
from pathlib import Path
from statistics import median

from harness import Figures, Goal, Options, ewt, markdown, ours, peers
from harness.compare import US, interleave, ratio_to_fastest_peer
from harness.process import measure

# Each network's label, and its tasks with their targets, if any. Those in float32 are against
# PyTorch and Thinc, and those in int8 against ONNX Runtime's int8.
NETWORKS: dict[str, tuple[str, dict[str, float | None]]] = {
    "cnn": (
        "CNN",
        {"train": 2.5, "tag": 2.5, "tag-one": 5, "tag-int8": None, "tag-one-int8": None},
    ),
    "cnn-128": ("User's CNN, width 128, 2 pieces", {"train": 2}),
    "cnn-64": ("User's CNN, width 64, window 2", {"train": 2}),
    "bilstm": (
        "BiLSTM",
        {"train": None, "tag": 2, "tag-one": None, "tag-int8": None, "tag-one-int8": 1.2},
    ),
    "transformer": ("Transformer", {"train": 1.8, "tag": None, "tag-int8": None}),
    "bigru": ("BiGRU", {"train": None, "tag": None}),
    "birnn": ("BiRNN", {"train": None, "tag": None}),
}
PARTS = list(NETWORKS)
TASKS = {
    "train": "train",
    "tag": "tag",
    "tag-one": "tag one sentence at a time",
    "tag-int8": "tag, int8",
    "tag-one-int8": "tag one sentence at a time, int8",
}
COLUMNS = {
    US: US,
    "thinc": "Thinc",
    "torch": "PyTorch",
    "torch-compiled": "compiled",
    "torch-bucketed": "bucketed",
    "onnxruntime": "ONNX Runtime",
    "openvino": "OpenVINO",
}


def time_ours(network: str, task: str, data: ewt.Treebank, model: Path, o: Options) -> Figures:
    if network not in ours.PRESETS:
        command = ours.user_loop(o, network, data.train)
    elif task == "train":
        command = ours.train(o, network, data.train, model)
    else:
        command = ours.tag(o, model, data.train, batch=1 if "-one" in task else 0)
        command += ["--int8"] * task.endswith("-int8")
    run = measure(command)
    times = {"seconds": run.seconds, "cpu_seconds": run.cpu_seconds}
    return {**times, "words": data.train_words, "peak_mb": run.peak_mb}


def measure_part(part: str, options: Options) -> Figures:
    """By task, then by repeat, then by contestant."""
    data = ewt.find(options.data)
    with ExitStack() as stack:
        model = Path(stack.enter_context(tempfile.TemporaryDirectory())) / "model.safetensors"

        @cache
        def started(peer: str) -> peers.Timer:
            return stack.enter_context(peers.tagger(peer, part, data.train, options))

        def contestants(task: str) -> dict[str, Callable[[], Figures]]:
            timers = {US: partial(time_ours, part, task, data, model, options)}
            if task.endswith("-int8"):
                work = task.removesuffix("-int8")
                return {**timers, "onnxruntime": partial(started("onnxruntime-int8"), work)}
            others = ours.WORKLOAD["NETWORKS"][part].peers + peers.ENGINES * (task != "train")
            return {**timers, **{peer: partial(started(peer), task) for peer in others}}

        tasks = NETWORKS[part][1]
        return {task: interleave(task, contestants(task), options.repeats) for task in tasks}


def speeds(repeats: Figures) -> list[dict[str, float]]:
    return [{name: run["words"] / run["seconds"] for name, run in r.items()} for r in repeats]


def rows(parts: Mapping[str, Figures]) -> Iterator[tuple[str, float | None, Figures]]:
    for part, tasks in parts.items():
        label, targets = NETWORKS[part]
        for task, repeats in tasks.items():
            yield f"{label}, {TASKS[task]}", targets[task], repeats


def cells(repeats: Figures) -> list[str]:
    rates = speeds(repeats)
    peaks = {name: max(repeat[name]["peak_mb"] for repeat in repeats) for name in repeats[0]}
    return [
        *(f"{median(r[name] for r in rates):,.0f}" if name in peaks else "" for name in COLUMNS),
        f"**{ratio_to_fastest_peer(rates):.2f}×**",
        f"{peaks.pop(US):,.0f}",
        f"{min(peaks.values()):,.0f}",
    ]


def table(parts: Mapping[str, Figures]) -> str:
    header = ["Words per second", *COLUMNS.values(), "Ratio", "Our MB", "Peer MB"]
    return markdown.table(header, [[work, *cells(repeats)] for work, _, repeats in rows(parts)])


def goals(parts: Mapping[str, Figures]) -> list[Goal]:
    found = []
    for work, target, repeats in rows(parts):
        against, rates = "ONNX Runtime", speeds(repeats)
        if not work.endswith("int8"):
            against = "PyTorch, Thinc"
            rates = [{k: v for k, v in r.items() if k not in peers.ENGINES} for r in rates]
        if target:
            found.append(Goal(work, against, ratio_to_fastest_peer(rates), target))
    return found
