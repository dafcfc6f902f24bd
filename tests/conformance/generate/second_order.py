"""A case's derivatives along a direction: of its outputs, and of its gradients."""

from __future__ import annotations

import numpy as np
import torch
from torch import Tensor

from .common import Arrays, Attrs, Op, Result, Tensors


def along(
    op: Op, inputs: Arrays, attrs: Attrs, upstream: Arrays, direction: Arrays, dtype: torch.dtype
) -> Result:
    """Give J v and H v, both by differentiating v . J^T w: in w, and in the inputs."""

    def tensor(value: np.ndarray) -> Tensor:
        made = torch.from_numpy(np.array(value))
        return made.to(dtype) if made.is_floating_point() else made

    def gradients(total: Tensor, leaves: Tensors) -> Tensors:
        reaching_all = total + sum(0 * leaf.sum() for leaf in leaves.values())
        found = torch.autograd.grad(reaching_all, list(leaves.values()), create_graph=True)
        return dict(zip(leaves, found, strict=True))

    def dot(a: Tensors, b: Tensors) -> Tensor:
        return torch.stack([(a[name] * value).sum() for name, value in b.items()]).sum()

    tensors = {name: tensor(value) for name, value in inputs.items()}
    moving = {name: tensors[name].requires_grad_() for name in direction}
    weights = {name: tensor(value).requires_grad_() for name, value in upstream.items()}
    with torch.nn.attention.sdpa_kernel(torch.nn.attention.SDPBackend.MATH):
        found = op.torch_fn(tensors, attrs)
    outputs = found if isinstance(found, dict) else {"Y": found}
    slope = dot(
        gradients(dot(outputs, weights), moving),
        {name: tensor(value) for name, value in direction.items()},
    )
    of_outputs, of_gradients = (
        {name: value.detach().numpy() for name, value in gradients(slope, leaves).items()}
        for leaves in (weights, moving)
    )
    return of_outputs, of_gradients
