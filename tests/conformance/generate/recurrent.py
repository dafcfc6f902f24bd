"""Recurrent cells, and Thinc's layout of an LSTM's weights."""

from __future__ import annotations

import math

import numpy as np
import torch
from torch import Tensor

from .common import (
    DEFINITION,
    NUMPY_OPS,
    TOL32,
    Array,
    Arrays,
    Attrs,
    Op,
    Result,
    Tensors,
    TorchFn,
    floats,
    ints,
    split,
)
from .suite import Suite

OPS: dict[str, Op] = {}

GATES = {"rnn_relu": 1, "rnn_tanh": 1, "gru": 3, "lstm": 4}
WEIGHTS = ("weight_ih", "weight_hh", "bias_ih", "bias_hh")


def suffixes(depth: int, bidirectional: bool) -> list[str]:
    """Return the PyTorch name endings, layer by layer, forward before reverse."""
    return [f"_l{k}{end}" for k in range(depth) for end in ("", "_reverse")[: 1 + bidirectional]]


def recurrent(cell: str) -> TorchFn:
    """PyTorch's packed-sequence kernel, run on a ragged batch one layer at a time."""

    def run(i: Tensors, a: Attrs) -> Tensors:
        lengths, dirs = i["lengths"].long(), 1 + a["bidirectional"]
        ends = suffixes(a["depth"], a["bidirectional"])
        shape = (len(ends), len(lengths), i["weight_hh_l0"].shape[1])
        states = []
        for name in ("h0", "c0")[: 1 + (cell == "lstm")]:
            state = i.get(name, i["X"].new_zeros(shape))
            states.append(state[:, None].expand(shape) if state.ndim == 2 else state)
        y = i["X"].new_zeros(0, dirs * shape[2])
        if len(i["X"]):  # PyTorch refuses empty sequences; those keep their initial state
            live = lengths.argsort(descending=True, stable=True)[: int((lengths > 0).sum())]
            rows = split(torch.arange(len(i["X"])), lengths)
            packing = torch.nn.utils.rnn.pack_sequence([rows[k] for k in live])
            y, finals = i["X"][packing.data], []
            for layer in range(a["depth"]):
                if layer and "dropout_mask" in i:
                    y = y * i["dropout_mask"][layer - 1][packing.data]
                part = slice(layer * dirs, (layer + 1) * dirs)
                start = [state[part][:, live] for state in states]
                weights = [i[name + end] for end in ends[part] for name in WEIGHTS]
                y, *final = getattr(torch, cell)(
                    y, packing.batch_sizes, start if cell == "lstm" else start[0],
                    weights, True, 1, 0.0, False, dirs == 2,
                )  # fmt: skip
                finals.append(final)
            y = y[packing.data.argsort()]
            states = [
                s.index_copy(1, live, torch.cat(f))
                for s, f in zip(states, zip(*finals, strict=True), strict=True)
            ]
        return {"Y": y} | dict(zip(("hn", "cn"), states, strict=False))

    return run


def recurrent_step(cell: str) -> TorchFn:
    def run(i: Tensors, a: Attrs) -> Tensors:
        weights = [i[name] for name in WEIGHTS]
        h = i["h"].expand(len(i["X"]), -1)
        if cell == "lstm":
            return dict(
                zip("hc", torch.lstm_cell(i["X"], [h, i["c"].expand_as(h)], *weights), strict=True)
            )
        return {"h": getattr(torch, f"{cell}_cell")(i["X"], h, *weights)}

    return run


def lstm_from_thinc(i: Tensors, a: Attrs) -> Tensors:
    rest, hidden, found = i["params"], a["hidden"], {}
    for end in suffixes(a["depth"], a["bidirectional"]):
        width = a["input"] if end.startswith("_l0") else hidden * (1 + a["bidirectional"])
        layout = {"weight_ih": (width,), "bias_ih": (), "weight_hh": (hidden,), "bias_hh": ()}
        for name, tail in layout.items():
            size = 4 * hidden * math.prod(tail)
            gates, rest = rest[:size].reshape(4, hidden, *tail), rest[size:]
            found[name + end] = gates[[1, 0, 3, 2]].flatten(0, 1)
    return found


def lstm_thinc(i: Tensors, a: Attrs) -> Tensor:
    return recurrent("lstm")(i | lstm_from_thinc(i, a), a)["Y"]


def thinc_lstm_flat(i: Arrays, a: Attrs, d: Arrays) -> Result:
    """NumpyOps' float32 forward pass. Its backward pass is wrong, and is never used."""
    shape = (a["depth"], 1 + a["bidirectional"], a["hidden"])
    h0, c0 = (
        i.get(name, np.zeros(shape)).reshape(shape).astype(np.float32) for name in ("h0", "c0")
    )
    rows = NUMPY_OPS.unflatten(np.arange(len(i["X"]))[:, None], i["lengths"])
    padded = NUMPY_OPS.list2padded(rows)
    order = np.concatenate(
        [step[:size, 0] for step, size in zip(padded.data, padded.size_at_t, strict=True)]
    )
    x, params = i["X"][order].astype(np.float32), i["params"].astype(np.float32)
    y = NUMPY_OPS.lstm_forward_inference(params, c0, h0, x, padded.size_at_t)  # Thinc swaps the two
    return {"Y": y[order.argsort()]}, {}


def thinc_lstm(i: Arrays, a: Attrs, d: Arrays) -> Result:
    hidden = i["weight_hh_l0"].shape[1]
    parts = [
        i[name + end].reshape(4, -1)[[1, 0, 3, 2]].ravel()
        for end in suffixes(a["depth"], a["bidirectional"])
        for name in ("weight_ih", "bias_ih", "weight_hh", "bias_hh")
    ]
    return thinc_lstm_flat(i | {"params": np.concatenate(parts)}, a | {"hidden": hidden}, d)


for _cell in GATES:
    OPS[_cell] = Op(
        recurrent(_cell),
        thinc_lstm if _cell == "lstm" else None,
        TOL32,
        constants=("dropout_mask",),
    )
    OPS[f"{_cell}_step"] = Op(recurrent_step(_cell))
OPS["lstm_from_thinc"] = Op(lstm_from_thinc, differentiable=False, reference=DEFINITION)
OPS["lstm_thinc"] = Op(lstm_thinc, thinc_lstm_flat, TOL32, store_thinc=True, differentiable=False)


def recurrent_cases(s: Suite) -> None:
    def weights(cell: str, n_in: int, hidden: int, end: str) -> Arrays:
        rows = GATES[cell] * hidden
        return {
            f"weight_ih{end}": s.normal(rows, n_in, scale=n_in**-0.5),
            f"weight_hh{end}": s.normal(rows, hidden, scale=0.7 * hidden**-0.5),
            f"bias_ih{end}": s.normal(rows, scale=0.4),
            f"bias_hh{end}": s.normal(rows, scale=0.4),
        }

    def network(
        cell: str, lengths: Array, hidden: int, depth: int, both: bool, state: str
    ) -> tuple[Arrays, Attrs]:
        n_in, ends = s.dim(3, 6), suffixes(depth, both)
        inputs = {"X": s.normal(int(lengths.sum()), n_in), "lengths": lengths}
        for end in ends:
            inputs |= weights(
                cell, n_in if end.startswith("_l0") else hidden * (1 + both), hidden, end
            )
        shapes = {"shared": (len(ends), hidden), "own": (len(ends), len(lengths), hidden)}
        if state in shapes:
            inputs |= {
                name: s.normal(*shapes[state]) for name in ("h0", "c0")[: 1 + (cell == "lstm")]
            }
        return inputs, {"depth": depth, "bidirectional": both}

    for cell in GATES:
        for variant, lengths, hidden, depth, both, state in (
            ("plain", ints(*[s.dim(3, 4)] * 3), 17, 1, False, "none"),
            ("bidirectional_shared_state", s.lengths(), 7, 1, True, "shared"),
            ("deep_own_state", s.lengths(empty=True), s.dim(3, 5), 2, True, "own"),
            ("long", ints(s.dim(9, 17), 33), 1 + 2 * s.dim(0, 1), 3, False, "shared"),
        ):
            inputs, attrs = network(cell, lengths, hidden, depth, both, state)
            s.add(f"{cell}.{variant}", inputs, with_thinc=state != "own", **attrs)
        for variant, shared in (("own_state", False), ("shared_state", True)):
            rows, n_in, hidden = s.dim(), s.dim(3, 6), 7
            states = {
                name: s.normal(*(rows, hidden)[shared:]) for name in "hc"[: 1 + (cell == "lstm")]
            }
            s.add(
                f"{cell}_step.{variant}",
                {"X": s.normal(rows, n_in)} | states | weights(cell, n_in, hidden, ""),
            )
    for cell in ("lstm", "gru"):
        inputs, attrs = network(cell, s.lengths(), 3, 2, True, "none")
        mask = floats(2 * s.indices(0, 2, 1, len(inputs["X"]), 6))
        s.add(f"{cell}.dropout", inputs | {"dropout_mask": mask}, with_thinc=False, **attrs)
        inputs, attrs = network(cell, ints(0, 0), 3, 1, True, "shared")
        s.add(f"{cell}.empty", inputs, with_thinc=False, **attrs)
        inputs, attrs = network(cell, s.lengths(), 7, 1, False, "none")
        saturating = np.where(
            s.indices(0, 2, GATES[cell] * 7), s.extreme(GATES[cell] * 7), inputs["bias_ih_l0"]
        )
        s.add(f"{cell}.saturated", inputs | {"bias_ih_l0": saturating}, **attrs)
    inputs, attrs = network("lstm", ints(2, 1), 2, 1, False, "own")
    s.refuse(
        "lstm.input_width",
        "X's width differs from weight_ih's",
        inputs | {"X": s.normal(3, 7)},
        **attrs,
    )
    s.refuse(
        "lstm.state_batch",
        "h0 has the wrong batch size",
        inputs | {"h0": s.normal(1, 3, 2)},
        **attrs,
    )

    n_in, hidden = s.dim(), s.dim(3, 4)
    size = sum(2 * 4 * hidden * (width + hidden + 2) for width in (n_in, 2 * hidden))
    flat = {"params": s.normal(size, scale=0.4)}
    attrs = {"input": n_in, "hidden": hidden, "depth": 2, "bidirectional": True}
    s.add("lstm_from_thinc.deep", flat, **attrs)
    s.refuse(
        "lstm_from_thinc.size",
        "wrong number of parameters",
        {"params": flat["params"][:-1]},
        **attrs,
    )
    s.add("lstm_thinc.deep", flat | s.ragged(n_in), **attrs)
