"""Padding, flattening and batching."""

from __future__ import annotations

import itertools
import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import thinc.api
import torch
import torch.nn.functional as F
from torch import Tensor

from .common import (
    NUMPY_OPS,
    Arrays,
    Attrs,
    Op,
    Result,
    Tensors,
    ints,
    number,
    numbered,
)
from .suite import Suite

OPS: dict[str, Op] = {}


def flatten(i: Tensors, a: Attrs) -> Tensor:
    seqs = numbered(i, "X")
    kept = [F.pad(x, (0, 0, a["pad"], 0)) for x in seqs if len(x)]
    return F.pad(torch.cat(kept), (0, 0, 0, a["pad"])) if kept else torch.cat(seqs)


def thinc_flatten(i: Arrays, a: Attrs, d: Arrays) -> Result:
    seqs = numbered(i, "X")
    grads = NUMPY_OPS.unflatten(d["Y"], ints(*map(len, seqs)), a["pad"])
    return {"Y": NUMPY_OPS.flatten(seqs, pad=a["pad"])}, number(grads, "X")


def unflatten(i: Tensors, a: Attrs) -> Tensors:
    seqs, row = [], 0
    for length in i["lengths"].tolist():
        row += a["pad"] if length else 0
        seqs.append(i["X"][row : row + length])
        row += length
    return number(seqs, "Y")


def thinc_unflatten(i: Arrays, a: Attrs, d: Arrays) -> Result:
    seqs = NUMPY_OPS.unflatten(i["X"], i["lengths"], a["pad"])
    return number(seqs, "Y"), {"X": NUMPY_OPS.flatten(numbered(d, "Y"), pad=a["pad"])}


def stack_padded(seqs: Sequence[Tensor], steps: int) -> Tensor:
    return torch.stack([F.pad(x, (0, 0, 0, steps - len(x))) for x in seqs])


def pad(i: Tensors, a: Attrs) -> Tensor:
    seqs = numbered(i, "X")
    return stack_padded(seqs, math.ceil(max(map(len, seqs)) / a["round_to"]) * a["round_to"])


def thinc_pad(i: Arrays, a: Attrs, d: Arrays) -> Result:
    seqs = numbered(i, "X")
    grads = NUMPY_OPS.unpad(d["Y"], [len(x) for x in seqs])
    return {"Y": NUMPY_OPS.pad(seqs, a["round_to"])}, number(grads, "X")


def insert_into(i: Tensors, a: Attrs) -> Tensor:
    seqs = numbered(i, "X")
    return F.pad(stack_padded(seqs, a["shape"][1]), (0, 0, 0, 0, 0, a["shape"][0] - len(seqs)))


def list2padded(i: Tensors, a: Attrs) -> Tensors:
    seqs = numbered(i, "X")
    order = sorted(range(len(seqs)), key=lambda k: (-len(seqs[k]), -k))
    lengths = torch.tensor([len(seqs[k]) for k in order])
    steps = int(lengths[0])
    return {
        "data": stack_padded([seqs[k] for k in order], steps).transpose(0, 1),
        "size_at_t": (lengths > torch.arange(steps)[:, None]).sum(1).int(),
        "lengths": lengths.int(),
        "indices": torch.tensor(order).int(),
    }


def thinc_list2padded(i: Arrays, a: Attrs, d: Arrays) -> Result:
    p = NUMPY_OPS.list2padded(numbered(i, "X"))
    grads = NUMPY_OPS.padded2list(thinc.api.Padded(d["data"], p.size_at_t, p.lengths, p.indices))
    return {
        "data": p.data,
        "size_at_t": p.size_at_t,
        "lengths": p.lengths,
        "indices": p.indices,
    }, number(grads, "X")


def padded2list(i: Tensors, a: Attrs) -> Tensors:
    columns = enumerate(zip(i["indices"].tolist(), i["lengths"].tolist(), strict=True))
    return {f"Y{index}": i["data"][:length, column] for column, (index, length) in columns}


def batch_sizes(a: Attrs) -> Any:
    return a["size"] if isinstance(a["size"], int) else iter(a["size"])


def batches(items: Tensor, a: Attrs) -> list[Tensor]:
    sizes = itertools.repeat(a["size"]) if isinstance(a["size"], int) else iter(a["size"])
    found = []
    while len(items):
        size = next(sizes)
        found.append(items[:size])
        items = items[size:]
    return found


def thinc_minibatch(i: Arrays, a: Attrs, d: Arrays) -> Result:
    return number(list(NUMPY_OPS.minibatch(batch_sizes(a), i["A"], buffer=a["buffer"])), "A"), {}


def thinc_multibatch(i: Arrays, a: Attrs, d: Arrays) -> Result:
    first, second = zip(
        *NUMPY_OPS.multibatch(batch_sizes(a), i["A"], i["B"], buffer=a["buffer"]), strict=True
    )
    return number(first, "A") | number(second, "B"), {}


OPS["flatten"] = Op(flatten, thinc_flatten)
OPS["unflatten"] = Op(unflatten, thinc_unflatten)
OPS["pad"] = Op(pad, thinc_pad)
OPS["unpad"] = Op(
    lambda i, a: number([x[:n] for x, n in zip(i["X"], i["lengths"].tolist(), strict=True)], "Y"),
    lambda i, a, d: (number(NUMPY_OPS.unpad(i["X"], i["lengths"].tolist()), "Y"), {}),
)
OPS["insert_into"] = Op(
    insert_into,
    lambda i, a, d: ({"Y": NUMPY_OPS.insert_into(tuple(a["shape"]), numbered(i, "X"))}, {}),
)
OPS["list2padded"] = Op(list2padded, thinc_list2padded)
OPS["padded2list"] = Op(
    padded2list, lambda i, a, d: (number(NUMPY_OPS.padded2list(thinc.api.Padded(**i)), "Y"), {})
)
OPS["minibatch"] = Op(
    lambda i, a: number(batches(i["A"], a), "A"), thinc_minibatch, differentiable=False
)
OPS["multibatch"] = Op(
    lambda i, a: number(batches(i["A"], a), "A") | number(batches(i["B"], a), "B"),
    thinc_multibatch,
    differentiable=False,
)
OPS["dropout_mask"] = Op(
    lambda i, a: F.dropout(torch.ones(a["shape"], dtype=torch.float64), a["drop"]),
    lambda i, a, d: ({"Y": NUMPY_OPS.get_dropout_mask(tuple(a["shape"]), a["drop"])}, {}),
    differentiable=False,
)


def packing_cases(s: Suite) -> None:
    for gap in (0, 2):
        lengths = s.lengths(empty=True)
        rows = int(lengths.sum()) + gap * (np.count_nonzero(lengths) + 1)
        s.add(f"flatten.pad_{gap}", s.sequences(lengths, 3), pad=gap)
        s.add(f"unflatten.pad_{gap}", {"X": s.normal(rows, 3), "lengths": lengths}, pad=gap)
    s.add("flatten.all_empty", s.sequences(ints(0, 0), s.dim()), pad=1)
    short = {"X": s.normal(4, 2), "lengths": ints(3, 3)}
    s.refuse("unflatten.length_sum", "lengths do not match the rows", short, pad=0)
    s.add("pad.ragged", s.sequences(s.lengths(empty=True), 3), round_to=1)
    s.add("pad.round_to", s.sequences(s.lengths(), 3), round_to=s.dim(6, 8))
    s.refuse("pad.round_to_0", "round_to below 1", s.sequences(ints(1, 2), 2), round_to=0)
    s.refuse("pad.no_sequences", "empty list", {}, round_to=1)
    s.refuse(
        "pad.widths",
        "trailing sizes differ",
        {"X0": s.normal(2, 3), "X1": s.normal(2, 4)},
        round_to=1,
    )
    s.add("unpad.ragged", {"X": s.normal(7, 5, s.dim()), "lengths": s.lengths(empty=True)})
    s.add("insert_into.ragged", s.sequences(s.lengths(), 3), shape=[s.dim(5, 6), s.dim(5, 7), 3])
    s.add("list2padded.ties", s.sequences(s.lengths(empty=True), 3))
    s.add("list2padded.one_sequence", s.sequences(ints(s.dim()), 7))
    p = NUMPY_OPS.list2padded(numbered(s.sequences(s.lengths(empty=True), 3), "X"))
    s.add(
        "padded2list.ties",
        {"data": p.data, "size_at_t": p.size_at_t, "lengths": p.lengths, "indices": p.indices},
    )

    items = {"A": s.indices(0, 1000, 17)}
    s.add("minibatch.constant", items, size=s.dim(), buffer=1)
    s.add("minibatch.schedule", items, size=[1, s.dim(), 7, 33, 2], buffer=3)
    s.refuse("minibatch.size_0", "batch size below 1", items, size=[2, 0, 33], buffer=1)
    s.add("multibatch.pair", items | {"B": s.normal(17, 2)}, size=s.dim(4, 7), buffer=2)
    s.refuse(
        "multibatch.lengths",
        "collections differ in length",
        items | {"B": s.normal(18, 2)},
        size=4,
        buffer=1,
    )
    s.add("dropout_mask.keep_all", {}, shape=[s.dim(), 7], drop=0.0)
    s.add("dropout_mask.drop_all", {}, shape=[s.dim(), 7], drop=1.0)
