"""The reference tagger workloads in Thinc and PyTorch; prints one JSON line of figures.

    python tagger.py PEER ARCH TRAIN TEST [--threads N] [--epochs N]

Reading files, extracting features and warming up (compiling too) stay outside the timed regions.
Speeds are measured on TRAIN. Accuracy, on TEST, is that of the last weights,
not of their averages.
"""

import argparse
import json
import os
import random
import resource
import time
import zlib
from collections.abc import Iterator

from workload import PEERS, TAG_BATCH, TRAIN_BATCH, Array, Predict, Step

Sentence = list[tuple[str, str]]
Example = tuple[Array, Array]  # a sentence's features and tags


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


def features(word: str) -> list[int]:
    return [zlib.crc32(f.encode()) for f in (word.lower(), word[0], word[-3:], shape_of(word))]


def batches(items: list[Example], size: int) -> Iterator[list[Example]]:
    return (items[i : i + size] for i in range(0, len(items), size))


def build_peer(peer: str, arch: str, n_tags: int) -> tuple[Step, Predict]:
    """Imports late, so that the libraries see the thread counts."""
    if peer == "thinc":
        from thinc_tagger import build

        return build(arch, n_tags)
    import torch_tagger

    return torch_tagger.build(arch, n_tags, variant=peer.removeprefix("torch").lstrip("-"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("peer")
    parser.add_argument("arch", choices=list(PEERS))
    parser.add_argument("train")
    parser.add_argument("test")
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--epochs", type=int, default=1)
    args = parser.parse_args()
    if args.peer not in PEERS[args.arch]:
        parser.error(f"the peers for {args.arch} are {', '.join(PEERS[args.arch])}")
    for pool in ("OMP", "MKL", "OPENBLAS", "BLIS"):
        os.environ[f"{pool}_NUM_THREADS"] = str(args.threads)
    import numpy as np  # after the thread counts are set

    files = [read_conllu(args.train), read_conllu(args.test)]
    tags = sorted({t for file in files for s in file for _, t in s})
    tag_ids = {tag: i for i, tag in enumerate(tags)}

    def encode(sentence: Sentence) -> Example:
        words = np.array([features(w) for w, _ in sentence], dtype="uint64")
        return words, np.array([tag_ids[t] for _, t in sentence])

    train, test = ([encode(s) for s in file] for file in files)
    del files  # the text does not count towards peak memory
    step, predict = build_peer(args.peer, args.arch, len(tag_ids))
    for batch in batches(train[: 2 * TRAIN_BATCH], TRAIN_BATCH):
        step([w for w, _ in batch], [t for _, t in batch])

    random.seed(0)
    shuffled = list(train)
    start = time.perf_counter()
    for _ in range(args.epochs):
        random.shuffle(shuffled)
        for batch in batches(shuffled, TRAIN_BATCH):
            step([w for w, _ in batch], [t for _, t in batch])
    train_seconds = time.perf_counter() - start

    def tag_all(data: list[Example], size: int) -> tuple[Array, float]:
        start = time.perf_counter()
        guesses = np.concatenate([predict([w for w, _ in b]) for b in batches(data, size)])
        return guesses, len(guesses) / (time.perf_counter() - start)

    guesses, _ = tag_all(test, TAG_BATCH)
    tag_all(test[:300], 1)
    figures = {
        **vars(args),
        "train_words_per_s": round(args.epochs * sum(len(t) for _, t in train) / train_seconds),
        "tag_words_per_s": round(tag_all(train, TAG_BATCH)[1]),
        "tag_one_sentence_words_per_s": round(tag_all(train, 1)[1]),
        "accuracy": round(float((guesses == np.concatenate([t for _, t in test])).mean()), 4),
        "peak_rss_mb": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024,
    }
    del figures["train"], figures["test"]
    print(json.dumps(figures))


if __name__ == "__main__":
    main()
