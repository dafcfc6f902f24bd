"""Times a reference tagger in ONNX Runtime or OpenVINO, as tagger.py does in the frameworks.

    python engine_tagger.py PEER NETWORK FILE.conllu SECONDS

The network is exported from torch_tagger.py, with random weights. A batch has sentences of one
length from anywhere in the file, so it needs no padding or masks; the best of three sizes is kept.
Features and their hashes are made beforehand.
"""

import json
import random
import sys
import tempfile
import time
from functools import cache
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

import engines
import workload as w
from engines import Feed, Run
from tagger import features, peak_mb, read_conllu
from torch_tagger import OPS, Tagger

TAGS, BATCH_SIZES = 17, (16, 64, w.TAG_BATCH)


class Exported(nn.Module):
    """The same layers on (batch, length, ...)."""

    def __init__(self, net: w.Network) -> None:
        super().__init__()
        self.kind, self.tagger = net, Tagger(net, TAGS, "", "cpu")

    def maxout(self, layer: Any, x: Tensor) -> Tensor:
        pieces = layer.linear(x).split(self.kind.width, dim=-1)
        best = pieces[0]
        for piece in pieces[1:]:
            best = torch.maximum(best, piece)
        return layer.norm(best)

    def encode(self, x: Tensor) -> Tensor:
        encoder = self.tagger.encode
        if self.kind.encoder == "cnn":
            for block in encoder.blocks:
                edged = F.pad(x, (0, 0, 1, 1))
                x = x + self.maxout(block, torch.cat([edged[:, :-2], x, edged[:, 2:]], dim=-1))
            return x
        if self.kind.encoder != "transformer":
            return encoder.layers(x.transpose(0, 1))[0].transpose(0, 1)
        x = x + encoder.positions[: x.shape[1]]
        for block in encoder.blocks:
            shape = (x.shape[0], x.shape[1], 3, w.HEADS, self.kind.width // w.HEADS)
            q, k, v = block.qkv(x).view(shape).permute(2, 0, 3, 1, 4)
            x = block.finish(x, F.scaled_dot_product_attention(q, k, v).transpose(1, 2).flatten(2))
        return encoder.norm(x)

    def forward(self, keys: Tensor) -> Tensor:
        tables = enumerate(self.tagger.tables)
        rows = [F.embedding(keys[:, :, i], table.weight).sum(-2) for i, table in tables]
        x = self.maxout(self.tagger.mix, torch.cat(rows, dim=-1))
        return self.tagger.out(self.encode(x)).argmax(dim=-1)


def feed(sentences: list[list[str]]) -> Feed:
    ids = np.array([features(word) for s in sentences for word in s], dtype="uint64").T.copy()
    keys = np.stack([OPS.hash(ids[i], i) % n for i, n in enumerate(w.ROWS)], axis=1)
    return {"keys": keys.astype("int64").reshape(len(sentences), -1, *keys.shape[1:])}


def batches(sentences: list[list[str]], size: int) -> list[list[list[str]]]:
    groups = ([*group] for _, group in groupby(sorted(sentences, key=len), key=len))
    found = [group[i : i + size] for group in groups for i in range(0, len(group), size)]
    return random.Random(0).sample(found, len(found))


def words_in(feeds: list[Feed]) -> int:
    return sum(x["keys"].shape[0] * x["keys"].shape[1] for x in feeds)


def start_engine(peer: str, net: w.Network) -> Run:
    with tempfile.TemporaryDirectory() as folder:
        model = engines.export(lambda: Exported(net), feed([["a", "b"]]), Path(folder, "m.onnx"))
        if peer == "openvino":
            return engines.openvino(model)
        return engines.onnx_runtime(engines.in_int8(model) if peer.endswith("int8") else model)


def serve(peer: str, network: str, path: str, seconds: float) -> None:
    sentences = [[word for word, _ in sentence] for sentence in read_conllu(path)]
    run = start_engine(peer, w.NETWORKS[network])

    def sample(size: int) -> list[Feed]:
        feeds, spent = [], 0.0
        for batch in batches(sentences, size):
            feeds.append(feed(batch))
            spent += engines.seconds_of(run, feeds[-1:])
            if spent > seconds:
                break
        return feeds

    @cache
    def best(task: str) -> list[Feed]:
        samples = map(sample, [1] if task == "tag-one" else BATCH_SIZES)
        return max(samples, key=lambda feeds: words_in(feeds) / engines.seconds_of(run, feeds))

    print("ready", flush=True)
    for task in map(str.strip, sys.stdin):
        feeds, cpu_start = best(task), time.process_time()
        answer = {
            "seconds": engines.seconds_of(run, feeds),
            "cpu_seconds": time.process_time() - cpu_start,
            "words": words_in(feeds),
            "peak_mb": peak_mb(),
        }
        print(json.dumps(answer), flush=True)


if __name__ == "__main__":
    if len(sys.argv) != 5:
        sys.exit(__doc__)
    serve(sys.argv[1], sys.argv[2], sys.argv[3], float(sys.argv[4]))
