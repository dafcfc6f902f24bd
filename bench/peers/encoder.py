"""Times a pretrained encoder in PyTorch and the inference engines, whenever it is asked to.

    python encoder.py MODEL FILE.conllu RUNS WORDS CACHE

It takes RUNS runs of 32 sentences from the file sorted by length, so that a batch needs no padding.
It writes those to WORDS for bench/encoder.cpp, shuffled, and prints "ready". Each line of stdin
then names a peer and a task (batched, one or train), and is answered by a line of JSON.

The first time, a task is run in each variant of the peer and each batch size, untimed, and the best
is kept. A training step takes 32 shuffled sentences, padded in 4 groups, and ends with fused AdamW.
"""

import json
import random
import sys
from collections.abc import Callable
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
import torch
from huggingface_hub import snapshot_download
from transformers import AutoModel, AutoTokenizer

import engines
from engines import Feed, Run, seconds_of
from fused_bert import fused_bert
from tagger import read_conllu

BATCH, GROUPS, TAGS = 32, 4, 17


class Hidden(torch.nn.Module):
    def __init__(self, folder: str, attention: str = "sdpa") -> None:
        super().__init__()
        self.net = AutoModel.from_pretrained(folder, attn_implementation=attention)

    def forward(self, ids: torch.Tensor, mask: torch.Tensor | None = None) -> torch.Tensor:
        return self.net(input_ids=ids, attention_mask=mask).last_hidden_state


def cut(items: list[Any], size: int) -> list[list[Any]]:
    return [items[start : start + size] for start in range(0, len(items), size)]


def padded(group: list[list[int]]) -> Feed:
    longest = max(map(len, group))
    return {
        "ids": np.array([s + [0] * (longest - len(s)) for s in group]),
        "mask": np.array([[1] * len(s) + [0] * (longest - len(s)) for s in group]),
    }


def variants(peer: str, folder: str, feeds: list[Feed], kept: Path) -> list[Run]:
    if peer == "torch":
        model = Hidden(folder).eval()
        return [torch.inference_mode()(lambda x: model(*map(torch.from_numpy, x.values())))]
    sample = padded([[5, 6, 7], [5, 6]])
    plain = engines.export(lambda: Hidden(folder, "eager"), sample, kept / "plain.onnx")
    if peer.startswith("openvino"):
        return [engines.openvino(plain, feeds if peer.endswith("int8") else ())]
    fused = engines.made(kept / "by-hand.onnx", lambda draft: fused_bert(Hidden(folder).net, draft))
    models = [plain, fused]
    return [engines.onnx_runtime(engines.in_int8(m) if "int8" in peer else m) for m in models]


def trainer(folder: str) -> Callable[[list[Feed]], None]:
    model = Hidden(folder).train()
    head = torch.nn.Linear(model.net.config.hidden_size, TAGS)
    adam = torch.optim.AdamW([*model.parameters(), *head.parameters()], 3e-5, fused=True)

    def step(groups: list[Feed]) -> None:
        tensors = ([*map(torch.from_numpy, x.values())] for x in groups)
        scores = head(torch.cat([model(ids, mask)[mask == 1] for ids, mask in tensors]))
        torch.nn.functional.cross_entropy(scores, torch.arange(len(scores)) % TAGS).backward()
        adam.step()
        adam.zero_grad()

    return step


def serve(name: str, path: str, runs: int, words_path: Path, cache_folder: Path) -> None:
    folder = snapshot_download(name, allow_patterns=["*.json", "*.txt", "model.safetensors"])
    kept = cache_folder / f"{Path(folder).name}-{torch.__version__}-{version('onnxruntime')}"
    kept.mkdir(exist_ok=True)
    sentences = [[word for word, _ in sentence] for sentence in read_conllu(path)]
    all_ids = AutoTokenizer.from_pretrained(folder)(sentences, is_split_into_words=True).input_ids
    order = sorted(range(len(sentences)), key=lambda i: len(all_ids[i]))
    starts = ((2 * run + 1) * (len(order) - BATCH) // (2 * runs) for run in range(runs))
    chosen = [i for start in starts for i in order[start : start + BATCH]]
    shuffled = random.Random(0).sample(chosen, len(chosen))
    words_path.write_text("".join("\t".join(sentences[i]) + "\n" for i in shuffled), "utf-8")

    def feeds(size: int) -> list[Feed]:
        return [padded(batch) for batch in cut([all_ids[i] for i in chosen], size)]

    @cache
    def runs_of(peer: str) -> list[Run]:
        return variants(peer, folder, feeds(8), kept)

    @cache
    def best(peer: str, task: str) -> tuple[Callable[[Any], object], list[Any]]:
        ways: list[tuple[Callable[[Any], object], list[Any]]]
        if task == "train":
            steps = (sorted(b, key=len) for b in cut([all_ids[i] for i in shuffled], BATCH))
            ways = [(trainer(folder), [[*map(padded, cut(b, BATCH // GROUPS))] for b in steps])]
        else:
            sizes = [1] if task == "one" else [8, BATCH]
            ways = [(run, feeds(size)) for run in runs_of(peer) for size in sizes]
        for run, work in ways:
            run(work[-1])
        return min(ways, key=lambda way: seconds_of(*way))

    print("ready", flush=True)
    for line in sys.stdin:
        seconds = seconds_of(*best(*line.split()))
        pieces = sum(len(all_ids[i]) for i in chosen)
        print(json.dumps({"seconds": seconds, "words": pieces}), flush=True)


if __name__ == "__main__":
    if len(sys.argv) != 6:
        sys.exit(__doc__)
    serve(sys.argv[1], sys.argv[2], int(sys.argv[3]), Path(sys.argv[4]), Path(sys.argv[5]))
