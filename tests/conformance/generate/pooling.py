"""Reductions over each sequence of a ragged batch."""

from __future__ import annotations

import torch
from torch import Tensor

from .common import (
    NUMPY_OPS,
    Arrays,
    Attrs,
    Op,
    Result,
    Tensors,
    ints,
    split,
)
from .suite import Suite

OPS: dict[str, Op] = {}


def owners(lengths: Tensor) -> Tensor:
    """Return, for each row of a ragged batch, the number of its sequence."""
    return torch.arange(len(lengths)).repeat_interleave(lengths.long())


def pooling(kind: str) -> Op:
    def run(i: Tensors, a: Attrs) -> Tensor | Tensors:
        x, lengths = i["X"], i["lengths"].long()
        ends = lengths.cumsum(0)
        if kind in ("first", "last"):
            return x[ends - lengths if kind == "first" else ends - 1]
        if kind == "max":
            found = [seq.max(0, keepdim=True) for seq in split(x, lengths)]
            which = torch.cat([x[:0].long(), *(f.indices for f in found)])
            return {"Y": torch.cat([x[:0], *(f.values for f in found)]), "which": which.int()}
        sums = x.new_zeros(len(lengths), x.shape[1]).index_add(0, owners(lengths), x)
        return sums if kind == "sum" else sums / lengths.clamp(min=1)[:, None]

    def run_thinc(i: Arrays, a: Attrs, d: Arrays) -> Result:
        found = getattr(NUMPY_OPS, f"reduce_{kind}")(i["X"], i["lengths"])
        backprop = getattr(NUMPY_OPS, f"backprop_reduce_{kind}")
        if kind in ("sum", "mean"):
            return {"Y": found}, {"X": backprop(d["Y"], i["lengths"])}
        if kind == "max":
            return {"Y": found[0], "which": found[1]}, {
                "X": backprop(d["Y"], found[1], i["lengths"])
            }
        return {"Y": found[0]}, {"X": backprop(d["Y"], found[1])}

    return Op(run, run_thinc)


POOLS = ("sum", "mean", "max", "first", "last")
OPS.update({f"reduce_{kind}": pooling(kind) for kind in POOLS})


def pooling_cases(s: Suite) -> None:
    for kind in POOLS:
        op = f"reduce_{kind}"
        s.add(f"{op}.ragged", s.ragged(67 if kind in ("sum", "mean", "max") else 7))
        s.add(f"{op}.empty", {"X": s.normal(0, s.tail()), "lengths": ints()})
        if kind in ("sum", "mean"):
            s.add(f"{op}.empty_sequences", s.ragged(s.tail(33), empty=True))
        else:
            s.refuse(f"{op}.empty_sequences", "zero-length sequence", s.ragged(3, empty=True))
        short = {"X": s.normal(s.dim(4, 6), 3), "lengths": ints(1, 2)}
        s.refuse(f"{op}.length_sum", "lengths do not sum to the rows", short)
    batch = s.ragged(17)
    s.add("reduce_max.ties", batch | {"X": s.tied(*batch["X"].shape)})
    s.refuse(
        "reduce_sum.negative_length",
        "negative length",
        {"X": s.normal(3, 2), "lengths": ints(-1, 4)},
    )
