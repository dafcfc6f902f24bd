"""How an op is described, the comparison, and helpers that the families share."""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import thinc.api
from numpy.typing import NDArray
from torch import Tensor

Array = NDArray[Any]
Arrays = dict[str, Array]
Tensors = dict[str, Tensor]
Attrs = dict[str, Any]
Result = tuple[Arrays, Arrays]  # outputs, gradients of the inputs
TorchFn = Callable[[Tensors, Attrs], Tensor | Tensors]  # a lone tensor is "Y"
ThincFn = Callable[[Arrays, Attrs, Arrays], Result]  # inputs, attrs, upstream

TOL64 = 1e-10
TOL32 = 2e-5
DEFINITION = "definition"

NUMPY_OPS = thinc.api.NumpyOps(use_blis=False)  # BLIS refuses float64
BASE_OPS = thinc.api.Ops()


@dataclass(frozen=True)
class Op:
    """How the two peers compute one operation."""

    torch_fn: TorchFn
    thinc_fn: ThincFn | None = None
    thinc_tol: float | None = None  # None: Thinc is exact, and its values are stored
    store_thinc: bool = False  # store Thinc's inexact values, with an `rtol`
    differentiable: bool = True
    constants: tuple[str, ...] = ()  # float inputs that get no gradient
    reference: str = "torch float64"


def numbered(items: dict[str, Any], prefix: str) -> list[Any]:
    """Return the entries prefix0, prefix1, ... that stand for a list."""
    names = itertools.takewhile(items.__contains__, (f"{prefix}{i}" for i in itertools.count()))
    return [items[name] for name in names]


def number(items: Sequence[Any], prefix: str) -> dict[str, Any]:
    return {f"{prefix}{i}": item for i, item in enumerate(items)}


def split(x: Tensor, lengths: Tensor) -> tuple[Tensor, ...]:
    return x.split(lengths.tolist()) if len(lengths) else ()


def ints(*values: Any) -> Array:
    return np.array(values, dtype=np.int32)


def floats(values: Any) -> Array:
    """Return float64 values that float32 holds exactly."""
    return np.asarray(values, dtype=np.float32).astype(np.float64)


def worst_error(got: Arrays, want: Arrays) -> float:
    """The comparison rule of docs/conformance.md, over the tensors in `got`."""
    worst = 0.0
    for name, value in got.items():
        expected = want[name]
        if value.shape != expected.shape or not np.isfinite(value).all():
            return math.inf
        if expected.dtype.kind != "f":
            worst = worst if value.tolist() == expected.tolist() else math.inf
        elif value.size:
            worst = max(worst, float((abs(value - expected) / (1 + abs(expected))).max()))
    return worst


def require(error: float, tolerance: float, what: str) -> None:
    if not error <= tolerance:
        raise RuntimeError(f"{what}: error {error:.3g} exceeds {tolerance:.3g}")
