"""The command line: python -m generate FOLDER --seed N."""

from __future__ import annotations

import argparse
import zlib
from pathlib import Path

import numpy as np
import torch

from . import (
    activation,
    dense,
    embedding,
    indexing,
    linalg,
    loss,
    math_functions,
    optimizer,
    packing,
    pooling,
    recurrent,
    tape,
)
from .common import (
    TOL32,
)
from .suite import Suite

FAMILIES = (
    (activation.OPS, activation.activation_cases),
    (dense.OPS, dense.dense_cases),
    (pooling.OPS, pooling.pooling_cases),
    (embedding.OPS, embedding.embedding_cases),
    (packing.OPS, packing.packing_cases),
    (recurrent.OPS, recurrent.recurrent_cases),
    (optimizer.OPS, optimizer.optimizer_cases),
    (tape.OPS, tape.tape_cases),
    (indexing.OPS, indexing.indexing_cases),
    (loss.OPS, loss.loss_cases),
    (linalg.OPS, linalg.linalg_cases),
    (math_functions.OPS, math_functions.math_cases),
)


def main() -> None:
    parser = argparse.ArgumentParser(prog="generate", description="Write the conformance cases.")
    parser.add_argument("out_dir", type=Path, metavar="FOLDER")
    parser.add_argument("--seed", type=int, default=0, help="changes both values and shapes")
    args = parser.parse_args()
    torch.set_num_threads(1)
    args.out_dir.mkdir(parents=True, exist_ok=True)
    ops = {name: op for table, _ in FAMILIES for name, op in table.items()}
    suite = Suite(args.out_dir, ops, np.random.default_rng(args.seed))
    for _, family in FAMILIES:
        # One stream per family, so that a new case leaves the other families' files alone.
        suite.rng = np.random.default_rng([args.seed, zlib.crc32(family.__name__.encode())])
        before = len(suite.names)
        family(suite)
        print(f"{family.__name__}: {len(suite.names) - before}")
    print(
        f"{len(suite.names)} cases; "
        + ", ".join(f"{n} {what}" for what, n in sorted(suite.counts.items()))
    )
    print(
        f"worst PyTorch float32 error: {suite.worst32[0]:.2g} in {suite.worst32[1]} (limit {TOL32})"
    )


if __name__ == "__main__":
    main()
