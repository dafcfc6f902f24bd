"""Losses, attention and the CRF."""

from __future__ import annotations

import itertools
from collections.abc import Callable

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from .common import (
    NUMPY_OPS,
    TOL64,
    Array,
    Arrays,
    Attrs,
    Op,
    Tensors,
    floats,
    ints,
    require,
    split,
)
from .suite import Suite

OPS: dict[str, Op] = {}


def softmax_cross_entropy(i: Tensors, a: Attrs) -> Tensor:
    labels = i["labels"].long()
    options = {"ignore_index": a["ignore_index"], "label_smoothing": a["label_smoothing"]}
    if a["reduction"] == "mean" and bool((labels == a["ignore_index"]).all()):  # PyTorch gives NaN
        return F.cross_entropy(i["logits"], labels, reduction="sum", **options)
    return F.cross_entropy(i["logits"], labels, reduction=a["reduction"], **options)


def logloss(i: Tensors, a: Attrs) -> Tensor:
    y, p = i["y_true"], i["y_pred"]
    return -y * (p + 1e-8).log() - (1 - y) * ((1 - p) + 1e-8).log()


def attention(i: Tensors, a: Attrs) -> Tensor:
    found = []
    for seqs in zip(*(split(i[name], i["lengths"]) for name in "QKV"), strict=True):
        q, k, v = (
            x.unflatten(1, (a["heads"], x.shape[1] // a["heads"])).transpose(0, 1) for x in seqs
        )
        found.append(
            F.scaled_dot_product_attention(q, k, v, is_causal=a["causal"])
            .transpose(0, 1)
            .flatten(1)
        )
    return torch.cat(found)


def path_scores(i: Tensors, emissions: Tensor, paths: Tensor) -> Tensor:
    """Score each row of `paths` as a tagging of one non-empty sequence."""
    inner = emissions[torch.arange(len(emissions)), paths].sum(1)
    moves = i["transitions"][paths[:, :-1], paths[:, 1:]].sum(1)
    return i["start"][paths[:, 0]] + inner + moves + i["end"][paths[:, -1]]


def all_path_scores(i: Tensors, emissions: Tensor) -> Tensor | None:
    """Enumerate every tagging, as an independent check, if there are few enough."""
    steps, tags = emissions.shape
    if emissions.dtype != torch.float64 or tags**steps > 400:
        return None
    return path_scores(
        i, emissions, torch.tensor(list(itertools.product(range(tags), repeat=steps)))
    ).detach()


def crf_nll(i: Tensors, a: Attrs) -> Tensor:
    losses = []
    for emissions, tags in zip(
        split(i["emissions"], i["lengths"]), split(i["tags"].long(), i["lengths"]), strict=True
    ):
        if not len(tags):
            losses.append(emissions.sum())
            continue
        alpha = i["start"] + emissions[0]
        for row in emissions[1:]:
            alpha = (alpha[:, None] + i["transitions"]).logsumexp(0) + row
        log_z = (alpha + i["end"]).logsumexp(0)
        if (scores := all_path_scores(i, emissions)) is not None:
            require(abs(float(scores.logsumexp(0) - log_z.detach())), TOL64, "CRF enumeration")
        losses.append(log_z - path_scores(i, emissions, tags[None])[0])
    return torch.stack(losses)


def crf_viterbi(i: Tensors, a: Attrs) -> Tensors:
    tags: list[int] = []
    best_scores = []
    for emissions in split(i["emissions"], i["lengths"]):
        if not len(emissions):
            best_scores.append(emissions.sum())
            continue
        alpha, pointers = i["start"] + emissions[0], []
        for row in emissions[1:]:
            best, previous = (alpha[:, None] + i["transitions"]).max(0)
            alpha = best + row
            pointers.append(previous)
        score, last = (alpha + i["end"]).max(0)
        path = [int(last)]
        for previous in reversed(pointers):
            path.insert(0, int(previous[path[0]]))
        if (scores := all_path_scores(i, emissions)) is not None:
            own = path_scores(i, emissions, torch.tensor([path]))[0]
            require(
                abs(float(scores.max() - score)) + abs(float(own - score)),
                TOL64,
                "Viterbi enumeration",
            )
        tags += path
        best_scores.append(score)
    return {"tags": torch.tensor(tags, dtype=torch.int32), "score": torch.stack(best_scores)}


OPS["softmax_cross_entropy"] = Op(softmax_cross_entropy)
OPS["bce_with_logits"] = Op(
    lambda i, a: F.binary_cross_entropy_with_logits(i["logits"], i["targets"], **a),
    constants=("targets",),
)
OPS["mse"] = Op(lambda i, a: F.mse_loss(i["X"], i["targets"], **a), constants=("targets",))
OPS["logloss"] = Op(
    logloss, lambda i, a, d: ({"Y": NUMPY_OPS.logloss(**i)}, {}), constants=("y_true",)
)
OPS["attention"] = Op(attention)
OPS["crf_nll"] = Op(crf_nll)
OPS["crf_viterbi"] = Op(crf_viterbi, differentiable=False)


def loss_cases(s: Suite) -> None:
    for variant, classes, smoothing, reduction in (
        ("plain", 33, 0.0, "mean"),
        ("smoothed_ignored", 17, 0.1, "mean"),
        ("rows_ignored", 7, 0.2, "none"),
        ("extremes", 7, 0.0, "sum"),
        ("all_ignored", 3, 0.1, "mean"),
    ):
        rows = s.dim(5, 8)
        labels = s.indices(0, classes, rows)
        if variant.endswith("ignored"):
            labels[:: 1 if variant == "all_ignored" else 3] = -1
        logits = (
            s.extreme(rows, classes)
            if variant == "extremes"
            else s.normal(rows, classes, scale=2.0)
        )
        attrs = {"label_smoothing": smoothing, "ignore_index": -1, "reduction": reduction}
        s.add(f"softmax_cross_entropy.{variant}", {"logits": logits, "labels": labels}, **attrs)
    beyond = {"logits": s.normal(2, 3), "labels": ints(0, 3)}
    s.refuse("softmax_cross_entropy.range", "label out of range", beyond, **attrs)
    n = s.dim()
    s.add(
        "bce_with_logits.soft",
        {"logits": s.normal(n, 7), "targets": s.uniform(0, 1, n, 7)},
        reduction="mean",
    )
    certain = {"logits": s.extreme(33), "targets": floats(s.indices(0, 2, 33))}
    s.add("bce_with_logits.extremes", certain, reduction="none")
    for reduction in ("mean", "sum"):
        s.add(
            f"mse.{reduction}",
            {"X": s.normal(n, 17), "targets": s.normal(n, 17)},
            reduction=reduction,
        )
    s.add(
        "logloss.random", {"y_true": s.uniform(0, 1, n, 7), "y_pred": s.uniform(0.05, 0.95, n, 7)}
    )

    for variant, lengths, heads, size, causal in (
        ("ragged", s.lengths(), 2, 7, False),
        ("causal", s.lengths(empty=True), 3, s.dim(), True),
        ("long", ints(33, s.dim()), 1, 7, True),
        ("wide", ints(s.dim(), 1), 1, 33, False),
    ):
        inputs = {name: s.normal(int(lengths.sum()), heads * size) for name in "QKV"} | {
            "lengths": lengths
        }
        s.add(f"attention.{variant}", inputs, heads=heads, causal=causal)
    s.refuse("attention.heads", "heads do not divide the width", inputs, heads=2, causal=False)
    # Scores near 128 overflow an unshifted float32 exp; small integers keep the scores exact.
    rows = s.dim(5, 7)
    large = {name: np.hstack([np.full((rows, 1), 16.0), s.tied(rows, 3)]) for name in "QK"}
    large |= {"V": s.normal(rows, 4, scale=0.25), "lengths": ints(rows)}
    s.add("attention.large_scores", large, heads=1, causal=False)

    def chain(lengths: Array, tags: int, draw: Callable[..., Array]) -> Arrays:
        scores = {"emissions": draw(int(lengths.sum()), tags), "transitions": draw(tags, tags)}
        return scores | {"start": draw(tags), "end": draw(tags), "lengths": lengths}

    for variant, lengths, tags in (
        ("ragged", s.lengths(empty=True), 3),
        ("long", ints(s.dim(7, 9), 2), 17),
    ):
        inputs = chain(lengths, tags, s.normal)
        s.add(f"crf_nll.{variant}", inputs | {"tags": s.indices(0, tags, int(lengths.sum()))})
        s.add(f"crf_viterbi.{variant}", inputs)
    s.add("crf_viterbi.ties", chain(s.lengths(), 3, lambda *shape: floats(s.indices(0, 2, *shape))))
