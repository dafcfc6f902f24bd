"""PyTorch or JAX under one set of names. The script's first argument chooses: torch or jax."""

import math
import os
import sys
from collections.abc import Callable
from functools import partial, reduce
from typing import Any

import numpy as np

__all__ = [
    "JAX",
    "Program",
    "data",
    "erf",
    "fold",
    "gelu",
    "grad",
    "hessian",
    "jacfwd",
    "jit",
    "jvp",
    "logsumexp",
    "pad",
    "permute",
    "real",
    "relu",
    "repeat",
    "sigmoid",
    "softmax",
    "softplus",
    "split",
    "value_and_grad",
    "wait",
    "xp",
]

os.environ.update(JAX_PLATFORMS="cpu", JAX_ENABLE_X64="1")

Program = tuple[Callable[..., Any], tuple[Any, ...]]
JAX = sys.argv[1] == "jax"

if JAX:
    import jax
    import jax.numpy as xp
    from jax import grad, hessian, jacfwd, jvp, value_and_grad
    from jax.nn import logsumexp, relu, sigmoid, softmax, softplus
    from jax.scipy.special import erf

    permute, gelu = xp.transpose, partial(jax.nn.gelu, approximate=False)
    pad, split, wait = xp.pad, xp.split, jax.block_until_ready

    def jit(f: Callable[..., Any]) -> Any:
        return jax.jit(f)

    def repeat(count: int, step: Callable[[Any], Any], y: Any) -> Any:
        return jax.lax.fori_loop(0, count, lambda _, state: step(state), y)

    def fold(step: Callable[[Any, Any], Any], y: Any, inputs: Any) -> Any:
        return jax.lax.scan(lambda state, x: (step(state, x), None), y, inputs)[0]

else:
    import torch as xp
    from torch import erf, logsumexp, relu, sigmoid, softmax
    from torch.func import hessian, jacfwd, jvp
    from torch.nn.functional import softplus

    permute, gelu = xp.permute, xp.nn.functional.gelu
    split = xp.chunk

    def pad(matrix: Any, width: int) -> Any:
        return xp.nn.functional.pad(matrix, (width,) * 4)

    def wait(results: Any) -> Any:
        return results

    def jit(f: Callable[..., Any]) -> Any:
        """PyTorch runs eagerly."""
        return f

    def grad(f: Callable[..., Any], argnums: int | tuple[int, ...] = 0) -> Callable[..., Any]:
        """Plain autograd, which is faster than torch.func.grad."""

        def gradient(*inputs: Any) -> Any:
            nested = inputs[0].requires_grad
            leaves = [x if nested else x.detach().requires_grad_() for x in inputs]
            found = xp.autograd.grad(f(*leaves), leaves, create_graph=nested)
            return found if isinstance(argnums, tuple) else found[0]

        return gradient

    def value_and_grad(f: Callable[..., Any], argnums: tuple[int, ...]) -> Callable[..., Any]:
        def both(*inputs: Any) -> Any:
            leaves = [x.detach().requires_grad_() for x in inputs]
            value = f(*leaves)
            return value.detach(), xp.autograd.grad(value, [leaves[i] for i in argnums])

        return both

    def repeat(count: int, step: Callable[[Any], Any], y: Any) -> Any:
        for _ in range(count):
            y = step(y)
        return y

    def fold(step: Callable[[Any, Any], Any], y: Any, inputs: Any) -> Any:
        return reduce(step, inputs, y)


def data(shape: tuple[int, ...], seed: int, scale: float, dtype: str = "float64") -> Any:
    i = np.arange(math.prod(shape))
    return xp.asarray(
        (scale * np.sin(seed + 0.37 * i + 1.3 * (i * i % 101))).reshape(shape).astype(dtype)
    )


def real(shape: tuple[int, ...], seed: int, scale: float) -> Any:
    return data(shape, seed, scale, "float32")
