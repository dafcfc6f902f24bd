"""The programs of bench/programs/field_programs.cpp in PyTorch or JAX."""

import math
from typing import Any

import numpy as np

from framework import (
    Program,
    data,
    erf,
    fold,
    grad,
    logsumexp,
    pad,
    real,
    repeat,
    sigmoid,
    split,
    value_and_grad,
    xp,
)


def heat() -> Program:
    """The gradient of the misfit after 20 steps of the heat equation."""

    def run(observed: Any, start: Any, diffusivity: Any) -> Any:
        def misfit(first: Any, k: Any) -> Any:
            def step(u: Any) -> Any:
                p = pad(u, 1)
                around = p[:-2, 1:-1] + p[2:, 1:-1] + p[1:-1, :-2] + p[1:-1, 2:]
                return u + k * (around - 4 * u)

            return ((repeat(20, step, first) - observed) ** 2).sum()

        return grad(misfit, (0, 1))(start, diffusivity)

    plate = (256, 256)
    return run, (data(plate, 0, 0.1), data(plate, 1, 1), data(plate, 2, 0.05) + 0.15)


def black_scholes() -> Program:
    """How the prices of a million call options change with spot, volatility and time left."""

    def cdf(x: Any) -> Any:
        return 0.5 * (1 + erf(x / math.sqrt(2)))

    def run(strike: Any, *market: Any) -> Any:
        def price(s: Any, sigma: Any, t: Any) -> Any:
            rate = 0.03
            spread = sigma * xp.sqrt(t)
            d1 = (xp.log(s / strike) + (rate + 0.5 * sigma * sigma) * t) / spread
            return (s * cdf(d1) - strike * xp.exp(-rate * t) * cdf(d1 - spread)).sum()

        return grad(price, (0, 1, 2))(*market)

    options = (1000000,)
    return run, (
        data(options, 0, 20) + 100,
        data(options, 1, 30) + 100,
        data(options, 2, 0.15) + 0.3,
        data(options, 3, 0.9) + 1,
    )


def sinkhorn() -> Program:
    """The gradient of the cost of transport, after 20 iterations in log space."""

    def run(source: Any, target: Any) -> Any:
        def transport(x: Any) -> Any:
            cost = ((x[:, None] - target[None]) ** 2).sum(-1)
            kernel = -cost / 0.1

            def step(potentials: Any) -> Any:
                f = -math.log(300) - logsumexp(kernel + potentials[1], 1, keepdims=True)
                return f, -math.log(200) - logsumexp(kernel + f, 0, keepdims=True)

            start = xp.zeros((300, 1), dtype=x.dtype), xp.zeros((1, 200), dtype=x.dtype)
            f, g = repeat(20, step, start)
            return (xp.exp(kernel + f + g) * cost).sum()

        return grad(transport)(source)

    return run, (real((300, 2), 0, 1), real((200, 2), 1, 0.8))


def gru_by_hand() -> Program:
    """The weights' gradient through 50 steps of a gated recurrent cell."""

    def run(inputs: Any, start: Any, *weights: Any) -> Any:
        def loss(w: Any, u: Any, b: Any) -> Any:
            def cell(h: Any, x: Any) -> Any:
                seen, held = split(x @ w + b, 3, 1), split(h @ u, 3, 1)
                reset = sigmoid(seen[0] + held[0])
                update = sigmoid(seen[1] + held[1])
                return (1 - update) * xp.tanh(seen[2] + reset * held[2]) + update * h

            last = fold(cell, start, inputs)
            return (last * last).sum()

        return grad(loss, (0, 1, 2))(*weights)

    return run, (
        real((50, 32, 24), 0, 1),
        real((32, 64), 1, 0.5),
        real((24, 192), 2, 0.2),
        real((64, 192), 3, 0.15),
        real((192,), 4, 0.1),
    )


def hierarchical() -> Program:
    """The log-density of a regression with an intercept for each group, and its gradient."""

    def run(group: Any, x: Any, y: Any, *parameters: Any) -> Any:
        def density(z: Any, beta: Any, mu: Any, log_tau: Any, log_sigma: Any) -> Any:
            tau, sigma = xp.exp(log_tau), xp.exp(log_sigma)
            intercepts = mu + tau * z
            error = (y - intercepts[group] - x @ beta) / sigma
            normal_priors = -0.5 * ((z * z).sum() + ((beta * beta).sum() + mu * mu) / 25)
            scale_priors = log_tau - xp.log1p(tau * tau) + log_sigma - sigma
            return normal_priors + scale_priors - 0.5 * (error * error).sum() - 919 * log_sigma

        value, gradients = value_and_grad(density, (0, 1, 2, 3, 4))(*parameters)
        return value, *gradients

    return run, (
        xp.asarray(np.arange(919) ** 2 // 7 % 85),
        data((919, 3), 0, 1),
        data((919,), 1, 2),
        data((85,), 2, 1),
        data((3,), 3, 0.5),
        data((), 4, 1),
        data((), 5, 0.5),
        data((), 6, 0.5),
    )


def total_variation() -> Program:
    """An image's distance from a noisy one plus its total variation, and the gradient."""

    def run(noisy: Any, image: Any) -> Any:
        def loss(u: Any) -> Any:
            down, across = xp.diff(u, 1, 0)[:, :-1], xp.diff(u, 1, 1)[:-1]
            edges = xp.sqrt((down * down + across * across).sum(-1) + 1e-4)
            return 0.5 * ((u - noisy) ** 2).sum() + 0.1 * edges.sum()

        value, gradients = value_and_grad(loss, (0,))(image)
        return value, *gradients

    return run, (real((512, 512, 3), 0, 0.5) + 0.5, real((512, 512, 3), 1, 0.4) + 0.5)


PROGRAMS = (heat, black_scholes, sinkhorn, gru_by_hand, hierarchical, total_variation)
