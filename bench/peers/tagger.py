"""Times a tagger in Thinc or PyTorch, whenever it is asked to.

    python tagger.py PEER NETWORK FILE.conllu SECONDS [--device cuda]

It prints "ready". Each line of stdin then names a task (train, tag or tag-one), and is answered by
a line of JSON. Only the loop over batches is timed, not reading, features, compiling or warming up.

The first time, a task runs batches from all over the file for SECONDS, untimed. Every timing then
repeats those batches, so whatever the peer caches for a shape is there already.

Only PyTorch's CNNs and its packed recurrent networks take a device.
"""

import json
import random
import re
import sys
import time
import zlib
from collections.abc import Callable
from functools import cache
from pathlib import Path

import numpy as np

from workload import NETWORKS, TAG_BATCH, TRAIN_BATCH, Array, Network, Predict, Step

Sentence = list[tuple[str, str]]
Batch = tuple[list[Array], list[Array]]  # its sentences' features and tags

GOLDEN_RATIO = 0.6180339887


def read_conllu(path: str) -> list[Sentence]:
    with open(path, encoding="utf-8") as file:
        blocks = file.read().split("\n\n")
    rows = ([line.split("\t") for line in block.split("\n")] for block in blocks)
    sentences = ([(r[1], r[3]) for r in block if r[0].isdigit()] for block in rows)
    return [sentence for sentence in sentences if sentence]


def shape_of(word: str) -> str:
    shape = ""
    for c in word:
        kind = "X" if c.isupper() else "x" if c.isalpha() else "d" if c.isdigit() else c
        if not shape.endswith(kind * 4):
            shape += kind
    return shape


@cache
def features(word: str) -> list[int]:
    return [zlib.crc32(f.encode()) for f in (word.lower(), word[0], word[-3:], shape_of(word))]


def read_batches(path: str) -> tuple[dict[str, list[Batch]], int]:
    """Each task's batches, in an order of which any start is spread evenly over the file."""
    sentences = read_conllu(path)
    tag_ids = {tag: i for i, tag in enumerate(sorted({t for s in sentences for _, t in s}))}
    words = [np.array([features(w) for w, _ in s], dtype="uint64") for s in sentences]
    tags = [np.array([tag_ids[t] for _, t in s]) for s in sentences]
    features.cache_clear()

    def cut(order: list[int], size: int) -> list[Batch]:
        starts = sorted(range(0, len(order), size), key=lambda i: i // size * GOLDEN_RATIO % 1)
        parts = (order[start : start + size] for start in starts)
        return [([words[i] for i in part], [tags[i] for i in part]) for part in parts]

    in_order = list(range(len(sentences)))
    shuffled = random.Random(0).sample(in_order, len(in_order))
    batches = {
        "train": cut(shuffled, TRAIN_BATCH),
        "tag": cut(in_order, TAG_BATCH),
        "tag-one": cut(in_order, 1),
    }
    return batches, len(tag_ids)


def build_peer(peer: str, net: Network, n_tags: int, device: str) -> tuple[Step, Predict]:
    if peer == "thinc":
        from thinc_tagger import build

        return build(net, n_tags)
    import torch_tagger

    return torch_tagger.build(net, n_tags, peer.removeprefix("torch").lstrip("-"), device)


def warm_up(run: Callable[[Batch], object], batches: list[Batch], seconds: float) -> list[Batch]:
    """Returns the batches that it reached."""
    for batch in batches[:2]:
        run(batch)  # compiles
    start = time.process_time()
    for count, batch in enumerate(batches, 1):
        run(batch)
        if time.process_time() - start > seconds:
            return batches[:count]
    return batches


def peak_mb() -> float:
    """ru_maxrss would start at the parent's size."""
    return int(re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0]) / 1024


def wait_for(device: str) -> None:
    if device != "cpu":
        import torch

        torch.cuda.synchronize(device)


def serve(peer: str, network: str, path: str, seconds: str, device: str = "cpu") -> None:
    batches, n_tags = read_batches(path)
    step, predict = build_peer(peer, NETWORKS[network], n_tags, device)
    samples: dict[str, list[Batch]] = {}

    def train(batch: Batch) -> object:
        return step(*batch)

    def tag(batch: Batch) -> object:
        return predict(batch[0])

    print("ready", flush=True)
    for task in map(str.strip, sys.stdin):
        run = train if task == "train" else tag
        if task not in samples:
            samples[task] = warm_up(run, batches[task], float(seconds))
        wait_for(device)
        start, cpu_start = time.perf_counter(), time.process_time()
        for batch in samples[task]:
            run(batch)
        wait_for(device)
        answer = {
            "seconds": time.perf_counter() - start,
            "cpu_seconds": time.process_time() - cpu_start,
            "words": sum(len(tags) for batch in samples[task] for tags in batch[1]),
            "peak_mb": peak_mb(),
        }
        print(json.dumps(answer), flush=True)


if __name__ == "__main__":
    if len(sys.argv) != 5 and (len(sys.argv) != 7 or sys.argv[5] != "--device"):
        sys.exit(__doc__)
    serve(*sys.argv[1:5], *sys.argv[6:])
