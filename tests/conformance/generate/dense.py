"""Products, softmax, windows, maxout and layer normalization."""

from __future__ import annotations

import itertools
from typing import Any

import numpy as np
import thinc.api
import torch
import torch.nn.functional as F
from torch import Tensor

from .common import (
    NUMPY_OPS,
    TOL32,
    Array,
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


def gemm(i: Tensors, a: Attrs) -> Tensor:
    return (i["A"].T if a["trans1"] else i["A"]) @ (i["B"].T if a["trans2"] else i["B"])


def thinc_softmax(i: Arrays, a: Attrs, d: Arrays) -> Result:
    y = NUMPY_OPS.softmax(i["X"], **a)
    return {"Y": y}, {"X": NUMPY_OPS.backprop_softmax(y, d["Y"], **a)}


def softmax_sequences(i: Tensors, a: Attrs) -> Tensor:
    return torch.cat([x.softmax(0) for x in split(i["X"], i["lengths"])])


def thinc_softmax_sequences(i: Arrays, a: Attrs, d: Arrays) -> Result:
    y = NUMPY_OPS.softmax_sequences(i["X"], i["lengths"])
    return {"Y": y}, {"X": NUMPY_OPS.backprop_softmax_sequences(d["Y"], y, i["lengths"])}


def seq2col(i: Tensors, a: Attrs) -> Tensor:
    x, window = i["X"], a["window"]
    blocks = []
    for seq in split(x, i["lengths"]) if "lengths" in i else (x,):
        padded = F.pad(seq, (0, 0, window, window))
        blocks.append(torch.cat([padded[k : k + len(seq)] for k in range(2 * window + 1)], 1))
    return torch.cat(blocks)


def thinc_seq2col(i: Arrays, a: Attrs, d: Arrays) -> Result:
    lengths = i.get("lengths")
    y = NUMPY_OPS.seq2col(i["X"], a["window"], lengths=lengths)
    return {"Y": y}, {"X": NUMPY_OPS.backprop_seq2col(d["Y"], a["window"], lengths=lengths)}


def maxout(i: Tensors, a: Attrs) -> Tensors:
    best, which = i["X"].max(-1)
    return {"Y": best, "which": which.int()}


def thinc_maxout(i: Arrays, a: Attrs, d: Arrays) -> Result:
    y, which = NUMPY_OPS.maxout(i["X"])
    return {"Y": y, "which": which}, {
        "X": NUMPY_OPS.backprop_maxout(d["Y"], which, i["X"].shape[2])
    }


def layer_norm(i: Tensors, a: Attrs) -> Tensor:
    return F.layer_norm(i["X"], i["gain"].shape, i["gain"], i["bias"], a["eps"])


def thinc_layer(layer: Any, params: Arrays, x: Array, dy: Array) -> tuple[Array, Array, Arrays]:
    """Run a Thinc layer both ways; return its output, dX and parameter gradients."""
    layer.initialize(X=x.astype(np.float32))
    for name, value in params.items():
        layer.set_param(name, value)
    y, backprop = layer(x, is_train=True)
    return y, backprop(dy), {name: layer.get_grad(name) for name in params}


def thinc_layer_norm(i: Arrays, a: Attrs, d: Arrays) -> Result:
    y, dx, grads = thinc_layer(
        thinc.api.LayerNorm(), {"G": i["gain"], "b": i["bias"]}, i["X"], d["Y"]
    )
    return {"Y": y}, {"X": dx, "gain": grads["G"], "bias": grads["b"]}


def maxout_window_block(i: Tensors, a: Attrs) -> Tensor:
    pieces = F.linear(seq2col(i, a), i["W"].flatten(0, 1), i["b"].flatten())
    best = pieces.unflatten(1, i["b"].shape).max(-1).values
    return i["X"] + layer_norm(i | {"X": best}, a)


def thinc_maxout_window_block(i: Arrays, a: Attrs, d: Arrays) -> Result:
    f32 = {name: value.astype(np.float32) for name, value in i.items()}
    cols = NUMPY_OPS.seq2col(f32["X"], a["window"], lengths=i["lengths"])
    width, pieces, n_in = i["W"].shape
    layer = thinc.api.Maxout(width, n_in, pieces).initialize()
    layer.set_param("W", f32["W"])
    layer.set_param("b", f32["b"])
    best, backprop = layer(cols, is_train=True)
    out, grads = thinc_layer_norm(i | {"X": best.astype(np.float64)}, a, d)
    d_cols = backprop(grads["X"].astype(np.float32))
    dx = d["Y"] + NUMPY_OPS.backprop_seq2col(d_cols, a["window"], lengths=i["lengths"])
    return {"Y": i["X"] + out["Y"]}, grads | {
        "X": dx,
        "W": layer.get_grad("W"),
        "b": layer.get_grad("b"),
    }


OPS["gemm"] = Op(gemm, lambda i, a, d: ({"Y": NUMPY_OPS.gemm(i["A"], i["B"], **a)}, {}))
OPS["affine"] = Op(
    lambda i, a: F.linear(i["X"], i["W"], i["b"]),
    lambda i, a, d: ({"Y": NUMPY_OPS.affine(i["X"], i["W"], i["b"])}, {}),
)
OPS["tile"] = Op(
    lambda i, a: i["X"].repeat(1, a["reps"]),
    lambda i, a, d: ({"Y": NUMPY_OPS.tile(i["X"], a["reps"])}, {}),
)
OPS["softmax"] = Op(lambda i, a: (i["X"] / a["temperature"]).softmax(a["axis"]), thinc_softmax)
OPS["softmax_sequences"] = Op(softmax_sequences, thinc_softmax_sequences)
OPS["seq2col"] = Op(seq2col, thinc_seq2col)
OPS["maxout"] = Op(maxout, thinc_maxout)
OPS["layer_norm"] = Op(layer_norm, thinc_layer_norm)
OPS["maxout_window_block"] = Op(maxout_window_block, thinc_maxout_window_block, TOL32)


def dense_cases(s: Suite) -> None:
    for trans1, trans2 in itertools.product((False, True), repeat=2):
        m, k, n = (int(size) for size in s.rng.permutation([7, 17, 33]))
        a, b = s.normal(m, k), s.normal(k, n, scale=k**-0.5)
        inputs = {"A": a.T.copy() if trans1 else a, "B": b.T.copy() if trans2 else b}
        s.add(f"gemm.{'nt'[trans1]}{'nt'[trans2]}", inputs, trans1=trans1, trans2=trans2)
    plain = {"trans1": False, "trans2": False}
    s.add("gemm.one_row", {"A": s.normal(1, 67), "B": s.normal(67, s.tail(17), scale=0.2)}, **plain)
    s.add("gemm.empty_inner", {"A": s.normal(s.dim(), 0), "B": s.normal(0, s.tail())}, **plain)
    s.refuse(
        "gemm.mismatch",
        "inner sizes differ",
        {"A": s.normal(s.dim(), 3), "B": s.normal(4, 2)},
        **plain,
    )
    s.refuse(
        "gemm.rank", "operand is not 2-d", {"A": s.normal(3), "B": s.normal(3, s.dim())}, **plain
    )
    for variant, rows, n_in, n_out in (
        ("random", s.dim(5, 9), 33, 17),
        ("one_output", 67, 7, 1),
        ("empty", 0, 7, 3),
    ):
        inputs = {
            "X": s.normal(rows, n_in),
            "W": s.normal(n_out, n_in, scale=n_in**-0.5),
            "b": s.normal(n_out),
        }
        s.add(f"affine.{variant}", inputs)
    s.refuse("affine.bias", "bias size differs from W's rows", inputs | {"b": s.normal(4)})
    s.add("tile.random", {"X": s.normal(s.dim(), 7)}, reps=s.dim())

    s.add("softmax.rows", {"X": s.normal(s.dim(), 67, scale=3.0)}, axis=-1, temperature=1.0)
    s.add("softmax.middle_axis", {"X": s.normal(s.dim(), 7, 3)}, axis=1, temperature=0.7)
    s.add("softmax.columns", {"X": s.normal(s.dim(), 17)}, axis=0, temperature=2.5)
    s.add("softmax.extremes", {"X": s.extreme(s.dim(9, 13), 3)}, axis=-1, temperature=1.0)
    s.add("softmax.empty", {"X": s.normal(0, s.tail())}, axis=-1, temperature=1.0)
    s.refuse(
        "softmax.temperature",
        "temperature is not positive",
        {"X": s.normal(2, 3)},
        axis=-1,
        temperature=0.0,
    )
    s.add("softmax_sequences.ragged", s.ragged(s.tail(33), empty=True))
    batch = s.ragged(7)
    s.add(
        "softmax_sequences.extremes", batch | {"X": s.extreme(*batch["X"].shape)}, with_thinc=False
    )
    s.add(
        "softmax_sequences.above_20",
        batch | {"X": s.uniform(22, 30, *batch["X"].shape)},
        with_thinc=False,
    )

    s.add("seq2col.one_sequence", {"X": s.normal(s.dim(4, 7), 17)}, window=1)
    s.add("seq2col.ragged", s.ragged(33, longest=4), window=1)
    s.add("seq2col.empty_sequences", s.ragged(7, empty=True), window=2)
    s.add("seq2col.wide_window", s.ragged(1), window=s.dim(5, 7))
    s.add("seq2col.window_0", s.ragged(7), window=0)
    s.add("seq2col.empty", {"X": s.normal(0, s.tail())}, window=1)
    three = {"X": s.normal(3, s.dim())}
    s.refuse(
        "seq2col.length_sum",
        "lengths do not sum to the rows",
        three | {"lengths": ints(1, 1)},
        window=1,
    )
    s.refuse(
        "seq2col.negative_length", "negative length", three | {"lengths": ints(4, -1)}, window=1
    )

    for pieces, width in ((1, 7), (2, 33), (3, 67)):
        s.add(f"maxout.pieces_{pieces}", {"X": s.normal(s.dim(2, 3), width, pieces)})
    s.add("maxout.ties", {"X": s.tied(s.dim(), 17, s.dim(3, 5))})
    s.add("maxout.empty", {"X": s.normal(0, s.tail(), 3)}, with_thinc=False)
    s.refuse("maxout.no_pieces", "no pieces", {"X": s.normal(s.dim(), 3, 0)})

    def scale_and_shift(width: int) -> Arrays:
        return {"gain": s.uniform(0.5, 1.5, width), "bias": s.normal(width)}

    s.add(
        "layer_norm.random", {"X": s.normal(s.dim(), 67, scale=2.0)} | scale_and_shift(67), eps=1e-8
    )
    s.add("layer_norm.extremes", {"X": s.extreme(s.dim(), 17)} | scale_and_shift(17), eps=1e-8)
    flat = s.normal(s.dim(), 3, 7)
    flat[0] = 0.0
    s.add("layer_norm.constant_rows", {"X": flat} | scale_and_shift(7), with_thinc=False, eps=0.01)
    for variant, width, window, pieces in (("ragged", 17, 1, 3), ("empty_sequences", 7, 2, 2)):
        n_in = width * (2 * window + 1)
        weights = {
            "W": s.normal(width, pieces, n_in, scale=n_in**-0.5),
            "b": s.normal(width, pieces),
        }
        inputs = s.ragged(width, empty=variant != "ragged") | weights | scale_and_shift(width)
        s.add(f"maxout_window_block.{variant}", inputs, window=window, eps=1e-8)
