"""The cases of bench/sweep.cpp in PyTorch, on one thread.

    python sweep.py SECONDS_FOR_EACH FILE

Where PyTorch has several ways to do the work, the fastest counts. Views are copied, as ours are.
"""

import json
import math
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional as F

import calls

Way = Callable[..., Tensor]
PLAIN: dict[str, Way] = {
    **{name: getattr(torch, name) for name in "add sub mul div less maximum matmul".split()},
    "affine": F.linear,
}


def noise(stream: int, shape: list[int]) -> Tensor:
    return torch.from_numpy(calls.noise(stream, math.prod(shape))).view(shape)


def copy(view: Tensor) -> Tensor:
    return view.clone(memory_format=torch.contiguous_format)


def slice_way(axis: int, size: int, start: int, stop: int, step: int) -> Way:
    """A negative step is a flip of the same positions."""
    taken = range(size)[start:stop:step]
    key = (*[slice(None)] * axis, slice(min(taken), max(taken) + 1, abs(step)))
    return (lambda x: copy(x[key])) if step > 0 else (lambda x: x[key].flip(axis).contiguous())


def ways(case: dict[str, Any]) -> list[Way]:
    op, axes, shape = case["op"], case.get("axes", [0]), case["shapes"][0]
    axis = axes[0]
    if "indices" in case:
        indices = ((noise(1, case["indices"]) + 1) / 2 * shape[axis]).long()
    match op:
        case "where":
            return [partial(torch.where, noise(2, case["condition"]) > 0)]
        case "max" if len(axes) == 1:
            return [lambda x: x.amax(axes), lambda x: x.max(axis).values]
        case "max":
            return [lambda x: x.amax(axes)]
        case "sum" | "mean":
            return [partial(getattr(torch, op), dim=axes)]
        case "argmax":
            return [lambda x: x.argmax(axis), lambda x: x.max(axis).indices]
        case "logsumexp" | "softmax":
            return [partial(getattr(torch, op), dim=axis)]
        case "transpose":
            return [lambda x: copy(x.permute(axes))]
        case "slice":
            return [slice_way(axis, shape[axis], *case["range"])]
        case "gather":
            return [lambda x: x.gather(axis, indices)]
        case "take":
            flat, result = indices.view(-1), [*indices.shape, *shape[1:]]
            return [lambda x: x.index_select(0, flat).view(result), lambda x: x[indices]]
    return [PLAIN[op]]


def with_backward(way: Way, inputs: list[Tensor], dy: Tensor) -> tuple[Tensor, ...]:
    y = way(*inputs)
    return y.detach(), *(dx.contiguous() for dx in torch.autograd.grad(y, inputs, dy))


def measure(case: dict[str, Any], seconds: float) -> None:
    dtype, shift = getattr(torch, case["type"]), 2 if case["op"] == "div" else 0
    inputs = [(noise(i, shape) + shift * i).to(dtype) for i, shape in enumerate(case["shapes"])]
    work: list[Callable[[], Any]] = [partial(way, *inputs) for way in ways(case)]
    if case["backward"]:
        dy = noise(2, work[0]().shape).to(dtype)
        leaves = [x.requires_grad_() for x in inputs]
        work = [partial(with_backward, way, leaves, dy) for way in ways(case)]
    calls.report(case["name"], work, seconds)


if __name__ == "__main__":
    torch.set_num_threads(1)
    for line in Path(sys.argv[2]).read_text(encoding="utf-8").splitlines():
        measure(json.loads(line), float(sys.argv[1]))
