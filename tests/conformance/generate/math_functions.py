"""Mathematical functions, and the losses and the normalization that are made of them."""

from __future__ import annotations

from collections.abc import Callable

import torch
import torch.nn.functional as F
from torch import Tensor

from .common import Attrs, Op, Tensors, floats, ints
from .suite import Suite

# Each function's name in PyTorch, and the range of its inputs.
ONE_OPERAND = {
    "acos": (-0.9, 0.9),
    "acosh": (1.1, 9.0),
    "asin": (-0.9, 0.9),
    "asinh": (-9.0, 9.0),
    "atan": (-9.0, 9.0),
    "atanh": (-0.9, 0.9),
    "ceil": (-4.0, 4.0),
    "cosh": (-4.0, 4.0),
    "digamma": (0.2, 14.0),
    "erfc": (-3.0, 3.0),
    "expm1": (-4.0, 4.0),
    "floor": (-4.0, 4.0),
    "lgamma": (0.2, 14.0),
    "log10": (0.1, 9.0),
    "log1p": (-0.9, 9.0),
    "log2": (0.1, 9.0),
    "round": (-4.0, 4.0),
    "rsqrt": (0.1, 9.0),
    "sign": (-4.0, 4.0),
    "sinh": (-4.0, 4.0),
    "square": (-4.0, 4.0),
    "tan": (-1.4, 1.4),
    "trunc": (-4.0, 4.0),
}
TWO_OPERANDS = ("atan2", "hypot", "logaddexp", "remainder")


def of_x(fn: Callable[..., Tensor], differentiable: bool = True) -> Op:
    return Op(lambda i, a: fn(i["X"], **a), differentiable=differentiable)


def of_pair(fn: Callable[..., Tensor], differentiable: bool = True) -> Op:
    return Op(lambda i, a: fn(i["A"], i["B"], **a), differentiable=differentiable)


def digamma(x: Tensor) -> Tensor:
    """PyTorch's slope has only nine digits, unless x is large."""
    return torch.digamma(x + 40) - sum(1 / (x + k) for k in range(40))


def lgamma(x: Tensor) -> Tensor:
    """The same holds for this function's second derivative."""
    return torch.lgamma(x + 40) - sum(torch.log(x + k) for k in range(40))


def kl_div(i: Tensors, a: Attrs) -> Tensor:
    if a["reduction"] == "none":
        return F.kl_div(i["A"], i["B"], reduction="none", log_target=a["log_target"]).sum(-1)
    reduction = "batchmean" if a["reduction"] == "mean" else "sum"
    return F.kl_div(i["A"], i["B"], reduction=reduction, log_target=a["log_target"])


OPS: dict[str, Op] = {name: of_x(getattr(torch, name)) for name in ONE_OPERAND}
OPS |= {name: of_pair(getattr(torch, name)) for name in TWO_OPERANDS}
OPS |= {
    "digamma": of_x(digamma),
    "lgamma": of_x(lgamma),
    "polygamma": of_x(lambda x, order: torch.polygamma(order, x)),
    "log_sigmoid": of_x(F.logsigmoid),
    "leaky_relu": of_x(F.leaky_relu),
    "elu": of_x(F.elu),
    "tensor_pow": of_pair(torch.pow),
    "floor_divide": of_pair(torch.floor_divide, differentiable=False),
    "l1_loss": of_pair(F.l1_loss),
    "huber_loss": of_pair(F.huber_loss),
    "smooth_l1_loss": of_pair(F.smooth_l1_loss),
    "soft_cross_entropy": of_pair(F.cross_entropy),
    "kl_div": Op(kl_div),
    "rms_norm": Op(lambda i, a: F.rms_norm(i["X"], i["gain"].shape, i["gain"], a["eps"])),
}


def math_cases(s: Suite) -> None:
    for name, (low, high) in ONE_OPERAND.items():
        s.add(f"{name}.random", {"X": s.uniform(low, high, 7)})
    s.add("polygamma.random", {"X": s.uniform(0.5, 14.0, 7)}, order=2)
    s.add("log_sigmoid.extremes", {"X": s.extreme(11)})
    around_0 = {"X": floats([0.0, *s.normal(6, scale=2.0)])}
    s.add("leaky_relu.kink", around_0, negative_slope=0.25)
    s.add("elu.kink", around_0, alpha=1.5)

    for name in (*TWO_OPERANDS, "floor_divide"):
        divisors = s.uniform(0.5, 2.0, 3) * [1, -1, 1]
        s.add(f"{name}.broadcast", {"A": s.normal(2, 1, scale=3.0), "B": divisors})
    for name in ("floor_divide", "remainder"):
        s.add(f"{name}.integers", {"A": ints([7], [-7]), "B": ints(2, -2, 7)})
    s.refuse("remainder.by_zero", "an integer divisor is 0", {"A": ints(1), "B": ints(0)})
    s.add("tensor_pow.broadcast", {"A": s.uniform(0.2, 3.0, 2, 1), "B": s.normal(3)})

    for reduction in ("mean", "none"):
        pair = {"A": s.normal(2, 3), "B": s.uniform(0.1, 0.6, 2, 3)}
        s.add(f"l1_loss.{reduction}", pair, reduction=reduction)
        s.add(f"huber_loss.{reduction}", pair, delta=0.75, reduction=reduction)
        s.add(f"smooth_l1_loss.{reduction}", pair, beta=0.5, reduction=reduction)
        s.add(f"soft_cross_entropy.{reduction}", pair, label_smoothing=0.125, reduction=reduction)
        s.add(f"kl_div.{reduction}", pair, log_target=reduction == "none", reduction=reduction)
    s.add("rms_norm.random", {"X": s.normal(2, 5), "gain": s.normal(5)}, eps=1e-3)
