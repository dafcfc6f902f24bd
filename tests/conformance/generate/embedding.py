"""Hashing, positions and table lookups."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from .common import (
    DEFINITION,
    NUMPY_OPS,
    TOL32,
    Arrays,
    Attrs,
    Op,
    Result,
    Tensors,
    ints,
)
from .suite import Suite

OPS: dict[str, Op] = {}

WORD = 2**64


def hash_key(key: int, seed: int) -> list[int]:
    """MurmurHash3_x64_128 of the key's 8 little-endian bytes, as four 32-bit words."""

    def avalanche(z: int) -> int:
        for factor in (0xFF51AFD7ED558CCD, 0xC4CEB9FE1A85EC53):
            z = (z ^ z >> 33) * factor % WORD
        return z ^ z >> 33

    k = key * 0x87C37B91114253D5 % WORD
    k = (k << 31 | k >> 33) * 0x4CF5AD432745937F % WORD
    a = ((k ^ seed ^ 8) + (seed ^ 8)) % WORD
    b = ((seed ^ 8) + a) % WORD
    a, b = avalanche(a), avalanche(b)
    a = (a + b) % WORD
    b = (b + a) % WORD
    return [a % 2**32, a >> 32, b % 2**32, b >> 32]


def hash_ngram(keys: Sequence[int]) -> int:
    """MurmurHash64A of the keys, with seed 0."""
    m = 0xC6A4A7935BD1E995
    h = 8 * len(keys) * m % WORD
    for key in keys:
        k = key * m % WORD
        h = (h ^ (k ^ k >> 47) * m % WORD) * m % WORD
    h = (h ^ h >> 47) * m % WORD
    return h ^ h >> 47


def hash_keys(i: Tensors, a: Attrs) -> Tensor:
    rows = [hash_key(key, a["seed"]) for key in i["keys"].tolist()]
    return torch.tensor(rows, dtype=torch.int64).reshape(len(rows), 4)


def ngrams(i: Tensors, a: Attrs) -> Tensor:
    keys, n = i["keys"].tolist(), a["n"]
    count = len(keys) - n + 1 if n >= 1 else 0
    return torch.from_numpy(
        np.array([hash_ngram(keys[k : k + n]) for k in range(count)], np.uint64)
    )


def position_encode(i: Tensors, a: Attrs) -> Tensor:
    width = a["D"]
    column = torch.arange(width)
    pair = (column - column % 2).clamp(max=max(0, width // 2 * 2 - 2))
    angle = torch.arange(a["N"]).double()[:, None] / a["period"] ** (2 * pair.double() / width)
    return torch.where(column % 2 == 0, angle.sin(), angle.cos())


def gather_add(i: Tensors, a: Attrs) -> Tensor:
    indices = i["indices"].long()
    return (i["table"][indices.clamp(min=0)] * (indices >= 0)[..., None]).sum(1)


def scatter_add(i: Tensors, a: Attrs) -> Tensor:
    keep = i["indices"] >= 0
    return i["table"].index_add(0, i["indices"][keep].long(), i["values"][keep])


def thinc_scatter_add(i: Arrays, a: Attrs, d: Arrays) -> Result:
    table = i["table"].astype(np.float32)  # only the float32 kernel skips negative indices
    NUMPY_OPS.scatter_add(table, i["indices"], i["values"].astype(np.float32))
    return {"Y": table}, {}


OPS["hash"] = Op(
    hash_keys,
    lambda i, a, d: ({"Y": NUMPY_OPS.hash(i["keys"], a["seed"])}, {}),
    differentiable=False,
    reference=DEFINITION,
)
OPS["ngrams"] = Op(
    ngrams,
    lambda i, a, d: ({"Y": NUMPY_OPS.ngrams(a["n"], i["keys"])}, {}),
    differentiable=False,
    reference=DEFINITION,
)
OPS["position_encode"] = Op(
    position_encode,
    lambda i, a, d: ({"Y": NUMPY_OPS.position_encode(a["N"], a["D"], a["period"])}, {}),
    TOL32,
    differentiable=False,
)
OPS["gather_add"] = Op(
    gather_add, lambda i, a, d: ({"Y": NUMPY_OPS.gather_add(i["table"], i["indices"])}, {})
)
OPS["scatter_add"] = Op(scatter_add, thinc_scatter_add, TOL32)


def embedding_cases(s: Suite) -> None:
    def keys(count: int) -> Arrays:
        return {"keys": s.rng.integers(0, WORD, count, dtype=np.uint64)}

    edges = {
        "keys": np.array([0, 1, 2**32 - 1, 2**32, 2**63 - 1, 2**63, WORD - 1], dtype=np.uint64)
    }
    s.add("hash.random", keys(s.tail()), seed=s.dim(1, 2**31))
    s.add("hash.edges_seed_0", edges, seed=0)
    s.add("hash.edges_seed_max", edges, seed=2**32 - 1)
    s.add("hash.empty", keys(0), seed=1)
    s.add("ngrams.n_1", edges, n=1)
    s.add("ngrams.random", keys(s.tail()), n=s.dim(2, 4))
    s.add("ngrams.n_0", keys(s.dim()), n=0)
    s.add("ngrams.too_few_keys", keys(s.dim()), n=7)
    s.add("ngrams.empty", keys(0), with_thinc=False, n=2)
    s.add("position_encode.even", {}, N=s.tail(33), D=2 * s.dim(4, 8), period=10000)
    s.add("position_encode.odd", {}, N=s.dim(5, 9), D=s.tail(17), period=100)
    s.add("position_encode.width_1", {}, N=s.dim(), D=1, period=10000)

    rows = s.dim(5, 9)
    table, narrow = {"table": s.normal(rows, 33)}, {"table": s.normal(rows, 7)}
    s.add("gather_add.repeats", table | {"indices": s.indices(0, rows, 7, 4)})
    holes = s.indices(-2, rows, s.dim(), 3)
    holes[0] = -1
    s.add("gather_add.negative", narrow | {"indices": holes}, with_thinc=False)
    s.add("gather_add.empty", narrow | {"indices": s.indices(0, 1, 0, 4)}, with_thinc=False)
    s.refuse("gather_add.range", "index out of range", narrow | {"indices": ints([0, rows])})
    s.add(
        "scatter_add.repeats",
        table | {"indices": s.indices(0, rows, 17), "values": s.normal(17, 33)},
    )
    s.add(
        "scatter_add.negative",
        narrow | {"indices": holes.ravel(), "values": s.normal(holes.size, 7)},
    )
    s.refuse(
        "scatter_add.range",
        "index out of range",
        narrow | {"indices": ints(rows), "values": s.normal(1, 7)},
    )
