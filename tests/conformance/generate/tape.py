"""General array ops: arithmetic, reductions and rearranging."""

from __future__ import annotations

import numpy as np
import torch
from torch import Tensor

from .common import (
    Attrs,
    Op,
    Tensors,
    floats,
    ints,
    number,
    numbered,
)
from .suite import Suite

OPS: dict[str, Op] = {}


def max_over(i: Tensors, a: Attrs) -> Tensor:
    x = i["X"]
    axes = sorted(axis % x.ndim for axis in a["axes"])
    kept = [axis for axis in range(x.ndim) if axis not in axes]
    best = x.permute(*kept, *axes).flatten(len(kept)).max(-1).values  # ties: the first wins
    return (
        best.reshape([1 if k in axes else n for k, n in enumerate(x.shape)])
        if a["keepdims"]
        else best
    )


def slice_axis(i: Tensors, a: Attrs) -> Tensor:
    return i["X"].movedim(a["axis"], 0)[a["start"] : a["stop"] : a["step"]].movedim(0, a["axis"])


def binary(name: str) -> Op:
    return Op(lambda i, a: getattr(torch, name)(i["A"], i["B"]))


OPS.update({name: binary(name) for name in ("add", "sub", "mul", "div", "matmul")})
OPS["sum"] = Op(lambda i, a: i["X"].sum(a["axes"], a["keepdims"]))
OPS["mean"] = Op(lambda i, a: i["X"].mean(a["axes"], a["keepdims"]))
OPS["max"] = Op(max_over)
OPS["transpose"] = Op(lambda i, a: i["X"].permute(a["perm"]))
OPS["slice"] = Op(slice_axis)
OPS["concat"] = Op(lambda i, a: torch.cat(numbered(i, "X"), a["axis"]))
OPS["log_softmax"] = Op(lambda i, a: i["X"].log_softmax(a["axis"]))


def tape_cases(s: Suite) -> None:
    for op in ("add", "sub", "mul", "div"):
        n, width = s.dim(), s.tail()
        shapes = {
            "row": ((n, width), (width,)),
            "both_ways": ((n, 1, 7), (3, 1)),
            "scalar": ((), (width,)),
        }
        for variant, (left, right) in shapes.items():
            divisor = floats(s.uniform(0.5, 2.0, *right) * s.rng.choice([-1.0, 1.0], right))
            s.add(f"{op}.{variant}", {"A": s.normal(*left), "B": divisor})
    s.add("mul.empty", {"A": s.normal(0, 7), "B": s.normal(1, 7)})
    s.refuse(
        "add.mismatch", "shapes do not broadcast", {"A": s.normal(s.dim(), 3), "B": s.normal(2)}
    )
    s.add(
        "exp.random",
        {"X": np.concatenate([s.normal(s.tail(), scale=2.0), [-1e4, -90.0, -30.0, 30.0, 80.0]])},
    )
    for op in ("log", "sqrt"):
        s.add(
            f"{op}.random",
            {"X": np.concatenate([s.uniform(0.05, 4.0, s.tail()), [1.0, 30.0, 90.0, 1e4]])},
        )
    s.add("pow.fraction", {"X": s.uniform(0.3, 3.0, s.tail())}, exponent=-1.5)
    s.add("pow.cube", {"X": np.append(s.normal(s.tail()), 0.0)}, exponent=3.0)
    for op in ("sum", "mean", "max"):
        s.add(f"{op}.last_axis", {"X": s.normal(s.dim(), 67)}, axes=[-1], keepdims=False)
        s.add(f"{op}.outer_axes", {"X": s.normal(s.dim(), 7, 3)}, axes=[0, 2], keepdims=True)
    s.add("sum.empty_axis", {"X": s.normal(0, s.tail())}, axes=[0], keepdims=False)
    s.add("mean.all_axes", {"X": s.normal(s.dim(), 17)}, axes=[0, 1], keepdims=False)
    s.add("max.ties", {"X": s.tied(s.dim(4, 6), 17)}, axes=[0], keepdims=False)
    s.refuse(
        "max.empty_axis", "maximum of nothing", {"X": s.normal(0, 3)}, axes=[0], keepdims=False
    )
    n = s.dim(2, 3)
    s.add("matmul.matrices", {"A": s.normal(s.dim(), 33), "B": s.normal(33, 17, scale=0.2)})
    s.add("matmul.batched", {"A": s.normal(n, 7, 17), "B": s.normal(n, 17, 3, scale=0.3)})
    s.add("matmul.broadcast", {"A": s.normal(n, 1, 3, 7), "B": s.normal(s.dim(), 7, 2)})
    s.add("transpose.matrix", {"X": s.normal(s.tail(17), 33)}, perm=[1, 0])
    s.add("transpose.rotate", {"X": s.normal(s.dim(), 7, 3)}, perm=[2, 0, 1])
    s.add("slice.rows", {"X": s.normal(7, s.dim())}, axis=0, start=1, stop=s.dim(3, 7), step=1)
    s.add("slice.strided", {"X": s.normal(s.dim(), 17, 2)}, axis=1, start=s.dim(), stop=16, step=3)
    s.add("concat.rows", s.sequences(ints(s.dim(), 0, 1), 7), axis=0)
    s.add("concat.columns", number([s.normal(n, width) for width in (1, 17, 7)], "X"), axis=-1)
    s.refuse(
        "concat.mismatch", "other axes differ", {"X0": s.normal(2, 3), "X1": s.normal(2, 4)}, axis=0
    )
    s.add("log_softmax.columns", {"X": s.normal(s.dim(), 33, scale=3.0)}, axis=0)
    s.add("log_softmax.extremes", {"X": s.extreme(s.dim(9, 13), 3)}, axis=-1)
