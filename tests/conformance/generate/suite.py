"""Draws the inputs of a case, confirms its values and writes it."""

from __future__ import annotations

import json
import math
import zlib
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import torch

from .case_file import write_safetensors
from .common import (
    DEFINITION,
    TOL32,
    Array,
    Arrays,
    Attrs,
    Op,
    Result,
    floats,
    ints,
    number,
    require,
    worst_error,
)
from .second_order import along

TOL_EXACT = 1e-11  # two float64 peers that both compute the true formula
TOL_FINITE_DIFFERENCE = 1e-5
TAILS = (7, 17, 33, 67)
EXTREMES = (-1e4, -90.0, -30.0, -20.0, 20.0, 30.0, 90.0, 1e4)


def run_torch(
    op: Op,
    inputs: Arrays,
    attrs: Attrs,
    upstream: Arrays | None = None,
    dtype: torch.dtype = torch.float64,
) -> Result:
    """Compute the outputs and, given upstream gradients, the gradients of the inputs."""
    tensors = {name: torch.from_numpy(np.array(value)) for name, value in inputs.items()}
    tensors = {name: t.to(dtype) if t.is_floating_point() else t for name, t in tensors.items()}
    leaves = {
        name: t.requires_grad_()
        for name, t in tensors.items()
        if upstream and t.is_floating_point() and name not in op.constants
    }
    found = op.torch_fn(tensors, attrs)
    outputs = found if isinstance(found, dict) else {"Y": found}
    if upstream:
        total = sum(
            (outputs[name] * torch.from_numpy(d).to(dtype)).sum() for name, d in upstream.items()
        )
        (
            total + sum(0 * leaf.sum() for leaf in leaves.values())
        ).backward()  # unused inputs get zeros
    return (
        {name: t.detach().numpy() for name, t in outputs.items()},
        {name: leaf.grad.numpy() for name, leaf in leaves.items()},
    )


@dataclass
class Suite:
    """Draws inputs, checks cases and writes them."""

    out_dir: Path
    ops: dict[str, Op]
    rng: np.random.Generator
    names: set[str] = field(default_factory=set)
    counts: Counter[str] = field(default_factory=Counter)
    ops_with_second: set[str] = field(default_factory=set)
    worst32: tuple[float, str] = (0.0, "")

    def dim(self, low: int = 2, high: int = 5) -> int:
        return int(self.rng.integers(low, high + 1))

    def tail(self, limit: int = 67) -> int:
        return int(self.rng.choice([n for n in TAILS if n <= limit]))

    def normal(self, *shape: int, scale: float = 1.0) -> Array:
        return floats(self.rng.normal(0.0, scale, shape))

    def uniform(self, low: float, high: float, *shape: int) -> Array:
        return floats(self.rng.uniform(low, high, shape))

    def tied(self, *shape: int) -> Array:
        return floats(self.rng.integers(-2, 1, shape))

    def extreme(self, *shape: int) -> Array:
        """Every one of EXTREMES, and ordinary values, in random places."""
        pool = np.concatenate([EXTREMES, self.normal(3)])
        return floats(self.rng.permutation(np.resize(pool, math.prod(shape))).reshape(shape))

    def indices(self, low: int, high: int, *shape: int) -> Array:
        return self.rng.integers(low, high, shape).astype(np.int32)

    def lengths(self, empty: bool = False, longest: int = 5) -> Array:
        """Unsorted lengths with a 1 and a tie; `empty` adds zeros at the start, middle and end."""
        tie = self.dim(2, longest - 1)
        found = [tie, 1, self.dim(tie + 1, longest), tie]
        return ints(0, *found[:2], 0, *found[2:], 0) if empty else ints(*found)

    def ragged(self, width: int, empty: bool = False, longest: int = 5) -> Arrays:
        lengths = self.lengths(empty, longest)
        return {"X": self.normal(int(lengths.sum()), width), "lengths": lengths}

    def sequences(self, lengths: Array, width: int) -> Arrays:
        return number([self.normal(int(n), width) for n in lengths], "X")

    def add(self, name: str, inputs: Arrays, *, with_thinc: bool = True, **attrs: Any) -> None:
        """Write case `<op>.<variant>`; `with_thinc=False` where Thinc is wrong or cannot do it."""
        try:
            self._add(name, inputs, with_thinc, attrs)
        except Exception as error:
            error.add_note(f"in case {name}")
            raise

    def refuse(self, name: str, cause: str, inputs: Arrays, **attrs: Any) -> None:
        self.counts["refusals"] += 1
        self._write(name, {"in": inputs}, attrs, {"source": DEFINITION, "error": cause})

    def _add(self, name: str, inputs: Arrays, with_thinc: bool, attrs: Attrs) -> None:
        op = self.ops[name.split(".")[0]]
        outputs, _ = run_torch(op, inputs, attrs)
        upstream = {
            key: self.normal(*value.shape)
            for key, value in outputs.items()
            if op.differentiable and value.dtype.kind == "f"
        }
        outputs, grads = run_torch(op, inputs, attrs, upstream)
        metadata = {"source": op.reference}
        if with_thinc and op.thinc_fn:
            copies = [
                {key: value.copy() for key, value in group.items()} for group in (inputs, upstream)
            ]
            peer_outputs, peer_grads = op.thinc_fn(copies[0], attrs, copies[1])
            error = max(worst_error(peer_outputs, outputs), worst_error(peer_grads, grads))
            require(error, op.thinc_tol or TOL_EXACT, "Thinc against the reference")
            self.counts["cross-checked with Thinc"] += 1
            metadata["source"] = f"{op.reference}; checked against thinc"
            if op.thinc_tol is None or op.store_thinc:
                outputs |= {
                    key: value.astype(outputs[key].dtype) for key, value in peer_outputs.items()
                }
                grads |= {key: value.astype(np.float64) for key, value in peer_grads.items()}
                metadata["source"] = f"thinc; checked against {op.reference}"
                if attrs.get("kind") == "radam":
                    metadata["source"] = (
                        f"thinc with its step count corrected; checked against {op.reference}"
                    )
                if op.thinc_tol:
                    metadata["rtol"] = repr(op.thinc_tol)
        if upstream:
            self.counts["with gradients"] += 1
            self._check_gradients(name, op, inputs, attrs, upstream, grads)
        outputs32, grads32 = run_torch(op, inputs, attrs, upstream, torch.float32)
        error = max(worst_error(outputs32, outputs), worst_error(grads32, grads))
        require(error, TOL32, "PyTorch float32")
        self.worst32 = max(self.worst32, (error, name))
        groups = {"in": inputs, "out": outputs, "dout": upstream, "din": grads}
        self._write(name, groups, attrs, metadata)
        if grads and all(grad.size for grad in grads.values()):
            self._add_second(name.split(".")[0], groups, attrs, metadata)

    def _add_second(
        self, op_name: str, groups: dict[str, Arrays], attrs: Attrs, metadata: dict[str, str]
    ) -> None:
        """Repeat an op's first case that is smooth and tame, with derivatives along a direction."""
        if op_name in self.ops_with_second:
            return
        op, inputs, upstream = self.ops[op_name], groups["in"], groups["dout"]
        rng, step = np.random.default_rng(zlib.crc32(op_name.encode())), 2.0**-20
        direction = {key: floats(rng.uniform(-1, 1, g.shape)) for key, g in groups["din"].items()}
        exact, rough = (
            along(op, inputs, attrs, upstream, direction, dtype)
            for dtype in (torch.float64, torch.float32)
        )
        right, left = (
            run_torch(
                op, inputs | {k: inputs[k] + h * v for k, v in direction.items()}, attrs, upstream
            )
            for h in (step, -step)
        )
        for want, want32, after, before in zip(exact, rough, right, left, strict=True):
            differences = {key: (after[key] - before[key]) / (2 * step) for key in want}
            if not (
                worst_error(differences, want) <= TOL_FINITE_DIFFERENCE
                and worst_error(want32, want) <= TOL32 / 4
            ):
                return
        self.ops_with_second.add(op_name)
        self.counts["with second derivatives"] += 1
        tangents = {"tin": direction, "tout": exact[0], "tdin": exact[1]}
        self._write(f"{op_name}.second", groups | tangents, attrs, metadata)

    def _check_gradients(
        self, name: str, op: Op, inputs: Arrays, attrs: Attrs, upstream: Arrays, grads: Arrays
    ) -> None:
        """Probe each gradient at up to 32 elements, and along two directions that move them all."""
        rng, step = np.random.default_rng(zlib.crc32(name.encode())), 2.0**-20
        centre, _ = run_torch(op, inputs, attrs)

        def slope(key: str, direction: Array, h: float) -> float:
            moved, _ = run_torch(op, inputs | {key: inputs[key] + h * direction}, attrs)
            return (
                sum(float(((moved[out] - centre[out]) * d).sum()) for out, d in upstream.items())
                / h
            )

        for key, grad in grads.items():
            singles = [
                np.eye(1, grad.size, k).reshape(grad.shape) for k in rng.permutation(grad.size)[:32]
            ]
            dense = [
                rng.choice([-1.0, 1.0], grad.shape) / math.sqrt(grad.size)
                for _ in range(2)
                if grad.size
            ]
            for direction in singles + dense:
                right, left = slope(key, direction, step), slope(key, direction, -step)
                stored = float((grad * direction).sum())
                error = abs((right + left) / 2 - stored) / (1 + abs(stored))
                bend = abs(right - left) / (1 + abs(stored))
                if error > TOL_FINITE_DIFFERENCE and bend > min(error, 1e-3):
                    self.counts["probes skipped at kinks"] += 1
                    continue
                require(error, TOL_FINITE_DIFFERENCE, f"finite differences of {key}")
                self.counts["finite-difference probes"] += 1

    def _write(
        self, name: str, groups: dict[str, Arrays], attrs: Attrs, metadata: dict[str, str]
    ) -> None:
        if name in self.names:
            raise RuntimeError(f"two cases are named {name}")
        self.names.add(name)
        tensors = {
            f"{group}.{key}": value
            for group, arrays in groups.items()
            for key, value in arrays.items()
        }
        given = {
            k: v
            for k, v in tensors.items()
            if k.startswith(("in.", "dout.", "tin.")) and v.dtype.kind == "f"
        }
        require(
            worst_error({k: floats(v) for k, v in given.items()}, given),
            0.0,
            "inputs exact in float32",
        )
        header = {"op": name.split(".")[0], "attrs": json.dumps(attrs)} | metadata
        write_safetensors(self.out_dir / f"{name}.safetensors", tensors, header)
