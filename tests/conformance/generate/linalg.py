"""Linear algebra and einsum."""

from __future__ import annotations

import numpy as np
import torch
from torch import Tensor

from .common import Array, Attrs, Op, Tensors, floats, number, numbered
from .suite import Suite


def symmetric(a: Tensor) -> Tensor:
    return (a + a.mT) / 2


def signs_of(columns: Tensor) -> Tensor:
    """The signs that make the first of each column's largest elements positive, as a row."""
    sizes = columns.detach().abs()
    first = (sizes >= 0.999 * sizes.amax(-2, keepdim=True)).int().argmax(-2, keepdim=True)
    return columns.detach().gather(-2, first).sign()


def solve_triangular(i: Tensors, a: Attrs) -> Tensor:
    return torch.linalg.solve_triangular(
        i["A"].mT if a["transpose"] else i["A"],
        i["B"],
        upper=a["upper"] != a["transpose"],
        unitriangular=a["unitriangular"],
    )


def cholesky_solve(i: Tensors, a: Attrs) -> Tensor:
    # PyTorch reads one triangle, but would give the other a gradient too.
    return torch.cholesky_solve(i["B"], i["A"].triu() if a["upper"] else i["A"].tril(), **a)


def slogdet(i: Tensors, a: Attrs) -> Tensors:
    sign, logabsdet = torch.linalg.slogdet(i["A"])
    return {"sign": sign.detach().int(), "logabsdet": logabsdet}


def qr(i: Tensors, a: Attrs) -> Tensors:
    q, r = torch.linalg.qr(i["A"])
    signs = r.detach().diagonal(0, -2, -1).sign()
    return {"Q": q * signs.unsqueeze(-2), "R": r * signs.unsqueeze(-1)}


def eigh(i: Tensors, a: Attrs) -> Tensors:
    values, vectors = torch.linalg.eigh(symmetric(i["A"]))
    return {"eigenvalues": values, "eigenvectors": vectors * signs_of(vectors)}


def svd(i: Tensors, a: Attrs) -> Tensors:
    u, values, vh = torch.linalg.svd(i["A"], full_matrices=False)
    return {"U": u * signs_of(u), "S": values, "Vh": vh * signs_of(u).mT}


OPS: dict[str, Op] = {
    "cholesky": Op(lambda i, a: torch.linalg.cholesky(symmetric(i["A"]), **a)),
    "cholesky_solve": Op(cholesky_solve),
    "solve": Op(lambda i, a: torch.linalg.solve(i["A"], i["B"])),
    "solve_triangular": Op(solve_triangular),
    "inv": Op(lambda i, a: torch.linalg.inv(i["A"])),
    "det": Op(lambda i, a: torch.linalg.det(i["A"])),
    "slogdet": Op(slogdet),
    "qr": Op(qr),
    "eigh": Op(eigh),
    "eigvalsh": Op(lambda i, a: torch.linalg.eigvalsh(symmetric(i["A"]))),
    "svd": Op(svd),
    "svdvals": Op(lambda i, a: torch.linalg.svdvals(i["A"])),
    "pinv": Op(lambda i, a: torch.linalg.pinv(i["A"])),
    "lstsq": Op(lambda i, a: torch.linalg.lstsq(i["A"], i["B"], driver="gelsd").solution),
    "einsum": Op(lambda i, a: torch.einsum(a["equation"], *numbered(i, "X"))),
    "dot": Op(lambda i, a: torch.dot(i["A"], i["B"])),
    "outer": Op(lambda i, a: torch.outer(i["A"], i["B"])),
    "trace": Op(lambda i, a: torch.trace(i["A"])),
    "cross": Op(lambda i, a: torch.linalg.cross(i["A"], i["B"], dim=a["axis"])),
    "kron": Op(lambda i, a: torch.kron(i["A"], i["B"])),
}


def spread(s: Suite, *shape: int, positive: bool = False) -> Array:
    """Matrices whose singular values are 1, 2, 3 and so on, and which are otherwise random."""
    *batch, rows, columns = shape
    k = min(rows, columns)
    u = np.linalg.qr(s.normal(*batch, rows, k)).Q
    v = u if positive else np.linalg.qr(s.normal(*batch, columns, k)).Q
    return floats((u * np.arange(1, k + 1)) @ v.swapaxes(-1, -2))


def linalg_cases(s: Suite) -> None:
    n = s.dim(3, 4)
    s.add("cholesky.batch", {"A": spread(s, 2, n, n, positive=True)}, upper=False)
    s.add("cholesky.upper", {"A": spread(s, n, n, positive=True)}, upper=True)
    s.refuse("cholesky.indefinite", "not positive", {"A": floats([[1, 2], [2, 1]])}, upper=False)
    s.add("solve.broadcast", {"A": spread(s, 2, 1, n, n), "B": s.normal(2, n, 2)})
    s.add("solve.vectors", {"A": spread(s, 2, n, n), "B": s.normal(2, n)})
    singular = floats([[1, 2], [2, 4]])
    s.refuse("solve.singular", "singular", {"A": singular, "B": s.normal(2)})
    for name, upper in (("lower", False), ("upper", True)):
        inputs = {"A": floats(s.normal(n, n, scale=0.3) + 2 * np.eye(n)), "B": s.normal(2, n, 2)}
        s.add(f"cholesky_solve.{name}", inputs, upper=upper)
        s.add(f"solve_triangular.{name}", inputs, upper=upper, transpose=upper, unitriangular=upper)
    for op in ("inv", "det", "slogdet"):
        s.add(f"{op}.batch", {"A": spread(s, 2, 3, 3)})
    for op in ("eigh", "eigvalsh"):
        s.add(f"{op}.indefinite", {"A": floats(spread(s, 2, n, n, positive=True) - 2 * np.eye(n))})
    for op in ("qr", "svd"):
        s.add(f"{op}.tall", {"A": spread(s, 2, n + 1, 2)})
    wide = floats(s.normal(3, n + 1, scale=0.1) + np.eye(3, n + 1) * [[-1], [2], [3]])
    for op in ("qr", "svd", "svdvals", "pinv"):
        s.add(f"{op}.wide", {"A": wide})
    s.add("lstsq.tall", {"A": spread(s, n + 1, 3), "B": s.normal(n + 1, 2)})

    for name, equation, shapes in (
        ("attention", "bqhd,bkhd->bhqk", [(2, 2, 2, n), (2, 3, 1, n)]),
        ("bilinear", "bi,oij,bj->bo", [(2, n), (2, n, 3), (2, 3)]),
        ("implicit", "...jj,Ki...", [(2, n, n), (2, 3, 1)]),
    ):
        operands = number([s.normal(*shape) for shape in shapes], "X")
        s.add(f"einsum.{name}", operands, equation=equation)
    s.refuse("einsum.sizes", "sizes differ", {"X0": s.normal(2), "X1": s.normal(3)}, equation="i,i")
    s.add("dot.vectors", {"A": s.normal(n), "B": s.normal(n)})
    s.add("outer.vectors", {"A": s.normal(n), "B": s.normal(2)})
    s.add("trace.wide", {"A": s.normal(2, n)})
    s.add("cross.columns", {"A": s.normal(3, 2), "B": s.normal(3, 1)}, axis=0)
    s.add("kron.matrices", {"A": s.normal(2, 2), "B": s.normal(2, n)})
