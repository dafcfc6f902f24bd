"""Seeded random array work, which bench/sweep.cpp and peers/sweep.py both read."""

import math
from collections.abc import Callable
from random import Random
from typing import Any

Case = dict[str, Any]
Shape = list[int]

PER_KIND = 42
FEWEST, MOST = 2**10, 2**22  # elements, about, in a case's largest array
NARROW = (2, 3, 3, 4, 5, 7, 8, 10)


def size(rng: Random, low: float, high: float) -> int:
    """Spread evenly in its logarithm: a third are powers of two, and a third are made odd."""
    n = round(math.exp(rng.uniform(math.log(low), math.log(high))))
    return rng.choice([n, n | 1, 1 << n.bit_length() - 1])


def shape(rng: Random, least_rank: int = 1) -> Shape:
    room, sizes = size(rng, FEWEST, MOST), []
    for axes_left in range(rng.randint(least_rank, 5), 1, -1):
        most = max(2, min(room ** (1.5 / axes_left), room / 2 ** (axes_left - 1)))
        sizes.append(rng.choice(NARROW) if rng.random() < 0.35 else size(rng, most**0.4 + 1, most))
        room = max(2, room // sizes[-1])
    return rng.sample([*sizes, room], len(sizes) + 1)


def some_axes(rng: Random, rank: int) -> list[int]:
    return sorted(rng.sample(range(rank), rng.randint(1, rank)))


def broadcast(rng: Random, turn: int) -> Case:
    op = ("add", "sub", "mul", "div", "less", "maximum", "where")[turn % 7]
    full = shape(rng)

    def without(axes: list[int]) -> Shape:
        sizes = [1 if axis in axes else n for axis, n in enumerate(full)]
        while sizes[:1] == [1] and rng.random() < 0.7:
            del sizes[0]
        return sizes

    # Of the axes that one operand lacks, the other may lack none.
    lacked = some_axes(rng, len(full)) if rng.random() < 0.9 else []
    if len(lacked) == len(full) > 1:
        lacked.remove(rng.choice(lacked))
    others = [axis for axis in range(len(full)) if axis not in lacked and rng.random() < 0.3]
    case: Case = {"op": op, "shapes": rng.sample([without(lacked), without(others)], 2)}
    if op == "where":
        case["condition"] = rng.choice([full, without(some_axes(rng, len(full))[1:])])
    return case


def reduction(rng: Random, turn: int) -> Case:
    op = ("sum", "mean", "max", "argmax", "sum", "logsumexp", "softmax")[turn % 7]
    sizes = shape(rng)
    axes = some_axes(rng, len(sizes))
    if op not in ("sum", "mean", "max") or rng.random() < 0.4:
        axes = [rng.choice(axes)]
    return {"op": op, "shapes": [sizes], "axes": axes}


def permutation(rng: Random, turn: int) -> Case:
    sizes = shape(rng, least_rank=2)
    order = list(range(len(sizes)))
    while order == sorted(order):
        rng.shuffle(order)
    return {"op": "transpose", "shapes": [sizes], "axes": order}


def slicing(rng: Random, turn: int) -> Case:
    sizes = shape(rng)
    axis, step = rng.randrange(len(sizes)), (1, 2, -1, 1, 3, -2, 7)[turn % 7]
    n = sizes[axis]
    length = rng.choice([n - 1, n - 1, rng.randint(1, n - 1), rng.randint(1, n - 1), 1])
    first = rng.randint(0, n - length)
    ends = [first, first + length] if step > 0 else [first + length - 1, first - 1 - n]
    return {"op": "slice", "shapes": [sizes], "axes": [axis], "range": [*ends, step]}


def gather(rng: Random, turn: int) -> Case:
    sizes = shape(rng)
    if turn % 2:
        axis = rng.randrange(len(sizes))
        picks = rng.choice([1, sizes[axis], size(rng, 1, sizes[axis])])
        along = [picks if i == axis else n for i, n in enumerate(sizes)]
        return {"op": "gather", "shapes": [sizes], "axes": [axis], "indices": along}
    row = math.prod(sizes[1:])
    count = max(1, size(rng, FEWEST, MOST) // row)
    indices = rng.choice([[count], [count], [max(1, count // 4), min(4, count)]])
    return {"op": "take", "shapes": [sizes], "axes": [0], "indices": indices}


def product(rng: Random, turn: int) -> Case:
    k, n = size(rng, 32, 2048), size(rng, 32, 2048)
    a, b, c = (rng.choice([*NARROW, 16]) for _ in range(3))
    long, few = size(rng, 1000, 200_000), size(rng, 1, 24)
    p, q, r = (size(rng, 8, 128) for _ in range(3))
    batch, heads = size(rng, 2, 24), size(rng, 2, 8)
    m, inner, outer = (size(rng, 64, 768) for _ in range(3))
    forms: list[list[Shape]] = [
        [[10 * long], [10 * long]],
        [[n, k], [k]],
        [[k], [k, n]],
        [[long, a], [a]],
        [[n, 1], [1, k]],
        [[few, k], [k, n]],
        [[few, k], [n, k], [n]],
        [[long, a], [b, a], [b]],
        [[long // 16, a, b], [long // 16, b, c]],
        [[batch, heads, p, q], [batch, heads, q, r]],
        [[batch, 1, p, a], [heads, a, r]],
        rng.choice([[[batch, p, q], [q, r]], [[p, q], [batch, q, r]]]),
        [[m, inner], [inner, outer]],
        [[heads, m // heads, inner], [outer, inner], [outer]],
    ]
    shapes = forms[turn % len(forms)]
    return {"op": "matmul" if len(shapes) == 2 else "affine", "shapes": shapes}


KINDS: dict[str, Callable[[Random, int], Case]] = {
    "broadcasts": broadcast,
    "reductions": reduction,
    "permutations": permutation,
    "slices": slicing,
    "gathers": gather,
    "products": product,
}


def make(kind: str, seed: int) -> list[Case]:
    rng, cases = Random(f"{kind} {seed}"), list[Case]()
    for turn in range(PER_KIND):
        case = KINDS[kind](rng, turn)
        words = [case["op"], *("×".join(map(str, sizes)) or "scalar" for sizes in case["shapes"])]
        words += [f"{key} {value}" for key, value in case.items() if key not in ("op", "shapes")]
        case["type"] = rng.choice(["float32", "float64"])
        case["backward"] = rng.random() < 0.5 and case["op"] not in ("less", "argmax")
        words += [case["type"], *["with backward"] * case["backward"]]
        cases.append({"name": " ".join(words), **case})
    return cases
