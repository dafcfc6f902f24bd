"""The kernels of bench/kernels.cpp in PyTorch, on one thread; prints a JSON object per line.

    python torch_kernels.py ROWS

PyTorch gets its best case: one native op wherever it has one of the same form, backward nodes
called without the autograd engine, and sequences of one length, which it pools as a dense array.
"""

import json
import sys
import time
from collections.abc import Callable

import torch
from torch import Tensor
from torch.nn import functional as F

WIDTH, SEQUENCE_LENGTH, LOOKUPS_PER_ROW = 128, 16, 4
LEAST_CALLS, LEAST_SECONDS = 3, 0.02

Function = Callable[[Tensor], Tensor]
ONE_OP: dict[str, Function] = {
    "relu": torch.relu,
    "relu_k": F.relu6,
    "clipped_linear": lambda x: F.hardtanh(x, 0, 1),
    "hard_sigmoid": F.hardsigmoid,
    "hard_tanh": F.hardtanh,
    "hard_swish": F.hardswish,
    "hard_swish_mobilenet": F.hardswish,
    "sigmoid": torch.sigmoid,
    "tanh": torch.tanh,
    "softplus": F.softplus,
    "swish": F.silu,
    "mish": F.mish,
    "gelu": F.gelu,
    "gelu_approx": lambda x: F.gelu(x, approximate="tanh"),
    "softmax": lambda x: torch.softmax(x, 1),
    "log_softmax": lambda x: torch.log_softmax(x, 1),
}


def report(name: str, work: Callable[[], object]) -> None:
    times: list[float] = []
    total = 0.0
    with torch.no_grad():
        while len(times) < LEAST_CALLS or total < LEAST_SECONDS:
            start = time.perf_counter()
            work()
            times.append(time.perf_counter() - start)
            total += times[-1]
    print(json.dumps({"kernel": name, "seconds": min(times)}))


def report_op(name: str, function: Function, x: Tensor, *dy: Tensor) -> None:
    report(name, lambda: function(x))
    node = function(x.detach().requires_grad_()).grad_fn

    def backward() -> object:
        gradients = node(*dy)
        # The gradient of a sum is only a view until something reads it.
        return gradients.contiguous() if isinstance(gradients, Tensor) else gradients

    report(f"{name} backward", backward)


def report_dish(x: Tensor, dy: Tensor) -> None:
    def dish(x: Tensor) -> Tensor:
        return 0.5 * x * (1 + x * torch.rsqrt(1 + x * x))

    report("dish", lambda: dish(x))
    leaf = x.detach().requires_grad_()
    y = dish(leaf)
    report("dish backward", lambda: torch.autograd.grad(y, leaf, dy, retain_graph=True))


def main(rows: int) -> None:
    torch.set_num_threads(1)
    x, dy = torch.randn(2, rows, WIDTH)
    torch.ones(8, rows, WIDTH)  # leaves the allocator memory whose pages are mapped
    for name, function in ONE_OP.items():
        report_op(name, function, x, dy)
    report_dish(x, dy)

    gain, bias = (torch.randn(WIDTH, requires_grad=True) for _ in range(2))
    report_op("layer_norm", lambda x: F.layer_norm(x, (WIDTH,), gain, bias), x, dy)

    sequences = x.view(-1, SEQUENCE_LENGTH, WIDTH)
    pooled = dy[: len(sequences)]
    report_op("reduce_sum", lambda x: x.sum(1), sequences, pooled)
    report_op("reduce_mean", lambda x: x.mean(1), sequences, pooled)
    report_op("reduce_max", lambda x: x.max(1).values, sequences, pooled)

    indices = torch.randint(rows, (rows, LOOKUPS_PER_ROW))
    report_op("embedding", lambda table: F.embedding_bag(indices, table, mode="sum"), x, dy)

    weights = x.clone().requires_grad_()
    weights.grad, average = dy, x.clone()
    adam = torch.optim.AdamW([weights], weight_decay=0.01, fused=True)

    def step() -> None:
        torch.nn.utils.clip_grad_norm_(weights, 1.0, foreach=True)
        adam.step()
        average.lerp_(weights, 0.01)

    report("adam", step)


if __name__ == "__main__":
    main(int(sys.argv[1]))
