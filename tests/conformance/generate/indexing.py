"""Shapes, selection, sorting, scans and statistics."""

from __future__ import annotations

import numpy as np
import torch
from torch import Tensor

from .common import Arrays, Attrs, Op, Tensors, TorchFn, floats, ints, number, numbered
from .suite import Suite


def pad_constant(i: Tensors, a: Attrs) -> Tensor:
    last_axis_first = np.array([a["before"], a["after"]]).T[::-1]
    return torch.nn.functional.pad(i["X"], last_axis_first.ravel().tolist(), value=a["value"])


def sort(i: Tensors, a: Attrs) -> Tensors:
    values, indices = i["X"].sort(dim=a["axis"], descending=a["descending"], stable=True)
    return {"Y": values, "indices": indices}


def topk(i: Tensors, a: Attrs) -> Tensors:
    values, indices = i["X"].topk(a["k"], a["axis"], a["largest"])
    return {"Y": values, "indices": indices}


def counts(i: Tensors, a: Attrs) -> Tensors:
    x, axis = i["X"], a["axis"]
    return {"Y": x.count_nonzero(axis), "any": x.any(axis).long(), "all": x.all(axis).long()}


def spread(name: str) -> TorchFn:
    return lambda i, a: getattr(torch, name)(
        i["X"], a["axes"], correction=a["correction"], keepdim=a["keepdims"]
    )


def writing(name: str) -> TorchFn:
    return lambda i, a: getattr(torch, name)(i["X"], a["axis"], i["indices"].long(), i["values"])


FUNCTIONS: dict[str, TorchFn] = {
    "squeeze": lambda i, a: i["X"].squeeze(a["axis"]),
    "unsqueeze": lambda i, a: i["X"].unsqueeze(a["axis"]),
    "swapaxes": lambda i, a: i["X"].swapaxes(*a["axes"]),
    "moveaxis": lambda i, a: i["X"].moveaxis(*a["axes"]),
    "permute": lambda i, a: i["X"].permute(a["axes"]),
    "unstack": lambda i, a: number(i["X"].unbind(a["axis"]), "Y"),
    "flip": lambda i, a: i["X"].flip(a["axes"]),
    "roll": lambda i, a: i["X"].roll(a["shifts"], a["axes"]),
    "pad_constant": pad_constant,
    "tile_axes": lambda i, a: i["X"].tile(a["reps"]),
    "repeat": lambda i, a: i["X"].repeat_interleave(a["reps"], a["axis"]),
    "diff": lambda i, a: i["X"].diff(a["n"], a["axis"]),
    "meshgrid": lambda i, a: number(torch.meshgrid(numbered(i, "X"), indexing=a["indexing"]), "Y"),
    "tril": lambda i, a: i["X"].tril(a["offset"]),
    "triu": lambda i, a: i["X"].triu(a["offset"]),
    "diag": lambda i, a: i["X"].diag(a["offset"]),
    "diag_embed": lambda i, a: i["X"].diag_embed(a["offset"]),
    "diagonal": lambda i, a: i["X"].diagonal(a["offset"], *a["axes"]),
    "take_along_axis": lambda i, a: i["X"].take_along_dim(i["indices"].long(), a["axis"]),
    "gather": lambda i, a: i["X"].gather(a["axis"], i["indices"].long()),
    "index_select": lambda i, a: i["X"].index_select(a["axis"], i["indices"]),
    "scatter": writing("scatter"),
    "scatter_add_axis": writing("scatter_add"),
    "index_add": writing("index_add"),
    "subscript": lambda i, a: i["X"][i["indices"].bool() if a["as_mask"] else i["indices"]],
    "masked_select": lambda i, a: i["X"].masked_select(i["mask"].bool()),
    "masked_fill": lambda i, a: i["X"].masked_fill(i["mask"].bool(), a["value"]),
    "nonzero": lambda i, a: i["X"].nonzero(),
    "one_hot": lambda i, a: torch.nn.functional.one_hot(i["indices"].long(), a["classes"]),
    "sort": sort,
    "topk": topk,
    "cumsum": lambda i, a: i["X"].cumsum(a["axis"]),
    "cumprod": lambda i, a: i["X"].cumprod(a["axis"]),
    "prod": lambda i, a: i["X"].prod(a["axis"]),
    "median": lambda i, a: i["X"].quantile(0.5, a["axis"]),
    "var": spread("var"),
    "stddev": spread("std"),
    "norm": lambda i, a: torch.linalg.vector_norm(i["X"], float(a["p"]), a["axes"]),
    "count_nonzero": counts,
}
OPS = {name: Op(function) for name, function in FUNCTIONS.items()}


def shape_cases(s: Suite) -> None:
    def x(*shape: int) -> Arrays:
        return {"X": s.normal(*(shape or (2, s.dim(3, 4), 3)))}

    s.add("squeeze.middle", x(s.dim(), 1, 2), axis=-2)
    s.add("unsqueeze.last", x(s.dim(), 2), axis=-1)
    s.add("swapaxes.outer", x(), axes=[0, -1])
    s.add("moveaxis.to_end", x(), axes=[0, -1])
    s.add("permute.rotate", x(), axes=[2, 0, 1])
    s.add("unstack.last", x(), axis=-1)
    s.add("flip.outer", x(), axes=[0, -1])
    s.add("roll.two_axes", x(), shifts=[-1, 5], axes=[1, 2])
    s.add("pad_constant.matrix", x(s.dim(), 2), before=[1, 0], after=[2, 1], value=0.5)
    s.add("tile_axes.new_axis", x(s.dim(2, 3), 2), reps=[2, 2, 1])
    s.add("repeat.middle", x(2, s.dim(2, 3), 2), reps=2, axis=1)
    s.add("diff.twice", x(), n=2, axis=1)
    for indexing in ("xy", "ij"):
        vectors = number([s.normal(2), s.normal(s.dim(3, 4)), s.normal(1)], "X")
        s.add(f"meshgrid.{indexing}", vectors, indexing=indexing)
    s.add("tril.below", x(), offset=-1)
    s.add("triu.above", x(), offset=1)
    s.add("diag.vector", x(s.dim(2, 3)), offset=-1)
    s.add("diag.matrix", x(s.dim(), 4), offset=1)
    s.add("diag_embed.batch", x(2, s.dim(2, 3)), offset=1)
    s.add("diagonal.outer_axes", x(), offset=-1, axes=[2, 0])


def selection_cases(s: Suite) -> None:
    n = s.dim(3, 4)

    def picks(*shape: int) -> Arrays:
        return {"X": s.normal(2, n, 3), "indices": s.indices(0, n, *shape)}

    s.add("take_along_axis.broadcast", picks(1, 5, 3), axis=1)
    s.add("gather.repeats", picks(2, 5, 3), axis=1)
    s.add("gather.short_indices", picks(1, 2, 2), axis=-2)
    s.refuse("gather.range", "index out of range", {"X": s.normal(2), "indices": ints(2)}, axis=0)
    s.add("index_select.middle", picks(5), axis=1)
    distinct = s.normal(2, n, 3).argsort(1)[:, :2].astype(np.int32)  # PyTorch has no rule for ties
    written = {"X": s.normal(2, n, 3), "indices": distinct, "values": s.normal(2, 2, 3)}
    s.add("scatter.middle", written, axis=1)
    s.add("scatter_add_axis.repeats", picks(2, 5, 3) | {"values": s.normal(2, 5, 3)}, axis=1)
    s.add("index_add.repeats", picks(5) | {"values": s.normal(2, 5, 3)}, axis=1)
    rows = {"X": s.normal(n, 2), "indices": s.indices(-n, n, 2, 3)}
    s.add("subscript.indices", rows, as_mask=False)
    cells = {"X": s.normal(2, 3, n), "indices": s.rng.permutation(ints(0, 0, 1, 1, 1, 1))}
    s.add("subscript.mask", cells | {"indices": cells["indices"].reshape(2, 3)}, as_mask=True)
    masked = {"X": s.normal(n, 3), "mask": ints(1, 0, 1)}
    s.add("masked_select.broadcast", masked)
    s.add("masked_fill.broadcast", masked, value=-2.0)
    s.add("nonzero.random", {"X": s.indices(-1, 2, 2, n, 2)})
    s.add("one_hot.matrix", {"indices": s.indices(0, n, 2, 3)}, classes=n)
    s.add("sort.columns", {"X": s.normal(s.dim(5, 7), 2)}, axis=0, descending=False)
    s.add("sort.ties", {"X": s.indices(-1, 2, 2, 7)}, axis=-1, descending=True)
    s.add("topk.largest", {"X": s.normal(2, 17)}, k=3, axis=-1, largest=True)
    s.add("topk.smallest", {"X": s.normal(s.dim(4, 6), 3)}, k=2, axis=0, largest=False)
    s.refuse("topk.too_many", "k exceeds the axis", {"X": s.normal(2)}, k=3, axis=0, largest=True)


def reduction_cases(s: Suite) -> None:
    def x() -> Arrays:
        return {"X": s.normal(2, s.dim(3, 4), 3)}

    with_zeros = {"X": floats(s.normal(3, 4) * [[1, 0, 1, 1], [0, 1, 0, 1], [1, 1, 1, 1]])}
    s.add("cumsum.middle", x(), axis=1)
    s.add("cumprod.zeros", with_zeros, axis=-1)
    s.add("prod.zeros", with_zeros, axis=1)
    s.add("median.odd", {"X": s.normal(5, s.dim())}, axis=0)
    s.add("median.even", {"X": s.normal(s.dim(), 4)}, axis=-1)
    s.add("var.outer_axes", x(), axes=[0, 2], correction=1, keepdims=True)
    s.add("stddev.middle", x(), axes=[1], correction=0, keepdims=False)
    for p in ("1", "2", "2.5", "inf"):
        s.add(f"norm.p_{p.replace('.', '_')}", x(), p=p, axes=[0, -1])
    s.add("count_nonzero.rows", {"X": ints([0, 0], [0, s.dim()], [-1, 1])}, axis=1)


def indexing_cases(s: Suite) -> None:
    shape_cases(s)
    selection_cases(s)
    reduction_cases(s)
