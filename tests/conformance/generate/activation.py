"""Elementwise activations."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from .common import (
    NUMPY_OPS,
    Arrays,
    Attrs,
    Op,
    Result,
    ThincFn,
)
from .suite import EXTREMES, Suite

OPS: dict[str, Op] = {}


def clipped_linear(
    x: Tensor, slope: float, offset: float, min_val: float, max_val: float
) -> Tensor:
    z = x * slope + offset
    return torch.where((z > min_val) & (z < max_val), z, z.detach().clamp(min_val, max_val))


def hard_gate(x: Tensor, edge: float) -> Tensor:
    """x times a ramp from 0 at -edge to 1 at +edge; both edges belong to the ramp."""
    return torch.where(x > edge, x, torch.where(x < -edge, 0.0, x * (x / (2 * edge) + 0.5)))


def dish(x: Tensor) -> Tensor:
    root = torch.sqrt(1 + x * x)
    tail = 0.5 / (root * (root + x.abs()))
    return x * torch.where(x < 0, tail, 0.5 * (1 + x / root))


def sechsq(x: Tensor) -> Tensor:
    return 4 * torch.sigmoid(2 * x) * torch.sigmoid(-2 * x)


def thinc_activation(name: str, saved: str) -> ThincFn:
    """Call Thinc's pair of kernels; `saved` spells what its backprop takes: X, Y or both."""

    def run(i: Arrays, a: Attrs, d: Arrays) -> Result:
        y = getattr(NUMPY_OPS, name)(i["X"], **a)
        if not saved:
            return {"Y": y}, {}
        args = [{"X": i["X"], "Y": y}[letter] for letter in saved]
        return {"Y": y}, {"X": getattr(NUMPY_OPS, f"backprop_{name}")(d["Y"], *args, **a)}

    return run


def activation(
    name: str, fn: Callable[..., Tensor], saved: str | None, tol: float | None = None
) -> None:
    peer = None if saved is None else thinc_activation(name, saved)
    OPS[name] = Op(lambda i, a: fn(i["X"], **a), peer, tol)


activation("relu", F.relu, "Y")
activation("relu_k", lambda x, n: F.hardtanh(x, 0.0, n), "X")
activation("clipped_linear", clipped_linear, "X")
activation("hard_sigmoid", lambda x: clipped_linear(x, 0.2, 0.5, 0.0, 1.0), "X")
activation("hard_tanh", F.hardtanh, "X")
activation("sigmoid", torch.sigmoid, "Y", 1e-8)
activation("tanh", torch.tanh, None)
activation("swish", F.silu, "XY", 1e-4)
activation("hard_swish", lambda x: hard_gate(x, 2.5), "X")
activation("hard_swish_mobilenet", lambda x: hard_gate(x, 3.0), "X")
activation("dish", dish, "X")
activation("gelu", F.gelu, "X", 1e-6)
activation("gelu_approx", lambda x: F.gelu(x, approximate="tanh"), "X", 1e-5)
activation("mish", lambda x, threshold: torch.where(x >= threshold, x, F.mish(x)), "X")
activation("erf", torch.erf, "", 1e-6)
activation("sechsq", sechsq, "")
activation("dsigmoid", lambda y: y * (1 - y), "")
activation("dtanh", lambda y: 1 - y * y, "")
activation("exp", torch.exp, None)
activation("log", torch.log, None)
activation("sqrt", torch.sqrt, None)
activation("pow", lambda x, exponent: x**exponent, None)


def activation_cases(s: Suite) -> None:
    parameters: dict[str, Attrs] = {
        "relu_k": {"n": 6.0},
        "clipped_linear": {"slope": 0.5, "offset": 0.25, "min_val": -1.0, "max_val": 1.75},
        "mish": {"threshold": 20.0},
    }
    kinks = (0.0, -1.0, 1.0, -2.5, 2.5, -3.0, 3.0, 5.0, 6.0)
    names = "relu relu_k clipped_linear hard_sigmoid hard_tanh sigmoid tanh swish hard_swish"
    for name in (names + " hard_swish_mobilenet dish gelu gelu_approx mish erf sechsq").split():
        attrs = parameters.get(name, {})
        s.add(f"{name}.random", {"X": s.normal(s.dim(1, 3), 67, scale=3.0)}, **attrs)
        values = np.concatenate([EXTREMES, kinks, s.normal(s.dim(0, 1) * 16, scale=8.0)])
        s.add(f"{name}.extremes_and_kinks", {"X": s.rng.permutation(values)}, **attrs)
    s.add("relu.empty", {"X": s.normal(0, s.tail())})
    s.add("gelu.one", {"X": s.normal(1, 1)})
    s.add("mish.threshold_5", {"X": s.uniform(3.0, 8.0, 33)}, threshold=5.0)
    s.add("mish.threshold_100", {"X": s.extreme(17)}, threshold=100.0)
    falling = parameters["clipped_linear"] | {"slope": -0.5}
    s.add(
        "clipped_linear.negative_slope",
        {"X": s.normal(s.tail(), scale=3.0)},
        with_thinc=False,
        **falling,
    )
    s.add("dsigmoid.random", {"X": s.uniform(0.0, 1.0, s.tail())})
    s.add("dtanh.random", {"X": s.uniform(-1.0, 1.0, s.tail())})
