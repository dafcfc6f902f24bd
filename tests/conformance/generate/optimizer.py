"""The update kernels and the optimizers."""

from __future__ import annotations

import math
from typing import Any
from unittest import mock

import numpy as np
import thinc.api
import torch
from torch import Tensor

from .common import (
    BASE_OPS,
    NUMPY_OPS,
    TOL32,
    Arrays,
    Attrs,
    Op,
    Result,
    Tensors,
    require,
    worst_error,
)
from .suite import Suite

OPS: dict[str, Op] = {}


def adam(i: Tensors, a: Attrs) -> Tensors:
    mom1 = torch.lerp(i["gradient"], i["mom1"], a["beta1"])
    mom2 = torch.lerp(i["gradient"] ** 2, i["mom2"], a["beta2"])
    weights = i["weights"] - a["learn_rate"] * mom1 / (a["mod_rate"] * mom2.sqrt() + a["eps"])
    return {"weights": weights, "mom1": mom1, "mom2": mom2}


def thinc_adam(i: Arrays, a: Attrs, d: Arrays) -> Result:
    weights, _, mom1, mom2 = BASE_OPS.adam(**i, **a)
    return {"weights": weights, "mom1": mom1, "mom2": mom2}, {}


def averaged(ema: Tensor, weights: Tensor, t: int, max_decay: float = 0.9999) -> Tensor:
    return torch.lerp(weights, ema, min(max_decay, (1 + t) / (10 + t)))


def thinc_update_averages(i: Arrays, a: Attrs, d: Arrays) -> Result:
    NUMPY_OPS.update_averages(i["ema"], i["weights"], **a)
    return {"Y": i["ema"]}, {}


def clipped(gradient: Tensor, threshold: float) -> Tensor:
    norm = float(gradient.double().norm())
    return gradient * (threshold / norm) if norm > threshold else gradient.clone()


def optimizer(i: Tensors, a: Attrs) -> Tensors:
    """torch.optim, with Thinc's placing of eps, clipping, decay and averaging."""
    w, rate = i["W"].clone(), a["learn_rate"]
    options = {} if a["kind"] == "sgd" else {"betas": (a["beta1"], a["beta2"]), "eps": a["eps"]}
    kinds = {"sgd": torch.optim.SGD, "adam": torch.optim.Adam, "radam": torch.optim.RAdam}
    stepper = kinds[a["kind"]]([w], lr=rate, **options)
    steps, averages = [], [torch.zeros_like(w)]
    for t, gradient in enumerate(i["grads"], 1):
        gradient = gradient + (0.0 if a["L2_is_weight_decay"] else a["L2"]) * w
        w.grad = clipped(gradient, a["grad_clip"] or math.inf)
        if a["kind"] == "adam":
            stepper.param_groups[0]["eps"] = a["eps"] / math.sqrt(1 - a["beta2"] ** t)
        stepper.step()
        if a["L2_is_weight_decay"]:
            w.mul_(1 - rate * a["L2"])
        steps.append(w.clone())
        averages.append(averaged(averages[-1], w, t))
    return {"W": torch.stack(steps)} | (
        {"averages": torch.stack(averages[1:])} if a["use_averages"] else {}
    )


class CountingOptimizer(thinc.api.Optimizer):
    """Thinc's Optimizer, except that RAdam's first step is step 1 and not step 2."""

    def _radam(
        self, ops: Any, weights: Any, grad: Any, lr_scale: float, key: Any, nr_upd: int
    ) -> Any:
        self.nr_update[key] -= 1
        result = super()._radam(ops, weights, grad, lr_scale, key, nr_upd)
        self.nr_update[key] += 1
        return result


def thinc_trajectory(i: Arrays, a: Attrs, dtype: type) -> Arrays:
    options = {name: value for name, value in a.items() if name != "kind"}
    if a["kind"] == "radam":
        stepper = CountingOptimizer(use_radam=True, **options)
    else:
        stepper = {"adam": thinc.api.Adam, "sgd": thinc.api.SGD}[a["kind"]](**options)
    w, key = i["W"].astype(dtype), (0, "W")
    stepper.mom1[key], stepper.mom2[key] = np.zeros(w.size, dtype), np.zeros(w.size, dtype)
    average = np.zeros_like(w)
    if a["use_averages"]:
        stepper.averages[key] = average
    steps, averages = [], []
    for gradient in i["grads"]:
        w, _ = stepper(key, w, gradient.astype(dtype))
        steps.append(w.copy())
        averages.append(average.copy())
    return {"W": np.stack(steps)} | ({"averages": np.stack(averages)} if a["use_averages"] else {})


def thinc_optimizer(i: Arrays, a: Attrs, d: Arrays) -> Result:
    """Run the Optimizer in float64 (on the base Ops), and check it against its float32 self."""
    with mock.patch("thinc.optimizers.get_array_ops", return_value=BASE_OPS):
        exact = thinc_trajectory(i, a, np.float64)
    require(
        worst_error(thinc_trajectory(i, a, np.float32), exact), TOL32, "Thinc's float32 optimizer"
    )
    return exact, {}


OPS["adam"] = Op(adam, thinc_adam, differentiable=False)
OPS["update_averages"] = Op(
    lambda i, a: averaged(**i, **a), thinc_update_averages, differentiable=False
)
OPS["clip_gradient"] = Op(
    lambda i, a: clipped(i["X"], a["threshold"]),
    lambda i, a, d: ({"Y": NUMPY_OPS.clip_gradient(i["X"], a["threshold"])}, {}),
    differentiable=False,
)
OPS["optimizer"] = Op(optimizer, thinc_optimizer, differentiable=False)


def optimizer_cases(s: Suite) -> None:
    for variant, mod_rate in (("plain", 1.0), ("mod_rate", 2.0)):
        n = s.tail()
        state = {
            "weights": s.normal(n),
            "gradient": s.normal(n),
            "mom1": s.normal(n),
            "mom2": s.uniform(0.1, 2, n),
        }
        s.add(
            f"adam.{variant}",
            state,
            beta1=0.9,
            beta2=0.999,
            eps=1e-8,
            learn_rate=0.1,
            mod_rate=mod_rate,
        )
    for variant, t in (("early", s.dim()), ("capped", 5000)):
        s.add(
            f"update_averages.{variant}",
            {"ema": s.normal(33), "weights": s.normal(33)},
            t=t,
            max_decay=0.99,
        )
    s.add("clip_gradient.above", {"X": s.normal(s.dim(), 17)}, threshold=2.0)
    s.add("clip_gradient.below", {"X": s.normal(s.tail())}, threshold=100.0)
    s.add("clip_gradient.huge", {"X": s.normal(s.tail(), scale=1e20)}, threshold=1.0)

    common = {
        "learn_rate": 0.05,
        "L2": 0.0,
        "L2_is_weight_decay": True,
        "grad_clip": 0.0,
        "use_averages": False,
    }
    moments = {"beta1": 0.9, "beta2": 0.999, "eps": 1e-8}
    variants: dict[str, Attrs] = {
        "adam": {},
        "adam_defaults": {"learn_rate": 0.001, "grad_clip": 1.0, "use_averages": True},
        "adam_large_eps": {"eps": 0.01, "beta1": 0.8, "beta2": 0.95},
        "adam_l2": {"L2": 0.3, "L2_is_weight_decay": False, "grad_clip": 2.0},
        "adam_decoupled": {"L2": 0.3, "grad_clip": 2.0, "use_averages": True},
        "radam": {"learn_rate": 0.2},
        "radam_decoupled": {
            "learn_rate": 0.2,
            "beta2": 0.9,
            "L2": 0.1,
            "grad_clip": 2.0,
            "use_averages": True,
        },
        "sgd": {},
        "sgd_l2": {"L2": 0.3, "L2_is_weight_decay": False, "grad_clip": 2.0, "use_averages": True},
    }
    for variant, changes in variants.items():
        kind = variant.split("_")[0]
        shape = (67,) if variant == "adam" else (s.dim(2, 4), 7)
        norms = s.rng.permutation(np.geomspace(0.3, 8.0, 10))  # on both sides of every grad_clip
        grads = np.stack(
            [s.normal(*shape, scale=norm / math.sqrt(math.prod(shape))) for norm in norms]
        )
        grads[..., 0] = 0.0
        attrs = {"kind": kind} | common | ({} if kind == "sgd" else moments) | changes
        s.add(f"optimizer.{variant}", {"W": s.normal(*shape), "grads": grads}, **attrs)
